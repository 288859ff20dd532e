/* Locks keep writers apart from everyone, let readers in together, starve nobody, and are waited for asleep. */
#include "arena.h"

#include <time.h>

enum { ROUNDS = 60, CELLS = 2 };

static void read_cells(const struct arena *arena, int target, int cells[CELLS])
{
    MPI_Get(cells, CELLS, MPI_INT, target, 0, CELLS, MPI_INT, arena->win);
    MPI_Win_flush(target, arena->win);
}

/* Only one who got past the lock could see the cells differ. */
static void raise_cells(const struct arena *arena, int target)
{
    int cells[CELLS];
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, arena->win);
    read_cells(arena, target, cells);
    CHECK_EQUAL(cells[0], cells[1]);
    int raised = cells[0] + 1;
    MPI_Put(&raised, 1, MPI_INT, target, 0, 1, MPI_INT, arena->win);
    MPI_Win_flush(target, arena->win);
    MPI_Accumulate(&raised, 1, MPI_INT, target, sizeof(int), 1, MPI_INT, MPI_REPLACE, arena->win);
    MPI_Win_unlock(target, arena->win);
}

/* Ranks come to the targets of MPI_Win_lock_all in different orders, among exclusive requests for all of them. */
static void check_exclusion(const struct arena *arena)
{
    int cells[CELLS], total;
    for (int round = 0; round < ROUNDS; round++) {
        int target = (round + arena->rank / 2) % arena->size;
        raise_cells(arena, target);
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, arena->win);
        read_cells(arena, target, cells);
        CHECK_EQUAL(cells[0], cells[1]);
        MPI_Win_unlock(target, arena->win);
        if ((round + arena->rank) % 2)
            continue;
        MPI_Win_lock_all(0, arena->win);
        for (int i = 0; i < arena->size; i++) {
            read_cells(arena, (arena->rank + i) % arena->size, cells);
            CHECK_EQUAL(cells[0], cells[1]);
        }
        MPI_Win_unlock_all(arena->win);
    }
    MPI_Barrier(arena->comm);
    MPI_Allreduce(arena->memory, &total, 1, MPI_INT, MPI_SUM, arena->comm);
    CHECK_EQUAL(total, arena->size * ROUNDS);
}

static void check_readers_share(const struct arena *arena)
{
    for (int target = 0; target < arena->size; target++)
        MPI_Win_lock(MPI_LOCK_SHARED, target, target % 2 ? MPI_MODE_NOCHECK : 0, arena->win);
    MPI_Barrier(arena->comm);
    for (int target = 0; target < arena->size; target++) {
        int cells[CELLS];
        read_cells(arena, target, cells);
        CHECK(cells[0] > 0);
        MPI_Win_unlock(target, arena->win);
    }
    MPI_Barrier(arena->comm);
}

/* The readers overlap, and stop only once the writer has had its turn. */
static void check_writer_gets_in(const struct arena *arena, bool by_lock_all)
{
    int before, cells[CELLS], target = arena->size - 1;
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, arena->win);
    read_cells(arena, target, cells);
    MPI_Win_unlock(target, arena->win);
    before = cells[0];
    MPI_Barrier(arena->comm);
    if (arena->rank == target) {
        sleep_milliseconds(5);
        raise_cells(arena, target);
    }
    while (arena->rank != target && cells[0] == before) {
        by_lock_all ? MPI_Win_lock_all(0, arena->win) : MPI_Win_lock(MPI_LOCK_SHARED, target, 0, arena->win);
        read_cells(arena, target, cells);
        sleep_milliseconds(2 + arena->rank);
        by_lock_all ? MPI_Win_unlock_all(arena->win) : MPI_Win_unlock(target, arena->win);
    }
    MPI_Barrier(arena->comm);
}

/* Ranks 0 and 3 each use one target under MPI_Win_lock_all, writers queue at both, and then each uses the other. */
static void check_crossed_lock_alls(const struct arena *arena)
{
    int last = arena->size - 1, cells[CELLS];
    bool is_reader = arena->rank == 0 || arena->rank == last;
    if (is_reader) {
        MPI_Win_lock_all(0, arena->win);
        read_cells(arena, arena->rank, cells);
    }
    MPI_Barrier(arena->comm);
    if (is_reader) {
        sleep_milliseconds(20);
        read_cells(arena, last - arena->rank, cells);
        CHECK_EQUAL(cells[0], cells[1]);
        MPI_Win_unlock_all(arena->win);
    } else {
        raise_cells(arena, arena->rank % 2 ? 0 : last);
    }
    MPI_Barrier(arena->comm);
}

static double processor_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

static void check_waiters_sleep(const struct arena *arena)
{
    enum { HELD_MILLISECONDS = 200 };
    if (arena->rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, arena->win);
    MPI_Barrier(arena->comm);
    if (arena->rank == 1) {
        sleep_milliseconds(HELD_MILLISECONDS);
    } else {
        double before = processor_seconds();
        MPI_Win_lock(arena->rank ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, arena->win);
        CHECK(processor_seconds() - before < HELD_MILLISECONDS * 1e-3 / 4);
    }
    MPI_Win_unlock(0, arena->win);
}

void run_test(MPI_Comm comm)
{
    for (enum flavor flavor = CREATED; flavor <= ALLOCATED; flavor++) {
        struct arena arena = arena_open(comm, flavor, CELLS * sizeof(int), UNORDERED);
        check_exclusion(&arena);
        check_readers_share(&arena);
        check_crossed_lock_alls(&arena);
        check_writer_gets_in(&arena, false);
        check_writer_gets_in(&arena, true);
        if (flavor == CREATED)
            check_waiters_sleep(&arena);
        arena_close(&arena);
    }
}
