/* Buffered sends return before their receives are posted, keep to the attached size, and pick the right buffer. */
#include "circle.h"

#include <limits.h>

enum { FORMS = 6, ONE_MESSAGE = LARGE_BYTES + MPI_BSEND_OVERHEAD };

/* The data is gone when this returns, so the library must have its own. */
static int send_by(int form, int bytes, struct circle circle)
{
    char *data = patterned(bytes, form + circle.rank);
    MPI_Request request = MPI_REQUEST_NULL;
    int code;
    if (form == 0)
        code = MPI_Bsend(data, bytes, MPI_BYTE, circle.right, form, circle.comm);
    else if (form == 1)
        code = MPI_Bsend_c(data, bytes, MPI_BYTE, circle.right, form, circle.comm);
    else if (form == 2)
        code = MPI_Ibsend(data, bytes, MPI_BYTE, circle.right, form, circle.comm, &request);
    else if (form == 3)
        code = MPI_Ibsend_c(data, bytes, MPI_BYTE, circle.right, form, circle.comm, &request);
    else if (form == 4)
        code = MPI_Bsend_init(data, bytes, MPI_BYTE, circle.right, form, circle.comm, &request);
    else
        code = MPI_Bsend_init_c(data, bytes, MPI_BYTE, circle.right, form, circle.comm, &request);
    if (form >= 4)
        code = MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (form >= 4)
        MPI_Request_free(&request);
    memset(data, 0, bytes);
    free(data);
    return code;
}

static void receive(int form, int bytes, struct circle circle)
{
    char *data = test_allocate(bytes, 1);
    MPI_Status status;
    MPI_Recv(data, bytes, MPI_BYTE, circle.left, form, circle.comm, &status);
    CHECK_STATUS(status, circle.left, form, bytes);
    CHECK(pattern_holds(data, bytes, form + circle.left));
    free(data);
}

static void the_attached_size_is_the_limit(struct circle circle, char *memory)
{
    void *detached;
    int size;
    CHECK_ERROR(send_by(0, 8, circle), MPI_ERR_BUFFER, "no buffer is attached");
    CHECK_EQUAL(MPI_Bsend(memory, 8, MPI_BYTE, MPI_PROC_NULL, 0, circle.comm), MPI_SUCCESS);
    CHECK_ERROR(MPI_Buffer_attach(memory, -5), MPI_ERR_ARG, "-5");
    CHECK_ERROR(MPI_Buffer_attach(NULL, 5), MPI_ERR_BUFFER, "NULL");
    MPI_Barrier(circle.comm);
    CHECK_EQUAL(MPI_Buffer_attach(memory, ONE_MESSAGE), MPI_SUCCESS);
    CHECK_ERROR(MPI_Buffer_attach(memory, ONE_MESSAGE), MPI_ERR_BUFFER, "already");
    for (int form = 0; form < FORMS; form++) {
        CHECK_ERROR(send_by(form, LARGE_BYTES + 1, circle), MPI_ERR_BUFFER, "1048577 bytes");
        CHECK_EQUAL(send_by(form, LARGE_BYTES, circle), MPI_SUCCESS);
        CHECK_ERROR(send_by(form, 8, circle), MPI_ERR_BUFFER, "1049088 are in use");
        MPI_Barrier(circle.comm);
        receive(form, LARGE_BYTES, circle);
        MPI_Buffer_flush();
        CHECK_EQUAL(send_by(form, 8, circle), MPI_SUCCESS);
        receive(form, 8, circle);
        MPI_Buffer_flush();
    }
    MPI_Buffer_detach(&detached, &size);
    CHECK(detached == memory && size == ONE_MESSAGE);
    MPI_Buffer_detach(&detached, &size);
    CHECK(detached == NULL && size == 0);
}

static void a_flush_waits_only_for_earlier_messages(struct circle circle)
{
    MPI_Request first, second, abandoned;
    void *detached;
    MPI_Count size;
    MPI_Buffer_attach_c(MPI_BUFFER_AUTOMATIC, 0);
    CHECK_EQUAL(send_by(0, LARGE_BYTES, circle), MPI_SUCCESS);
    MPI_Buffer_iflush(&first);
    CHECK_EQUAL(send_by(1, LARGE_BYTES, circle), MPI_SUCCESS);
    MPI_Buffer_iflush(&abandoned);
    MPI_Buffer_iflush(&second);
    MPI_Request_free(&abandoned);
    CHECK(!is_complete(first));
    MPI_Barrier(circle.comm);
    receive(0, LARGE_BYTES, circle);
    MPI_Wait(&first, MPI_STATUS_IGNORE);
    CHECK(!is_complete(second));
    MPI_Barrier(circle.comm);
    receive(1, LARGE_BYTES, circle);
    MPI_Buffer_detach_c(&detached, &size);
    CHECK(detached == MPI_BUFFER_AUTOMATIC && is_complete(second));
    MPI_Wait(&second, MPI_STATUS_IGNORE);
}

