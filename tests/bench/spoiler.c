/* A profiling layer that makes MPI wrong: it spoils data, takes another operation, or leaves the work undone. */
#include <mpi.h>

static unsigned char wrong[1 << 20]; /* all zero, and as long as any message of the tests */

static const void *spoiled(const void *data, MPI_Count count)
{
    if (count > 0)
        *(unsigned char *)data ^= 0x40;
    return data;
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    (void)buf;
    return PMPI_Send(wrong, count, datatype, dest, tag, comm);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request)
{
    (void)buf;
    return PMPI_Isend(wrong, count, datatype, dest, tag, comm, request);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    int error = PMPI_Bcast(buffer, count, datatype, root, comm);
    if (count == 8) /* the longer ones set the benchmark up */
        spoiled(buffer, count);
    return error;
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    int error = PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    if (op == MPI_SUM)
        spoiled(recvbuf, count);
    return error;
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm,
                   MPI_Request *request)
{
    (void)op;
    return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, MPI_MAX, comm, request);
}

int MPI_Start(MPI_Request *request)
{
    (void)request;
    return MPI_SUCCESS;
}

int MPI_Alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                 MPI_Datatype recvtype, MPI_Comm comm)
{
    return PMPI_Alltoall(spoiled(sendbuf, sendcount), sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int MPI_Get(void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
            int target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    (void)target_rank;
    return PMPI_Get(origin_addr, origin_count, origin_datatype, MPI_PROC_NULL, target_disp, target_count,
                    target_datatype, win);
}

int MPI_Fetch_and_op(const void *origin_addr, void *result_addr, MPI_Datatype datatype, int target_rank,
                     MPI_Aint target_disp, MPI_Op op, MPI_Win win)
{
    (void)op;
    return PMPI_Fetch_and_op(origin_addr, result_addr, datatype, target_rank, target_disp, MPI_NO_OP, win);
}

int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm)
{
    return PMPI_Reduce(sendbuf, recvbuf, count, datatype, op == MPI_SUM ? MPI_MAX : op, root, comm);
}

int MPI_Scan(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    (void)op;
    return PMPI_Scan(sendbuf, recvbuf, count, datatype, MPI_MAX, comm);
}

int MPI_Reduce_scatter_block(const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op,
                             MPI_Comm comm)
{
    (void)op;
    return PMPI_Reduce_scatter_block(sendbuf, recvbuf, recvcount, datatype, MPI_MAX, comm);
}

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                  MPI_Datatype recvtype, MPI_Comm comm)
{
    return PMPI_Allgather(sendtype == MPI_DOUBLE ? wrong : sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype,
                          comm);
}

int MPI_File_read_at_all(MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
                         MPI_Status *status)
{
    return PMPI_File_read_at_all(fh, offset + 1, buf, count, datatype, status);
}

int MPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    (void)buf;
    return PMPI_Send_init(wrong, count, datatype, dest, tag, comm, request);
}

int MPI_Psend_init(const void *buf, int partitions, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                   MPI_Info info, MPI_Request *request)
{
    (void)buf;
    return PMPI_Psend_init(wrong, partitions, count, datatype, dest, tag, comm, info, request);
}

int MPI_Neighbor_alltoall(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                          MPI_Datatype recvtype, MPI_Comm comm)
{
    (void)sendbuf;
    return PMPI_Neighbor_alltoall(wrong, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int MPI_Scatter(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    (void)sendbuf;
    return PMPI_Scatter(wrong, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
}

int MPI_Gather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
               MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    (void)sendbuf;
    return PMPI_Gather(wrong, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
}

int MPI_Gatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                const int displs[], MPI_Datatype recvtype, int root, MPI_Comm comm)
{
    (void)sendbuf;
    return PMPI_Gatherv(wrong, sendcount, sendtype, recvbuf, recvcounts, displs, recvtype, root, comm);
}

int MPI_Allgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                   const int displs[], MPI_Datatype recvtype, MPI_Comm comm)
{
    (void)sendbuf;
    return PMPI_Allgatherv(wrong, sendcount, sendtype, recvbuf, recvcounts, displs, recvtype, comm);
}

int MPI_Alltoallv(const void *sendbuf, const int sendcounts[], const int sdispls[], MPI_Datatype sendtype,
                  void *recvbuf, const int recvcounts[], const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm)
{
    (void)sendbuf;
    return PMPI_Alltoallv(wrong, sendcounts, sdispls, sendtype, recvbuf, recvcounts, rdispls, recvtype, comm);
}

int MPI_Put(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
            MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    (void)origin_addr;
    return PMPI_Put(wrong, origin_count, origin_datatype, target_rank, target_disp, target_count, target_datatype, win);
}
