/* The pattern of Global Arrays: each rank puts a strided patch into the next rank's array, gets it back and compares.
 * PATCH_ROUNDS sets the number of rounds. */
#include "arena.h"

#include <stdlib.h>

enum { SIDE = 200, CELLS = SIDE * SIDE, DEFAULT_ROUNDS = 40 };

enum way { LOCK_EACH_CALL, REQUESTS, FLUSH_LOCAL, WAYS };

struct patch {
    int rows;
    int columns;
    size_t first; /* cell */
    MPI_Datatype type;
};

/* Small sizes are as likely as large ones. */
static int random_length(uint64_t *random)
{
    int limit = 2 << random_next(random) % 8;
    return 1 + (int)(random_next(random) % (uint64_t)(limit < SIDE ? limit : SIDE));
}

static struct patch choose_patch(int round, uint64_t *random)
{
    struct patch patch = {.rows = random_length(random), .columns = random_length(random)};
    if (round % 20 == 0)
        patch.rows = patch.columns = 1;
    else if (round % 20 == 1)
        patch.rows = patch.columns = SIDE;
    else if (round % 20 == 2)
        patch.rows = patch.columns = SIDE - 1;
    else if (round % 20 == 3)
        patch.columns = SIDE;
    size_t row = random_next(random) % (size_t)(SIDE - patch.rows + 1);
    patch.first = row * SIDE + random_next(random) % (size_t)(SIDE - patch.columns + 1);
    patch.type = committed_vector(patch.rows, patch.columns, SIDE, MPI_DOUBLE);
    return patch;
}

static void move_patch(const struct arena *arena, enum way way, bool is_put, double *local, const struct patch *patch)
{
    int count = patch->rows * patch->columns, target = arena->next;
    MPI_Aint place = at(arena, target, patch->first * sizeof(double));
    if (way == REQUESTS) {
        MPI_Request request;
        if (is_put)
            MPI_Rput(local, count, MPI_DOUBLE, target, place, 1, patch->type, arena->win, &request);
        else
            MPI_Rget(local, count, MPI_DOUBLE, target, place, 1, patch->type, arena->win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        return;
    }
    if (way == LOCK_EACH_CALL)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, arena->win);
    if (is_put)
        MPI_Put(local, count, MPI_DOUBLE, target, place, 1, patch->type, arena->win);
    else
        MPI_Get(local, count, MPI_DOUBLE, target, place, 1, patch->type, arena->win);
    if (way == LOCK_EACH_CALL)
        MPI_Win_unlock(target, arena->win);
    else
        MPI_Win_flush_local(target, arena->win);
}

static double value_of(int rank, int round, int cell)
{
    return (round * 64.0 + rank) * CELLS + cell;
}

static void run_variant(MPI_Comm comm, enum flavor flavor, enum order order, enum way way, int rounds)
{
    struct arena arena = arena_open(comm, flavor, CELLS * sizeof(double), order);
    double *array = arena.memory, *local = test_allocate(CELLS, sizeof(double));
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, arena.rank, 0, arena.win);
    for (int cell = 0; cell < CELLS; cell++)
        array[cell] = -1;
    MPI_Win_unlock(arena.rank, arena.win);
    MPI_Barrier(comm);

    if (way != LOCK_EACH_CALL)
        MPI_Win_lock_all(0, arena.win);
    uint64_t random = (uint64_t)arena.rank * WAYS + way;
    for (int round = 0; round < rounds; round++) {
        struct patch patch = choose_patch(round, &random);
        int count = patch.rows * patch.columns;
        for (int cell = 0; cell < count; cell++)
            local[cell] = value_of(arena.rank, round, cell);
        move_patch(&arena, way, true, local, &patch);
        for (int cell = 0; cell < count; cell++) /* the put is complete locally, so this must not reach the target */
            local[cell] = -2;
        if (order == UNORDERED) {
            if (way != LOCK_EACH_CALL)
                MPI_Win_flush(arena.next, arena.win);
            MPI_Barrier(comm);
        }
        move_patch(&arena, way, false, local, &patch);
        for (int cell = 0; cell < count; cell++)
            if (local[cell] != value_of(arena.rank, round, cell))
                test_failed(__FILE__, __LINE__, "flavour %d, order %d, way %d, round %d: cell %d of %d is %.0f", flavor,
                            order, way, round, cell, count, local[cell]);
        MPI_Type_free(&patch.type);
    }
    if (way != LOCK_EACH_CALL)
        MPI_Win_unlock_all(arena.win);
    free(local);
    arena_close(&arena);
}

void run_test(MPI_Comm comm)
{
    const char *setting = getenv("PATCH_ROUNDS");
    int rounds = setting ? (int)strtol(setting, NULL, 10) : DEFAULT_ROUNDS;
    for (enum flavor flavor = CREATED; flavor <= ALLOCATED; flavor++)
        for (enum order order = UNORDERED; order <= ORDERED; order++)
            for (enum way way = 0; way < WAYS; way++)
                run_variant(comm, flavor, order, way, rounds);
}
