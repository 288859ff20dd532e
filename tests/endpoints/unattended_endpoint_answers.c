/* Rank 0 starts operations and then makes no MPI call until its peers, who need answers from it, have finished. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGE = 6 << 20, MANY = 20000, PATH_BYTES = 64 };

static void be_absent(MPI_Comm comm, MPI_Datatype every_other, const char *flag)
{
    int last = size_of(comm) - 1, one = 1, sum = 0, got = -1;
    char *out = test_allocate(LARGE, 1), *in = test_allocate(LARGE, 1);
    int *numbers = test_allocate(MANY, sizeof(int));
    MPI_Request *requests = test_allocate(MANY + 4, sizeof(MPI_Request));
    pattern_fill(out, LARGE, 1);
    for (int i = 0; i < MANY; i++) { /* more than a ring or a socket takes at once */
        numbers[i] = i;
        MPI_Isend(&numbers[i], 1, MPI_INT, last, 0, comm, &requests[i]);
    }
    MPI_Isend(out, LARGE, MPI_BYTE, last, 1, comm, &requests[MANY]);
    MPI_Isend(out, 1, every_other, last, 2, comm, &requests[MANY + 1]);
    MPI_Irecv(in, LARGE, MPI_BYTE, last, 3, comm, &requests[MANY + 2]);
    MPI_Iallreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm, &requests[MANY + 3]);

    while (access(flag, F_OK) == 0)
        sleep_milliseconds(1);

    MPI_Waitall(MANY + 4, requests, MPI_STATUSES_IGNORE);
    CHECK(pattern_holds(in, LARGE, 1));
    CHECK_EQUAL(sum, size_of(comm));
    for (int i = 0; i < MANY; i++) {
        MPI_Recv(&got, 1, MPI_INT, last, 4, comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(got, i);
    }
    free(requests), free(numbers), free(in), free(out);
}

static void need_answers(MPI_Comm comm)
{
    char *data = test_allocate(LARGE, 1), *halved = test_allocate(LARGE / 2, 1);
    int got = -1;
    sleep_milliseconds(30); /* until its helper has gone to sleep too */
    for (int i = 0; i < MANY; i++) {
        MPI_Recv(&got, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(got, i);
    }
    MPI_Recv(data, LARGE, MPI_BYTE, 0, 1, comm, MPI_STATUS_IGNORE);
    CHECK(pattern_holds(data, LARGE, 1));
    MPI_Recv(halved, LARGE / 2, MPI_BYTE, 0, 2, comm, MPI_STATUS_IGNORE);
    for (size_t block = 0; block < LARGE / 16; block++)
        CHECK(memcmp(halved + 8 * block, data + 16 * block, 8) == 0);
    MPI_Ssend(data, LARGE, MPI_BYTE, 0, 3, comm);
    for (int i = 0; i < MANY; i++)
        MPI_Send(&i, 1, MPI_INT, 0, 4, comm);
    free(halved), free(data);
}

void run_test(MPI_Comm comm)
{
    int rank = rank_in(comm), last = size_of(comm) - 1, one = 1, sum = 0;
    char flag[PATH_BYTES] = "unattended-XXXXXX"; /* a file, whose removal is a signal that passes by MPI */
    if (rank == 0)
        CHECK_EQUAL(close(mkstemp(flag)), 0);
    MPI_Bcast(flag, PATH_BYTES, MPI_CHAR, 0, comm);
    if (rank == 0) {
        MPI_Datatype every_other;
        MPI_Type_vector(LARGE / 16, 8, 16, MPI_BYTE, &every_other);
        MPI_Type_commit(&every_other);
        be_absent(comm, every_other, flag);
        MPI_Type_free(&every_other);
        return;
    }
    if (rank == last)
        need_answers(comm);
    MPI_Request request;
    MPI_Iallreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(sum, last + 1);
    if (rank == last)
        CHECK_EQUAL(remove(flag), 0);
}
