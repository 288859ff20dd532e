/* Each rank has its own handlers, and they see the handle that the rank itself uses. */
#include "harness.h"

static _Thread_local struct {
    int calls;
    void *object;
    int code;
} seen;

static void note(void *object, int code)
{
    seen.calls++;
    seen.object = object;
    seen.code = code;
}

static void note_on_comm(MPI_Comm *comm, int *code, ...)
{
    note(*comm, *code);
}

static void note_on_window(MPI_Win *window, int *code, ...)
{
    note(*window, *code);
}

static void check_seen(void *object, int code)
{
    CHECK_EQUAL(seen.calls, 1);
    CHECK(seen.object == object);
    CHECK_EQUAL(seen.code, code);
    seen.calls = 0;
}

static int send_to_nobody(MPI_Comm comm)
{
    return MPI_Send(NULL, 0, MPI_INT, 1000, 0, comm);
}

static bool has_handler(MPI_Comm comm, MPI_Errhandler expected)
{
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(comm, &handler);
    bool same = handler == expected;
    CHECK_EQUAL(MPI_Errhandler_free(&handler), MPI_SUCCESS);
    CHECK(handler == MPI_ERRHANDLER_NULL);
    return same;
}

static void install_noting_handler(MPI_Comm comm)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(note_on_comm, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    CHECK(has_handler(comm, handler));
    MPI_Errhandler_free(&handler);
}

static void world_stands_in_until_self_has_a_handler(MPI_Comm comm)
{
    install_noting_handler(comm);
    check_seen(comm, MPI_Info_create(NULL));
    check_seen(comm, send_to_nobody(MPI_COMM_NULL));
    CHECK(has_handler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL));

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Info_create(NULL), MPI_ERR_ARG, "info is NULL");
    CHECK_EQUAL(seen.calls, 0);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
}

static void ranks_differ(MPI_Comm comm)
{
    CHECK(has_handler(comm, MPI_ERRORS_ARE_FATAL) && has_handler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL));
    const MPI_Errhandler choices[] = {MPI_ERRORS_RETURN, MPI_ERRORS_ABORT, MPI_ERRORS_ARE_FATAL};
    MPI_Comm_set_errhandler(comm, choices[rank_in(comm) % 3]);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, choices[(rank_in(comm) + 1) % 3]);
    MPI_Barrier(comm);
    CHECK(has_handler(comm, choices[rank_in(comm) % 3]));
    CHECK(has_handler(MPI_COMM_SELF, choices[(rank_in(comm) + 1) % 3]));
}

static void handlers_see_the_object(MPI_Comm comm)
{
    return_errors(comm);
    install_noting_handler(comm);
    int code = send_to_nobody(comm);
    check_seen(comm, code);
    CHECK_ERROR(code, MPI_ERR_RANK, "MPI_Send: ");
    CHECK_EQUAL(MPI_Comm_call_errhandler(comm, MPI_ERR_IO), MPI_SUCCESS);
    check_seen(comm, MPI_ERR_IO);

    MPI_Comm child;
    MPI_Comm_dup(comm, &child);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK_EQUAL(MPI_Comm_call_errhandler(comm, MPI_ERR_IO), MPI_SUCCESS);
    check_seen(child, send_to_nobody(child));
    CHECK_EQUAL(MPI_Barrier(child), MPI_SUCCESS);
    MPI_Comm_free(&child);
}

static void errors_with_no_object_go_to_self(void)
{
    install_noting_handler(MPI_COMM_SELF);
    check_seen(MPI_COMM_SELF, MPI_Info_create(NULL));
    check_seen(MPI_COMM_SELF, send_to_nobody(MPI_COMM_NULL));
    check_seen(MPI_COMM_SELF, MPI_Comm_call_errhandler(MPI_COMM_NULL, MPI_ERR_IO));
    check_seen(MPI_COMM_SELF, MPI_Session_get_info(MPI_SESSION_NULL, NULL));
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

static void retire_and_translate(MPI_Comm *comm, int *code, ...)
{
    MPI_Comm_set_errhandler(*comm, MPI_ERRORS_RETURN);
    CHECK_ERROR(send_to_nobody(*comm), MPI_ERR_RANK, "1000");
    *code = MPI_ERR_QUOTA;
}

static void handlers_call_mpi(MPI_Comm comm)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(retire_and_translate, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    CHECK_EQUAL(send_to_nobody(comm), MPI_ERR_QUOTA);
    CHECK(has_handler(comm, MPI_ERRORS_RETURN));
}

static void bad_arguments_are_named(MPI_Comm comm)
{
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    CHECK_ERROR(MPI_Comm_set_errhandler(comm, handler), MPI_ERR_ERRHANDLER, "MPI_ERRHANDLER_NULL");
    CHECK_ERROR(MPI_Comm_set_errhandler(comm, (MPI_Errhandler)MPI_INT), MPI_ERR_ERRHANDLER, "0x209");
    CHECK_ERROR(MPI_Comm_set_errhandler(MPI_COMM_NULL, MPI_ERRORS_RETURN), MPI_ERR_COMM, "MPI_COMM_NULL");
    CHECK_ERROR(MPI_Comm_get_errhandler(comm, NULL), MPI_ERR_ARG, "errhandler is NULL");
    CHECK_ERROR(MPI_Errhandler_free(&handler), MPI_ERR_ERRHANDLER, "MPI_ERRHANDLER_NULL");
    CHECK_ERROR(MPI_Errhandler_free(NULL), MPI_ERR_ARG, "NULL");
    CHECK_ERROR(MPI_Comm_create_errhandler(NULL, &handler), MPI_ERR_ARG, "function is NULL");
    CHECK_ERROR(MPI_Comm_create_errhandler(note_on_comm, NULL), MPI_ERR_ARG, "errhandler is NULL");
    CHECK(has_handler(comm, MPI_ERRORS_RETURN));
}

static void windows_have_their_own_kind(MPI_Comm comm)
{
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(note_on_window, &handler);
    CHECK_ERROR(MPI_Comm_set_errhandler(comm, handler), MPI_ERR_ERRHANDLER, "for a window, not for a communicator");
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &window);
    MPI_Win_set_errhandler(window, handler);
    MPI_Errhandler_free(&handler);
    CHECK_EQUAL(MPI_Win_call_errhandler(window, MPI_ERR_RMA_SYNC), MPI_SUCCESS);
    check_seen(window, MPI_ERR_RMA_SYNC);
    MPI_Win_free(&window);
}

void run_test(MPI_Comm comm)
{
    world_stands_in_until_self_has_a_handler(runs_on_a_route(comm) ? MPI_COMM_WORLD : comm);
    ranks_differ(comm);
    handlers_see_the_object(comm);
    errors_with_no_object_go_to_self();
    handlers_call_mpi(comm);
    bad_arguments_are_named(comm);
    windows_have_their_own_kind(comm);
}
