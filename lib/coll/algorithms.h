/* The algorithms, and the stages that several of them share. algorithms.c says when each is used.
 *
 * A stage starts from data that is ready, and may leave its last round open, so that the next stage's transfers can
 * join it. One that gives a result ends with that result in place. */
#pragma once

#include "coll/check.h"
#include "coll/team.h"

/* These are constants, and not the sizes of this machine's caches, because all ranks must agree on them. */
enum {
    SHORT_BYTES = 2 * KIB,   /* up to here a message costs little more than an empty one */
    PIECE_BYTES = 128 * KIB, /* what is received, reduced and sent on while it is in a core's own cache */
    WINDOW = 32,             /* the most peers with which a rank has transfers under way */
};

/* Reads a list such as "allreduce=ring,bcast=binomial". */
int algorithms_force(const char *list);

/* Chooses an algorithm, and adds its steps. */
void algorithm_plan(struct plan *plan, const struct collective *coll);

typedef void algorithm(struct plan *plan, const struct collective *coll);

algorithm barrier_hierarchical, barrier_dissemination;
algorithm bcast_hierarchical, bcast_binomial, bcast_pipeline, bcast_scatter_ring;
algorithm gather_linear, gather_binomial, scatter_linear, scatter_binomial;
algorithm allgather_hierarchical, allgather_bruck, allgather_ring;
algorithm alltoall_pairwise, alltoall_bruck, alltoall_by_nodes, neighbourhood_direct;
algorithm reduce_hierarchical, reduce_binomial, reduce_halving, reduce_tiered;
algorithm allreduce_hierarchical, allreduce_doubling, allreduce_ring;
algorithm reduce_scatter_hierarchical, reduce_scatter_halving, reduce_scatter_pairwise;
algorithm scan_doubling, scan_pipeline;
algorithm bcast_direct, allgather_direct, reduce_direct, reduce_scatter_direct;
algorithm between_groups;

/* Few ranks that share memory may well share cores too, and then each round costs a context switch for every rank. A
 * leader that hears from all and answers all takes two rounds and the fewest messages. */
static inline bool suits_one_leader(const struct team *team, size_t bytes)
{
    return team->on_one_node && team->size > 2 && team->size <= FLAT_LIMIT && bytes <= SHORT_BYTES;
}

static inline int radix_for(const struct team *team, size_t bytes)
{
    return bytes > SHORT_BYTES ? 2 : team->on_one_node ? FLAT_LIMIT : 4;
}

/* How many elements of `region` make about `bytes`; at least one. */
static inline MPI_Count elements_in(struct region region, size_t bytes)
{
    return (MPI_Count)max_size(bytes / max_size((size_t)region.type->size, 1), 1);
}

/* At most `most` elements from `first` on. */
static inline struct region region_piece(struct region region, MPI_Count first, MPI_Count most)
{
    return region_slice(region, first, region.count - first < most ? region.count - first : most);
}

/* The roots of the lowest `levels` teams of a chain give `data` to the others. */
void spread_down(struct plan *plan, const struct team_chain *chain, int levels, struct region data);
void spread_in_pieces(struct plan *plan, const struct team_chain *chain, int levels, struct region data);
void spread_by_hierarchy(struct plan *plan, struct region data, int root);

/* Before and after a broadcast that is cut, since ranks may describe the data by different types. */
struct region broadcast_as_bytes(struct plan *plan, const struct collective *coll);
void broadcast_from_bytes(struct plan *plan, const struct collective *coll, struct region bytes);

/* The roots of the lowest `levels` teams hear that all below them have arrived. */
void arrive_up(struct plan *plan, const struct team_chain *chain, int levels);

/* Member i has block i + shift, and all get all. If `root_has_all`, nothing is sent to the root. */
void circulate(struct plan *plan, const struct team *team, const struct blocks *blocks, int shift, bool root_has_all);

/* The roots of the lowest `levels` teams of a chain in rank order get, or hand out, the blocks of all below them. */
void gather_up(struct plan *plan, const struct team_chain *chain, int levels, int radix, const struct blocks *blocks);
void scatter_down(struct plan *plan, const struct team_chain *chain, int levels, const struct blocks *blocks);

/* A reduction under way on one rank. */
struct reduction {
    struct op *op;
    struct region partial; /* what it has so far, at first its input */
    struct region total;   /* where results go; a NULL type asks for scratch when the first one comes */
};

enum operand_order { THEIRS_FIRST, OURS_FIRST };

/* Ends the round with a receive from `rank`, and combines that with the partial result. */
void receive_and_reduce(struct plan *plan, struct reduction *reduction, int rank, enum operand_order order);

/* Gives the local group's result on its rank 0. */
struct region reduce_to_first(struct plan *plan, const struct collective *coll);

/* Leaves each member of the highest team with the results for the ranks that it stands for. Points `shares` at those,
 * or on other ranks at room for them. */
void reduce_into_shares(struct plan *plan, const struct collective *coll, const struct team_chain *chain,
                        struct blocks *shares);

/* Rank 0 of the local group gives each rank its block of a reduce-scatter's `result`. */
void scatter_result(struct plan *plan, const struct collective *coll, struct region result);
