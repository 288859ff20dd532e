/* Random nested datatypes, each with its type map written out entry by entry as the standard defines it. */
#pragma once

#include "harness.h"

struct entry {
    long displacement;
    int size;
};

struct type_map {
    MPI_Datatype type;
    struct entry *entries;
    long length;
    long capacity;
    long size;
    int alignment;
    bool has_markers;
    long lb_marker;
    long ub_marker;
};

/* The type is committed. It is made only of `basic`, unless that is MPI_DATATYPE_NULL. */
struct type_map random_type(uint64_t *seed, MPI_Datatype basic);
void type_map_free(struct type_map *map);

long type_map_lb(const struct type_map *map);
long type_map_extent(const struct type_map *map);
long type_map_true_lb(const struct type_map *map);
long type_map_true_extent(const struct type_map *map);

/* Exactly the memory that `count` elements span, so that a sanitizer sees any access outside it. */
struct region {
    const struct type_map *map;
    int count;
    long lowest;
    size_t span;
    char *memory;
    void *base; /* what a call takes as its buffer */
};

struct region region_new(const struct type_map *map, int count, uint64_t seed);

/* These follow the map, for the first `bytes` of the stream. */
void region_pack(const struct region *region, char *packed, long bytes);
void region_unpack(const struct region *region, const char *packed, long bytes);

/* Whether two entries share a byte, which a receive may not have. */
bool region_overlaps(const struct region *region);
