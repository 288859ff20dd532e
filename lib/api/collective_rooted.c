/* Barrier, and the collectives that move data from or to a root.
 *
 * Each has one description, in terms of the parameters that the standard gives all of its forms. */
#include "api/collective_forms.h"

#define BARRIER_CALL CALL(COLL_BARRIER, .root = 0)

int PMPI_Barrier(MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(BARRIER_CALL, comm)));
}

int PMPI_Ibarrier(MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(BARRIER_CALL, comm, request));
}

int PMPI_Barrier_init(MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(BARRIER_CALL, comm, info, request));
}

#define BCAST_CALL CALL(COLL_BCAST, .receive = UNIFORM(buffer, count, datatype), .root = root)

int PMPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(BCAST_CALL, comm)));
}

int PMPI_Ibcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(BCAST_CALL, comm, request));
}

int PMPI_Bcast_init(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm, MPI_Info info,
                    MPI_Request *request)
{
    return ON_COMM(comm, prepare(BCAST_CALL, comm, info, request));
}

#define GATHER_CALL                                                                                                    \
    CALL(COLL_GATHER, .send = UNIFORM(sendbuf, sendcount, sendtype), .receive = UNIFORM(recvbuf, recvcount, recvtype), \
         .root = root)

int PMPI_Gather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(GATHER_CALL, comm)));
}

int PMPI_Igather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                 MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(GATHER_CALL, comm, request));
}

int PMPI_Gather_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                     MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(GATHER_CALL, comm, info, request));
}

#define GATHERV_CALL                                                                                                   \
    CALL(COLL_GATHER | VARYING, .send = UNIFORM(sendbuf, sendcount, sendtype),                                         \
         .receive = DISPLACED(recvbuf, recvcounts, displs, recvtype), .root = root)

int PMPI_Gatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                 const int displs[], MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(GATHERV_CALL, comm)));
}

int PMPI_Igatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                  const int displs[], MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(GATHERV_CALL, comm, request));
}

int PMPI_Gatherv_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                      const int displs[], MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
                      MPI_Request *request)
{
    return ON_COMM(comm, prepare(GATHERV_CALL, comm, info, request));
}

#define SCATTER_CALL                                                                                                   \
    CALL(COLL_SCATTER, .send = UNIFORM(sendbuf, sendcount, sendtype),                                                  \
         .receive = UNIFORM(recvbuf, recvcount, recvtype), .root = root)

int PMPI_Scatter(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                 MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(SCATTER_CALL, comm)));
}

int PMPI_Iscatter(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                  MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(SCATTER_CALL, comm, request));
}

int PMPI_Scatter_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                      MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(SCATTER_CALL, comm, info, request));
}

#define SCATTERV_CALL                                                                                                  \
    CALL(COLL_SCATTER | VARYING, .send = DISPLACED(sendbuf, sendcounts, displs, sendtype),                             \
         .receive = UNIFORM(recvbuf, recvcount, recvtype), .root = root)

int PMPI_Scatterv(const void *sendbuf, const int sendcounts[], const int displs[], MPI_Datatype sendtype, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(SCATTERV_CALL, comm)));
}

int PMPI_Iscatterv(const void *sendbuf, const int sendcounts[], const int displs[], MPI_Datatype sendtype,
                   void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(SCATTERV_CALL, comm, request));
}

int PMPI_Scatterv_init(const void *sendbuf, const int sendcounts[], const int displs[], MPI_Datatype sendtype,
                       void *recvbuf, int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Info info,
                       MPI_Request *request)
{
    return ON_COMM(comm, prepare(SCATTERV_CALL, comm, info, request));
}

#include "large_forms/collective_rooted.h"
