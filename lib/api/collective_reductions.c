/* The collectives that reduce.
 *
 * Each has one function that describes it for all of its forms. */
#include "api/collective_forms.h"

static ALWAYS_INLINE struct call describe_reduce(const void *sendbuf, void *recvbuf, MPI_Count count,
                                                 MPI_Datatype datatype, MPI_Op op, int root)
{
    return (struct call){.kind = COLL_REDUCE,
                         .send = {sendbuf, count, datatype, NULL},
                         .receive = {recvbuf, count, datatype, NULL},
                         .op = op,
                         .root = root};
}

int PMPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root,
                MPI_Comm comm)
{
    struct call call = describe_reduce(sendbuf, recvbuf, count, datatype, op, root);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Reduce_c(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, int root,
                  MPI_Comm comm)
{
    struct call call = describe_reduce(sendbuf, recvbuf, count, datatype, op, root);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Ireduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root,
                 MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_reduce(sendbuf, recvbuf, count, datatype, op, root);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Ireduce_c(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, int root,
                   MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_reduce(sendbuf, recvbuf, count, datatype, op, root);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Reduce_init(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root,
                     MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct call call = describe_reduce(sendbuf, recvbuf, count, datatype, op, root);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Reduce_init_c(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, int root,
                       MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct call call = describe_reduce(sendbuf, recvbuf, count, datatype, op, root);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_allreduce(const void *sendbuf, void *recvbuf, MPI_Count count,
                                                    MPI_Datatype datatype, MPI_Op op)
{
    return (struct call){.kind = COLL_ALLREDUCE,
                         .send = {sendbuf, count, datatype, NULL},
                         .receive = {recvbuf, count, datatype, NULL},
                         .op = op};
}

int PMPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    struct call call = describe_allreduce(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Allreduce_c(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                     MPI_Comm comm)
{
    struct call call = describe_allreduce(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                    MPI_Request *request)
{
    struct call call = describe_allreduce(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Iallreduce_c(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                      MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_allreduce(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Allreduce_init(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                        MPI_Info info, MPI_Request *request)
{
    struct call call = describe_allreduce(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Allreduce_init_c(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                          MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct call call = describe_allreduce(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_reduce_scatter_block(const void *sendbuf, void *recvbuf, MPI_Count recvcount,
                                                               MPI_Datatype datatype, MPI_Op op)
{
    return (struct call){.kind = COLL_REDUCE_SCATTER,
                         .send = {sendbuf, 0, datatype, NULL},
                         .receive = {recvbuf, recvcount, datatype, NULL},
                         .op = op};
}

int PMPI_Reduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op,
                              MPI_Comm comm)
{
    struct call call = describe_reduce_scatter_block(sendbuf, recvbuf, recvcount, datatype, op);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Reduce_scatter_block_c(const void *sendbuf, void *recvbuf, MPI_Count recvcount, MPI_Datatype datatype,
                                MPI_Op op, MPI_Comm comm)
{
    struct call call = describe_reduce_scatter_block(sendbuf, recvbuf, recvcount, datatype, op);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Ireduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op,
                               MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_reduce_scatter_block(sendbuf, recvbuf, recvcount, datatype, op);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Ireduce_scatter_block_c(const void *sendbuf, void *recvbuf, MPI_Count recvcount, MPI_Datatype datatype,
                                 MPI_Op op, MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_reduce_scatter_block(sendbuf, recvbuf, recvcount, datatype, op);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Reduce_scatter_block_init(const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op,
                                   MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct call call = describe_reduce_scatter_block(sendbuf, recvbuf, recvcount, datatype, op);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Reduce_scatter_block_init_c(const void *sendbuf, void *recvbuf, MPI_Count recvcount, MPI_Datatype datatype,
                                     MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct call call = describe_reduce_scatter_block(sendbuf, recvbuf, recvcount, datatype, op);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_reduce_scatter(const void *sendbuf, void *recvbuf,
                                                         const struct block_lists *received, MPI_Datatype datatype,
                                                         MPI_Op op)
{
    return (struct call){.kind = COLL_REDUCE_SCATTER | VARYING,
                         .send = {sendbuf, 0, datatype, NULL},
                         .receive = {recvbuf, 0, datatype, received},
                         .op = op};
}

int PMPI_Reduce_scatter(const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype, MPI_Op op,
                        MPI_Comm comm)
{
    struct block_lists received = {.counts = INTS(recvcounts)};
    struct call call = describe_reduce_scatter(sendbuf, recvbuf, &received, datatype, op);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Reduce_scatter_c(const void *sendbuf, void *recvbuf, const MPI_Count recvcounts[], MPI_Datatype datatype,
                          MPI_Op op, MPI_Comm comm)
{
    struct block_lists received = {.counts = COUNTS(recvcounts)};
    struct call call = describe_reduce_scatter(sendbuf, recvbuf, &received, datatype, op);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Ireduce_scatter(const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype, MPI_Op op,
                         MPI_Comm comm, MPI_Request *request)
{
    struct block_lists received = {.counts = INTS(recvcounts)};
    struct call call = describe_reduce_scatter(sendbuf, recvbuf, &received, datatype, op);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Ireduce_scatter_c(const void *sendbuf, void *recvbuf, const MPI_Count recvcounts[], MPI_Datatype datatype,
                           MPI_Op op, MPI_Comm comm, MPI_Request *request)
{
    struct block_lists received = {.counts = COUNTS(recvcounts)};
    struct call call = describe_reduce_scatter(sendbuf, recvbuf, &received, datatype, op);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Reduce_scatter_init(const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype,
                             MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct block_lists received = {.counts = INTS(recvcounts)};
    struct call call = describe_reduce_scatter(sendbuf, recvbuf, &received, datatype, op);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Reduce_scatter_init_c(const void *sendbuf, void *recvbuf, const MPI_Count recvcounts[], MPI_Datatype datatype,
                               MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct block_lists received = {.counts = COUNTS(recvcounts)};
    struct call call = describe_reduce_scatter(sendbuf, recvbuf, &received, datatype, op);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_scan(const void *sendbuf, void *recvbuf, MPI_Count count,
                                               MPI_Datatype datatype, MPI_Op op)
{
    return (struct call){.kind = COLL_SCAN,
                         .send = {sendbuf, count, datatype, NULL},
                         .receive = {recvbuf, count, datatype, NULL},
                         .op = op};
}

int PMPI_Scan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    struct call call = describe_scan(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Scan_c(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    struct call call = describe_scan(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Iscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
               MPI_Request *request)
{
    struct call call = describe_scan(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Iscan_c(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                 MPI_Request *request)
{
    struct call call = describe_scan(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Scan_init(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                   MPI_Info info, MPI_Request *request)
{
    struct call call = describe_scan(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Scan_init_c(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                     MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct call call = describe_scan(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_exscan(const void *sendbuf, void *recvbuf, MPI_Count count,
                                                 MPI_Datatype datatype, MPI_Op op)
{
    return (struct call){.kind = COLL_EXSCAN,
                         .send = {sendbuf, count, datatype, NULL},
                         .receive = {recvbuf, count, datatype, NULL},
                         .op = op};
}

int PMPI_Exscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    struct call call = describe_exscan(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Exscan_c(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    struct call call = describe_exscan(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Iexscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                 MPI_Request *request)
{
    struct call call = describe_exscan(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Iexscan_c(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                   MPI_Request *request)
{
    struct call call = describe_exscan(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Exscan_init(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                     MPI_Info info, MPI_Request *request)
{
    struct call call = describe_exscan(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Exscan_init_c(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                       MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct call call = describe_exscan(sendbuf, recvbuf, count, datatype, op);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}
