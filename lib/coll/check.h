/* A collective is a call that has been checked, in the terms that the algorithms use. */
#pragma once

#include "coll/call.h"
#include "coll/plan.h"

/* A buffer with a block for each rank. They follow `first` and are like it, unless one of the others is set. */
struct blocks {
    struct region first;
    const struct block_lists *lists;
    MPI_Count *starts; /* they are adjacent, and block i has the elements from starts[i] up to starts[i + 1] */
};

struct region block_of(const struct blocks *blocks, int index);

/* Several blocks as one. Not for those with `lists`. */
struct region blocks_range(const struct blocks *blocks, int first, int end);

/* `whole` in `parts` blocks of nearly equal size. The caller frees `starts`. */
struct blocks blocks_split(struct region whole, int parts);

struct collective {
    enum collective_kind kind;
    struct comm_core *comm;
    int rank, size; /* in the local group */
    int peers;      /* the size of the other group if `across`, else `size` */
    bool across;    /* it involves both groups of an intercommunicator */
    bool varies;
    int root;
    struct op *op;

    /* A side that means nothing on this rank is empty. MPI_IN_PLACE is replaced by the memory that it stands for. */
    struct blocks send, receive;
    bool in_place;

    /* Of one block, but of all in an allgather or a reduce-scatter. Unlike counts and types, this is the same on every
     * rank. It is 0 where ranks cannot know each other's. */
    size_t bytes;

    /* How far the send buffer would have to lie behind the receive buffer for this rank's data to coincide. */
    uintptr_t aliasing_distance;
    const struct neighbours *neighbours;
};

#define NEVER_ALIASED ((uintptr_t)INTPTR_MIN)

int collective_check(struct comm_core *comm, const struct call *call, const struct neighbours *neighbours,
                     struct collective *coll);
