/* The collectives among the neighbours of a process topology.
 *
 * Each has one description, in terms of the parameters that the standard gives all of its forms. */
#include "api/collective_forms.h"

#define NEIGHBOR_ALLGATHER_CALL                                                                                        \
    CALL(COLL_NEIGHBOR_ALLGATHER, .send = UNIFORM(sendbuf, sendcount, sendtype),                                       \
         .receive = UNIFORM(recvbuf, recvcount, recvtype))

int PMPI_Neighbor_allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                            MPI_Datatype recvtype, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(NEIGHBOR_ALLGATHER_CALL, comm)));
}

int PMPI_Ineighbor_allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                             MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(NEIGHBOR_ALLGATHER_CALL, comm, request));
}

int PMPI_Neighbor_allgather_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
                                 MPI_Request *request)
{
    return ON_COMM(comm, prepare(NEIGHBOR_ALLGATHER_CALL, comm, info, request));
}

#define NEIGHBOR_ALLGATHERV_CALL                                                                                       \
    CALL(COLL_NEIGHBOR_ALLGATHER | VARYING, .send = UNIFORM(sendbuf, sendcount, sendtype),                             \
         .receive = DISPLACED(recvbuf, recvcounts, displs, recvtype))

int PMPI_Neighbor_allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                             const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(NEIGHBOR_ALLGATHERV_CALL, comm)));
}

int PMPI_Ineighbor_allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                              const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
                              MPI_Request *request)
{
    return ON_COMM(comm, start(NEIGHBOR_ALLGATHERV_CALL, comm, request));
}

int PMPI_Neighbor_allgatherv_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                                  const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
                                  MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(NEIGHBOR_ALLGATHERV_CALL, comm, info, request));
}

#define NEIGHBOR_ALLTOALL_CALL                                                                                         \
    CALL(COLL_NEIGHBOR_ALLTOALL, .send = UNIFORM(sendbuf, sendcount, sendtype),                                        \
         .receive = UNIFORM(recvbuf, recvcount, recvtype))

int PMPI_Neighbor_alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                           MPI_Datatype recvtype, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(NEIGHBOR_ALLTOALL_CALL, comm)));
}

int PMPI_Ineighbor_alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                            MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(NEIGHBOR_ALLTOALL_CALL, comm, request));
}

int PMPI_Neighbor_alltoall_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                                MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(NEIGHBOR_ALLTOALL_CALL, comm, info, request));
}

#define NEIGHBOR_ALLTOALLV_CALL                                                                                        \
    CALL(COLL_NEIGHBOR_ALLTOALL | VARYING, .send = DISPLACED(sendbuf, sendcounts, sdispls, sendtype),                  \
         .receive = DISPLACED(recvbuf, recvcounts, rdispls, recvtype))

int PMPI_Neighbor_alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype,
                            void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype,
                            MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(NEIGHBOR_ALLTOALLV_CALL, comm)));
}

int PMPI_Ineighbor_alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype,
                             void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype,
                             MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(NEIGHBOR_ALLTOALLV_CALL, comm, request));
}

int PMPI_Neighbor_alltoallv_init(const void *sendbuf, const int sendcounts[], const int sdispls[],
                                 MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
                                 MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(NEIGHBOR_ALLTOALLV_CALL, comm, info, request));
}

#define NEIGHBOR_ALLTOALLW_CALL                                                                                        \
    CALL(COLL_NEIGHBOR_ALLTOALL | VARYING, .send = TYPED(sendbuf, sendcounts, sdispls, sendtypes),                     \
         .receive = TYPED(recvbuf, recvcounts, rdispls, recvtypes))

int PMPI_Neighbor_alltoallw(const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
                            const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                            const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(NEIGHBOR_ALLTOALLW_CALL, comm)));
}

int PMPI_Ineighbor_alltoallw(const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
                             const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                             const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
                             MPI_Request *request)
{
    return ON_COMM(comm, start(NEIGHBOR_ALLTOALLW_CALL, comm, request));
}

int PMPI_Neighbor_alltoallw_init(const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
                                 const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                                 const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info,
                                 MPI_Request *request)
{
    return ON_COMM(comm, prepare(NEIGHBOR_ALLTOALLW_CALL, comm, info, request));
}

#include "large_forms/collective_neighbours.h"
