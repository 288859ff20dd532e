#include "type_map.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_BLOCKS = 24, MOST_DIMENSIONS = 3, ENOUGH_ENTRIES = 150 };

struct maker {
    uint64_t *seed;
    MPI_Datatype basic;
};

static int between(const struct maker *maker, int low, int high)
{
    return low + (int)(random_next(maker->seed) % (uint64_t)(high - low + 1));
}

static bool one_in(const struct maker *maker, int chances)
{
    return between(maker, 1, chances) == 1;
}

static void add_entry(struct type_map *map, long displacement, int size)
{
    if (map->length == map->capacity) {
        map->capacity = 2 * map->capacity + 4;
        struct entry *entries = realloc(map->entries, (size_t)map->capacity * sizeof *entries);
        CHECK(entries);
        map->entries = entries;
    }
    map->entries[map->length++] = (struct entry){displacement, size};
    map->size += size;
}

static void set_markers(struct type_map *map, long lb, long ub)
{
    map->has_markers = true;
    map->lb_marker = lb;
    map->ub_marker = ub;
}

/* Appends `count` copies of `part`, one extent apart. */
static void add_copies(struct type_map *map, const struct type_map *part, long displacement, long count)
{
    long extent = type_map_extent(part);
    for (; count > 0; count--, displacement += extent) {
        for (long i = 0; i < part->length; i++)
            add_entry(map, displacement + part->entries[i].displacement, part->entries[i].size);
        if (part->alignment > map->alignment)
            map->alignment = part->alignment;
        long lb = displacement + part->lb_marker, ub = displacement + part->ub_marker;
        if (part->has_markers)
            set_markers(map, map->has_markers && map->lb_marker < lb ? map->lb_marker : lb,
                        map->has_markers && map->ub_marker > ub ? map->ub_marker : ub);
    }
}

long type_map_true_lb(const struct type_map *map)
{
    long lowest = 0;
    for (long i = 0; i < map->length; i++)
        if (i == 0 || map->entries[i].displacement < lowest)
            lowest = map->entries[i].displacement;
    return lowest;
}

long type_map_true_extent(const struct type_map *map)
{
    long lowest = type_map_true_lb(map), extent = 0;
    for (long i = 0; i < map->length; i++)
        if (map->entries[i].displacement + map->entries[i].size - lowest > extent)
            extent = map->entries[i].displacement + map->entries[i].size - lowest;
    return extent;
}

long type_map_lb(const struct type_map *map)
{
    return map->has_markers ? map->lb_marker : type_map_true_lb(map);
}

long type_map_extent(const struct type_map *map)
{
    if (map->has_markers)
        return map->ub_marker - map->lb_marker;
    long extent = type_map_true_extent(map);
    while (map->alignment > 0 && extent % map->alignment != 0)
        extent++;
    return extent;
}

void type_map_free(struct type_map *map)
{
    MPI_Count unused;
    int combiner;
    MPI_Type_get_envelope_c(map->type, &unused, &unused, &unused, &unused, &combiner);
    if (combiner != MPI_COMBINER_NAMED)
        MPI_Type_free(&map->type);
    free(map->entries);
}

static struct type_map make_predefined(const struct maker *maker)
{
    static const struct {
        MPI_Datatype type;
        int size;
        int alignment;
        int index_at; /* in a pair */
    } choices[] = {
        {MPI_CHAR, 1, 1, 0},      {MPI_SHORT, 2, 2, 0},         {MPI_INT, 4, 4, 0},
        {MPI_DOUBLE, 8, 8, 0},    {MPI_LONG_DOUBLE, 16, 16, 0}, {MPI_C_FLOAT_COMPLEX, 8, 4, 0},
        {MPI_SHORT_INT, 2, 4, 4}, {MPI_DOUBLE_INT, 8, 8, 8},
    };
    int choice;
    do
        choice = between(maker, 0, sizeof choices / sizeof choices[0] - 1);
    while (maker->basic != MPI_DATATYPE_NULL && choices[choice].type != maker->basic);
    struct type_map map = {.type = choices[choice].type, .alignment = choices[choice].alignment};
    add_entry(&map, 0, choices[choice].size);
    if (choices[choice].index_at)
        add_entry(&map, choices[choice].index_at, sizeof(int));
    return map;
}

