/* leaver world|sessions|window|children
 *
 * Correct jobs in which processes connect to each other at the same moment, and end while others go on. */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_RANKS = 16, LINGERING_MILLISECONDS = 100 };

static void greet_all(MPI_Comm comm)
{
    int rank = rank_in(comm);
    int size = size_of(comm);
    int told[MOST_RANKS];
    int heard[MOST_RANKS];
    MPI_Bcast(&size, 1, MPI_INT, 0, comm);
    MPI_Allreduce(MPI_IN_PLACE, &size, 1, MPI_INT, MPI_MAX, comm);
    for (int other = 0; other < size; other++)
        told[other] = MOST_RANKS * rank + other;
    MPI_Alltoall(told, 1, MPI_INT, heard, 1, MPI_INT, comm);
    for (int other = 0; other < size; other++)
        CHECK_EQUAL(heard[other], MOST_RANKS * other + rank);
}

/* Polls the network, where the others hang up meanwhile. */
static void linger(MPI_Comm comm)
{
    int found;
    for (int waited = 0; waited < LINGERING_MILLISECONDS; waited++) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, comm, &found, MPI_STATUS_IGNORE);
        sleep_milliseconds(1);
    }
}

/* With the first `count` processes, or all if there are fewer. The others get MPI_COMM_NULL. */
static MPI_Comm open_session(MPI_Session *session, int count)
{
    MPI_Group all;
    MPI_Group some;
    MPI_Comm comm;
    int size;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session);
    MPI_Group_from_session_pset(*session, "mpi://WORLD", &all);
    MPI_Group_size(all, &size);
    MPI_Group_range_incl(all, 1, (int[][3]){{0, (count < size ? count : size) - 1, 1}}, &some);
    MPI_Comm_create_from_group(some, "leaver", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&some);
    MPI_Group_free(&all);
    return comm;
}

/* After each session the last of its processes ends. */
static void leave_one_by_one(void)
{
    for (int count = MOST_RANKS; count > 0;) {
        MPI_Session session;
        MPI_Comm comm = open_session(&session, count);
        int rank = rank_in(comm);
        count = size_of(comm) - 1;
        greet_all(comm);
        if (count == 0)
            linger(comm);
        MPI_Comm_free(&comm);
        MPI_Session_finalize(&session);
        if (rank == count && rank > 0)
            _exit(EXIT_SUCCESS);
    }
}

/* The first process reaches some of the others by nothing but RDMA. */
static void put_and_outlive(void)
{
    MPI_Session session;
    MPI_Comm comm = open_session(&session, MOST_RANKS);
    int rank = rank_in(comm);
    int exposed = 0;
    const int value = 42;
    MPI_Win window;
    MPI_Win_create(&exposed, sizeof exposed, 1, MPI_INFO_NULL, comm, &window);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    for (int other = 0; rank == 0 && other < size_of(comm); other++)
        MPI_Put(&value, 1, MPI_INT, other, 0, 1, MPI_INT, window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    CHECK_EQUAL(exposed, value);
    if (rank == 0)
        linger(comm);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    if (rank > 0)
        _exit(EXIT_SUCCESS);
}

/* The children end without disconnecting. */
static void outlive_children(char *program)
{
    MPI_Comm other_job;
    MPI_Comm both;
    MPI_Init(NULL, NULL);
    MPI_Comm_get_parent(&other_job);
    bool is_parent = other_job == MPI_COMM_NULL;
    if (is_parent)
        MPI_Comm_spawn(program, (char *[]){"children", NULL}, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other_job,
                       MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(other_job, !is_parent, &both);
    greet_all(both);
    bool is_first = rank_in(both) == 0;
    if (is_parent)
        linger(MPI_COMM_WORLD);
    MPI_Finalize();
    if (!is_first)
        _exit(EXIT_SUCCESS);
}

static void meet_in_world(void)
{
    MPI_Init(NULL, NULL);
    int rank = rank_in(MPI_COMM_WORLD);
    greet_all(MPI_COMM_WORLD);
    MPI_Finalize();
    if (rank > 0)
        _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    if (strcmp(argv[1], "sessions") == 0)
        leave_one_by_one();
    else if (strcmp(argv[1], "window") == 0)
        put_and_outlive();
    else if (strcmp(argv[1], "children") == 0)
        outlive_children(argv[0]);
    else
        meet_in_world();
    puts("the first process is done");
    return EXIT_SUCCESS;
}
