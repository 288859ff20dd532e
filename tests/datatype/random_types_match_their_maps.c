/* Random nested types have the size, bounds, packed bytes, element counts and sums that their type maps give. */
#include "type_map.h"

#include <stdlib.h>
#include <string.h>

enum { TYPES = 1500, SUMMED_TYPES = 300 };

static void check_bounds(const struct type_map *map)
{
    MPI_Count size, lb, extent;
    MPI_Type_size_c(map->type, &size);
    CHECK_EQUAL(size, map->size);
    MPI_Type_get_extent_c(map->type, &lb, &extent);
    CHECK_EQUAL(lb, type_map_lb(map));
    CHECK_EQUAL(extent, type_map_extent(map));
    MPI_Type_get_true_extent_c(map->type, &lb, &extent);
    CHECK_EQUAL(lb, type_map_true_lb(map));
    CHECK_EQUAL(extent, type_map_true_extent(map));
}

static void check_packing(const struct type_map *map, int count, MPI_Comm comm)
{
    int bytes = (int)(count * map->size), position = 0, bound;
    struct region source = region_new(map, count, 1), actual = region_new(map, count, 2);
    struct region expected = region_new(map, count, 2);
    char *stream = test_allocate((size_t)bytes, 1), *packed = test_allocate((size_t)bytes, 1);
    region_pack(&source, stream, bytes);

    MPI_Pack_size(count, map->type, comm, &bound);
    CHECK_EQUAL(bound, bytes);
    MPI_Pack(source.base, count, map->type, packed, bytes, &position, comm);
    CHECK_EQUAL(position, bytes);
    CHECK(memcmp(packed, stream, (size_t)bytes) == 0);

    /* Entries that overlap came from the same bytes, so the order in which they are written does not show. */
    position = 0;
    MPI_Unpack(packed, bytes, &position, actual.base, count, map->type, comm);
    region_unpack(&expected, stream, bytes);
    CHECK_EQUAL(position, bytes);
    CHECK(memcmp(actual.memory, expected.memory, actual.span) == 0);

    free(packed);
    free(stream);
    free(expected.memory);
    free(actual.memory);
    free(source.memory);
}

static void check_element_counts(const struct type_map *map, uint64_t *seed)
{
    long entries = (long)(random_next(seed) % (uint64_t)(3 * map->length)), bytes = 0;
    for (long i = 0; i < entries; i++)
        bytes += map->entries[i % map->length].size;
    MPI_Status status;
    int count;
    MPI_Status_set_elements(&status, map->type, (int)entries);
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK_EQUAL(count, bytes);
    MPI_Get_elements(&status, map->type, &count);
    CHECK_EQUAL(count, entries);
    MPI_Get_count(&status, map->type, &count);
    CHECK_EQUAL(count, entries % map->length ? MPI_UNDEFINED : entries / map->length);
    MPI_Status_set_elements(&status, MPI_BYTE, (int)bytes + 1);
    MPI_Get_elements(&status, map->type, &count);
    CHECK_EQUAL(count, map->entries[entries % map->length].size == 1 ? entries + 1 : MPI_UNDEFINED);
}

/* Returns whether the type could be tried. */
static bool check_sum(const struct type_map *map, int count)
{
    struct region in = region_new(map, count, 1), actual = region_new(map, count, 2);
    struct region expected = region_new(map, count, 2);
    bool usable = map->size > 0 && !region_overlaps(&in);
    if (usable) {
        long bytes = count * map->size;
        unsigned *addends = test_allocate((size_t)bytes, 1), *sums = test_allocate((size_t)bytes, 1);
        region_pack(&in, (char *)addends, bytes);
        region_pack(&expected, (char *)sums, bytes);
        for (long i = 0; i < count * map->length; i++)
            sums[i] += addends[i];
        region_unpack(&expected, (char *)sums, bytes);
        MPI_Reduce_local(in.base, actual.base, count, map->type, MPI_SUM);
        CHECK(memcmp(actual.memory, expected.memory, actual.span) == 0);
        free(sums);
        free(addends);
    }
    free(expected.memory);
    free(actual.memory);
    free(in.memory);
    return usable;
}

void run_test(MPI_Comm comm)
{
    uint64_t seed = 1000 + (uint64_t)rank_in(comm);
    for (int i = 0; i < TYPES; i++) {
        struct type_map map = random_type(&seed, MPI_DATATYPE_NULL);
        check_bounds(&map);
        check_packing(&map, 1, comm);
        check_packing(&map, 2 + (int)(random_next(&seed) % (map.length < 30 ? 100 : 4)), comm);
        if (map.length > 0)
            check_element_counts(&map, &seed);
        type_map_free(&map);
    }
    int summed = 0;
    for (int i = 0; i < SUMMED_TYPES; i++) {
        struct type_map map = random_type(&seed, MPI_INT);
        summed += check_sum(&map, 1 + i % 5);
        type_map_free(&map);
    }
    CHECK(summed > SUMMED_TYPES / 3);
}
