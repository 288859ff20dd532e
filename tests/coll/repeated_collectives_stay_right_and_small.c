/* Communicators keep the schedules of their latest collectives. That must neither show in results nor add up. */
#include "harness.h"

#include <stdlib.h>

/* A freed type's address is soon another's. */
static void a_new_type_is_not_taken_for_an_old_one(MPI_Comm comm)
{
    for (int length = 1; length <= 20; length++) {
        int numbers[21];
        MPI_Datatype run;
        MPI_Type_contiguous(length, MPI_INT, &run);
        MPI_Type_commit(&run);
        for (int i = 0; i <= length; i++)
            numbers[i] = rank_in(comm) == 0 ? i : -1;
        MPI_Bcast(numbers, 1, run, 0, comm);
        MPI_Type_free(&run);
        for (int i = 0; i <= length; i++)
            CHECK_EQUAL(numbers[i], rank_in(comm) == 0 || i < length ? i : -1);
    }
}

/* Pairs have padding, and MPI_BOTTOM takes its addresses from the type. */
static void odd_buffers_work_twice(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm);
    struct {
        double value;
        int owner;
    } pairs[3];
    MPI_Aint address;
    MPI_Datatype absolute;
    MPI_Get_address(pairs, &address);
    MPI_Type_create_hindexed_block(1, 3, &address, MPI_DOUBLE_INT, &absolute);
    MPI_Type_commit(&absolute);
    for (int run = 0; run < 4; run++) {
        for (int i = 0; i < 3; i++) {
            pairs[i].value = (rank + i + run) % size;
            pairs[i].owner = rank;
        }
        if (run < 2)
            MPI_Allreduce(MPI_IN_PLACE, pairs, 3, MPI_DOUBLE_INT, MPI_MINLOC, comm);
        else
            MPI_Allreduce(MPI_IN_PLACE, MPI_BOTTOM, 1, absolute, MPI_MINLOC, comm);
        for (int i = 0; i < 3; i++)
            CHECK(pairs[i].value == 0 && (pairs[i].owner + i + run) % size == 0);
    }
    MPI_Type_free(&absolute);
}

/* Programs rewrite their arrays of counts and displacements between calls, often in a single place. */
static void rewritten_lists_are_noticed(MPI_Comm comm)
{
    enum { ROOM = 3 };
    int rank = rank_in(comm), size = size_of(comm), last = size - 1;
    int *counts = test_allocate(size, sizeof(int)), *starts = test_allocate(size, sizeof(int));
    int *own_counts = test_allocate(size, sizeof(int)), *own_starts = test_allocate(size, sizeof(int));
    int *out = test_allocate(ROOM * size, sizeof(int)), *in = test_allocate(ROOM * size, sizeof(int));
    for (int call = 0; call < 96; call++) {
        int last_count = 1 + call / 2 % 2, last_shift = call / 4 % 2, own_shift = call / 8 % 2, form = call / 32;
        for (int i = 0; i < size; i++) {
            counts[i] = i == last ? last_count : 1;
            starts[i] = ROOM * i + (i == last ? last_shift : 0);
            own_counts[i] = rank == last ? last_count : 1;
            own_starts[i] = form == 0 ? own_shift : 0;
        }
        for (int i = 0; i < ROOM * size; i++) {
            out[i] = 100 * rank + i;
            in[i] = -1;
        }
        if (form == 2) {
            MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_MAX, comm);
            for (int i = 0; i < ROOM; i++)
                CHECK_EQUAL(in[i], i < counts[rank] ? 100 * last + rank + i : -1);
            continue;
        }
        if (form == 0)
            MPI_Alltoallv(out, own_counts, own_starts, MPI_INT, in, counts, starts, MPI_INT, comm);
        else
            MPI_Allgatherv(out, counts[rank], MPI_INT, in, counts, starts, MPI_INT, comm);
        for (int i = 0; i < ROOM * size; i++) {
            int from = i / ROOM, place = i - starts[from];
            CHECK_EQUAL(in[i], place >= 0 && place < counts[from] ? 100 * from + own_starts[0] + place : -1);
        }
    }
    int *arrays[] = {counts, starts, own_counts, own_starts, out, in};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        free(arrays[i]);
}

/* Ranks that keep pace take messages straight from their lanes, past which others of the same size must not slip. */
static void a_long_series_stays_right(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), input[200], sums[200];
    for (int i = 0; i < 3000; i++) {
        int count = i / 100 % 2 ? 1 : 1 + i / 20, note = i, heard = -1;
        MPI_Request request = MPI_REQUEST_NULL;
        if (i % 7 == 0)
            MPI_Isend(&note, 1, MPI_INT, (rank + 1) % size, 0, comm, &request);
        for (int j = 0; j < count; j++)
            input[j] = i + j + rank;
        MPI_Allreduce(input, sums, count, MPI_INT, MPI_SUM, comm);
        for (int j = 0; j < count; j++)
            CHECK_EQUAL(sums[j], size * (i + j) + size * (size - 1) / 2);
        if (i % 7 == 0) {
            MPI_Recv(&heard, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
            CHECK_EQUAL(heard, i);
        }
        MPI_Bcast(input, 1, MPI_INT, i / 5 % size, comm);
        CHECK_EQUAL(input[0], i + i / 5 % size);
    }
}

/* Each of these allreduces needs about 100 KB of scratch, which would come to 30 MB for a rank. */
static void scratch_is_bounded(MPI_Comm comm)
{
    enum { COMMS = 300, COUNT = 50000, ALLOWED_PER_RANK = 6 << 20 };
    MPI_Comm comms[COMMS];
    int *numbers = test_allocate(COUNT, sizeof *numbers);
    long long before = heap_in_use(comm);
    for (int i = 0; i < COMMS; i++) {
        MPI_Comm_dup(comm, &comms[i]);
        numbers[COUNT - 1] = i;
        MPI_Allreduce(MPI_IN_PLACE, numbers, COUNT, MPI_INT, MPI_SUM, comms[i]);
        CHECK_EQUAL(numbers[COUNT - 1], i * size_of(comm));
    }
    if (!runs_on_a_route(comm)) /* each route is an endpoint, with a budget of its own */
        CHECK(heap_in_use(comm) <= before + (long long)size_of(comm) * ALLOWED_PER_RANK);
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_free(&comms[i]);
    free(numbers);
}

void run_test(MPI_Comm comm)
{
    a_new_type_is_not_taken_for_an_old_one(comm);
    odd_buffers_work_twice(comm);
    rewritten_lists_are_noticed(comm);
    a_long_series_stays_right(comm);
    scratch_is_bounded(comm);
}
