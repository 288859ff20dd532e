/* The algorithms, and the parts that several of them share. algorithms.c says when each is used.
 *
 * A part starts from data that is ready, and may leave its last round open, so that the next part's transfers can
 * join it. One that gives a result ends with that result in place. */
#pragma once

#include "coll/check.h"
#include "coll/team.h"

/* These are constants, and not the sizes of this machine's caches, because all ranks must agree on them. */
enum {
    SHORT_BYTES = 2 * KIB,   /* up to here a message costs little more than an empty one */
    PIECE_BYTES = 128 * KIB, /* what is received, reduced and sent on while it is in a core's own cache */
    DIRECT_SHARE = 8 * KIB,  /* below this for each rank, a tree's few messages beat one for each pair */
    WINDOW = 32,             /* the most peers with which a rank has transfers under way */
};

/* Reads a list such as "allreduce=ring,bcast=binomial". */
int algorithms_force(const char *list);

/* Chooses an algorithm, and adds its instructions. Returns its row in FOR_EACH_ALGORITHM, or NO_ALGORITHM on an
 * intercommunicator, which has no choice. */
int algorithm_plan(struct plan *plan, const struct collective *coll);

typedef void algorithm(struct plan *plan, const struct collective *coll);

algorithm barrier_hierarchical, barrier_dissemination;
algorithm bcast_hierarchical, bcast_binomial, bcast_pipeline, bcast_scatter_ring;
algorithm gather_linear, gather_binomial, scatter_linear, scatter_binomial;
algorithm allgather_hierarchical, allgather_bruck, allgather_ring;
algorithm alltoall_pairwise, alltoall_bruck, alltoall_nodes;
algorithm neighbor_allgather_direct, neighbor_alltoall_direct;
algorithm reduce_hierarchical, reduce_binomial, reduce_halving, reduce_tiered;
algorithm allreduce_hierarchical, allreduce_doubling, allreduce_halving, allreduce_tiered, allreduce_ring;
algorithm reduce_scatter_hierarchical, reduce_scatter_halving, reduce_scatter_pairwise;
algorithm scan_doubling, scan_pipeline, exscan_doubling, exscan_pipeline;
algorithm bcast_direct, allgather_direct, reduce_direct, allreduce_direct, reduce_scatter_direct;
algorithm between_groups;

/* Few ranks that share memory. They take bulk data straight from each other; see direct.c. */
static inline bool is_small_and_close(const struct team *team)
{
    return team->on_one_node && team->size > 2 && team->size <= FLAT_LIMIT;
}

/* Ranks that share memory may well share cores too, and then each round costs a switch for every rank. A leader that
 * hears from all and answers all takes two rounds and the fewest messages, and so does a wide tree of them. */
static inline bool suits_a_tree(const struct team *team, size_t bytes)
{
    return team->on_one_node && team->size > 2 && (bytes <= SHORT_BYTES || team->has_few_cores);
}

/* How many of the chain's teams use a tree: all, unless the members of the top one do better as equals. */
static inline int levels_with_trees(const struct team_chain *chain, size_t bytes)
{
    if (chain->reaches_top && !suits_a_tree(chain_last(chain), bytes))
        return chain->count - 1;
    return chain->count;
}

static inline int radix_for(const struct team *team, size_t bytes)
{
    if (bytes > SHORT_BYTES)
        return 2;
    return team->on_one_node ? FLAT_LIMIT : 4;
}

/* With a rank of the other group if the collective involves two, and else with one of ours. */
static inline void send_to_peer(struct plan *plan, const struct collective *coll, struct region data, int rank)
{
    if (coll->across)
        plan_send_across(plan, data, rank);
    else
        plan_send(plan, data, rank);
}

static inline void receive_from_peer(struct plan *plan, const struct collective *coll, struct region data, int rank)
{
    if (coll->across)
        plan_receive_across(plan, data, rank);
    else
        plan_receive(plan, data, rank);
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

/* An empty region has one empty piece, so that a rank which expects data gets an error and does not hang. */
static inline bool has_piece_at(struct region region, MPI_Count first)
{
    return first == 0 || first < region.count;
}

/* The roots of the lowest `levels` teams of a chain give `data` to the others. */
void spread_down(struct plan *plan, const struct team_chain *chain, int levels, struct region data);
void spread_in_pieces(struct plan *plan, const struct team_chain *chain, int levels, struct region data);
void spread_by_hierarchy(struct plan *plan, struct region data, int root);

/* The team's root gives `data` to each of the others. Its earlier sends from the stage must have ended. */
void spread_directly(struct plan *plan, const struct team *team, struct region data);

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
    struct region total;   /* where results go; no_region() asks for scratch when the first one comes */
};

/* The start of a reduce or an allreduce. */
static inline struct reduction reduction_of(const struct collective *coll)
{
    struct reduction reduction = {.op = coll->op, .partial = coll->send.first};
    if (coll->kind == COLL_ALLREDUCE || coll->rank == coll->root)
        reduction.total = coll->receive.first;
    return reduction;
}

/* Each member reduces one slice of all their partial results, and the team's root takes the slices into its total. */
void reduce_directly(struct plan *plan, const struct team *team, struct reduction whole);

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
