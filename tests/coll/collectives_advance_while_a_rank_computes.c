/* One rank starts an allreduce and then makes no MPI call until all its peers have finished theirs, which they tell it
 * through a mapped file, which simulated hosts have in common too. */
#include "harness.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_int *share_counter(MPI_Comm comm)
{
    char name[] = "finished-peers-XXXXXX";
    int file = rank_in(comm) == 0 ? mkstemp(name) : -1;
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, comm);
    if (rank_in(comm) != 0)
        file = open(name, O_RDWR);
    CHECK(file >= 0 && ftruncate(file, sizeof(atomic_int)) == 0);
    atomic_int *counter = mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(counter != MAP_FAILED);
    close(file);
    MPI_Barrier(comm);
    if (rank_in(comm) == 0)
        unlink(name);
    return counter;
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*type == MPI_INT);
    for (int i = 0; i < *count; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

static void reduce_without(MPI_Comm comm, int absent, int count, MPI_Op op)
{
    int rank = rank_in(comm), size = size_of(comm), *numbers = test_allocate((size_t)count, sizeof *numbers);
    atomic_int *finished = share_counter(comm);
    for (int i = 0; i < count; i++)
        numbers[i] = i + rank;
    MPI_Request request;
    if (rank != absent) /* so that the absent one cannot finish while it starts */
        sleep_milliseconds(5);
    MPI_Iallreduce(MPI_IN_PLACE, numbers, count, MPI_INT, op, comm, &request);
    while (rank == absent && atomic_load(finished) < size - 1)
        sleep_milliseconds(1);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    atomic_fetch_add(finished, 1);
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(numbers[i], size * i + size * (size - 1) / 2);
    munmap(finished, sizeof *finished);
    free(numbers);
}

/* Nothing of a blocking call stays behind for a later one, so this needs no help. */
static void broadcast_and_leave(MPI_Comm comm)
{
    atomic_int *finished = share_counter(comm);
    for (int i = 0; i < 10; i++) {
        int number = rank_in(comm) == 0 ? i : -1;
        MPI_Bcast(&number, 1, MPI_INT, 0, comm);
        CHECK_EQUAL(number, i);
    }
    atomic_fetch_add(finished, 1);
    while (atomic_load(finished) < size_of(comm))
        sleep_milliseconds(1);
    munmap(finished, sizeof *finished);
}

void run_test(MPI_Comm comm)
{
    broadcast_and_leave(comm);
    if (getenv("WEFT_HELP"))
        return;
    MPI_Op op = MPI_SUM;
    if (getenv("WEFT_PROGRESS"))
        MPI_Op_create(add, true, &op);
    for (int absent = 0; absent < size_of(comm); absent += size_of(comm) - 1) {
        reduce_without(comm, absent, 1, op);
        reduce_without(comm, absent, 200000, op);
    }
    if (op != MPI_SUM)
        MPI_Op_free(&op);
}
