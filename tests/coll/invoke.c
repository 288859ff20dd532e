/* Every collective call, by kind and form. */
#include "oracle.h"

#define IN_FORM(blocking, nonblocking, persistent, ...)                                                                \
    (a->form == BLOCKING      ? blocking(__VA_ARGS__)                                                                  \
     : a->form == NONBLOCKING ? nonblocking(__VA_ARGS__, request)                                                      \
                              : persistent(__VA_ARGS__, MPI_INFO_NULL, request))

static int invoke_with_ints(const struct arguments *a, MPI_Request *request)
{
    const struct side *s = &a->send, *r = &a->receive;
    switch (a->kind) {
    case BARRIER:
        return IN_FORM(MPI_Barrier, MPI_Ibarrier, MPI_Barrier_init, a->comm);
    case BCAST:
        return IN_FORM(MPI_Bcast, MPI_Ibcast, MPI_Bcast_init, r->base, r->count, r->type, a->root, a->comm);
    case GATHER:
        return IN_FORM(MPI_Gather, MPI_Igather, MPI_Gather_init, s->base, s->count, s->type, r->base, r->count, r->type,
                       a->root, a->comm);
    case GATHERV:
        return IN_FORM(MPI_Gatherv, MPI_Igatherv, MPI_Gatherv_init, s->base, s->count, s->type, r->base, r->counts,
                       r->displs, r->type, a->root, a->comm);
    case SCATTER:
        return IN_FORM(MPI_Scatter, MPI_Iscatter, MPI_Scatter_init, s->base, s->count, s->type, r->base, r->count,
                       r->type, a->root, a->comm);
    case SCATTERV:
        return IN_FORM(MPI_Scatterv, MPI_Iscatterv, MPI_Scatterv_init, s->base, s->counts, s->displs, s->type, r->base,
                       r->count, r->type, a->root, a->comm);
    case ALLGATHER:
        return IN_FORM(MPI_Allgather, MPI_Iallgather, MPI_Allgather_init, s->base, s->count, s->type, r->base, r->count,
                       r->type, a->comm);
    case ALLGATHERV:
        return IN_FORM(MPI_Allgatherv, MPI_Iallgatherv, MPI_Allgatherv_init, s->base, s->count, s->type, r->base,
                       r->counts, r->displs, r->type, a->comm);
    case ALLTOALL:
        return IN_FORM(MPI_Alltoall, MPI_Ialltoall, MPI_Alltoall_init, s->base, s->count, s->type, r->base, r->count,
                       r->type, a->comm);
    case ALLTOALLV:
        return IN_FORM(MPI_Alltoallv, MPI_Ialltoallv, MPI_Alltoallv_init, s->base, s->counts, s->displs, s->type,
                       r->base, r->counts, r->displs, r->type, a->comm);
    case ALLTOALLW:
        return IN_FORM(MPI_Alltoallw, MPI_Ialltoallw, MPI_Alltoallw_init, s->base, s->counts, s->byte_displs, s->types,
                       r->base, r->counts, r->byte_displs, r->types, a->comm);
    case REDUCE:
        return IN_FORM(MPI_Reduce, MPI_Ireduce, MPI_Reduce_init, s->base, r->base, r->count, r->type, a->op, a->root,
                       a->comm);
    case ALLREDUCE:
        return IN_FORM(MPI_Allreduce, MPI_Iallreduce, MPI_Allreduce_init, s->base, r->base, r->count, r->type, a->op,
                       a->comm);
    case REDUCE_SCATTER_BLOCK:
        return IN_FORM(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, MPI_Reduce_scatter_block_init, s->base,
                       r->base, r->count, r->type, a->op, a->comm);
    case REDUCE_SCATTER:
        return IN_FORM(MPI_Reduce_scatter, MPI_Ireduce_scatter, MPI_Reduce_scatter_init, s->base, r->base, r->counts,
                       r->type, a->op, a->comm);
    case SCAN:
        return IN_FORM(MPI_Scan, MPI_Iscan, MPI_Scan_init, s->base, r->base, r->count, r->type, a->op, a->comm);
    case EXSCAN:
        return IN_FORM(MPI_Exscan, MPI_Iexscan, MPI_Exscan_init, s->base, r->base, r->count, r->type, a->op, a->comm);
    case NEIGHBOR_ALLGATHER:
        return IN_FORM(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, MPI_Neighbor_allgather_init, s->base, s->count,
                       s->type, r->base, r->count, r->type, a->comm);
    case NEIGHBOR_ALLGATHERV:
        return IN_FORM(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, MPI_Neighbor_allgatherv_init, s->base,
                       s->count, s->type, r->base, r->counts, r->displs, r->type, a->comm);
    case NEIGHBOR_ALLTOALL:
        return IN_FORM(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, MPI_Neighbor_alltoall_init, s->base, s->count,
                       s->type, r->base, r->count, r->type, a->comm);
    case NEIGHBOR_ALLTOALLV:
        return IN_FORM(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, MPI_Neighbor_alltoallv_init, s->base, s->counts,
                       s->displs, s->type, r->base, r->counts, r->displs, r->type, a->comm);
    case NEIGHBOR_ALLTOALLW:
        return IN_FORM(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, MPI_Neighbor_alltoallw_init, s->base, s->counts,
                       s->large_byte_displs, s->types, r->base, r->counts, r->large_byte_displs, r->types, a->comm);
    }
    return MPI_ERR_ARG;
}

