/* One rank at a time stays outside MPI until every other has finished each kind of passive operation on it. */
#include "arena.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { PART = 200 * 1000, COUNTERS = 64 };

static void work_on(const struct arena *arena, int target)
{
    MPI_Aint part = at(arena, target, COUNTERS + (size_t)arena->rank * PART), counter = at(arena, target, 0);
    char *data = test_allocate(PART, 1);
    pattern_fill(data, PART, (uint64_t)arena->rank);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, arena->win);
    MPI_Put(data, PART, MPI_BYTE, target, part, PART, MPI_BYTE, arena->win);
    MPI_Win_unlock(target, arena->win);

    memset(data, 0, PART);
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, arena->win);
    MPI_Get(data, PART, MPI_BYTE, target, part, PART, MPI_BYTE, arena->win);
    MPI_Win_flush(target, arena->win);
    CHECK(pattern_holds(data, PART, (uint64_t)arena->rank));
    MPI_Win_unlock(target, arena->win);

    MPI_Win_lock_all(0, arena->win);
    MPI_Datatype strided = committed_vector(PART / 2, 1, 2, MPI_BYTE);
    MPI_Request request;
    char *evens = test_allocate(PART / 2, 1);
    MPI_Rget(evens, PART / 2, MPI_BYTE, target, part, 1, strided, arena->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < PART / 2; i++)
        CHECK_EQUAL(evens[i], data[2 * i]);
    int one = 1, never = -1, fetched = 0, compared = 0;
    MPI_Accumulate(&one, 1, MPI_INT, target, counter, 1, MPI_INT, MPI_SUM, arena->win);
    MPI_Win_flush(target, arena->win);
    MPI_Fetch_and_op(&one, &fetched, MPI_INT, target, counter, MPI_SUM, arena->win);
    MPI_Compare_and_swap(&one, &never, &compared, MPI_INT, target, counter, arena->win);
    MPI_Win_unlock_all(arena->win);
    CHECK(fetched >= 1 && compared > fetched);
    MPI_Type_free(&strided);
    free(evens);
    free(data);
}

static void check_target(MPI_Comm comm, enum flavor flavor, int target)
{
    struct arena arena = arena_open(comm, flavor, COUNTERS + (size_t)size_of(comm) * PART, UNORDERED);
    struct arena finished = arena_open(comm, CREATED, sizeof(int), UNORDERED);
    if (arena.rank == target) {
        while (atomic_load((_Atomic int *)finished.memory) < arena.size - 1)
            sleep_milliseconds(1);
    } else {
        int one = 1;
        sleep_milliseconds(5); /* so that the target has most likely left its last call */
        work_on(&arena, target);
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, finished.win);
        MPI_Accumulate(&one, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_SUM, finished.win);
        MPI_Win_unlock(target, finished.win);
    }
    MPI_Barrier(comm);
    if (arena.rank == target) {
        CHECK_EQUAL(*(int *)arena.memory, 2 * (arena.size - 1));
        for (int rank = 0; rank < arena.size; rank++)
            CHECK(rank == target || pattern_holds((char *)arena.memory + COUNTERS + rank * PART, PART, (uint64_t)rank));
    }
    arena_close(&finished);
    arena_close(&arena);
}

void run_test(MPI_Comm comm)
{
    for (enum flavor flavor = CREATED; flavor <= DYNAMIC; flavor++) {
        check_target(comm, flavor, 0);
        check_target(comm, flavor, size_of(comm) - 1);
    }
}
