/* Each algorithm that serves long messages among 17 and among 70 ranks, as Weft chooses it, against the oracle. */
#include "oracle.h"

enum { FEW = 17, MANY = 70, KIB_IN_WORDS = 128 };
enum operation { COMMUTES, IN_ORDER };

static const struct trial {
    int ranks; /* or 0 for both */
    enum kind kind;
    int kibibytes; /* of a block */
    enum operation operation;
    const char *on_one_node, *across_nodes;
} trials[] = {
    {0, BCAST, 40, COMMUTES, "bcast_hierarchical", "bcast_hierarchical"},
    {0, BCAST, 400, COMMUTES, "bcast_pipeline", "bcast_pipeline"},
    {0, GATHER, 9, COMMUTES, "gather_linear", "gather_linear"},
    {0, GATHERV, 5, COMMUTES, "gather_linear", "gather_linear"},
    {0, SCATTER, 9, COMMUTES, "scatter_linear", "scatter_linear"},
    {0, SCATTERV, 5, COMMUTES, "scatter_linear", "scatter_linear"},
    {0, ALLGATHER, 3, COMMUTES, "allgather_hierarchical", "allgather_hierarchical"},
    {0, ALLGATHER, 9, COMMUTES, "allgather_ring", "allgather_ring"},
    {0, ALLGATHERV, 9, COMMUTES, "allgather_ring", "allgather_ring"},
    {0, ALLTOALL, 9, COMMUTES, "alltoall_pairwise", "alltoall_pairwise"},
    {0, ALLTOALLW, 5, COMMUTES, "alltoall_pairwise", "alltoall_pairwise"},
    {0, REDUCE, 200, IN_ORDER, "reduce_halving", "reduce_tiered"},
    {FEW, REDUCE, 2200, COMMUTES, "reduce_halving", "reduce_tiered"},
    {0, ALLREDUCE, 140, IN_ORDER, "allreduce_halving", "allreduce_tiered"},
    {FEW, ALLREDUCE, 600, IN_ORDER, "allreduce_halving", "allreduce_tiered"},
    {FEW, ALLREDUCE, 600, COMMUTES, "allreduce_ring", "allreduce_tiered"},
    {0, REDUCE_SCATTER, 4, IN_ORDER, "reduce_scatter_halving", "reduce_scatter_halving"},
    {0, REDUCE_SCATTER_BLOCK, 8, COMMUTES, "reduce_scatter_halving", "reduce_scatter_halving"},
    {0, REDUCE_SCATTER_BLOCK, 9, IN_ORDER, "reduce_scatter_pairwise", "reduce_scatter_pairwise"},
    {0, SCAN, 70, IN_ORDER, "scan_doubling", "scan_doubling"},
    {0, EXSCAN, 70, IN_ORDER, "exscan_doubling", "exscan_doubling"},
    {FEW, SCAN, 550, IN_ORDER, "scan_pipeline", "scan_pipeline"},
    {FEW, EXSCAN, 550, IN_ORDER, "exscan_pipeline", "exscan_pipeline"},
};

void run_test(MPI_Comm comm)
{
    int size = size_of(comm);
    CHECK(size == FEW || size == MANY);
    bool is_across_nodes = spans_nodes(comm);
    struct oracle oracle;
    oracle_open(&oracle, comm, (uint64_t)size);
    for (const struct trial *trial = trials; trial < trials + sizeof trials / sizeof *trials; trial++)
        if (trial->ranks == 0 || trial->ranks == size)
            oracle_try_algorithm(&oracle, trial->kind, trial->kibibytes * KIB_IN_WORDS, trial->operation == COMMUTES,
                                 is_across_nodes ? trial->across_nodes : trial->on_one_node);
    oracle_close(&oracle);
}
