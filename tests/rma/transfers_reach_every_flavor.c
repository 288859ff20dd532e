/* Puts and gets of every size, form and layout land exactly where they should. */
#include "arena.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES = 1200 * 1000, INTS = BYTES / sizeof(int) };

static void put_in_form(int form, const struct arena *arena, const char *data, int bytes, MPI_Aint place)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (form == 0)
        MPI_Put(data, bytes, MPI_BYTE, arena->next, place, bytes, MPI_BYTE, arena->win);
    else if (form == 1)
        MPI_Put_c(data, bytes, MPI_BYTE, arena->next, place, bytes, MPI_BYTE, arena->win);
    else if (form == 2)
        MPI_Rput(data, bytes, MPI_BYTE, arena->next, place, bytes, MPI_BYTE, arena->win, &request);
    else
        MPI_Rput_c(data, bytes, MPI_BYTE, arena->next, place, bytes, MPI_BYTE, arena->win, &request);
    CHECK((request != MPI_REQUEST_NULL) == (form >= 2));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void get_in_form(int form, const struct arena *arena, char *data, int bytes, MPI_Aint place)
{
    MPI_Request request;
    if (form == 0) {
        MPI_Get(data, bytes, MPI_BYTE, arena->next, place, bytes, MPI_BYTE, arena->win);
        MPI_Win_flush(arena->next, arena->win);
    } else if (form == 1) {
        MPI_Get_c(data, bytes, MPI_BYTE, arena->next, place, bytes, MPI_BYTE, arena->win);
        MPI_Win_flush_local_all(arena->win);
    } else if (form == 2) {
        MPI_Rget(data, bytes, MPI_BYTE, arena->next, place, bytes, MPI_BYTE, arena->win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    } else {
        MPI_Rget_c(data, bytes, MPI_BYTE, arena->next, place, bytes, MPI_BYTE, arena->win, &request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

/* The sizes rise, so the byte after each transfer has never been written. */
static void check_sizes(const struct arena *arena)
{
    static const int sizes[] = {0, 1, 3, 8, 9, 33, 64, 65, 1000, 8191, 8192, 8193, 65536, 65537, 300000, BYTES - 2};
    char *data = test_allocate(BYTES, 1), *memory = arena->memory;
    for (int i = 0; i < (int)(sizeof sizes / sizeof *sizes); i++) {
        size_t bytes = (size_t)sizes[i];
        pattern_fill(data, bytes, (uint64_t)arena->rank * 100 + bytes);
        put_in_form(i % 4, arena, data, sizes[i], at(arena, arena->next, 1));
        arena_settle(arena);
        CHECK(pattern_holds(memory + 1, bytes, (uint64_t)arena->previous * 100 + bytes));
        CHECK(memory[0] == 0 && memory[bytes + 1] == 0);
        memset(data, 0, bytes);
        get_in_form((i + i / 4) % 4, arena, data, sizes[i], at(arena, arena->next, 1));
        CHECK(pattern_holds(data, bytes, (uint64_t)arena->rank * 100 + bytes) && data[bytes] == 0);
        arena_settle(arena);
    }
    free(data);
}

/* Falling and irregular, so that its description alone takes several packets. */
static int scattered_place(int i)
{
    return -5 * i - i * i % 3;
}

static void check_derived_types(const struct arena *arena, int count)
{
    int *memory = arena->memory, *places = test_allocate((size_t)count, sizeof(int));
    int *data = test_allocate(3 * (size_t)count, sizeof(int));
    memset(memory, 0, BYTES);
    for (int i = 0; i < count; i++) {
        places[i] = scattered_place(i);
        data[2 * i] = arena->rank * count + i + 1;
    }
    arena_settle(arena);

    MPI_Datatype scattered, every_second = committed_vector(count, 1, 2, MPI_INT);
    MPI_Type_create_indexed_block(count, 1, places, MPI_INT, &scattered);
    MPI_Type_commit(&scattered);
    MPI_Aint last = at(arena, arena->next, BYTES - sizeof(int));
    MPI_Put(data, 1, every_second, arena->next, last, 1, scattered, arena->win);
    MPI_Type_free(&every_second); /* the operation keeps it alive */
    arena_settle(arena);
    int written = 0;
    for (int i = 0; i < INTS; i++)
        written += memory[i] != 0;
    CHECK_EQUAL(written, count);
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(memory[INTS - 1 + scattered_place(i)], arena->previous * count + i + 1);

    memset(data, 0, 3 * (size_t)count * sizeof(int));
    MPI_Datatype every_third = committed_vector(count, 1, 3, MPI_INT);
    MPI_Get(data, 1, every_third, arena->next, last, 1, scattered, arena->win);
    MPI_Type_free(&every_third);
    MPI_Type_free(&scattered);
    arena_settle(arena);
    for (int i = 0; i < 3 * count; i++)
        CHECK_EQUAL(data[i], i % 3 ? 0 : arena->rank * count + i / 3 + 1);
    free(data);
    free(places);
}

static void check_corners(const struct arena *arena)
{
    int *memory = arena->memory, values[3] = {7, 8, 9};
    memset(memory, 0, 8 * sizeof(int));
    arena_settle(arena);

    /* From absolute addresses, into a larger buffer whose contiguous type starts past its origin. */
    MPI_Aint address, two_ints = 2 * sizeof(int);
    MPI_Datatype absolute, shifted;
    MPI_Get_address(values, &address);
    MPI_Type_create_hindexed_block(1, 3, &address, MPI_INT, &absolute);
    MPI_Type_create_hindexed_block(1, 5, &two_ints, MPI_INT, &shifted);
    MPI_Type_commit(&absolute);
    MPI_Type_commit(&shifted);
    MPI_Request request;
    MPI_Rput(MPI_BOTTOM, 1, absolute, arena->next, at(arena, arena->next, 0), 1, shifted, arena->win, &request);
    MPI_Request_free(&request);
    arena_settle(arena);
    CHECK(memcmp(memory, (int[8]){0, 0, 7, 8, 9}, 8 * sizeof(int)) == 0);
    MPI_Type_free(&absolute);
    MPI_Type_free(&shifted);

    MPI_Rget(values, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, arena->win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Get(NULL, 0, MPI_INT, arena->next, at(arena, arena->next, BYTES), 0, MPI_INT, arena->win);
    MPI_Win_flush(MPI_PROC_NULL, arena->win);
    CHECK_EQUAL(values[0], 7);
    arena_settle(arena);
}

/* Far more than any ring holds, to every rank and oneself, with one flush at the end. */
static void check_flood(const struct arena *arena)
{
    enum { EACH = 3000 };
    int *memory = arena->memory, *values = test_allocate(EACH, sizeof(int));
    for (int i = 0; i < EACH; i++) {
        values[i] = arena->rank * EACH + i;
        int target = i % arena->size;
        MPI_Put(&values[i], 1, MPI_INT, target, at(arena, target, (size_t)values[i] * sizeof(int)), 1, MPI_INT,
                arena->win);
    }
    arena_settle(arena);
    for (int i = 0; i < arena->size * EACH; i++)
        if (i % EACH % arena->size == arena->rank)
            CHECK_EQUAL(memory[i], i);
    free(values);
}

void run_test(MPI_Comm comm)
{
    for (enum flavor flavor = 0; flavor < FLAVORS; flavor++) {
        struct arena arena = arena_open(comm, flavor, BYTES, UNORDERED);
        MPI_Win_lock_all(0, arena.win);
        check_sizes(&arena);
        check_derived_types(&arena, 5);
        check_derived_types(&arena, 20000);
        check_corners(&arena);
        check_flood(&arena);
        MPI_Win_unlock_all(arena.win);
        arena_close(&arena);
    }
}
