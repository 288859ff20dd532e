/* Every rank, the owner too, updates the same few locations at once, by every call and on whichever path it has. */
#include "arena.h"

#include <stdlib.h>

enum { TICKETS = 400, TURNS = 25, MIXED_ROUNDS = 120, ARRAY = 1500 };

static void check_tickets_are_unique(const struct arena *arena)
{
    int total = arena->size * TICKETS, *taken = test_allocate((size_t)total, sizeof(int));
    long one = 1, last = -1;
    for (int i = 0; i < TICKETS; i++) {
        long ticket;
        MPI_Fetch_and_op(&one, &ticket, MPI_LONG, 0, at(arena, 0, 0), MPI_SUM, arena->win);
        MPI_Win_flush(0, arena->win);
        CHECK(ticket > last && ticket < total);
        taken[last = ticket]++;
    }
    MPI_Allreduce(MPI_IN_PLACE, taken, total, MPI_INT, MPI_SUM, arena->comm);
    for (int i = 0; i < total; i++)
        CHECK_EQUAL(taken[i], 1);
    free(taken);
}

/* The counter is read and written in two steps, so only the lock keeps it right. */
static void check_swap_lock(const struct arena *arena)
{
    MPI_Aint lock = at(arena, 0, 8), counter = at(arena, 0, 12);
    int mine = arena->rank + 1, nobody = 0, holder, count;
    for (int turn = 0; turn < TURNS; turn++) {
        do {
            MPI_Compare_and_swap(&mine, &nobody, &holder, MPI_INT, 0, lock, arena->win);
            MPI_Win_flush(0, arena->win);
        } while (holder != nobody);
        MPI_Fetch_and_op(NULL, &count, MPI_INT, 0, counter, MPI_NO_OP, arena->win);
        MPI_Win_flush(0, arena->win);
        count++;
        MPI_Accumulate(&count, 1, MPI_INT, 0, counter, 1, MPI_INT, MPI_REPLACE, arena->win);
        MPI_Win_flush(0, arena->win);
        MPI_Fetch_and_op(&nobody, &holder, MPI_INT, 0, lock, MPI_REPLACE, arena->win);
        MPI_Win_flush(0, arena->win);
        CHECK_EQUAL(holder, mine);
    }
    arena_settle(arena);
    if (arena->rank == 0)
        CHECK_EQUAL(((int *)arena->memory)[3], arena->size * TURNS);
}

static void add_by_swapping(const struct arena *arena, MPI_Aint place)
{
    for (long guess = 0, found;; guess = found) {
        long raised = guess + 1;
        MPI_Compare_and_swap(&raised, &guess, &found, MPI_LONG, 0, place, arena->win);
        MPI_Win_flush(0, arena->win);
        if (found == guess)
            return;
    }
}

struct totals {
    long double wide;
    double real;
    long array[ARRAY];
};

/* The window leaves lock-free mode in mid-run, while others are adding to single elements of the same array. */
static void check_mixed_calls(const struct arena *arena)
{
    enum { START = 64 };
    MPI_Aint array = at(arena, 0, START + offsetof(struct totals, array));
    long *ones = test_allocate(ARRAY, sizeof(long)), *previous = test_allocate(ARRAY, sizeof(long));
    for (int i = 0; i < ARRAY; i++)
        ones[i] = 1;
    long double wide_one = 1;
    double real_one = 1;
    for (int round = 0; round < MIXED_ROUNDS; round++) {
        for (int i = 0; i < 10; i++)
            MPI_Accumulate(ones, 1, MPI_LONG, 0, array, 1, MPI_LONG, MPI_SUM, arena->win);
        MPI_Accumulate(&real_one, 1, MPI_DOUBLE, 0, at(arena, 0, START + offsetof(struct totals, real)), 1, MPI_DOUBLE,
                       MPI_SUM, arena->win);
        if (round % 10 == 0)
            add_by_swapping(arena, array);
        if (round >= MIXED_ROUNDS / 2) {
            MPI_Accumulate(&wide_one, 1, MPI_LONG_DOUBLE, 0, at(arena, 0, START), 1, MPI_LONG_DOUBLE, MPI_SUM,
                           arena->win);
            MPI_Accumulate(ones, ARRAY, MPI_LONG, 0, array, ARRAY, MPI_LONG, MPI_SUM, arena->win);
            MPI_Get_accumulate(ones, ARRAY, MPI_LONG, previous, ARRAY, MPI_LONG, 0, array, ARRAY, MPI_LONG, MPI_SUM,
                               arena->win);
        }
        MPI_Win_flush_local(0, arena->win);
    }
    arena_settle(arena);
    if (arena->rank == 0) {
        const struct totals *totals = (const void *)((char *)arena->memory + START);
        int rounds = arena->size * MIXED_ROUNDS;
        CHECK_EQUAL(totals->real, rounds);
        CHECK_EQUAL(2 * totals->wide, rounds);
        CHECK_EQUAL(totals->array[0], 10 * rounds + rounds / 10 + rounds);
        for (int i = 1; i < ARRAY; i++)
            CHECK_EQUAL(totals->array[i], rounds);
    }
    free(ones);
    free(previous);
}

void run_test(MPI_Comm comm)
{
    for (enum flavor flavor = CREATED; flavor <= DYNAMIC; flavor++) {
        struct arena arena = arena_open(comm, flavor, 64 + sizeof(struct totals), UNORDERED);
        MPI_Win_lock_all(0, arena.win);
        check_tickets_are_unique(&arena);
        check_swap_lock(&arena);
        check_mixed_calls(&arena);
        MPI_Win_unlock_all(arena.win);
        arena_close(&arena);
    }
}
