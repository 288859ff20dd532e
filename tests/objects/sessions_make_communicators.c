/* Sessions work with no MPI_Init ("alone"), and before, during and after one ("world"). */
#include "info_text.h"

#include <pthread.h>
#include <stdio.h>

static struct {
    MPI_Session session;
    int code;
} seen;

static void note_error(MPI_Session *session, int *code, ...)
{
    seen.session = *session;
    seen.code = *code;
}

static MPI_Comm comm_of_pset(MPI_Session session, const char *pset)
{
    MPI_Group group;
    MPI_Comm comm;
    CHECK_EQUAL(MPI_Group_from_session_pset(session, pset, &group), MPI_SUCCESS);
    MPI_Comm_create_from_group(group, "weft.tests.sessions", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);

    char size[16];
    snprintf(size, sizeof size, "%d", size_of(comm));
    MPI_Info facts;
    MPI_Session_get_pset_info(session, pset, &facts);
    CHECK(info_says(facts, "mpi_size", size));
    MPI_Info_free(&facts);
    return comm;
}

static void check_sum_of_ranks(MPI_Comm comm)
{
    int sum = rank_in(comm), size = size_of(comm);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, size * (size - 1) / 2);
}

static void *sum_on_thread(void *comm)
{
    check_sum_of_ranks(comm);
    return NULL;
}

static void threads_become_ranks(MPI_Comm processes)
{
    MPI_Comm comms[2];
    MPIX_Comm_create_endpoints(processes, 2, MPI_INFO_NULL, comms);
    CHECK_EQUAL(size_of(comms[1]), 2 * size_of(processes));
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, sum_on_thread, comms[1]), 0);
    check_sum_of_ranks(comms[0]);
    pthread_join(thread, NULL);
    MPI_Comm_free(&comms[0]);
    MPI_Comm_free(&comms[1]);
}

static void psets_make_communicators(void)
{
    MPI_Info hints = info_with("thread_level", " mpi_thread_funneled "), used;
    MPI_Session session;
    MPI_Session_init(hints, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Info_free(&hints);
    MPI_Session_get_info(session, &used);
    CHECK(info_says(used, "thread_level", "MPI_THREAD_MULTIPLE") &&
          info_says(used, "mpi_memory_alloc_kinds", "mpi,system"));
    MPI_Info_free(&used);

    MPI_Comm world = comm_of_pset(session, "mpi://WORLD"), self = comm_of_pset(session, "mpi://self");
    CHECK(size_of(world) > 1 && size_of(self) == 1);
    check_sum_of_ranks(world);
    threads_become_ranks(world);
    MPI_Comm_free(&world);
    MPI_Comm_free(&self);
    CHECK_EQUAL(MPI_Session_finalize(&session), MPI_SUCCESS);
    CHECK(session == MPI_SESSION_NULL);
}

static void psets_are_listed(MPI_Session session)
{
    int count, length = 0;
    char name[MPI_MAX_PSET_NAME_LEN] = "untouched";
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    CHECK_EQUAL(count, 2);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, name);
    CHECK(length == sizeof "mpi://WORLD" && strcmp(name, "untouched") == 0);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, name);
    CHECK(strcmp(name, "mpi://WORLD") == 0);
    length = 8;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 1, &length, name);
    CHECK(length == sizeof "mpi://SELF" && strcmp(name, "mpi://S") == 0);

    MPI_Group group;
    CHECK_ERROR(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 2, &length, name), MPI_ERR_ARG, "2 is outside 0..1");
    CHECK_ERROR(MPI_Session_get_num_psets(session, MPI_INFO_NULL, NULL), MPI_ERR_ARG, "npset_names is NULL");
    CHECK_ERROR(MPI_Session_get_pset_info(session, NULL, &(MPI_Info){0}), MPI_ERR_ARG, "pset_name is NULL");
    CHECK_ERROR(MPI_Group_from_session_pset(session, "world", &group), MPI_ERR_ARG, "\"world\"; there are mpi://WORLD");
    CHECK(group == MPI_GROUP_NULL && seen.session == session);
}