static int invoke_with_large_counts(const struct arguments *a, MPI_Request *request)
{
    const struct side *s = &a->send, *r = &a->receive;
    switch (a->kind) {
    case BARRIER:
        return IN_FORM(MPI_Barrier, MPI_Ibarrier, MPI_Barrier_init, a->comm);
    case BCAST:
        return IN_FORM(MPI_Bcast_c, MPI_Ibcast_c, MPI_Bcast_init_c, r->base, r->count, r->type, a->root, a->comm);
    case GATHER:
        return IN_FORM(MPI_Gather_c, MPI_Igather_c, MPI_Gather_init_c, s->base, s->count, s->type, r->base, r->count,
                       r->type, a->root, a->comm);
    case GATHERV:
        return IN_FORM(MPI_Gatherv_c, MPI_Igatherv_c, MPI_Gatherv_init_c, s->base, s->count, s->type, r->base,
                       r->large_counts, r->large_displs, r->type, a->root, a->comm);
    case SCATTER:
        return IN_FORM(MPI_Scatter_c, MPI_Iscatter_c, MPI_Scatter_init_c, s->base, s->count, s->type, r->base, r->count,
                       r->type, a->root, a->comm);
    case SCATTERV:
        return IN_FORM(MPI_Scatterv_c, MPI_Iscatterv_c, MPI_Scatterv_init_c, s->base, s->large_counts, s->large_displs,
                       s->type, r->base, r->count, r->type, a->root, a->comm);
    case ALLGATHER:
        return IN_FORM(MPI_Allgather_c, MPI_Iallgather_c, MPI_Allgather_init_c, s->base, s->count, s->type, r->base,
                       r->count, r->type, a->comm);
    case ALLGATHERV:
        return IN_FORM(MPI_Allgatherv_c, MPI_Iallgatherv_c, MPI_Allgatherv_init_c, s->base, s->count, s->type, r->base,
                       r->large_counts, r->large_displs, r->type, a->comm);
    case ALLTOALL:
        return IN_FORM(MPI_Alltoall_c, MPI_Ialltoall_c, MPI_Alltoall_init_c, s->base, s->count, s->type, r->base,
                       r->count, r->type, a->comm);
    case ALLTOALLV:
        return IN_FORM(MPI_Alltoallv_c, MPI_Ialltoallv_c, MPI_Alltoallv_init_c, s->base, s->large_counts,
                       s->large_displs, s->type, r->base, r->large_counts, r->large_displs, r->type, a->comm);
    case ALLTOALLW:
        return IN_FORM(MPI_Alltoallw_c, MPI_Ialltoallw_c, MPI_Alltoallw_init_c, s->base, s->large_counts,
                       s->large_byte_displs, s->types, r->base, r->large_counts, r->large_byte_displs, r->types,
                       a->comm);
    case REDUCE:
        return IN_FORM(MPI_Reduce_c, MPI_Ireduce_c, MPI_Reduce_init_c, s->base, r->base, r->count, r->type, a->op,
                       a->root, a->comm);
    case ALLREDUCE:
        return IN_FORM(MPI_Allreduce_c, MPI_Iallreduce_c, MPI_Allreduce_init_c, s->base, r->base, r->count, r->type,
                       a->op, a->comm);
    case REDUCE_SCATTER_BLOCK:
        return IN_FORM(MPI_Reduce_scatter_block_c, MPI_Ireduce_scatter_block_c, MPI_Reduce_scatter_block_init_c,
                       s->base, r->base, r->count, r->type, a->op, a->comm);
    case REDUCE_SCATTER:
        return IN_FORM(MPI_Reduce_scatter_c, MPI_Ireduce_scatter_c, MPI_Reduce_scatter_init_c, s->base, r->base,
                       r->large_counts, r->type, a->op, a->comm);
    case SCAN:
        return IN_FORM(MPI_Scan_c, MPI_Iscan_c, MPI_Scan_init_c, s->base, r->base, r->count, r->type, a->op, a->comm);
    case EXSCAN:
        return IN_FORM(MPI_Exscan_c, MPI_Iexscan_c, MPI_Exscan_init_c, s->base, r->base, r->count, r->type, a->op,
                       a->comm);
    case NEIGHBOR_ALLGATHER:
        return IN_FORM(MPI_Neighbor_allgather_c, MPI_Ineighbor_allgather_c, MPI_Neighbor_allgather_init_c, s->base,
                       s->count, s->type, r->base, r->count, r->type, a->comm);
    case NEIGHBOR_ALLGATHERV:
        return IN_FORM(MPI_Neighbor_allgatherv_c, MPI_Ineighbor_allgatherv_c, MPI_Neighbor_allgatherv_init_c, s->base,
                       s->count, s->type, r->base, r->large_counts, r->large_displs, r->type, a->comm);
    case NEIGHBOR_ALLTOALL:
        return IN_FORM(MPI_Neighbor_alltoall_c, MPI_Ineighbor_alltoall_c, MPI_Neighbor_alltoall_init_c, s->base,
                       s->count, s->type, r->base, r->count, r->type, a->comm);
    case NEIGHBOR_ALLTOALLV:
        return IN_FORM(MPI_Neighbor_alltoallv_c, MPI_Ineighbor_alltoallv_c, MPI_Neighbor_alltoallv_init_c, s->base,
                       s->large_counts, s->large_displs, s->type, r->base, r->large_counts, r->large_displs, r->type,
                       a->comm);
    case NEIGHBOR_ALLTOALLW:
        return IN_FORM(MPI_Neighbor_alltoallw_c, MPI_Ineighbor_alltoallw_c, MPI_Neighbor_alltoallw_init_c, s->base,
                       s->large_counts, s->large_byte_displs, s->types, r->base, r->large_counts, r->large_byte_displs,
                       r->types, a->comm);
    }
    return MPI_ERR_ARG;
}

int invoke(const struct arguments *arguments, MPI_Request *request)
{
    return (arguments->large ? invoke_with_large_counts : invoke_with_ints)(arguments, request);
}
