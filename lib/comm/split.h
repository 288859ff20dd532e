/* Splitting a communicator. The parts have no member in common, so they all take the same new context. */
#pragma once

#include "comm/construction.h"
#include "comm/rank_table.h"

enum { NO_COLOR = -1 };

/* What each rank tells all the others. */
struct split_entry {
    int64_t color;
    int key;
    int error_class;
    uint64_t context; /* zero, but from rank 0 */
    struct route_vote route;
};

/* The entries of the local group and, in an intercommunicator, those of the remote one. */
struct split {
    struct rank_table *local, *remote;
};

/* Those of one color, unless `includes` says which colors. Ranks that end up together must name the same color. */
struct part {
    int64_t color;
    bool (*includes)(const struct part *part, int64_t color);
    const void *state;
};

/* Collective. Finishing releases the entries, as does a gathering that fails. */
int split_gather(struct construction *construction, int64_t color, int key, struct split *split);
void split_finish(struct construction *construction, struct split split, struct part part);

/* Both at once. */
int split_by_color(struct construction *construction, int64_t color, int key);

int comm_split(struct comm *parent, int color, int key, MPI_Comm *result);
int comm_split_type(struct comm *parent, int type, int key, MPI_Info info, MPI_Comm *result);
