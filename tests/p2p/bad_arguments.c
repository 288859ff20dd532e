/* Bad arguments get the standard's class and a message with the value, and the communicator goes on working. */
#include "circle.h"

static void bad_transfers(MPI_Comm comm)
{
    int word = 0, flag;
    MPI_Request request;
    MPI_Message message;
    MPI_Datatype uncommitted;
    MPI_Type_contiguous(1, MPI_INT, &uncommitted);
    CHECK_ERROR(MPI_Send(&word, 1, MPI_INT, 77, 0, comm), MPI_ERR_RANK, "MPI_Send: destination rank 77 is outside 0..");
    CHECK_ERROR(MPI_Ssend(&word, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm), MPI_ERR_RANK, "MPI_ANY_SOURCE");
    CHECK_ERROR(MPI_Isend(&word, 1, MPI_INT, 0, MPI_ANY_TAG, comm, &request), MPI_ERR_TAG, "MPI_ANY_TAG");
    CHECK_ERROR(MPI_Send(&word, -4, MPI_INT, 0, 0, comm), MPI_ERR_COUNT, "-4");
    CHECK_ERROR(MPI_Send(&word, 1, MPI_DATATYPE_NULL, 0, 0, comm), MPI_ERR_TYPE, "NULL");
    CHECK_ERROR(MPI_Send(&word, 1, uncommitted, 0, 0, comm), MPI_ERR_TYPE, "ommit");
    CHECK_ERROR(MPI_Send(NULL, 1, MPI_INT, 0, 0, comm), MPI_ERR_BUFFER, "NULL");
    CHECK_ERROR(MPI_Send(&word, 1, MPI_INT, 0, 0, MPI_COMM_NULL), MPI_ERR_COMM, "MPI_COMM_NULL");
    CHECK_ERROR(MPI_Isend(&word, 1, MPI_INT, 0, 0, comm, NULL), MPI_ERR_ARG, "request");
    CHECK_ERROR(MPI_Recv(&word, 1, MPI_INT, -9, 0, comm, MPI_STATUS_IGNORE), MPI_ERR_RANK, "source rank -9");
    CHECK_ERROR(MPI_Irecv(&word, 1, MPI_INT, 0, -8, comm, &request), MPI_ERR_TAG, "tag -8");
    CHECK_ERROR(MPI_Recv_init(&word, 1, MPI_INT, 0, 0, comm, NULL), MPI_ERR_ARG, "request");
    CHECK_ERROR(MPI_Sendrecv(&word, 1, MPI_INT, 0, 0, &flag, 1, MPI_INT, 77, 0, comm, MPI_STATUS_IGNORE), MPI_ERR_RANK,
                "77");
    CHECK_ERROR(MPI_Probe(77, 0, comm, MPI_STATUS_IGNORE), MPI_ERR_RANK, "77");
    CHECK_ERROR(MPI_Iprobe(0, 0, comm, NULL, MPI_STATUS_IGNORE), MPI_ERR_ARG, "flag");
    CHECK_ERROR(MPI_Mprobe(0, 0, comm, NULL, MPI_STATUS_IGNORE), MPI_ERR_ARG, "message");
    CHECK_ERROR(MPI_Improbe(0, -8, comm, &flag, &message, MPI_STATUS_IGNORE), MPI_ERR_TAG, "-8");
    CHECK_ERROR(MPI_Mrecv(&word, 1, MPI_INT, &message, MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "MPI_MESSAGE_NULL");
    MPI_Type_free(&uncommitted);
}

static void bad_requests(struct circle circle)
{
    MPI_Request null = MPI_REQUEST_NULL, zeroed = NULL, requests[2];
    int number, flag;
    CHECK_ERROR(MPI_Wait(NULL, MPI_STATUS_IGNORE), MPI_ERR_ARG, "NULL");
    CHECK_ERROR(MPI_Wait(&zeroed, MPI_STATUS_IGNORE), MPI_ERR_REQUEST, "no request");
    CHECK_ERROR(MPI_Test(&null, NULL, MPI_STATUS_IGNORE), MPI_ERR_ARG, "flag");
    CHECK_ERROR(MPI_Waitall(-1, &null, MPI_STATUSES_IGNORE), MPI_ERR_COUNT, "-1");
    CHECK_ERROR(MPI_Waitall(1, &zeroed, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST, "no request");
    CHECK_ERROR(MPI_Testall(2, NULL, &flag, MPI_STATUSES_IGNORE), MPI_ERR_ARG, "NULL");
    CHECK_ERROR(MPI_Waitany(1, &null, NULL, MPI_STATUS_IGNORE), MPI_ERR_ARG, "NULL");
    CHECK_ERROR(MPI_Waitsome(1, &null, &number, NULL, MPI_STATUSES_IGNORE), MPI_ERR_ARG, "array_of_indices");
    CHECK_ERROR(MPI_Start(&null), MPI_ERR_REQUEST, "MPI_REQUEST_NULL");
    CHECK_ERROR(MPI_Cancel(&null), MPI_ERR_REQUEST, "MPI_REQUEST_NULL");
    CHECK_ERROR(MPI_Request_free(&null), MPI_ERR_REQUEST, "MPI_REQUEST_NULL");
    CHECK_ERROR(MPI_Test_cancelled(MPI_STATUS_IGNORE, &flag), MPI_ERR_ARG, "status");

    MPI_Recv_init(&number, 1, MPI_INT, circle.left, 0, circle.comm, &requests[0]);
    MPI_Irecv(&flag, 1, MPI_INT, circle.left, 1, circle.comm, &requests[1]);
    CHECK_ERROR(MPI_Cancel(&requests[0]), MPI_ERR_REQUEST, "not active");
    CHECK_ERROR(MPI_Startall(2, requests), MPI_ERR_REQUEST, "request 1 of 2 is not persistent");
    CHECK_ERROR(MPI_Start(&requests[1]), MPI_ERR_REQUEST, "persistent");
    CHECK_EQUAL(MPI_Start(&requests[0]), MPI_SUCCESS);
    CHECK_ERROR(MPI_Start(&requests[0]), MPI_ERR_REQUEST, "active");
    CHECK_ERROR(MPI_Grequest_complete(requests[1]), MPI_ERR_REQUEST, "MPI_Grequest_start");
    CHECK_ERROR(MPI_Pready(0, requests[0]), MPI_ERR_REQUEST, "MPI_Psend_init");
    CHECK_ERROR(MPI_Parrived(requests[0], 0, &number), MPI_ERR_REQUEST, "MPI_Precv_init");
    MPI_Send(&circle.rank, 1, MPI_INT, circle.right, 0, circle.comm);
    MPI_Send(&circle.rank, 1, MPI_INT, circle.right, 1, circle.comm);
    CHECK_EQUAL(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), MPI_SUCCESS);
    CHECK(number == circle.left && flag == circle.left);
    MPI_Request_free(&requests[0]);
}

/* Ranks enter one after another, so the barrier cannot end before the last one has. */
static void only_a_complete_collective_is_freed(struct circle circle)
{
    MPI_Request request;
    if (circle.rank > 0)
        MPI_Recv(NULL, 0, MPI_INT, circle.left, 2, circle.comm, MPI_STATUS_IGNORE);
    MPI_Ibarrier(circle.comm, &request);
    CHECK_ERROR(MPI_Cancel(&request), MPI_ERR_REQUEST, "collective");
    if (circle.right > 0) {
        CHECK_ERROR(MPI_Request_free(&request), MPI_ERR_REQUEST, "running collective");
        MPI_Send(NULL, 0, MPI_INT, circle.right, 2, circle.comm);
    }
    while (!is_complete(request))
        continue;
    CHECK_EQUAL(MPI_Request_free(&request), MPI_SUCCESS);
    CHECK(request == MPI_REQUEST_NULL);
}

static void a_scattered_buffer_takes_whole_elements(struct circle circle, int whole)
{
    int bytes = whole * (int)sizeof(int), *out = test_allocate((size_t)whole + 1, sizeof *out),
        *in = test_allocate(2 * (size_t)whole + 2, sizeof *in);
    MPI_Datatype every_other;
    MPI_Type_vector(whole + 1, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    for (int extra = 0; extra < 4; extra += 3) {
        MPI_Status status;
        CHECK_ERROR(MPI_Sendrecv(out, bytes + extra, MPI_BYTE, circle.right, 4, in, 1, every_other, circle.left, 4,
                                 circle.comm, &status),
                    extra ? MPI_ERR_TYPE : MPI_SUCCESS, extra ? "inside an element" : "");
        CHECK_STATUS(status, circle.left, 4, bytes + extra);
    }
    MPI_Type_free(&every_other);
    free(out);
    free(in);
}

static void an_empty_buffer_needs_no_type(struct circle circle)
{
    MPI_Status status;
    CHECK_EQUAL(MPI_Sendrecv(NULL, 0, MPI_DATATYPE_NULL, circle.right, 3, NULL, 0, MPI_DATATYPE_NULL, circle.left, 3,
                             circle.comm, &status),
                MPI_SUCCESS);
    CHECK_STATUS(status, circle.left, 3, 0);
    CHECK_EQUAL(MPI_Bcast(NULL, 0, MPI_DATATYPE_NULL, 0, circle.comm), MPI_SUCCESS);
    CHECK_ERROR(MPI_Send(NULL, 0, (MPI_Datatype)MPI_SUM, 0, 0, circle.comm), MPI_ERR_TYPE, "not a datatype");
}

static void a_matched_message_survives_a_bad_receive(struct circle circle)
{
    MPI_Message message;
    int out[] = {circle.rank, 1}, in[] = {-1, -1};
    MPI_Send(out, 2, MPI_INT, circle.right, 2, circle.comm);
    MPI_Mprobe(circle.left, 2, circle.comm, &message, MPI_STATUS_IGNORE);
    CHECK_ERROR(MPI_Mrecv(in, -1, MPI_INT, &message, MPI_STATUS_IGNORE), MPI_ERR_COUNT, "-1");
    CHECK_ERROR(MPI_Imrecv(in, 1, MPI_INT, &message, NULL), MPI_ERR_ARG, "request");
    CHECK_ERROR(MPI_Mrecv(in, 1, MPI_INT, &message, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE, "MPI_Mrecv");
    CHECK(in[0] == circle.left && in[1] == -1 && message == MPI_MESSAGE_NULL);
}

void run_test(MPI_Comm comm)
{
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    a_matched_message_survives_a_bad_receive(circle_of(comm));
    return_errors(comm);
    bad_transfers(comm);
    bad_requests(circle_of(comm));
    only_a_complete_collective_is_freed(circle_of(comm));
    an_empty_buffer_needs_no_type(circle_of(comm));
    for (int whole = 1; whole <= LARGE_BYTES / 4; whole *= 64)
        a_scattered_buffer_takes_whole_elements(circle_of(comm), whole);

    int found;
    MPI_Barrier(comm);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
}
