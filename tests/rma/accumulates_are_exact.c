/* Each accumulate computes what MPI_Reduce_local does, whatever its type, length, stride and alignment. */
#include "arena.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 2500, BYTES = 2 * LONGEST * 32 + 32 };

struct short_int {
    short value;
    int index;
};

struct long_double_int {
    long double value;
    int index;
};

static void store(MPI_Datatype type, void *array, int i, int value)
{
    if (type == MPI_SIGNED_CHAR)
        ((signed char *)array)[i] = (signed char)value;
    else if (type == MPI_SHORT)
        ((short *)array)[i] = (short)value;
    else if (type == MPI_INT)
        ((int *)array)[i] = value;
    else if (type == MPI_LONG)
        ((long *)array)[i] = value;
    else if (type == MPI_FLOAT)
        ((float *)array)[i] = (float)value;
    else if (type == MPI_DOUBLE)
        ((double *)array)[i] = value;
    else if (type == MPI_LONG_DOUBLE)
        ((long double *)array)[i] = value;
    else if (type == MPI_C_DOUBLE_COMPLEX)
        ((double complex *)array)[i] = value + I;
    else if (type == MPI_2INT)
        memcpy((int *)array + 2 * i, (int[]){value, i % 3}, 2 * sizeof(int));
    else if (type == MPI_SHORT_INT)
        ((struct short_int *)array)[i] = (struct short_int){(short)value, i % 5};
    else
        ((struct long_double_int *)array)[i] = (struct long_double_int){value, i % 5};
}

/* By value where there is padding, and else by bytes. */
static bool are_equal(MPI_Datatype type, const void *first, const void *second, size_t extent)
{
    if (type == MPI_LONG_DOUBLE)
        return *(const long double *)first == *(const long double *)second;
    if (type == MPI_SHORT_INT) {
        const struct short_int *one = first, *other = second;
        return one->value == other->value && one->index == other->index;
    }
    if (type == MPI_LONG_DOUBLE_INT) {
        const struct long_double_int *one = first, *other = second;
        return one->value == other->value && one->index == other->index;
    }
    return memcmp(first, second, extent) == 0;
}

struct trial {
    MPI_Datatype type;
    MPI_Op op;
    int count;
    int stride;
    size_t offset;
};

static void check_same(struct trial trial, const char *actual, const char *expected)
{
    MPI_Aint lower, extent;
    MPI_Type_get_extent(trial.type, &lower, &extent);
    for (int i = 0; i < trial.count; i++)
        if (!are_equal(trial.type, actual + i * extent, expected + i * extent, (size_t)extent))
            test_failed(__FILE__, __LINE__, "type %p, op %p, stride %d, offset %zu: element %d of %d is wrong",
                        (void *)trial.type, (void *)trial.op, trial.stride, trial.offset, i, trial.count);
}

