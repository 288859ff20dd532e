/* A profiler replaces the calls that a library would be tempted to build others from, and counts only the user's. */
#include "harness.h"

static _Thread_local int intercepted;

int MPI_Allgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf, int recvcount,
                  MPI_Datatype recvtype, MPI_Comm comm)
{
    intercepted++;
    return PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    intercepted++;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Barrier(MPI_Comm comm)
{
    intercepted++;
    return PMPI_Barrier(comm);
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    intercepted++;
    return PMPI_Bcast(buffer, count, datatype, root, comm);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    intercepted++;
    return PMPI_Comm_dup(comm, newcomm);
}

int MPI_Comm_free(MPI_Comm *comm)
{
    intercepted++;
    return PMPI_Comm_free(comm);
}

int MPI_Info_create(MPI_Info *info)
{
    intercepted++;
    return PMPI_Info_create(info);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request)
{
    intercepted++;
    return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request)
{
    intercepted++;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    intercepted++;
    return PMPI_Recv(buf, count, datatype, source, tag, comm, status);
}

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    intercepted++;
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Type_commit(MPI_Datatype *datatype)
{
    intercepted++;
    return PMPI_Type_commit(datatype);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    intercepted++;
    return PMPI_Wait(request, status);
}

void run_test(MPI_Comm comm)
{
    intercepted = 0;
    int rank = rank_in(comm), size = size_of(comm), value = rank;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0, comm,
                         MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, (rank + size - 1) % size);
    MPI_Scan(&(int){1}, &value, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(value, rank + 1);
    MPI_Comm half;
    MPI_Comm_split(comm, rank % 2, 0, &half);
    MPI_Win window;
    int *memory;
    MPI_Win_allocate(sizeof *memory, sizeof *memory, MPI_INFO_NULL, half, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Info hints;
    MPI_Win_get_info(window, &hints);
    MPI_Info_free(&hints);
    MPI_Win_free(&window);
    CHECK_EQUAL(intercepted, 0);

    MPI_Allreduce(&(int){1}, &value, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(value, size);
    PMPI_Barrier(half);
    MPI_Comm_free(&half);
    CHECK_EQUAL(intercepted, 2);
}
