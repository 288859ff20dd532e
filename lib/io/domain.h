/* A file domain is an aligned range of a file, which one aggregator holds in its buffer for a round. Ranks say by lists
 * of strided runs which of its bytes are theirs. */
#pragma once

#include "io/storage.h"
#include "io/view.h"

/* `count` runs of `bytes`, `stride` apart, from `start` in the domain. */
struct strided_runs {
    uint32_t start, bytes, stride, count;
};

struct run_list {
    struct strided_runs *items;
    size_t count, capacity;
};

/* Adds the positions from `start` to `end`, which lie in the domain at `offset`. Returns the bitwise or of all their
 * starts, lengths and strides, whose lowest set bit thus divides them all. */
uint32_t run_list_add(struct run_list *list, const struct view_range *range, size_t start, size_t end,
                      MPI_Offset offset);

struct domain {
    char *bytes;
    MPI_Offset offset;
    uint32_t low, high; /* the part in use */

    /* For writing: a flag for each block of 2^block_shift bytes, which says whether some rank gave it. */
    char *is_given;
    unsigned block_shift;
};

/* Whether runs from another process lie in the part in use, and hold `bytes` in all. */
bool domain_admits(const struct domain *domain, const struct strided_runs runs[], size_t count, size_t bytes);

void domain_clear(struct domain *domain);

/* Each moves the bytes of some runs from or to their packed form. */
void domain_unpack(struct domain *domain, const struct strided_runs runs[], size_t count, const char *packed);
void domain_pack(const struct domain *domain, const struct strided_runs runs[], size_t count, char *packed);

/* Writes what was given, and nothing between. */
int domain_write(const struct domain *domain, struct storage *storage);
int domain_read(struct domain *domain, const struct storage *storage);
