/* sessions_wait_only_for_their_groups CASE, on 4 processes. A process that should not be needed yet does not start MPI
 * until another has left a file, so a call that waits for it hangs. */
#include "harness.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGE = 1 << 20 };

static int own_rank;
static char signal_file[512];

static void give_signal(void)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", (int)getpid());
    CHECK(symlink(pid, signal_file) == 0);
}

/* Returns who gave it. */
static pid_t await_signal(void)
{
    char pid[16] = "";
    while (readlink(signal_file, pid, sizeof pid - 1) < 0)
        sleep_milliseconds(5);
    return (pid_t)strtol(pid, NULL, 10);
}

/* prterun takes it for a fault if a process ends without MPI after another has started it. */
static void let_rank_0_end(void)
{
    if (own_rank == 0) {
        give_signal();
        exit(0);
    }
    pid_t first = await_signal();
    while (kill(first, 0) == 0)
        sleep_milliseconds(5);
    sleep_milliseconds(100);
}

static MPI_Session open_session(void)
{
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    return session;
}

static MPI_Group group_of(MPI_Session session, int first, int last, int stride)
{
    MPI_Group world, group;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{first, last, stride}}, &group);
    MPI_Group_free(&world);
    return group;
}

static void exercise(MPI_Comm comm)
{
    int sum = 1, rank = rank_in(comm), size = size_of(comm);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, size);
    char *data = test_allocate((size_t)size, LARGE);
    pattern_fill(data + (size_t)rank * LARGE, LARGE, (uint64_t)rank);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, data, LARGE, MPI_BYTE, comm);
    for (int other = 0; other < size; other++)
        CHECK(pattern_holds(data + (size_t)other * LARGE, LARGE, (uint64_t)other));
    free(data);
}

static void work_among(MPI_Session session, int first, int last, int stride)
{
    MPI_Group group = group_of(session, first, last, stride);
    MPI_Comm comm;
    MPI_Comm_create_from_group(group, "work", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    exercise(comm);
    MPI_Comm_disconnect(&comm);
}

static void have_session_among(int first, int last, int stride)
{
    MPI_Session session = open_session();
    work_among(session, first, last, stride);
    MPI_Session_finalize(&session);
}

static void have_world(void)
{
    MPI_Init(NULL, NULL);
    exercise(MPI_COMM_WORLD);
    MPI_Finalize();
}

/* Rank 0 never calls MPI. */
static void absent(void)
{
    let_rank_0_end();
    have_session_among(own_rank, own_rank, 1);
    have_session_among(1, 3, 1);
}

/* The odd ranks have had a session, and ended it, before the others start. */
static void late(void)
{
    if (own_rank % 2 == 1)
        have_session_among(1, 3, 2);
    if (own_rank == 1)
        give_signal();
    await_signal();
    have_world();
    have_session_among(0, 3, 1);
}

/* Pairs first, then an intercommunicator between them, and only then the whole job. */
static void growing(void)
{
    int side = own_rank % 2;
    if (side == 0)
        await_signal();
    MPI_Session session = open_session();
    work_among(session, side, side + 2, 2);
    if (own_rank == 1)
        give_signal();

    MPI_Group ours = group_of(session, side, side + 2, 2), theirs = group_of(session, 1 - side, 3 - side, 2);
    MPI_Comm between, merged;
    MPI_Intercomm_create_from_groups(ours, 1, theirs, 1, "between", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &between);
    MPI_Intercomm_merge(between, side, &merged);
    exercise(merged);
    have_world();
    exercise(merged);
    MPI_Comm_disconnect(&merged);
    MPI_Comm_disconnect(&between);
    MPI_Group_free(&ours);
    MPI_Group_free(&theirs);
    MPI_Session_finalize(&session);
}

/* The library starts a second time. */
static void after_world(void)
{
    have_world();
    if (own_rank == 1) {
        have_session_among(1, 1, 1);
        give_signal();
    }
    await_signal();
    have_session_among(0, 3, 1);
}

static void ended(void)
{
    let_rank_0_end();
    MPI_Session session = open_session();
    MPI_Group group = group_of(session, 0, 1, 1);
    MPI_Comm comm;
    if (own_rank == 1)
        CHECK_ERROR(MPI_Comm_create_from_group(group, "in vain", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm),
                    MPI_ERR_PROC_ABORTED, "process 0 has ended");
    work_among(session, 1, 3, 1);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"absent", absent}, {"late", late}, {"growing", growing}, {"after_world", after_world}, {"ended", ended}};
    const char *rank = getenv("PMIX_RANK"), *job = getenv("PMIX_NAMESPACE"), *folder = getenv("TMPDIR");
    CHECK(argc == 2 && rank && job);
    own_rank = (int)strtol(rank, NULL, 10);
    snprintf(signal_file, sizeof signal_file, "%s/weft-signal-%s", folder ? folder : "/tmp", job);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            unlink(signal_file);
            return 0;
        }
    }
    return 1;
}
