/* Senders that run far ahead of their receiver neither exhaust its memory nor hide a message from it. */
#include "circle.h"

#include <stdio.h>
#include <sys/resource.h>

enum { FLOOD = 1000000, FLOOD_TAG = 1, OTHER_TAG = 2, KIB_PER_MIB = 1024 };

static long peak_resident_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

static void blocking_senders_are_held_back(struct circle circle)
{
    MPI_Barrier(circle.comm);
    if (circle.rank > 0) {
        for (long number = 0; number < FLOOD; number++)
            MPI_Send(&number, 1, MPI_LONG, 0, FLOOD_TAG, circle.comm);
        return;
    }
    long before = peak_resident_kib(), *expected = test_allocate(circle.size, sizeof *expected);
    for (double start = MPI_Wtime(); MPI_Wtime() - start < 2;) {
        int found;
        MPI_Iprobe(MPI_ANY_SOURCE, OTHER_TAG, circle.comm, &found, MPI_STATUS_IGNORE);
        CHECK(!found);
    }
    for (long i = 0, number; i < (long)FLOOD * (circle.size - 1); i++) {
        MPI_Status status;
        MPI_Recv(&number, 1, MPI_LONG, MPI_ANY_SOURCE, FLOOD_TAG, circle.comm, &status);
        CHECK_EQUAL(number, expected[status.MPI_SOURCE]++);
    }
    long growth = peak_resident_kib() - before;
    printf("the flooded process grew by %ld KiB\n", growth);
    CHECK(growth < 64L * KIB_PER_MIB);
    free(expected);
}

static void a_message_is_found_behind_unmatched_ones(struct circle circle)
{
    int last = circle.size - 1, wanted = 0;
    long before = peak_resident_kib();
    MPI_Barrier(circle.comm);
    if (circle.rank == last) {
        int *numbers = test_allocate(FLOOD, sizeof *numbers);
        MPI_Request *requests = test_allocate(FLOOD, sizeof *requests);
        for (int i = 0; i < FLOOD; i++) {
            numbers[i] = i;
            MPI_Isend(&numbers[i], 1, MPI_INT, 0, FLOOD_TAG, circle.comm, &requests[i]);
        }
        MPI_Send(&last, 1, MPI_INT, 0, OTHER_TAG, circle.comm);
        MPI_Waitall(FLOOD, requests, MPI_STATUSES_IGNORE);
        free(numbers);
        free(requests);
    } else if (circle.rank == 0) {
        MPI_Probe(last, OTHER_TAG, circle.comm, MPI_STATUS_IGNORE);
        MPI_Recv(&wanted, 1, MPI_INT, last, OTHER_TAG, circle.comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(wanted, last);
        for (int i = 0, number; i < FLOOD; i++) {
            MPI_Recv(&number, 1, MPI_INT, last, FLOOD_TAG, circle.comm, MPI_STATUS_IGNORE);
            CHECK_EQUAL(number, i);
        }
    }
    long bytes_each = (peak_resident_kib() - before) * 1024 / FLOOD;
    if (circle.rank == 0 || circle.rank == last)
        printf("rank %d's process grew by %ld bytes for each unmatched message\n", circle.rank, bytes_each);
    CHECK(bytes_each < 1024);
}

void run_test(MPI_Comm comm)
{
    blocking_senders_are_held_back(circle_of(comm));
    MPI_Barrier(comm);
    a_message_is_found_behind_unmatched_ones(circle_of(comm));
}