static int random_length(const struct maker *maker)
{
    return one_in(maker, 16) ? 0 : between(maker, 1, 4);
}

/* Mostly nothing, so that runs touch and merge; now and then negative, so that they overlap. */
static int random_gap(const struct maker *maker)
{
    return one_in(maker, 2) ? 0 : one_in(maker, 24) ? -1 : between(maker, 1, 3);
}

static void make_vector(const struct maker *maker, const struct type_map *old, struct type_map *map)
{
    int count = one_in(maker, 4) ? between(maker, 5, 20) : random_length(maker), length = random_length(maker);
    int stride = length + random_gap(maker);
    if (one_in(maker, 5))
        stride = -stride;
    long bytes = stride * type_map_extent(old);
    bool large = one_in(maker, 2);
    if (one_in(maker, 2)) {
        (large ? MPI_Type_vector_c(count, length, stride, old->type, &map->type)
               : MPI_Type_vector(count, length, stride, old->type, &map->type));
    } else {
        bytes += random_gap(maker);
        (large ? MPI_Type_create_hvector_c(count, length, bytes, old->type, &map->type)
               : MPI_Type_create_hvector(count, length, bytes, old->type, &map->type));
    }
    for (int i = 0; i < count; i++)
        add_copies(map, old, i * bytes, length);
}

/* The same numbers, for both forms of a call. */
struct arguments {
    int narrow[MOST_BLOCKS];
    MPI_Count wide[MOST_BLOCKS];
};

static void set_argument(struct arguments *arguments, int index, long value)
{
    arguments->narrow[index] = (int)value;
    arguments->wide[index] = value;
}

static void make_indexed(const struct maker *maker, const struct type_map *old, struct type_map *map)
{
    int count = one_in(maker, 4) ? between(maker, 5, MOST_BLOCKS) : random_length(maker), length = random_length(maker);
    bool one_length = one_in(maker, 2), in_bytes = one_in(maker, 2), large = one_in(maker, 2), back = one_in(maker, 5);
    long extent = type_map_extent(old), unit = in_bytes ? extent : 1, next = between(maker, -3, 3);
    struct arguments lengths = {0}, places = {0};
    for (int i = 0; i < count; i++) {
        set_argument(&lengths, i, one_length ? length : random_length(maker));
        long step = lengths.wide[i] * unit + random_gap(maker);
        set_argument(&places, i, back ? next - step : next);
        next += back ? -step : step;
        add_copies(map, old, places.wide[i] * (in_bytes ? 1 : extent), lengths.wide[i]);
    }
    MPI_Datatype from = old->type, *made = &map->type;
    if (one_length && in_bytes)
        (large ? MPI_Type_create_hindexed_block_c(count, length, places.wide, from, made)
               : MPI_Type_create_hindexed_block(count, length, places.wide, from, made));
    else if (one_length)
        (large ? MPI_Type_create_indexed_block_c(count, length, places.wide, from, made)
               : MPI_Type_create_indexed_block(count, length, places.narrow, from, made));
    else if (in_bytes)
        (large ? MPI_Type_create_hindexed_c(count, lengths.wide, places.wide, from, made)
               : MPI_Type_create_hindexed(count, lengths.narrow, places.wide, from, made));
    else
        (large ? MPI_Type_indexed_c(count, lengths.wide, places.wide, from, made)
               : MPI_Type_indexed(count, lengths.narrow, places.narrow, from, made));
}

static struct type_map make_type(const struct maker *maker, int depth);

static void make_struct(const struct maker *maker, const struct type_map *old, int depth, struct type_map *map)
{
    int count = between(maker, 1, 5);
    long next = between(maker, -8, 8);
    struct type_map others[MOST_BLOCKS];
    MPI_Datatype types[MOST_BLOCKS];
    struct arguments lengths = {0}, places = {0};
    for (int i = 0; i < count; i++) {
        others[i] = make_type(maker, between(maker, 0, depth - 1));
        const struct type_map *part = one_in(maker, 2) ? old : &others[i];
        types[i] = part->type;
        set_argument(&lengths, i, one_in(maker, 2) ? 1 : random_length(maker));
        set_argument(&places, i, next - type_map_true_lb(part));
        add_copies(map, part, places.wide[i], lengths.wide[i]);
        if (lengths.wide[i] > 0)
            next += (lengths.wide[i] - 1) * type_map_extent(part) + type_map_true_extent(part) + random_gap(maker);
    }
    (one_in(maker, 2) ? MPI_Type_create_struct_c(count, lengths.wide, places.wide, types, &map->type)
                      : MPI_Type_create_struct(count, lengths.narrow, places.wide, types, &map->type));
    for (int i = 0; i < count; i++)
        type_map_free(&others[i]);
}

