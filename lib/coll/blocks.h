/* The buffers of a collective that have a block for each rank. */
#pragma once

#include "coll/call.h"
#include "coll/plan.h"

/* The blocks follow `first` and are like it, unless one of the others is set. */
struct blocks {
    struct region first;
    const struct block_lists *lists;
    MPI_Count stride;  /* they are like it, and start this many elements apart */
    MPI_Count *starts; /* they are adjacent, and block i has the elements from starts[i] up to starts[i + 1] */
};

struct region block_of(const struct blocks *blocks, int index);

/* Several blocks as one. Not for those with `lists`. */
struct region blocks_range(const struct blocks *blocks, int first, int end);

/* `whole` in `parts` blocks of nearly equal size. The caller frees `starts`. */
struct blocks blocks_split(struct region whole, int parts);
