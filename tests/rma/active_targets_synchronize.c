/* Fences, and post, start, complete and wait, order a target's own loads and stores against its origins' operations. */
#include "arena.h"

#include <stdlib.h>

enum { ROUNDS = 12, INTS = 30000 };

static int length_in(int round)
{
    return round % 3 ? round : INTS;
}

static void put_round(const struct arena *arena, int *data, int round)
{
    for (int i = 0; i < length_in(round); i++)
        data[i] = arena->rank + round + i;
    MPI_Datatype strided = committed_vector(length_in(round), 1, 1 + round % 2, MPI_INT);
    MPI_Put(data, length_in(round), MPI_INT, arena->next, at(arena, arena->next, 0), 1, strided, arena->win);
    MPI_Type_free(&strided);
}

static void check_round(const struct arena *arena, int round)
{
    for (int i = 0; i < length_in(round); i++)
        CHECK_EQUAL(((int *)arena->memory)[i * (1 + round % 2)], arena->previous + round + i);
}

static void check_fences(const struct arena *arena, int *data)
{
    int *memory = arena->memory, fetched;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Win_fence(round % 2 ? MPI_MODE_NOPRECEDE : 0, arena->win);
        put_round(arena, data, round);
        MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOPUT, arena->win);
        check_round(arena, round);
        memory[0] = -round - arena->rank;
        MPI_Win_fence(0, arena->win);
        MPI_Get(&fetched, 1, MPI_INT, arena->previous, at(arena, arena->previous, 0), 1, MPI_INT, arena->win);
        MPI_Win_fence(round % 2 ? MPI_MODE_NOSUCCEED : 0, arena->win);
        CHECK_EQUAL(fetched, -round - arena->previous);
    }
}

static void check_ring(const struct arena *arena, int *data)
{
    MPI_Group origins = group_of_ranks(arena->comm, 1, &arena->previous);
    MPI_Group targets = group_of_ranks(arena->comm, 1, &arena->next);
    for (int round = 0; round < ROUNDS; round++) {
        int assertion = round % 4 == 3 ? MPI_MODE_NOCHECK : 0;
        if (round == arena->rank) /* a late target must not be written to early */
            sleep_milliseconds(3);
        *(int *)arena->memory = -1;
        MPI_Win_post(origins, assertion, arena->win);
        if (assertion)
            MPI_Barrier(arena->comm);
        MPI_Win_start(targets, assertion, arena->win);
        put_round(arena, data, round);
        MPI_Win_complete(arena->win);
        if (round % 2)
            MPI_Win_wait(arena->win);
        else
            for (int done = 0; !done;)
                MPI_Win_test(arena->win, &done);
        check_round(arena, round);
    }
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
}

static void check_all_to_one(const struct arena *arena)
{
    int *memory = arena->memory, root = 0, one = 1, seen = 0, done;
    MPI_Group everyone, only_root = group_of_ranks(arena->comm, 1, &root);
    MPI_Win_get_group(arena->win, &everyone);
    memory[0] = 0;
    memory[1] = 42;
    MPI_Win_post(arena->rank == root ? everyone : MPI_GROUP_EMPTY, 0, arena->win);
    MPI_Win_test(arena->win, &done);
    CHECK_EQUAL(done, arena->rank != root); /* the root is one of its own origins */
    MPI_Win_start(only_root, 0, arena->win);
    MPI_Accumulate(&one, 1, MPI_INT, root, at(arena, root, 0), 1, MPI_INT, MPI_SUM, arena->win);
    MPI_Get(&seen, 1, MPI_INT, root, at(arena, root, sizeof(int)), 1, MPI_INT, arena->win);
    MPI_Win_complete(arena->win);
    CHECK_EQUAL(seen, 42);
    if (arena->rank == root) {
        MPI_Win_wait(arena->win);
        CHECK_EQUAL(memory[0], arena->size);
    }
    MPI_Win_start(MPI_GROUP_EMPTY, 0, arena->win);
    MPI_Win_complete(arena->win);
    MPI_Group_free(&everyone);
    MPI_Group_free(&only_root);
}

void run_test(MPI_Comm comm)
{
    int *data = test_allocate(INTS, sizeof(int));
    MPI_Comm reversed;
    MPI_Comm_split(comm, 0, -rank_in(comm), &reversed);
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        struct arena arena = arena_open(flavor % 2 ? reversed : comm, flavor, 2 * INTS * sizeof(int), UNORDERED);
        check_fences(&arena, data);
        check_ring(&arena, data);
        check_all_to_one(&arena);
        arena_close(&arena);
    }
    MPI_Comm_free(&reversed);
    free(data);
}
