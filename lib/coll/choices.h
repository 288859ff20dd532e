/* The collectives and their algorithms by name, which the `weft` command knows too. */
#pragma once

enum collective_kind {
    COLL_BARRIER,
    COLL_BCAST,
    COLL_GATHER,
    COLL_SCATTER,
    COLL_ALLGATHER,
    COLL_ALLTOALL,
    COLL_REDUCE,
    COLL_ALLREDUCE,
    COLL_REDUCE_SCATTER,
    COLL_SCAN,
    COLL_EXSCAN,
    COLL_NEIGHBOR_ALLGATHER,
    COLL_NEIGHBOR_ALLTOALL,
    COLLECTIVE_COUNT,
};

extern const char *const collective_names[COLLECTIVE_COUNT];

/* Each row has a collective, a name, and what algorithms.c calls a choice. Its function is named after the first two.
 * The first row that fits is taken, and the last of each collective always fits. The tests read the names from here. */
#define FOR_EACH_ALGORITHM(ROW)                                                                                        \
    ROW(BARRIER, "hierarchical", barrier_hierarchical, NULL, NULL)                                                     \
    ROW(BARRIER, "dissemination", barrier_dissemination, NULL, NULL)                                                   \
    ROW(BCAST, "direct", bcast_direct, NULL, is_bulk_on_a_node)                                                        \
    ROW(BCAST, "pipeline", bcast_pipeline, NULL, is_long_and_far_flung)                                                \
    ROW(BCAST, "scatter_ring", bcast_scatter_ring, NULL, is_long_among_several)                                        \
    ROW(BCAST, "hierarchical", bcast_hierarchical, NULL, NULL)                                                         \
    ROW(BCAST, "binomial", bcast_binomial, NULL, NULL)                                                                 \
    ROW(GATHER, "binomial", gather_binomial, is_uniform, is_short_among_many)                                          \
    ROW(GATHER, "linear", gather_linear, NULL, NULL)                                                                   \
    ROW(SCATTER, "binomial", scatter_binomial, is_uniform, is_short_among_many)                                        \
    ROW(SCATTER, "linear", scatter_linear, NULL, NULL)                                                                 \
    ROW(ALLGATHER, "direct", allgather_direct, NULL, has_bulk_blocks_on_a_node)                                        \
    ROW(ALLGATHER, "ring", allgather_ring, NULL, has_large_shares)                                                     \
    ROW(ALLGATHER, "hierarchical", allgather_hierarchical, is_in_rank_order, NULL)                                     \
    ROW(ALLGATHER, "bruck", allgather_bruck, NULL, NULL)                                                               \
    ROW(ALLTOALL, "nodes", alltoall_nodes, fills_nodes_evenly, is_short_between_full_nodes)                            \
    ROW(ALLTOALL, "bruck", alltoall_bruck, is_uniform, is_tiny_among_very_many)                                        \
    ROW(ALLTOALL, "pairwise", alltoall_pairwise, NULL, NULL)                                                           \
    ROW(REDUCE, "direct", reduce_direct, NULL, has_whole_packets_on_a_node)                                            \
    ROW(REDUCE, "tiered", reduce_tiered, keeps_operand_order, is_long_across_shared_nodes)                             \
    ROW(REDUCE, "halving", reduce_halving, NULL, is_long_vector_among_several)                                         \
    ROW(REDUCE, "hierarchical", reduce_hierarchical, keeps_operand_order, NULL)                                        \
    ROW(REDUCE, "binomial", reduce_binomial, NULL, NULL)                                                               \
    ROW(ALLREDUCE, "direct", allreduce_direct, NULL, has_whole_packets_on_a_node)                                      \
    ROW(ALLREDUCE, "tiered", allreduce_tiered, keeps_operand_order, is_long_across_shared_nodes)                       \
    ROW(ALLREDUCE, "ring", allreduce_ring, op_commutes, is_long_and_uneven)                                            \
    ROW(ALLREDUCE, "halving", allreduce_halving, NULL, is_long_vector_unless_on_a_node)                                \
    ROW(ALLREDUCE, "hierarchical", allreduce_hierarchical, keeps_operand_order, NULL)                                  \
    ROW(ALLREDUCE, "doubling", allreduce_doubling, NULL, NULL)                                                         \
    ROW(REDUCE_SCATTER, "halving", reduce_scatter_halving, NULL, has_modest_shares_among_many)                         \
    ROW(REDUCE_SCATTER, "hierarchical", reduce_scatter_hierarchical, NULL, is_short_among_several)                     \
    ROW(REDUCE_SCATTER, "direct", reduce_scatter_direct, is_uniform, is_among_several_on_a_node)                       \
    ROW(REDUCE_SCATTER, "pairwise", reduce_scatter_pairwise, NULL, NULL)                                               \
    ROW(SCAN, "pipeline", scan_pipeline, NULL, suits_a_chain)                                                          \
    ROW(SCAN, "doubling", scan_doubling, NULL, NULL)                                                                   \
    ROW(EXSCAN, "pipeline", exscan_pipeline, NULL, suits_a_chain)                                                      \
    ROW(EXSCAN, "doubling", exscan_doubling, NULL, NULL)                                                               \
    ROW(NEIGHBOR_ALLGATHER, "direct", neighbor_allgather_direct, NULL, NULL)                                           \
    ROW(NEIGHBOR_ALLTOALL, "direct", neighbor_alltoall_direct, NULL, NULL)

#define AS_ROW_NUMBER(kind, name, plan, ...) ROW_##plan,
enum { NO_ALGORITHM = -1, FOR_EACH_ALGORITHM(AS_ROW_NUMBER) ALGORITHM_COUNT };

struct algorithm_name {
    enum collective_kind kind;
    const char *name;
};

/* By row. */
extern const struct algorithm_name algorithm_names[];

/* Reads a list such as "allreduce=ring,bcast=binomial", and gives each collective a row or NO_ALGORITHM. */
int algorithms_parse(const char *list, int rows[COLLECTIVE_COUNT]);