static void errors_go_to_the_session(void)
{
    MPI_Errhandler handler, found;
    MPI_Session_create_errhandler(note_error, &handler);
    MPI_Info hints = info_with("thread_level", "lots");
    MPI_Session session, other;
    CHECK_ERROR(MPI_Session_init(hints, handler, &session), MPI_ERR_INFO_VALUE,
                "\"lots\"; it accepts MPI_THREAD_SINGLE, ");
    CHECK(session == MPI_SESSION_NULL && seen.session == MPI_SESSION_NULL);
    CHECK_ERROR(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, NULL), MPI_ERR_ARG, "session is NULL");
    MPI_Info_free(&hints);

    MPI_Session_init(MPI_INFO_NULL, handler, &session);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &other);
    MPI_Session_get_errhandler(session, &found);
    CHECK(found == handler);
    MPI_Errhandler_free(&found);
    psets_are_listed(session);
    CHECK_ERROR(MPI_Session_set_errhandler(other, MPI_ERRHANDLER_NULL), MPI_ERR_ERRHANDLER, "MPI_ERRHANDLER_NULL");
    MPI_Session_set_errhandler(other, handler);
    MPI_Errhandler_free(&handler);
    MPI_Session_finalize(&session);
    CHECK_EQUAL(MPI_Session_call_errhandler(other, MPI_ERR_IO), MPI_SUCCESS);
    CHECK(seen.session == other && seen.code == MPI_ERR_IO);
    MPI_Session_finalize(&other);
}

/* The sender may be the first to leave, and its message must still arrive. */
static void buffered_messages_outlive_the_session(void)
{
    enum { BYTES = 1 << 20 };
    static char data[BYTES], buffer[BYTES + MPI_BSEND_OVERHEAD];
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Comm world = comm_of_pset(session, "mpi://WORLD");
    if (rank_in(world) == 0) {
        MPI_Session_attach_buffer(session, buffer, sizeof buffer);
        pattern_fill(data, BYTES, 3);
        MPI_Bsend(data, BYTES, MPI_BYTE, 1, 0, world);
    } else if (rank_in(world) == 1) {
        sleep_milliseconds(100);
        MPI_Recv(data, BYTES, MPI_BYTE, 0, 0, world, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(data, BYTES, 3));
    }
    MPI_Comm_free(&world);
    MPI_Session_finalize(&session);
    memset(buffer, 0, sizeof buffer);
    memset(data, 0, sizeof data);
}

static void sessions_outlast_the_world(void)
{
    MPI_Session session, finalized;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Comm early = comm_of_pset(session, "mpi://WORLD");
    MPI_Init(NULL, NULL);
    int comparison;
    MPI_Comm_compare(early, MPI_COMM_WORLD, &comparison);
    CHECK_EQUAL(comparison, MPI_CONGRUENT);
    psets_make_communicators();

    return_errors(MPI_COMM_WORLD);
    CHECK_ERROR(MPI_Session_init(MPI_INFO_NULL, MPI_ERRHANDLER_NULL, &finalized), MPI_ERR_ERRHANDLER,
                "MPI_ERRHANDLER_NULL");
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &finalized);
    MPI_Session_finalize(&(MPI_Session){finalized});
    CHECK_ERROR(MPI_Session_finalize(&finalized), MPI_ERR_SESSION, "it was finalized");
    CHECK_ERROR(MPI_Session_finalize(&(MPI_Session){MPI_SESSION_NULL}), MPI_ERR_SESSION, "MPI_SESSION_NULL");
    MPI_Finalize();

    check_sum_of_ranks(early);
    MPI_Comm_free(&early);
    MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    errors_go_to_the_session();
    psets_make_communicators();
    int initialized;
    MPI_Initialized(&initialized);
    CHECK(!initialized);
    if (strcmp(argv[1], "world") == 0)
        sessions_outlast_the_world();
    buffered_messages_outlive_the_session();
    return 0;
}
