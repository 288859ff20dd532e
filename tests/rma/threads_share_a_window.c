/* Several threads of one rank use one window at once: in one epoch, and each with locks of its own. */
#include "arena.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 80 };

struct worker {
    const struct arena *arena;
    int index;
};

static void *share_an_epoch(void *state)
{
    const struct worker *worker = state;
    const struct arena *arena = worker->arena;
    MPI_Aint own = at(arena, arena->next, (2 + (size_t)worker->index) * sizeof(long));
    for (long round = 0, one = 1, ticket, back; round < ROUNDS; round++) {
        MPI_Fetch_and_op(&one, &ticket, MPI_LONG, 0, at(arena, 0, 0), MPI_SUM, arena->win);
        MPI_Put(&round, 1, MPI_LONG, arena->next, own, 1, MPI_LONG, arena->win);
        MPI_Win_flush_all(arena->win);
        CHECK(ticket >= round);
        MPI_Get(&back, 1, MPI_LONG, arena->next, own, 1, MPI_LONG, arena->win);
        MPI_Win_flush(arena->next, arena->win);
        CHECK_EQUAL(back, round);
    }
    return NULL;
}

static void *lock_a_target(void *state)
{
    const struct worker *worker = state;
    const struct arena *arena = worker->arena;
    int target = worker->index;
    for (long round = 0, count; round < ROUNDS; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, arena->win);
        MPI_Get(&count, 1, MPI_LONG, target, at(arena, target, sizeof(long)), 1, MPI_LONG, arena->win);
        MPI_Win_flush_local(target, arena->win);
        count++;
        MPI_Put(&count, 1, MPI_LONG, target, at(arena, target, sizeof(long)), 1, MPI_LONG, arena->win);
        MPI_Win_unlock(target, arena->win);
    }
    return NULL;
}

/* The thread that made the window is one of the workers. */
static void run_workers(const struct arena *arena, void *(*work)(void *))
{
    pthread_t threads[THREADS];
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        workers[i] = (struct worker){arena, i};
    for (int i = 1; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    work(&workers[0]);
    for (int i = 1; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

void run_test(MPI_Comm comm)
{
    for (enum flavor flavor = CREATED; flavor <= ALLOCATED; flavor++) {
        struct arena arena = arena_open(comm, flavor, (2 + THREADS) * sizeof(long), UNORDERED);
        const long *memory = arena.memory;
        MPI_Win_lock_all(0, arena.win);
        run_workers(&arena, share_an_epoch);
        MPI_Win_unlock_all(arena.win);
        run_workers(&arena, lock_a_target);
        MPI_Barrier(comm);
        CHECK_EQUAL(memory[0], arena.rank == 0 ? arena.size * THREADS * ROUNDS : 0);
        CHECK_EQUAL(memory[1], arena.rank < THREADS ? arena.size * ROUNDS : 0);
        arena_close(&arena);
    }
}
