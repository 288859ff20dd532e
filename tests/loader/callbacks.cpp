// Exceptions pass through Weft, and a callback that no waiter runs is still run as part of its rank.
#include <atomic>
#include <cstdio>
#include <mpix.h>
#include <stdexcept>
#include <unistd.h>

namespace
{

int rank;
thread_local int *own_rank = &rank;
std::atomic<bool> has_run;
pid_t own_pid;

void throw_error(MPI_Comm *, int *, ...)
{
    throw std::runtime_error("thrown");
}

int complete(int, void *)
{
    try {
        throw std::runtime_error("called");
    } catch (const std::exception &error) {
        std::printf("%s %d %d\n", error.what(), *own_rank, getpid() == own_pid);
    }
    has_run = true;
    return MPI_SUCCESS;
}

} // namespace

int main(int argc, char **argv)
{
    int provided, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    own_pid = getpid();

    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    try {
        MPI_Send(nullptr, 0, MPI_INT, size, 0, MPI_COMM_WORLD);
    } catch (const std::exception &error) {
        std::printf("%s %d\n", error.what(), rank);
    }

    MPI_Request set, request;
    if (rank > 0) {
        MPIX_Continue_init(0, 0, MPI_INFO_NULL, &set);
        MPI_Start(&set);
        MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        MPIX_Continue(&request, complete, nullptr, 0, MPI_STATUS_IGNORE, set);
        while (!has_run)
            usleep(1000);
        MPI_Wait(&set, MPI_STATUS_IGNORE);
        MPI_Request_free(&set);
    }
    usleep(50000);
    for (int other = 1; rank == 0 && other < size; other++)
        MPI_Send(nullptr, 0, MPI_INT, other, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
