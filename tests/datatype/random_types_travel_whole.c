/* Random types cross between ranks at sizes that are streamed in pieces, which start and end inside elements. */
#include "type_map.h"

#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 90, WIDEST_REGION = 4 << 20 };

/* Enough elements for `bytes`, in a type that may be received into. Both ranks draw the same. */
static struct type_map type_for(uint64_t *seed, MPI_Datatype basic, long bytes, int *count)
{
    for (;;) {
        struct type_map map = random_type(seed, basic);
        *count = map.size ? (int)(bytes / map.size + 1) : 0;
        if (map.size > 0 && *count * labs(type_map_extent(&map)) < WIDEST_REGION) {
            struct region region = region_new(&map, *count, 0);
            bool overlaps = region_overlaps(&region);
            free(region.memory);
            if (!overlaps)
                return map;
        }
        type_map_free(&map);
    }
}

static void check_received(const struct region *actual, const char *stream, long bytes)
{
    struct region expected = region_new(actual->map, actual->count, 2);
    region_unpack(&expected, stream, bytes);
    CHECK(memcmp(actual->memory, expected.memory, actual->span) == 0);
    free(expected.memory);
}

/* The two sides lay the same stream out differently, and the receiver has room to spare. */
static void exchange(uint64_t *seed, MPI_Datatype basic, long least_bytes, MPI_Comm comm)
{
    int send_count, receive_count, other = 1 - rank_in(comm), received;
    struct type_map sent = type_for(seed, basic, least_bytes, &send_count);
    long bytes = send_count * sent.size;
    struct type_map wanted = type_for(seed, basic, bytes, &receive_count);
    struct region source = region_new(&sent, send_count, 1), target = region_new(&wanted, receive_count, 2);
    char *stream = test_allocate((size_t)bytes, 1);
    region_pack(&source, stream, bytes);

    MPI_Status status;
    MPI_Sendrecv(source.base, send_count, sent.type, other, 0, target.base, receive_count, wanted.type, other, 0, comm,
                 &status);
    check_received(&target, stream, bytes);
    MPI_Get_elements(&status, wanted.type, &received);
    CHECK_EQUAL(received, send_count * sent.length);

    free(stream);
    free(target.memory);
    free(source.memory);
    type_map_free(&wanted);
    type_map_free(&sent);
}

/* A type that mixes predefined ones is sent as packed bytes and received as itself, then the other way round. */
static void exchange_packed(uint64_t *seed, long least_bytes, MPI_Comm comm)
{
    int count, other = 1 - rank_in(comm);
    struct type_map map = type_for(seed, MPI_DATATYPE_NULL, least_bytes, &count);
    int bytes = (int)(count * map.size);
    struct region region = region_new(&map, count, 2);
    char *stream = test_allocate((size_t)bytes, 1), *returned = test_allocate((size_t)bytes, 1);
    pattern_fill(stream, (size_t)bytes, 3);

    MPI_Sendrecv(stream, bytes, MPI_PACKED, other, 0, region.base, count, map.type, other, 0, comm, MPI_STATUS_IGNORE);
    check_received(&region, stream, bytes);
    MPI_Sendrecv(region.base, count, map.type, other, 0, returned, bytes, MPI_PACKED, other, 0, comm,
                 MPI_STATUS_IGNORE);
    CHECK(pattern_holds(returned, (size_t)bytes, 3));

    free(returned);
    free(stream);
    free(region.memory);
    type_map_free(&map);
}

/* The target has never seen the type, so its layout travels with the call. */
static void put_and_get(uint64_t *seed, long least_bytes, MPI_Comm comm)
{
    int count, other = 1 - rank_in(comm);
    struct type_map map = type_for(seed, MPI_INT, least_bytes, &count);
    int ints = (int)(count * map.length);
    struct region region = region_new(&map, count, 2);
    MPI_Datatype shifted; /* so that the data starts where the window does */
    MPI_Type_create_hindexed(1, &count, (MPI_Aint[]){-region.lowest}, map.type, &shifted);
    MPI_Type_commit(&shifted);
    unsigned *stream = test_allocate((size_t)ints, sizeof *stream),
             *fetched = test_allocate((size_t)ints, sizeof *fetched);
    pattern_fill(stream, (size_t)ints * sizeof *stream, 3);

    MPI_Win window;
    MPI_Win_create(region.memory, (MPI_Aint)region.span, 1, MPI_INFO_NULL, comm, &window);
    MPI_Win_fence(0, window);
    MPI_Put(stream, ints, MPI_INT, other, 0, 1, shifted, window);
    MPI_Win_fence(0, window);
    MPI_Accumulate(stream, ints, MPI_INT, other, 0, 1, shifted, MPI_SUM, window);
    MPI_Win_fence(0, window);
    MPI_Get(fetched, ints, MPI_INT, other, 0, 1, shifted, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    for (int i = 0; i < ints; i++)
        CHECK_EQUAL(fetched[i], 2 * stream[i]);
    check_received(&region, (char *)fetched, count * map.size);

    free(fetched);
    free(stream);
    free(region.memory);
    MPI_Type_free(&shifted);
    type_map_free(&map);
}

void run_test(MPI_Comm comm)
{
    static const long sizes[] = {100, 9 << 10, 20 << 10, 70 << 10, 200 << 10};
    static const MPI_Datatype basics[] = {MPI_CHAR, MPI_DOUBLE, MPI_SHORT_INT, MPI_INT};
    uint64_t seed = 7;
    for (int round = 0; round < ROUNDS; round++) {
        long bytes = sizes[round % 5];
        if (round % 3 == 0)
            exchange(&seed, basics[round % 4], bytes, comm);
        else if (round % 6 == 1)
            put_and_get(&seed, bytes, comm);
        else
            exchange_packed(&seed, bytes, comm);
    }
}
