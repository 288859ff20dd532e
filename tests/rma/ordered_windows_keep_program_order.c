/* Long random runs of overlapping operations, with no flush among them, give what they give on a local array. */
#include "arena.h"

#include <stdlib.h>
#include <string.h>

enum { INTS = 150 * 1000, OPERATIONS = 120 };

enum kind { PUT, GET, ADD, FETCH_ADD, READ, KINDS };

struct step {
    int count;
    int *data;
    int *result;
    int *expected;
};

static void issue(const struct arena *arena, enum kind kind, const struct step *step, int first, int stride)
{
    MPI_Datatype there = committed_vector(step->count, 1, stride, MPI_INT);
    MPI_Aint place = at(arena, arena->next, (size_t)first * sizeof(int));
    int count = step->count, to = arena->next;
    if (kind == PUT)
        MPI_Put(step->data, count, MPI_INT, to, place, 1, there, arena->win);
    else if (kind == GET)
        MPI_Get(step->result, count, MPI_INT, to, place, 1, there, arena->win);
    else if (kind == ADD)
        MPI_Accumulate(step->data, count, MPI_INT, to, place, 1, there, MPI_SUM, arena->win);
    else
        MPI_Get_accumulate(step->data, count, MPI_INT, step->result, count, MPI_INT, to, place, 1, there,
                           kind == READ ? MPI_NO_OP : MPI_SUM, arena->win);
    MPI_Type_free(&there);
}

static void apply_to_model(int *model, enum kind kind, const struct step *step, int stride)
{
    for (int i = 0; i < step->count; i++) {
        int *cell = &model[i * stride];
        if (kind != PUT && kind != ADD)
            step->expected[i] = *cell;
        if (kind == PUT)
            *cell = step->data[i];
        else if (kind == ADD || kind == FETCH_ADD)
            *cell += step->data[i];
    }
}

/* An ordinary window promises the same for its accumulates alone. */
static void check_order(MPI_Comm comm, enum flavor flavor, enum order order)
{
    struct arena arena = arena_open(comm, flavor, INTS * sizeof(int), order);
    int *model = test_allocate(INTS, sizeof(int));
    struct step steps[OPERATIONS];
    uint64_t random = (uint64_t)arena.rank * FLAVORS + flavor;
    MPI_Win_lock_all(0, arena.win);
    for (int i = 0; i < OPERATIONS; i++) {
        enum kind lowest = order == ORDERED ? PUT : ADD, kind = lowest + random_next(&random) % (KINDS - lowest);
        int stride = 1 + (int)(random_next(&random) % 2), first = (int)(random_next(&random) % 4);
        int count = random_next(&random) % 8 ? 1 + (int)(random_next(&random) % 6) : (INTS - 4) / stride;
        int *memory = test_allocate(3 * (size_t)count, sizeof(int));
        steps[i] = (struct step){count, memory, memory + count, memory + 2 * count};
        for (int j = 0; j < count; j++)
            steps[i].data[j] = i + j;
        issue(&arena, kind, &steps[i], first, stride);
        apply_to_model(model + first, kind, &steps[i], stride);
    }
    MPI_Win_unlock_all(arena.win);
    for (int i = 0; i < OPERATIONS; i++) {
        CHECK(memcmp(steps[i].result, steps[i].expected, (size_t)steps[i].count * sizeof(int)) == 0);
        free(steps[i].data);
    }
    MPI_Sendrecv_replace(model, INTS, MPI_INT, arena.next, 0, arena.previous, 0, comm, MPI_STATUS_IGNORE);
    CHECK(memcmp(model, arena.memory, INTS * sizeof(int)) == 0);
    free(model);
    arena_close(&arena);
}

void run_test(MPI_Comm comm)
{
    for (enum flavor flavor = CREATED; flavor <= DYNAMIC; flavor++)
        check_order(comm, flavor, ORDERED);
    check_order(comm, CREATED, UNORDERED);
}
