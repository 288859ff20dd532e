/* A predefined handle is its own number. Any other keeps one number while it lives, and loses it when it is freed. */
#include "harness.h"

#define CHECK_PREDEFINED(toint, fromint, handle)                                                                       \
    CHECK(toint(handle) == (intptr_t)(handle) && fromint(toint(handle)) == (handle))

/* `release` frees the handle. */
#define CHECK_NUMBERED(toint, fromint, handle, release)                                                                \
    do {                                                                                                               \
        int number = toint(handle);                                                                                    \
        CHECK(number > (intptr_t)MPIX_COMM_ENDPOINTS && number == toint(handle) && fromint(number) == (handle));       \
        CHECK_EQUAL(release, MPI_SUCCESS);                                                                             \
        CHECK(!fromint(number));                                                                                       \
    } while (0)

static void predefined_handles_are_their_numbers(void)
{
    CHECK_PREDEFINED(MPI_Comm_toint, MPI_Comm_fromint, MPI_COMM_NULL);
    CHECK_PREDEFINED(MPI_Comm_toint, MPI_Comm_fromint, MPI_COMM_WORLD);
    CHECK_PREDEFINED(MPI_Comm_toint, MPI_Comm_fromint, MPIX_COMM_ENDPOINTS);
    CHECK_PREDEFINED(MPI_Errhandler_toint, MPI_Errhandler_fromint, MPI_ERRORS_RETURN);
    CHECK_PREDEFINED(MPI_File_toint, MPI_File_fromint, MPI_FILE_NULL);
    CHECK_PREDEFINED(MPI_Group_toint, MPI_Group_fromint, MPI_GROUP_EMPTY);
    CHECK_PREDEFINED(MPI_Info_toint, MPI_Info_fromint, MPI_INFO_ENV);
    CHECK_PREDEFINED(MPI_Message_toint, MPI_Message_fromint, MPI_MESSAGE_NO_PROC);
    CHECK_PREDEFINED(MPI_Op_toint, MPI_Op_fromint, MPI_SUM);
    CHECK_PREDEFINED(MPI_Request_toint, MPI_Request_fromint, MPI_REQUEST_NULL);
    CHECK_PREDEFINED(MPI_Session_toint, MPI_Session_fromint, MPI_SESSION_NULL);
    CHECK_PREDEFINED(MPI_Type_toint, MPI_Type_fromint, MPI_DOUBLE);
    CHECK_PREDEFINED(MPI_Win_toint, MPI_Win_fromint, MPI_WIN_NULL);
}

static void never_handles(MPI_Comm *comm, int *code, ...)
{
    test_failed(__FILE__, __LINE__, "error %d on %p", *code, (void *)*comm);
}

static void never_reduces(void *in, void *inout, int *count, MPI_Datatype *type)
{
    test_failed(__FILE__, __LINE__, "%d of %p reduced from %p to %p", *count, (void *)*type, in, inout);
}

static void objects_of_the_process_are_numbered(MPI_Comm comm)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(never_handles, &handler);
    CHECK_NUMBERED(MPI_Errhandler_toint, MPI_Errhandler_fromint, handler, MPI_Errhandler_free(&handler));
    MPI_Group group;
    MPI_Comm_group(comm, &group);
    CHECK_NUMBERED(MPI_Group_toint, MPI_Group_fromint, group, MPI_Group_free(&group));
    MPI_Op op;
    MPI_Op_create(never_reduces, true, &op);
    CHECK_NUMBERED(MPI_Op_toint, MPI_Op_fromint, op, MPI_Op_free(&op));
    MPI_Datatype type;
    MPI_Type_contiguous(3, MPI_INT, &type);
    CHECK_NUMBERED(MPI_Type_toint, MPI_Type_fromint, type, MPI_Type_free(&type));
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    CHECK_NUMBERED(MPI_Session_toint, MPI_Session_fromint, session, MPI_Session_finalize(&session));

    enum { MANY = 2000 };
    MPI_Info infos[MANY];
    for (int i = 0; i < MANY; i++) {
        MPI_Info_create(&infos[i]);
        MPI_Info_toint(infos[i]);
    }
    for (int i = 0; i < MANY; i++)
        CHECK_NUMBERED(MPI_Info_toint, MPI_Info_fromint, infos[i], MPI_Info_free(&infos[i]));
}

static void objects_of_a_rank_are_numbered(MPI_Comm comm)
{
    int rank = rank_in(comm), received = -1;
    MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, rank, 0, comm, &request);
    MPI_Send(&rank, 1, MPI_INT, rank, 0, comm);
    CHECK_NUMBERED(MPI_Request_toint, MPI_Request_fromint, request, MPI_Wait(&request, MPI_STATUS_IGNORE));

    MPI_Isend(&rank, 1, MPI_INT, rank, 0, comm, &request);
    int sending = MPI_Request_toint(request);
    MPI_Message message;
    MPI_Mprobe(rank, 0, comm, &message, MPI_STATUS_IGNORE);
    CHECK_NUMBERED(MPI_Message_toint, MPI_Message_fromint, message,
                   MPI_Mrecv(&received, 1, MPI_INT, &message, MPI_STATUS_IGNORE));
    CHECK_EQUAL(MPI_Wait(&(MPI_Request){MPI_Request_fromint(sending)}, MPI_STATUS_IGNORE), MPI_SUCCESS);

    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    CHECK_NUMBERED(MPI_Comm_toint, MPI_Comm_fromint, copy, MPI_Comm_free(&copy));
    MPI_Win window;
    MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &window);
    CHECK_NUMBERED(MPI_Win_toint, MPI_Win_fromint, window, MPI_Win_free(&window));
}

void run_test(MPI_Comm comm)
{
    predefined_handles_are_their_numbers();
    objects_of_the_process_are_numbered(comm);
    objects_of_a_rank_are_numbered(comm);
    return_errors(comm);
    CHECK_ERROR(MPI_Barrier(MPI_Comm_fromint(-9)), MPI_ERR_COMM, "MPI_Barrier");
    CHECK_ERROR(MPI_Barrier(MPI_Comm_fromint(123456789)), MPI_ERR_COMM, "MPI_Barrier");
}