struct array {
    int ndims;
    int order;
    struct arguments sizes;
    bool chosen[MOST_DIMENSIONS][MOST_BLOCKS]; /* for each index of each dimension */
};

static struct array random_array(const struct maker *maker)
{
    struct array array = {.ndims = between(maker, 1, MOST_DIMENSIONS)};
    array.order = one_in(maker, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    for (int d = 0; d < array.ndims; d++)
        set_argument(&array.sizes, d, between(maker, 1, 18 / array.ndims));
    return array;
}

static void add_chosen_cells(struct type_map *map, const struct type_map *old, const struct array *array)
{
    long cells = 1, extent = type_map_extent(old);
    for (int d = 0; d < array->ndims; d++)
        cells *= array->sizes.wide[d];
    for (long cell = 0; cell < cells; cell++) {
        bool chosen = true;
        long rest = cell;
        for (int i = 0; i < array->ndims; i++) {
            int d = array->order == MPI_ORDER_C ? array->ndims - 1 - i : i;
            chosen = chosen && array->chosen[d][rest % array->sizes.wide[d]];
            rest /= array->sizes.wide[d];
        }
        if (chosen)
            add_copies(map, old, cell * extent, 1);
    }
    set_markers(map, 0, cells * extent);
}

static void make_subarray(const struct maker *maker, const struct type_map *old, struct type_map *map)
{
    struct array array = random_array(maker);
    struct arguments subsizes = {0}, starts = {0};
    for (int d = 0; d < array.ndims; d++) {
        set_argument(&subsizes, d, between(maker, 1, array.sizes.narrow[d]));
        set_argument(&starts, d, between(maker, 0, array.sizes.narrow[d] - subsizes.narrow[d]));
        for (int i = 0; i < subsizes.narrow[d]; i++)
            array.chosen[d][starts.narrow[d] + i] = true;
    }
    add_chosen_cells(map, old, &array);
    if (one_in(maker, 2))
        MPI_Type_create_subarray_c(array.ndims, array.sizes.wide, subsizes.wide, starts.wide, array.order, old->type,
                                   &map->type);
    else
        MPI_Type_create_subarray(array.ndims, array.sizes.narrow, subsizes.narrow, starts.narrow, array.order,
                                 old->type, &map->type);
}

static void make_darray(const struct maker *maker, const struct type_map *old, struct type_map *map)
{
    static const int distributions[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
    struct array array = random_array(maker);
    int distribs[MOST_DIMENSIONS], dargs[MOST_DIMENSIONS], psizes[MOST_DIMENSIONS], size = 1, rank = 0;
    for (int d = 0; d < array.ndims; d++) {
        distribs[d] = distributions[between(maker, 0, 2)];
        psizes[d] = distribs[d] == MPI_DISTRIBUTE_NONE ? 1 : between(maker, 1, 3);
        int coordinate = between(maker, 0, psizes[d] - 1), more = between(maker, 0, 2);
        int length = distribs[d] == MPI_DISTRIBUTE_CYCLIC ? 1 : (array.sizes.narrow[d] + psizes[d] - 1) / psizes[d];
        dargs[d] = more ? length + more : MPI_DISTRIBUTE_DFLT_DARG;
        for (int i = 0; i < array.sizes.narrow[d]; i++)
            array.chosen[d][i] = i / (length + more) % psizes[d] == coordinate;
        size *= psizes[d];
        rank = rank * psizes[d] + coordinate;
    }
    add_chosen_cells(map, old, &array);
    if (one_in(maker, 2))
        MPI_Type_create_darray_c(size, rank, array.ndims, array.sizes.wide, distribs, dargs, psizes, array.order,
                                 old->type, &map->type);
    else
        MPI_Type_create_darray(size, rank, array.ndims, array.sizes.narrow, distribs, dargs, psizes, array.order,
                               old->type, &map->type);
}

static void make_resized(const struct maker *maker, const struct type_map *old, struct type_map *map)
{
    long lb = type_map_true_lb(old) - random_gap(maker), extent = type_map_true_extent(old) + random_gap(maker);
    if (one_in(maker, 8))
        extent = one_in(maker, 4) ? 0 : -extent;
    (one_in(maker, 2) ? MPI_Type_create_resized_c(old->type, lb, extent, &map->type)
                      : MPI_Type_create_resized(old->type, lb, extent, &map->type));
    add_copies(map, old, 0, 1);
    set_markers(map, lb, lb + extent);
}

static void make_contiguous(const struct maker *maker, const struct type_map *old, struct type_map *map)
{
    int count = random_length(maker);
    if (count == 1)
        MPI_Type_dup(old->type, &map->type);
    else if (one_in(maker, 2))
        MPI_Type_contiguous_c(count, old->type, &map->type);
    else
        MPI_Type_contiguous(count, old->type, &map->type);
    add_copies(map, old, 0, count);
}

static struct type_map make_type(const struct maker *maker, int depth)
{
    if (depth == 0)
        return make_predefined(maker);
    struct type_map old = make_type(maker, depth - 1), map = {0};
    if (old.length > ENOUGH_ENTRIES || type_map_true_extent(&old) + labs(type_map_extent(&old)) > 64L * ENOUGH_ENTRIES)
        return old;
    if (one_in(maker, 4))
        MPI_Type_commit(&old.type);
    int kind = between(maker, 0, 9);
    if (kind < 2)
        make_vector(maker, &old, &map);
    else if (kind < 4)
        make_indexed(maker, &old, &map);
    else if (kind < 6)
        make_struct(maker, &old, depth, &map);
    else if (kind == 6)
        make_subarray(maker, &old, &map);
    else if (kind == 7)
        make_darray(maker, &old, &map);
    else if (kind == 8)
        make_resized(maker, &old, &map);
    else
        make_contiguous(maker, &old, &map);
    type_map_free(&old);
    return map;
}

struct type_map random_type(uint64_t *seed, MPI_Datatype basic)
{
    struct maker maker = {seed, basic};
    struct type_map map = make_type(&maker, between(&maker, 1, 5));
    MPI_Type_commit(&map.type);
    return map;
}

struct region region_new(const struct type_map *map, int count, uint64_t seed)
{
    long last = (count - 1) * type_map_extent(map);
    struct region region = {.map = map, .count = count, .lowest = type_map_true_lb(map) + (last < 0 ? last : 0)};
    region.span = map->length ? (size_t)(type_map_true_extent(map) + labs(last)) : 0;
    region.memory = test_allocate(region.span, 1);
    region.base = (void *)((uintptr_t)region.memory - (uintptr_t)region.lowest);
    pattern_fill(region.memory, region.span, seed);
    return region;
}

static void move_entries(const struct region *region, char *packed, long bytes, bool packing)
{
    const struct type_map *map = region->map;
    for (long start = -region->lowest, extent = type_map_extent(map); bytes > 0; start += extent) {
        for (long i = 0; i < map->length && bytes > 0; i++) {
            char *place = region->memory + (start + map->entries[i].displacement);
            long size = map->entries[i].size < bytes ? map->entries[i].size : bytes;
            memcpy(packing ? packed : place, packing ? place : packed, (size_t)size);
            packed += size;
            bytes -= size;
        }
    }
}

void region_pack(const struct region *region, char *packed, long bytes)
{
    move_entries(region, packed, bytes, true);
}

void region_unpack(const struct region *region, const char *packed, long bytes)
{
    move_entries(region, (char *)packed, bytes, false);
}

bool region_overlaps(const struct region *region)
{
    long bytes = region->count * region->map->size, touched = 0;
    struct region marks = *region;
    marks.memory = test_allocate(region->span, 1);
    char *ones = memset(test_allocate((size_t)bytes, 1), 1, (size_t)bytes);
    region_unpack(&marks, ones, bytes);
    for (size_t i = 0; i < region->span; i++)
        touched += marks.memory[i];
    free(ones);
    free(marks.memory);
    return touched != bytes;
}