static void accumulate_in_form(int form, const struct arena *arena, struct trial trial, const void *operand,
                               MPI_Datatype there)
{
    MPI_Aint place = at(arena, arena->next, trial.offset);
    MPI_Request request = MPI_REQUEST_NULL;
    int to = arena->next;
    if (form == 0)
        MPI_Accumulate(operand, trial.count, trial.type, to, place, 1, there, trial.op, arena->win);
    else if (form == 1)
        MPI_Accumulate_c(operand, trial.count, trial.type, to, place, 1, there, trial.op, arena->win);
    else if (form == 2)
        MPI_Raccumulate(operand, trial.count, trial.type, to, place, 1, there, trial.op, arena->win, &request);
    else
        MPI_Raccumulate_c(operand, trial.count, trial.type, to, place, 1, there, trial.op, arena->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void fetch_in_form(int form, const struct arena *arena, struct trial trial, const void *operand, void *result,
                          MPI_Datatype there)
{
    MPI_Aint place = at(arena, arena->next, trial.offset);
    MPI_Datatype type = trial.type, given = operand ? type : MPI_DATATYPE_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    int count = trial.count, to = arena->next;
    if (form == 0)
        MPI_Get_accumulate(operand, count, given, result, count, type, to, place, 1, there, trial.op, arena->win);
    else if (form == 1)
        MPI_Get_accumulate_c(operand, count, given, result, count, type, to, place, 1, there, trial.op, arena->win);
    else if (form == 2)
        MPI_Rget_accumulate(operand, count, given, result, count, type, to, place, 1, there, trial.op, arena->win,
                            &request);
    else
        MPI_Rget_accumulate_c(operand, count, given, result, count, type, to, place, 1, there, trial.op, arena->win,
                              &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* There is no flush between the four operations: accumulates keep their order by default. */
static void run_trial(const struct arena *arena, struct trial trial, int form)
{
    char *all = test_allocate(5, (size_t)trial.count * 32), *start = all, *operand = start + trial.count * 32;
    char *between = operand + trial.count * 32, *after = between + trial.count * 32;
    char *expected = after + trial.count * 32;
    for (int i = 0; i < trial.count; i++) {
        store(trial.type, start, i, 1 + i % 7);
        store(trial.type, expected, i, 1 + i % 7);
        store(trial.type, operand, i, 4 - i % 4);
    }
    MPI_Datatype there = committed_vector(trial.count, 1, trial.stride, trial.type);
    struct trial replace = trial, read = trial;
    replace.op = MPI_REPLACE;
    read.op = MPI_NO_OP;
    accumulate_in_form(form % 4, arena, replace, start, there);
    accumulate_in_form(form / 2 % 4, arena, trial, operand, there);
    fetch_in_form(form % 4, arena, trial, operand, between, there);
    fetch_in_form(form / 3 % 4, arena, read, NULL, after, there);
    MPI_Win_flush(arena->next, arena->win);
    MPI_Reduce_local(operand, expected, trial.count, trial.type, trial.op);
    check_same(trial, between, expected);
    MPI_Reduce_local(operand, expected, trial.count, trial.type, trial.op);
    check_same(trial, after, expected);
    MPI_Type_free(&there);
    free(all);
}

/* The first rows leave the window lock-free, and the later ones do not. */
static void check_operations(const struct arena *arena)
{
    const struct trial kinds[] = {
        {.type = MPI_SIGNED_CHAR, .op = MPI_SUM},
        {.type = MPI_SHORT, .op = MPI_BXOR},
        {.type = MPI_INT, .op = MPI_SUM},
        {.type = MPI_INT, .op = MPI_LAND},
        {.type = MPI_LONG, .op = MPI_SUM},
        {.type = MPI_LONG, .op = MPI_MIN},
        {.type = MPI_FLOAT, .op = MPI_PROD},
        {.type = MPI_DOUBLE, .op = MPI_SUM},
        {.type = MPI_2INT, .op = MPI_MAXLOC},
        {.type = MPI_LONG_DOUBLE, .op = MPI_SUM},
        {.type = MPI_C_DOUBLE_COMPLEX, .op = MPI_PROD},
        {.type = MPI_SHORT_INT, .op = MPI_MINLOC},
        {.type = MPI_LONG_DOUBLE_INT, .op = MPI_MAXLOC},
    };
    static const int shapes[][3] = {{3, 1, 0}, {1, 1, 0}, {1, 1, 3}, {LONGEST, 1, 0}, {LONGEST, 2, 0}, {700, 1, 1}};
    int form = 0;
    for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++)
        for (size_t kind = 0; kind < sizeof kinds / sizeof *kinds; kind++)
            run_trial(arena,
                      (struct trial){kinds[kind].type, kinds[kind].op, shapes[shape][0], shapes[shape][1],
                                     (size_t)shapes[shape][2]},
                      form++);
}

static void check_single_elements(const struct arena *arena, MPI_Datatype type, size_t offset)
{
    enum { FIVE, SIX, ELEVEN, VALUES };
    long values[VALUES] = {0}, seen[5] = {0};
    store(type, &values[FIVE], 0, 5);
    store(type, &values[SIX], 0, 6);
    store(type, &values[ELEVEN], 0, 11);
    int to = arena->next;
    MPI_Aint place = at(arena, to, offset);
    MPI_Accumulate(&values[FIVE], 1, type, to, place, 1, type, MPI_REPLACE, arena->win);
    MPI_Compare_and_swap(&values[ELEVEN], &values[SIX], &seen[0], type, to, place, arena->win); /* fails */
    MPI_Compare_and_swap(&values[SIX], &values[FIVE], &seen[1], type, to, place, arena->win);
    MPI_Fetch_and_op(&values[FIVE], &seen[2], type, to, place, MPI_SUM, arena->win);
    MPI_Fetch_and_op(&values[FIVE], &seen[3], type, to, place, MPI_REPLACE, arena->win);
    MPI_Fetch_and_op(NULL, &seen[4], type, to, place, MPI_NO_OP, arena->win);
    MPI_Win_flush_local(to, arena->win);
    const long expected[] = {values[FIVE], values[FIVE], values[SIX], values[ELEVEN], values[FIVE]};
    CHECK(memcmp(seen, expected, sizeof seen) == 0);
}

void run_test(MPI_Comm comm)
{
    const MPI_Datatype integers[] = {MPI_SIGNED_CHAR, MPI_SHORT, MPI_INT, MPI_LONG};
    for (enum flavor flavor = CREATED; flavor <= DYNAMIC; flavor++) {
        struct arena arena = arena_open(comm, flavor, BYTES, UNORDERED);
        MPI_Win_lock_all(0, arena.win);
        for (int i = 0; i < 4; i++)
            check_single_elements(&arena, integers[i], 0);
        check_operations(&arena);
        for (int i = 0; i < 8; i++)
            check_single_elements(&arena, integers[i % 4], (size_t)i / 4);
        MPI_Win_unlock_all(arena.win);
        arena_close(&arena);
    }
}
