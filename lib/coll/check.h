/* A collective is a call that has been checked, in the terms that the algorithms use. */
#pragma once

#include "coll/blocks.h"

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

static inline bool collective_is_root(const struct collective *coll)
{
    return coll->root == (coll->across ? MPI_ROOT : coll->rank);
}

#define NEVER_ALIASED ((uintptr_t)INTPTR_MIN)

int collective_check(struct comm_core *comm, const struct call *call, const struct neighbours *neighbours,
                     struct collective *coll);
