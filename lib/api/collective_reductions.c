/* The collectives that reduce.
 *
 * Each has one description, in terms of the parameters that the standard gives all of its forms. */
#include "api/collective_forms.h"

#define REDUCE_CALL                                                                                                    \
    CALL(COLL_REDUCE, .send = UNIFORM(sendbuf, count, datatype), .receive = UNIFORM(recvbuf, count, datatype),         \
         .op = op, .root = root)

int PMPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root,
                MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(REDUCE_CALL, comm)));
}

int PMPI_Ireduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root,
                 MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(REDUCE_CALL, comm, request));
}

int PMPI_Reduce_init(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root,
                     MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(REDUCE_CALL, comm, info, request));
}

#define ALLREDUCE_CALL                                                                                                 \
    CALL(COLL_ALLREDUCE, .send = UNIFORM(sendbuf, count, datatype), .receive = UNIFORM(recvbuf, count, datatype),      \
         .op = op)

int PMPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(ALLREDUCE_CALL, comm)));
}

int PMPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                    MPI_Request *request)
{
    return ON_COMM(comm, start(ALLREDUCE_CALL, comm, request));
}

int PMPI_Allreduce_init(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                        MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(ALLREDUCE_CALL, comm, info, request));
}

#define REDUCE_SCATTER_BLOCK_CALL                                                                                      \
    CALL(COLL_REDUCE_SCATTER, .send = UNIFORM(sendbuf, 0, datatype), .receive = UNIFORM(recvbuf, recvcount, datatype), \
         .op = op)

int PMPI_Reduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op,
                              MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(REDUCE_SCATTER_BLOCK_CALL, comm)));
}

int PMPI_Ireduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op,
                               MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(REDUCE_SCATTER_BLOCK_CALL, comm, request));
}

int PMPI_Reduce_scatter_block_init(const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op,
                                   MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(REDUCE_SCATTER_BLOCK_CALL, comm, info, request));
}

#define REDUCE_SCATTER_CALL                                                                                            \
    CALL(COLL_REDUCE_SCATTER | VARYING, .send = UNIFORM(sendbuf, 0, datatype),                                         \
         .receive = COUNTED(recvbuf, recvcounts, datatype), .op = op)

int PMPI_Reduce_scatter(const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype, MPI_Op op,
                        MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(REDUCE_SCATTER_CALL, comm)));
}

int PMPI_Ireduce_scatter(const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype, MPI_Op op,
                         MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start(REDUCE_SCATTER_CALL, comm, request));
}

int PMPI_Reduce_scatter_init(const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype,
                             MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(REDUCE_SCATTER_CALL, comm, info, request));
}

#define SCAN_CALL                                                                                                      \
    CALL(COLL_SCAN, .send = UNIFORM(sendbuf, count, datatype), .receive = UNIFORM(recvbuf, count, datatype), .op = op)

int PMPI_Scan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(SCAN_CALL, comm)));
}

int PMPI_Iscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
               MPI_Request *request)
{
    return ON_COMM(comm, start(SCAN_CALL, comm, request));
}

int PMPI_Scan_init(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                   MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(SCAN_CALL, comm, info, request));
}

#define EXSCAN_CALL                                                                                                    \
    CALL(COLL_EXSCAN, .send = UNIFORM(sendbuf, count, datatype), .receive = UNIFORM(recvbuf, count, datatype), .op = op)

int PMPI_Exscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(run(EXSCAN_CALL, comm)));
}

int PMPI_Iexscan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                 MPI_Request *request)
{
    return ON_COMM(comm, start(EXSCAN_CALL, comm, request));
}

int PMPI_Exscan_init(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                     MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(EXSCAN_CALL, comm, info, request));
}

#include "large_forms/collective_reductions.h"
