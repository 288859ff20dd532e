/* The collectives that move data from all ranks to all.
 *
 * Each has one description, in terms of the parameters that the standard gives all of its forms. */
#include "api/collective_forms.h"

#define ALLGATHER_CALL                                                                                                 \
    CALL(COLL_ALLGATHER, .send = UNIFORM(sendbuf, sendcount, sendtype),                                                \
         .receive = UNIFORM(recvbuf, recvcount, recvtype))

int PMPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                   MPI_Datatype recvtype, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(ALLGATHER_CALL, comm)));
}

int PMPI_Iallgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                    MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(ALLGATHER_CALL, comm, request));
}

int PMPI_Allgather_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                        MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(ALLGATHER_CALL, comm, info, request));
}

#define ALLGATHERV_CALL                                                                                                \
    CALL(COLL_ALLGATHER | VARYING, .send = UNIFORM(sendbuf, sendcount, sendtype),                                      \
         .receive = DISPLACED(recvbuf, recvcounts, displs, recvtype))

int PMPI_Allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                    const int displs[], MPI_Datatype recvtype, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(ALLGATHERV_CALL, comm)));
}

int PMPI_Iallgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                     const int displs[], MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(ALLGATHERV_CALL, comm, request));
}

int PMPI_Allgatherv_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                         const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
                         MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(ALLGATHERV_CALL, comm, info, request));
}

#define ALLTOALL_CALL                                                                                                  \
    CALL(COLL_ALLTOALL, .send = UNIFORM(sendbuf, sendcount, sendtype), .receive = UNIFORM(recvbuf, recvcount, recvtype))

int PMPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                  MPI_Datatype recvtype, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(ALLTOALL_CALL, comm)));
}

int PMPI_Ialltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                   MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(ALLTOALL_CALL, comm, request));
}

int PMPI_Alltoall_init(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                       MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(ALLTOALL_CALL, comm, info, request));
}

#define ALLTOALLV_CALL                                                                                                 \
    CALL(COLL_ALLTOALL | VARYING, .send = DISPLACED(sendbuf, sendcounts, sdispls, sendtype),                           \
         .receive = DISPLACED(recvbuf, recvcounts, rdispls, recvtype))

int PMPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype,
                   void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(ALLTOALLV_CALL, comm)));
}

int PMPI_Ialltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype,
                    void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm,
                    MPI_Request *request)
{
    return ON_COMM(comm, start(ALLTOALLV_CALL, comm, request));
}

int PMPI_Alltoallv_init(const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype,
                        void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype,
                        MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(ALLTOALLV_CALL, comm, info, request));
}

#define ALLTOALLW_CALL                                                                                                 \
    CALL(COLL_ALLTOALL | VARYING, .send = TYPED(sendbuf, sendcounts, sdispls, sendtypes),                              \
         .receive = TYPED(recvbuf, recvcounts, rdispls, recvtypes))

int PMPI_Alltoallw(const void *sendbuf, const int sendcounts[], const int sdispls[], const MPI_Datatype sendtypes[],
                   void *recvbuf, const int recvcounts[], const int rdispls[], const MPI_Datatype recvtypes[],
                   MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(ALLTOALLW_CALL, comm)));
}

int PMPI_Ialltoallw(const void *sendbuf, const int sendcounts[], const int sdispls[], const MPI_Datatype sendtypes[],
                    void *recvbuf, const int recvcounts[], const int rdispls[], const MPI_Datatype recvtypes[],
                    MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(ALLTOALLW_CALL, comm, request));
}

int PMPI_Alltoallw_init(const void *sendbuf, const int sendcounts[], const int sdispls[],
                        const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[], const int rdispls[],
                        const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(ALLTOALLW_CALL, comm, info, request));
}

#include "large_forms/collective_all.h"
