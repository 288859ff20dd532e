/* The collectives among the neighbours of a process topology.
 *
 * Each has one function that describes it for all of its forms. */
#include "api/collective_forms.h"

static ALWAYS_INLINE struct call describe_neighbor_allgather(const void *sendbuf, MPI_Count sendcount,
                                                             MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount,
                                                             MPI_Datatype recvtype)
{
    return (struct call){.kind = COLL_NEIGHBOR_ALLGATHER,
                         .send = {sendbuf, sendcount, sendtype, NULL},
                         .receive = {recvbuf, recvcount, recvtype, NULL}};
}

int PMPI_Neighbor_allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                            MPI_Datatype recvtype, MPI_Comm comm)
{
    struct call call = describe_neighbor_allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Neighbor_allgather_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                              MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    struct call call = describe_neighbor_allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Ineighbor_allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                             MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_neighbor_allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Ineighbor_allgather_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                               MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_neighbor_allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Neighbor_allgather_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                                 MPI_Request *request)
{
    struct call call = describe_neighbor_allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Neighbor_allgather_init_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                                   MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                                   MPI_Request *request)
{
    struct call call = describe_neighbor_allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_neighbor_allgatherv(const void *sendbuf, MPI_Count sendcount,
                                                              MPI_Datatype sendtype, void *recvbuf,
                                                              const struct block_lists *received, MPI_Datatype recvtype)
{
    return (struct call){.kind = COLL_NEIGHBOR_ALLGATHER | VARYING,
                         .send = {sendbuf, sendcount, sendtype, NULL},
                         .receive = {recvbuf, 0, recvtype, received}};
}

int PMPI_Neighbor_allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                             const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm)
{
    struct block_lists received = {.counts = INTS(recvcounts), .displacements = INTS(displs)};
    struct call call = describe_neighbor_allgatherv(sendbuf, sendcount, sendtype, recvbuf, &received, recvtype);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Neighbor_allgatherv_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                               const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
                               MPI_Comm comm)
{
    struct block_lists received = {.counts = COUNTS(recvcounts), .displacements = AINTS(displs)};
    struct call call = describe_neighbor_allgatherv(sendbuf, sendcount, sendtype, recvbuf, &received, recvtype);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Ineighbor_allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                              const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
                              MPI_Request *request)
{
    struct block_lists received = {.counts = INTS(recvcounts), .displacements = INTS(displs)};
    struct call call = describe_neighbor_allgatherv(sendbuf, sendcount, sendtype, recvbuf, &received, recvtype);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Ineighbor_allgatherv_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                                const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
                                MPI_Comm comm, MPI_Request *request)
{
    struct block_lists received = {.counts = COUNTS(recvcounts), .displacements = AINTS(displs)};
    struct call call = describe_neighbor_allgatherv(sendbuf, sendcount, sendtype, recvbuf, &received, recvtype);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Neighbor_allgatherv_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                                  const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
                                  MPI_Info info, MPI_Request *request)
{
    struct block_lists received = {.counts = INTS(recvcounts), .displacements = INTS(displs)};
    struct call call = describe_neighbor_allgatherv(sendbuf, sendcount, sendtype, recvbuf, &received, recvtype);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Neighbor_allgatherv_init_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                                    const MPI_Count recvcounts[], const MPI_Aint displs[], MPI_Datatype recvtype,
                                    MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct block_lists received = {.counts = COUNTS(recvcounts), .displacements = AINTS(displs)};
    struct call call = describe_neighbor_allgatherv(sendbuf, sendcount, sendtype, recvbuf, &received, recvtype);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_neighbor_alltoall(const void *sendbuf, MPI_Count sendcount,
                                                            MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount,
                                                            MPI_Datatype recvtype)
{
    return (struct call){.kind = COLL_NEIGHBOR_ALLTOALL,
                         .send = {sendbuf, sendcount, sendtype, NULL},
                         .receive = {recvbuf, recvcount, recvtype, NULL}};
}

int PMPI_Neighbor_alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                           MPI_Datatype recvtype, MPI_Comm comm)
{
    struct call call = describe_neighbor_alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Neighbor_alltoall_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                             MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    struct call call = describe_neighbor_alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Ineighbor_alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                            MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_neighbor_alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Ineighbor_alltoall_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                              MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    struct call call = describe_neighbor_alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Neighbor_alltoall_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                                MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct call call = describe_neighbor_alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Neighbor_alltoall_init_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                                  MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                                  MPI_Request *request)
{
    struct call call = describe_neighbor_alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_neighbor_alltoallv(const void *sendbuf, const struct block_lists *sent,
                                                             MPI_Datatype sendtype, void *recvbuf,
                                                             const struct block_lists *received, MPI_Datatype recvtype)
{
    return (struct call){.kind = COLL_NEIGHBOR_ALLTOALL | VARYING,
                         .send = {sendbuf, 0, sendtype, sent},
                         .receive = {recvbuf, 0, recvtype, received}};
}

int PMPI_Neighbor_alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype,
                            void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype,
                            MPI_Comm comm)
{
    struct block_lists sent = {.counts = INTS(sendcounts), .displacements = INTS(sdispls)};
    struct block_lists received = {.counts = INTS(recvcounts), .displacements = INTS(rdispls)};
    struct call call = describe_neighbor_alltoallv(sendbuf, &sent, sendtype, recvbuf, &received, recvtype);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Neighbor_alltoallv_c(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                              MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
                              const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm)
{
    struct block_lists sent = {.counts = COUNTS(sendcounts), .displacements = AINTS(sdispls)};
    struct block_lists received = {.counts = COUNTS(recvcounts), .displacements = AINTS(rdispls)};
    struct call call = describe_neighbor_alltoallv(sendbuf, &sent, sendtype, recvbuf, &received, recvtype);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Ineighbor_alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype,
                             void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype,
                             MPI_Comm comm, MPI_Request *request)
{
    struct block_lists sent = {.counts = INTS(sendcounts), .displacements = INTS(sdispls)};
    struct block_lists received = {.counts = INTS(recvcounts), .displacements = INTS(rdispls)};
    struct call call = describe_neighbor_alltoallv(sendbuf, &sent, sendtype, recvbuf, &received, recvtype);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Ineighbor_alltoallv_c(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                               MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
                               const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    struct block_lists sent = {.counts = COUNTS(sendcounts), .displacements = AINTS(sdispls)};
    struct block_lists received = {.counts = COUNTS(recvcounts), .displacements = AINTS(rdispls)};
    struct call call = describe_neighbor_alltoallv(sendbuf, &sent, sendtype, recvbuf, &received, recvtype);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Neighbor_alltoallv_init(const void *sendbuf, const int sendcounts[], const int sdispls[],
                                 MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                                 MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct block_lists sent = {.counts = INTS(sendcounts), .displacements = INTS(sdispls)};
    struct block_lists received = {.counts = INTS(recvcounts), .displacements = INTS(rdispls)};
    struct call call = describe_neighbor_alltoallv(sendbuf, &sent, sendtype, recvbuf, &received, recvtype);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Neighbor_alltoallv_init_c(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                                   MPI_Datatype sendtype, void *recvbuf, const MPI_Count recvcounts[],
                                   const MPI_Aint rdispls[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                                   MPI_Request *request)
{
    struct block_lists sent = {.counts = COUNTS(sendcounts), .displacements = AINTS(sdispls)};
    struct block_lists received = {.counts = COUNTS(recvcounts), .displacements = AINTS(rdispls)};
    struct call call = describe_neighbor_alltoallv(sendbuf, &sent, sendtype, recvbuf, &received, recvtype);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

static ALWAYS_INLINE struct call describe_neighbor_alltoallw(const void *sendbuf, const struct block_lists *sent,
                                                             void *recvbuf, const struct block_lists *received)
{
    return (struct call){.kind = COLL_NEIGHBOR_ALLTOALL | VARYING,
                         .send = {sendbuf, 0, NULL, sent},
                         .receive = {recvbuf, 0, NULL, received}};
}

int PMPI_Neighbor_alltoallw(const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
                            const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                            const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm)
{
    struct block_lists sent = {INTS(sendcounts), AINTS(sdispls), sendtypes, .typed = true};
    struct block_lists received = {INTS(recvcounts), AINTS(rdispls), recvtypes, .typed = true};
    struct call call = describe_neighbor_alltoallw(sendbuf, &sent, recvbuf, &received);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Neighbor_alltoallw_c(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                              const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[],
                              const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm)
{
    struct block_lists sent = {COUNTS(sendcounts), AINTS(sdispls), sendtypes, .typed = true};
    struct block_lists received = {COUNTS(recvcounts), AINTS(rdispls), recvtypes, .typed = true};
    struct call call = describe_neighbor_alltoallw(sendbuf, &sent, recvbuf, &received);
    return ON_COMM(comm, BLOCKING(run(&call, comm)));
}

int PMPI_Ineighbor_alltoallw(const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
                             const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                             const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                             MPI_Request *request)
{
    struct block_lists sent = {INTS(sendcounts), AINTS(sdispls), sendtypes, .typed = true};
    struct block_lists received = {INTS(recvcounts), AINTS(rdispls), recvtypes, .typed = true};
    struct call call = describe_neighbor_alltoallw(sendbuf, &sent, recvbuf, &received);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Ineighbor_alltoallw_c(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                               const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[],
                               const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                               MPI_Request *request)
{
    struct block_lists sent = {COUNTS(sendcounts), AINTS(sdispls), sendtypes, .typed = true};
    struct block_lists received = {COUNTS(recvcounts), AINTS(rdispls), recvtypes, .typed = true};
    struct call call = describe_neighbor_alltoallw(sendbuf, &sent, recvbuf, &received);
    return ON_COMM(comm, start(&call, comm, request));
}

int PMPI_Neighbor_alltoallw_init(const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
                                 const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                                 const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info,
                                 MPI_Request *request)
{
    struct block_lists sent = {INTS(sendcounts), AINTS(sdispls), sendtypes, .typed = true};
    struct block_lists received = {INTS(recvcounts), AINTS(rdispls), recvtypes, .typed = true};
    struct call call = describe_neighbor_alltoallw(sendbuf, &sent, recvbuf, &received);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}

int PMPI_Neighbor_alltoallw_init_c(const void *sendbuf, const MPI_Count sendcounts[], const MPI_Aint sdispls[],
                                   const MPI_Datatype sendtypes[], void *recvbuf, const MPI_Count recvcounts[],
                                   const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                                   MPI_Info info, MPI_Request *request)
{
    struct block_lists sent = {COUNTS(sendcounts), AINTS(sdispls), sendtypes, .typed = true};
    struct block_lists received = {COUNTS(recvcounts), AINTS(rdispls), recvtypes, .typed = true};
    struct call call = describe_neighbor_alltoallw(sendbuf, &sent, recvbuf, &received);
    return ON_COMM(comm, prepare(&call, comm, info, request));
}
