/* Plain MPI with a planted cause of slowness, or a planted mistake, which the first argument names. */
#include <mpi.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 30, DELAY = 10000 };

static int rank, size, data[16];
static const char *plant;

static int is(const char *name)
{
    return strcmp(plant, name) == 0;
}

static void step(void)
{
    if (is("late")) {
        usleep(rank == 2 ? DELAY : 0);
        MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD); /* late */
    } else if (is("chain")) {
        usleep(rank == 1 ? DELAY : 0);
        if (rank != 1)
            MPI_Recv(data, 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank != 0)
            MPI_Send(data, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
    } else if (is("hot")) {
        static char block[1 << 18];
        if (rank != 3)
            MPI_Ssend(block, sizeof block, MPI_CHAR, 3, 0, MPI_COMM_WORLD);
        for (int i = 1; rank == 3 && i < size; i++) {
            usleep(DELAY / 3);
            MPI_Recv(block, sizeof block, MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    } else if (is("crowded")) {
        for (volatile long i = 0; i < 4000000; i++) {
        }
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void take_first_core(void)
{
    cpu_set_t cpus;
    size_t first = 0;
    sched_getaffinity(0, sizeof cpus, &cpus);
    while (!CPU_ISSET(first, &cpus))
        first++;
    CPU_ZERO(&cpus);
    CPU_SET(first, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static void make_collective_mistake(void)
{
    if (is("root"))
        MPI_Bcast(data, 1, MPI_INT, rank, MPI_COMM_WORLD); /* root */
    if (is("operation"))
        MPI_Reduce(data, data + 1, 1, MPI_INT, rank ? MPI_SUM : MPI_MAX, 0, MPI_COMM_WORLD);
    if (is("amount"))
        MPI_Gather(data, 1 + rank, MPI_INT, data + 2, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (is("collective_type"))
        MPI_Bcast(data, 1, rank ? MPI_FLOAT : MPI_INT, 0, MPI_COMM_WORLD);
    if (is("call"))
        rank ? MPI_Barrier(MPI_COMM_WORLD) : MPI_Bcast(data, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): these are the mistakes
static void make_mistake(void)
{
    MPI_Request requests[2];
    MPI_Datatype pair;
    int other = 1 - rank, is_done = 0;
    MPI_Type_vector(2, 1, 2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    if (is("buffered"))
        MPI_Send(data, 1, MPI_INT, other, 0, MPI_COMM_WORLD); /* buffered */
    else if (is("polls"))
        for (MPI_Irecv(data, 1, MPI_INT, other, 7, MPI_COMM_WORLD, requests); !is_done;)
            MPI_Test(requests, &is_done, MPI_STATUS_IGNORE); /* polls */
    else
        MPI_Isend(data, 3, MPI_INT, other, 0, MPI_COMM_WORLD, requests); /* started */
    data[0] += is("changed");
    if (is("overlap"))
        MPI_Recv(data + 2, 3, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else if (is("type"))
        MPI_Recv(data + 3, 3, MPI_FLOAT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else if (!is("unreceived"))
        MPI_Recv(data + 3, 2, pair, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (is("unreceived"))
        MPI_Request_free(requests);
    else if (!is("left") && !is("buffered"))
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Type_free(&pair);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    plant = argv[1];
    if (getenv("ERRORS_RETURN")) {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    }
    if (is("crowded"))
        take_first_core();
    for (int i = 0; size > 2 && i < (argc > 2 ? 1000 : 1) * STEPS; i++)
        step();
    if (size == 2) {
        make_collective_mistake();
        make_mistake();
    }
    return MPI_Finalize();
}
