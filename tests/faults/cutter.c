/* cutter get|put|small|large|child
 *
 * Two ranks repeat an operation, and before the second time one shuts down its own TCP connections to the other, as a
 * broken link would. With "child" the other is a job that it has spawned. The job must end with a message. */
#include "setting.h"

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LARGE = 1 << 20, DESCRIPTORS = 512 };

static char exposed[LARGE], buffer[LARGE];

static int launcher_port(void)
{
    const char *address = getenv("PMIX_SERVER_URI4");
    if (!address)
        address = getenv("PMIX_SERVER_URI41");
    CHECK(address);
    return (int)strtol(strrchr(address, ':') + 1, NULL, 10);
}

static void cut_connections(void)
{
    int cut = 0;
    for (int descriptor = 3; descriptor < DESCRIPTORS; descriptor++) {
        struct sockaddr_in peer = {0};
        socklen_t size = sizeof peer;
        bool is_tcp = getpeername(descriptor, (struct sockaddr *)&peer, &size) == 0 && peer.sin_family == AF_INET;
        if (is_tcp && ntohs(peer.sin_port) != launcher_port() && shutdown(descriptor, SHUT_RDWR) == 0)
            cut++;
    }
    CHECK(cut > 0);
}

static void trade(MPI_Comm comm, int other, int bytes)
{
    memset(buffer, 0, LARGE);
    MPI_Sendrecv(exposed, bytes, MPI_BYTE, other, 0, buffer, bytes, MPI_BYTE, other, 0, comm, MPI_STATUS_IGNORE);
    CHECK(pattern_holds(buffer, (size_t)bytes, 1));
}

static void access_window(MPI_Win window, bool gets)
{
    memset(buffer, 0, LARGE);
    if (gets)
        MPI_Get(buffer, LARGE, MPI_BYTE, 0, 0, LARGE, MPI_BYTE, window);
    else
        MPI_Put(exposed, LARGE, MPI_BYTE, 0, 0, LARGE, MPI_BYTE, window);
    MPI_Win_flush(0, window);
}

static void cut_between_ranks(MPI_Comm comm, const char *operation)
{
    int rank = rank_in(comm);
    bool gets = strcmp(operation, "get") == 0;
    bool uses_window = gets || strcmp(operation, "put") == 0;
    int bytes = strcmp(operation, "large") == 0 ? LARGE : 8;
    MPI_Win window;
    MPI_Win_create(exposed, LARGE, 1, MPI_INFO_NULL, comm, &window);
    MPI_Win_lock_all(0, window);
    for (int round = 0; round < 2; round++) {
        if (rank == 1 && round == 1)
            cut_connections();
        if (rank == 1 && uses_window) {
            access_window(window, gets);
            CHECK_EQUAL(round, 0);
            CHECK(!gets || pattern_holds(buffer, LARGE, 1));
        }
        if (rank == 0 && uses_window)
            MPI_Probe(1, 0, comm, MPI_STATUS_IGNORE);
        trade(comm, 1 - rank, bytes);
    }
}

static void cut_between_jobs(char *program)
{
    MPI_Comm other_job;
    MPI_Init(NULL, NULL);
    MPI_Comm_get_parent(&other_job);
    bool is_parent = other_job == MPI_COMM_NULL;
    if (is_parent)
        MPI_Comm_spawn(program, (char *[]){"child", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other_job,
                       MPI_ERRCODES_IGNORE);
    trade(other_job, 0, 8);
    if (is_parent)
        cut_connections();
    trade(other_job, 0, LARGE);
}

int main(int argc, char **argv)
{
    pattern_fill(exposed, LARGE, 1);
    if (argc > 1 && strcmp(argv[1], "child") == 0)
        cut_between_jobs(argv[0]);
    else
        cut_between_ranks(setting_start(argv[0]), argv[1]);
    pause(); /* one side may have got all it needs before the cut, and the other ends the job */
    return EXIT_SUCCESS;
}