static void a_communicators_buffer_comes_first(struct circle circle, char *memory)
{
    struct circle inner = circle;
    MPI_Request flush;
    void *detached;
    int size;
    MPI_Count wide_size;
    MPI_Comm_dup(circle.comm, &inner.comm);
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Comm_attach_buffer(inner.comm, memory, 1000);
    CHECK_ERROR(send_by(0, 1000, inner), MPI_ERR_BUFFER, "has 1000");
    MPI_Comm_flush_buffer(inner.comm);
    MPI_Comm_detach_buffer(inner.comm, &detached, &size);
    CHECK(detached == memory && size == 1000);

    MPI_Comm_attach_buffer_c(inner.comm, memory, INT_MAX + 1LL);
    CHECK_ERROR(MPI_Comm_detach_buffer(inner.comm, &detached, &size), MPI_ERR_VALUE_TOO_LARGE, "2147483648");
    MPI_Comm_detach_buffer_c(inner.comm, &detached, &wide_size);
    CHECK_EQUAL(wide_size, INT_MAX + 1LL);

    /* Rank 0 frees the communicator, and reuses the memory, before its message is received. */
    MPI_Comm_attach_buffer(inner.comm, memory, ONE_MESSAGE);
    if (circle.rank == 0)
        CHECK_EQUAL(send_by(2, LARGE_BYTES, inner), MPI_SUCCESS);
    MPI_Comm_iflush_buffer(inner.comm, &flush);
    CHECK_EQUAL(is_complete(flush), circle.rank != 0);
    MPI_Buffer_detach(&detached, &size);
    if (circle.rank != 1)
        MPI_Comm_free(&inner.comm);
    if (circle.rank == 0)
        memset(memory, 0, ONE_MESSAGE);
    MPI_Barrier(circle.comm);
    if (circle.rank == 1) {
        receive(2, LARGE_BYTES, inner);
        MPI_Comm_free(&inner.comm);
    }
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
}

static bool is_first_of_process(MPI_Comm comm)
{
    MPI_Group own, world;
    int rank = rank_in(comm), process;
    MPI_Comm_group(comm, &own);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_translate_ranks(own, 1, &rank, world, &process);
    MPI_Group_free(&own);
    MPI_Group_free(&world);
    return process != MPI_UNDEFINED;
}

static void endpoints_fall_back_on_the_processs_buffer(struct circle circle)
{
    void *detached;
    int size;
    bool attaches = is_first_of_process(circle.comm);
    MPI_Barrier(circle.comm);
    if (attaches)
        MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Barrier(circle.comm);
    for (int form = 0; form < FORMS; form++)
        CHECK_EQUAL(send_by(form, LARGE_BYTES / 4, circle), MPI_SUCCESS);
    MPI_Barrier(circle.comm);
    for (int form = FORMS - 1; form >= 0; form--)
        receive(form, LARGE_BYTES / 4, circle);
    if (attaches)
        MPI_Buffer_detach(&detached, &size);
}

static void a_sessions_buffer_serves_its_communicators(char *memory)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Request flush;
    void *detached;
    int size;
    MPI_Count wide_size;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "buffered", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    struct circle circle = circle_of(comm);
    MPI_Session_attach_buffer(session, memory, ONE_MESSAGE);
    CHECK_ERROR(MPI_Session_attach_buffer_c(session, memory, 8), MPI_ERR_BUFFER, "already");
    CHECK_EQUAL(send_by(4, LARGE_BYTES, circle), MPI_SUCCESS);
    MPI_Session_iflush_buffer(session, &flush);
    CHECK(!is_complete(flush));
    MPI_Barrier(comm);
    receive(4, LARGE_BYTES, circle);
    MPI_Session_flush_buffer(session);
    CHECK(is_complete(flush));
    MPI_Wait(&flush, MPI_STATUS_IGNORE);
    MPI_Session_detach_buffer(session, &detached, &size);
    CHECK(detached == memory && size == ONE_MESSAGE);
    MPI_Session_attach_buffer_c(session, memory, 600);
    MPI_Session_detach_buffer_c(session, &detached, &wide_size);
    CHECK_EQUAL(wide_size, 600);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

void run_test(MPI_Comm comm)
{
    struct circle circle = circle_of(comm);
    char *memory = test_allocate(ONE_MESSAGE, 1);
    return_errors(comm);
    the_attached_size_is_the_limit(circle, memory);
    a_flush_waits_only_for_earlier_messages(circle);
    a_communicators_buffer_comes_first(circle, memory);
    endpoints_fall_back_on_the_processs_buffer(circle);
    if (is_first_of_process(comm))
        a_sessions_buffer_serves_its_communicators(memory);
    free(memory);
}
