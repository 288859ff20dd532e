/* Barrier, and the collectives that move data from or to a root.
 *
 * Each has one function that describes it for all of its forms. */
#include "api/collective_forms.h"

static ALWAYS_INLINE struct call describe_barrier(void)
{
    return (struct call){.kind = COLL_BARRIER};
}

int PMPI_Barrier(MPI_Comm comm)
{
    struct call call = describe_barrier();
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_barrier();
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Barrier_init(MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct call call = describe_barrier();
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_bcast(void *buffer, MPI_Count count, MPI_Datatype datatype, int root)
{
    return (struct call){.kind = COLL_BCAST, .receive = {buffer, count, datatype, NULL}, .root = root};
}

int PMPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    struct call call = describe_bcast(buffer, count, datatype, root);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Bcast_c(void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    struct call call = describe_bcast(buffer, count, datatype, root);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Ibcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_bcast(buffer, count, datatype, root);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Ibcast_c(void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_bcast(buffer, count, datatype, root);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Bcast_init(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm, MPI_Info info,
                    MPI_Request *request)
{
    struct call call = describe_bcast(buffer, count, datatype, root);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Bcast_init_c(void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm, MPI_Info info,
                      MPI_Request *request)
{
    struct call call = describe_bcast(buffer, count, datatype, root);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_gather(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
                                                 void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root)
{
    return (struct call){.kind = COLL_GATHER,
                         .send = {sendbuf, sendcount, sendtype, NULL},
                         .receive = {recvbuf, recvcount, recvtype, NULL},
                         .root = root};
}

int PMPI_Gather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    struct call call = describe_gather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Gather_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount,
                  MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    struct call call = describe_gather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Igather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                 MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_gather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Igather_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount,
                   MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_gather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Gather_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                     MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct call call = describe_gather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Gather_init_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                       MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
                       MPI_Request *request)
{
    struct call call = describe_gather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_gatherv(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
                                                  void *recvbuf, const struct block_lists *received,
                                                  MPI_Datatype recvtype, int root)
{
    return (struct call){.kind = COLL_GATHER | VARYING,
                         .send = {sendbuf, sendcount, sendtype, NULL},
                         .receive = {recvbuf, 0, recvtype, received},
                         .root = root};
}

int PMPI_Gatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                 const int displs[], MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    struct block_lists received = {.counts = INTS(recvcounts), .displacements = INTS(displs)};
    struct call call = describe_gatherv(sendbuf, sendcount, sendtype, recvbuf, &received, recvtype, root);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Gatherv_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                   const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype, int root,
                   MPI_Comm comm)
{
    struct block_lists received = {.counts = COUNTS(recvcounts), .displacements = AINTS(displs)};
    struct call call = describe_gatherv(sendbuf, sendcount, sendtype, recvbuf, &received, recvtype, root);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Igatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                  const int displs[], MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request)
{
    struct block_lists received = {.counts = INTS(recvcounts), .displacements = INTS(displs)};
    struct call call = describe_gatherv(sendbuf, sendcount, sendtype, recvbuf, &received, recvtype, root);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Igatherv_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                    const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype, int root,
                    MPI_Comm comm, MPI_Request *request)
{
    struct block_lists received = {.counts = COUNTS(recvcounts), .displacements = AINTS(displs)};
    struct call call = describe_gatherv(sendbuf, sendcount, sendtype, recvbuf, &received, recvtype, root);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Gatherv_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                      const int displs[], MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
                      MPI_Request *request)
{
    struct block_lists received = {.counts = INTS(recvcounts), .displacements = INTS(displs)};
    struct call call = describe_gatherv(sendbuf, sendcount, sendtype, recvbuf, &received, recvtype, root);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Gatherv_init_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                        const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype, int root,
                        MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct block_lists received = {.counts = COUNTS(recvcounts), .displacements = AINTS(displs)};
    struct call call = describe_gatherv(sendbuf, sendcount, sendtype, recvbuf, &received, recvtype, root);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_scatter(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
                                                  void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root)
{
    return (struct call){.kind = COLL_SCATTER,
                         .send = {sendbuf, sendcount, sendtype, NULL},
                         .receive = {recvbuf, recvcount, recvtype, NULL},
                         .root = root};
}

int PMPI_Scatter(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                 MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    struct call call = describe_scatter(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Scatter_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount,
                   MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    struct call call = describe_scatter(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Iscatter(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                  MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_scatter(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Iscatter_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount,
                    MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_scatter(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Scatter_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                      MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct call call = describe_scatter(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Scatter_init_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                        MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
                        MPI_Request *request)
{
    struct call call = describe_scatter(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_scatterv(const void *sendbuf, const struct block_lists *sent,
                                                   MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount,
                                                   MPI_Datatype recvtype, int root)
{
    return (struct call){.kind = COLL_SCATTER | VARYING,
                         .send = {sendbuf, 0, sendtype, sent},
                         .receive = {recvbuf, recvcount, recvtype, NULL},
                         .root = root};
}

int PMPI_Scatterv(const void *sendbuf, const int sendcounts[], const int displs[], MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    struct block_lists sent = {.counts = INTS(sendcounts), .displacements = INTS(displs)};
    struct call call = describe_scatterv(sendbuf, &sent, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Scatterv_c(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], MPI_Datatype sendtype,
                    void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    struct block_lists sent = {.counts = COUNTS(sendcounts), .displacements = AINTS(displs)};
    struct call call = describe_scatterv(sendbuf, &sent, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Iscatterv(const void *sendbuf, const int sendcounts[], const int displs[], MPI_Datatype sendtype,
                   void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request)
{
    struct block_lists sent = {.counts = INTS(sendcounts), .displacements = INTS(displs)};
    struct call call = describe_scatterv(sendbuf, &sent, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Iscatterv_c(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[], MPI_Datatype sendtype,
                     void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm,
                     MPI_Request *request)
{
    struct block_lists sent = {.counts = COUNTS(sendcounts), .displacements = AINTS(displs)};
    struct call call = describe_scatterv(sendbuf, &sent, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Scatterv_init(const void *sendbuf, const int sendcounts[], const int displs[], MPI_Datatype sendtype,
                       void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
                       MPI_Request *request)
{
    struct block_lists sent = {.counts = INTS(sendcounts), .displacements = INTS(displs)};
    struct call call = describe_scatterv(sendbuf, &sent, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Scatterv_init_c(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint displs[],
                         MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root,
                         MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct block_lists sent = {.counts = COUNTS(sendcounts), .displacements = AINTS(displs)};
    struct call call = describe_scatterv(sendbuf, &sent, sendtype, recvbuf, recvcount, recvtype, root);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}
