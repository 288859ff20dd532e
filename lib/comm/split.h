/* Splitting a communicator. The parts have no member in common, so they all take the same new context. */
#pragma once

#include "comm/construction.h"

enum { NO_COLOR = -1 };

/* What each rank tells all the others. */
struct split_entry {
    int64_t color;
    int key;
    int error_class;
    uint64_t context; /* zero, but from rank 0 */
    struct route_vote route;
};

/* The entries of the local group and then, in an intercommunicator, those of the remote one. */
struct split {
    struct split_entry *entries;
    int count;
};

/* Collective. Between the two, a caller may change colors, so long as those who end up together agree about it.
 * Finishing frees the entries, as does a gathering that fails. */
int split_gather(struct construction *construction, int64_t color, int key, struct split *split);
void split_finish(struct construction *construction, struct split split);

/* Both at once. */
int split_by_color(struct construction *construction, int64_t color, int key);

int comm_split(struct comm *parent, int color, int key, MPI_Comm *result);
int comm_split_type(struct comm *parent, int type, int key, MPI_Info info, MPI_Comm *result);
