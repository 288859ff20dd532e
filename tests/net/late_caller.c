/* late_caller before|after
 *
 * A correct job in which a process dials one that is just leaving. The caller has said goodbye to two processes of the
 * other host, and goes on alone. The first of them leaves, and takes the caller's sentinel with it. The second leaves
 * while the connect() of the next sentinel is held up, before or after the system call. Files in the working folder
 * keep that order. */
#include "harness.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CALLER, BYSTANDER, FIRST_TO_LEAVE, SECOND_TO_LEAVE, PROCESSES }; /* two on each host */

static atomic_bool holds_up_before, holds_up_after;
static MPI_Session session;
static MPI_Group world;
static int process;

static int create(const char *name)
{
    int file = open(name, O_CREAT | O_RDWR, 0600);
    CHECK(file >= 0);
    return file;
}

/* The lock lasts until its process ends. */
static void take_lock(void)
{
    CHECK_EQUAL(flock(create("lock"), LOCK_EX), 0);
}

static void hold_up_once(atomic_bool *is_wanted)
{
    if (!atomic_exchange(is_wanted, false))
        return;
    create("dialling");
    take_lock();
    create("left");
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int connect(int socket, __CONST_SOCKADDR_ARG address, socklen_t length)
{
    hold_up_once(&holds_up_before);
    int result = (int)syscall(SYS_connect, socket, address, length);
    if (result == 0)
        hold_up_once(&holds_up_after);
    return result;
}

static void open_session(void)
{
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Group_rank(world, &process);
}

static void close_session(void)
{
    MPI_Group_free(&world);
    MPI_Session_finalize(&session);
}

static MPI_Comm comm_of(int count, const int processes[])
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_incl(world, count, processes, &group);
    MPI_Comm_create_from_group(group, "late caller", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

static void meet(int one, int other)
{
    if (process != one && process != other)
        return;
    MPI_Comm pair = comm_of(2, (int[]){one, other});
    MPI_Barrier(pair);
    MPI_Comm_free(&pair);
}

/* It polls a little longer, for UCX to say what it has to. */
static void poll_until_there_is(const char *name)
{
    MPI_Comm self = comm_of(1, &process);
    int found;
    for (int turns_left = 50; turns_left > 0; turns_left -= access(name, F_OK) == 0) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, self, &found, MPI_STATUS_IGNORE);
        sleep_milliseconds(1);
    }
    MPI_Comm_free(&self);
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    open_session();
    if (process == SECOND_TO_LEAVE)
        take_lock();

    /* The others' sentinels go to the bystander. UCX would take one to the caller for the caller's own, and not dial.
     */
    for (int other = FIRST_TO_LEAVE; other < PROCESSES; other++)
        meet(BYSTANDER, other);
    for (int other = FIRST_TO_LEAVE; other < PROCESSES; other++)
        meet(CALLER, other);

    if (process == CALLER) {
        close_session();
        open_session();
        atomic_store(strcmp(argv[1], "before") == 0 ? &holds_up_before : &holds_up_after, true);
        create("alone");
    }
    static const char *const cues[PROCESSES] = {
        [CALLER] = "left", [BYSTANDER] = "left", [FIRST_TO_LEAVE] = "alone", [SECOND_TO_LEAVE] = "dialling"};
    poll_until_there_is(cues[process]);
    close_session();
    if (process == CALLER)
        puts("the caller is done");
    return EXIT_SUCCESS;
}
