/* What the Wait, Test, Request_get_status, Cancel and Request_free calls report, and what they leave alone. */
#include "circle.h"

enum { COUNT = 5, LEFT_ALONE = 12345 };

static void send_tag(struct circle circle, int tag)
{
    int value = 100 * circle.rank + tag;
    MPI_Send(&value, 1, MPI_INT, circle.right, tag, circle.comm);
}

static void null_and_inactive_requests_are_empty(struct circle circle)
{
    MPI_Request requests[] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Recv_init(NULL, 0, MPI_INT, circle.left, 0, circle.comm, &requests[1]);
    MPI_Status statuses[12];
    int flags[6] = {0}, undefined[6] = {0}, indices[2];
    memset(statuses, 1, sizeof statuses);
    MPI_Wait(&requests[0], &statuses[0]);
    MPI_Wait(&requests[1], &statuses[1]);
    MPI_Test(&requests[0], &flags[0], &statuses[2]);
    MPI_Request_get_status(requests[1], &flags[1], &statuses[3]);
    MPI_Waitall(2, requests, &statuses[4]);
    MPI_Testall(2, requests, &flags[2], &statuses[6]);
    MPI_Waitany(2, requests, &undefined[0], &statuses[8]);
    MPI_Testany(2, requests, &undefined[1], &flags[3], &statuses[9]);
    MPI_Request_get_status_any(2, requests, &undefined[2], &flags[4], &statuses[10]);
    MPI_Request_get_status_all(1, requests, &flags[5], &statuses[11]);
    MPI_Waitsome(2, requests, &undefined[3], indices, MPI_STATUSES_IGNORE);
    MPI_Testsome(0, NULL, &undefined[4], NULL, MPI_STATUSES_IGNORE);
    MPI_Request_get_status_some(2, requests, &undefined[5], indices, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 12; i++) {
        CHECK_EMPTY_STATUS(statuses[i]);
        CHECK(flags[i / 2] && undefined[i / 2] == MPI_UNDEFINED && statuses[i].MPI_ERROR == MPI_SUCCESS);
    }
    MPI_Request_free(&requests[1]);
}

static void each_call_reports_just_what_is_done(struct circle circle)
{
    MPI_Request requests[COUNT];
    MPI_Status statuses[COUNT];
    int in[COUNT], flag, index, count, indices[COUNT];
    for (int tag = 0; tag < COUNT; tag++) {
        MPI_Irecv(&in[tag], 1, MPI_INT, circle.left, tag, circle.comm, &requests[tag]);
        statuses[tag].MPI_ERROR = LEFT_ALONE;
    }
    MPI_Test(&requests[0], &flag, statuses);
    CHECK(!flag);
    MPI_Testany(COUNT, requests, &index, &flag, statuses);
    CHECK(!flag && index == MPI_UNDEFINED);
    MPI_Testsome(COUNT, requests, &count, indices, statuses);
    CHECK_EQUAL(count, 0);
    MPI_Barrier(circle.comm);

    send_tag(circle, 3);
    do
        MPI_Request_get_status_any(COUNT, requests, &index, &flag, statuses);
    while (!flag);
    CHECK(index == 3 && requests[3] != MPI_REQUEST_NULL);
    MPI_Testall(COUNT, requests, &flag, statuses);
    CHECK(!flag && requests[3] != MPI_REQUEST_NULL);
    MPI_Waitany(COUNT, requests, &index, statuses);
    CHECK(index == 3 && requests[3] == MPI_REQUEST_NULL);
    CHECK_STATUS(statuses[0], circle.left, 3, sizeof(int));
    MPI_Barrier(circle.comm);

    send_tag(circle, 4);
    send_tag(circle, 1);
    do
        MPI_Request_get_status_some(COUNT, requests, &count, indices, statuses);
    while (count < 2);
    MPI_Waitsome(COUNT, requests, &count, indices, statuses);
    CHECK(count == 2 && indices[0] == 1 && indices[1] == 4 && statuses[0].MPI_TAG == 1 && statuses[1].MPI_TAG == 4);
    MPI_Barrier(circle.comm);

    send_tag(circle, 0);
    send_tag(circle, 2);
    do
        MPI_Request_get_status_all(COUNT, requests, &flag, MPI_STATUSES_IGNORE);
    while (!flag);
    MPI_Testany(COUNT, requests, &index, &flag, &statuses[0]);
    CHECK(flag && index == 0);
    MPI_Testsome(COUNT, requests, &count, indices, &statuses[1]);
    CHECK(count == 1 && indices[0] == 2 && statuses[1].MPI_TAG == 2);
    for (int tag = 0; tag < COUNT; tag++)
        CHECK(in[tag] == 100 * circle.left + tag && requests[tag] == MPI_REQUEST_NULL &&
              statuses[tag].MPI_ERROR == LEFT_ALONE);
}

/* Of three receives the second is too short. The third either completes or is never matched. */
static void errors_are_in_the_statuses(struct circle circle)
{
    for (int form = 0; form < 5; form++) {
        MPI_Request requests[3];
        MPI_Status statuses[3];
        int in[3], flag = 0, count = 3, indices[3], code;
        bool leaves_one = form == 4;
        for (int tag = 0; tag < 3; tag++) {
            MPI_Irecv(&in[tag], tag != 1, MPI_INT, circle.left, tag, circle.comm, &requests[tag]);
            statuses[tag].MPI_ERROR = LEFT_ALONE;
        }
        for (int tag = 0; tag < 3 - leaves_one; tag++)
            send_tag(circle, (tag + 1) % (3 - leaves_one));
        while (!is_complete(requests[0])) {
        }
        if (form == 1)
            code = MPI_Testall(3, requests, &flag, statuses);
        else if (form == 2)
            code = MPI_Waitsome(3, requests, &count, indices, statuses);
        else if (form == 3)
            code = MPI_Testsome(3, requests, &count, indices, statuses);
        else
            code = MPI_Waitall(3, requests, statuses);
        CHECK(code == MPI_ERR_IN_STATUS && count == 3);
        CHECK_EQUAL(statuses[0].MPI_ERROR, MPI_SUCCESS);
        CHECK_ERROR(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE, "bytes");
        CHECK_EQUAL(statuses[2].MPI_ERROR, leaves_one ? MPI_ERR_PENDING : MPI_SUCCESS);
        CHECK(requests[1] == MPI_REQUEST_NULL && (requests[2] != MPI_REQUEST_NULL) == leaves_one);
        MPI_Barrier(circle.comm);
        if (leaves_one)
            send_tag(circle, 2);
        CHECK_EQUAL(MPI_Wait(&requests[2], MPI_STATUS_IGNORE), MPI_SUCCESS);
        CHECK_EQUAL(in[2], 100 * circle.left + 2);
    }
}

static _Thread_local int handled;

static void note_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    handled = *code;
}

static void errors_reach_the_handler_of_a_freed_communicator(struct circle circle)
{
    MPI_Errhandler handler;
    MPI_Request request;
    MPI_Comm_dup(circle.comm, &circle.comm);
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(circle.comm, handler);
    MPI_Errhandler_free(&handler);
    MPI_Irecv(NULL, 0, MPI_INT, circle.left, 0, circle.comm, &request);
    send_tag(circle, 0);
    MPI_Comm_free(&circle.comm);
    CHECK_EQUAL(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE), MPI_ERR_IN_STATUS);
    CHECK_ERROR(handled, MPI_ERR_TRUNCATE, "MPI_Waitall");
}

static void only_unmatched_operations_are_cancelled(struct circle circle)
{
    MPI_Request persistent, requests[3];
    MPI_Status status, statuses[3];
    int in = -1, found;
    char *large = patterned(LARGE_BYTES, 0);
    MPI_Recv_init(&in, 1, MPI_INT, circle.left, 5, circle.comm, &persistent);
    MPI_Start(&persistent);
    MPI_Cancel(&persistent);
    MPI_Wait(&persistent, &status);
    CHECK(was_cancelled(&status) && in == -1);

    MPI_Irecv(&in, 1, MPI_INT, MPI_ANY_SOURCE, 5, circle.comm, &requests[0]);
    MPI_Issend(large, 4, MPI_BYTE, circle.right, 6, circle.comm, &requests[1]);
    MPI_Isend(large, LARGE_BYTES, MPI_BYTE, circle.right, 7, circle.comm, &requests[2]);
    for (int i = 0; i < 3; i++)
        MPI_Cancel(&requests[i]);
    MPI_Waitall(3, requests, statuses);
    CHECK(was_cancelled(&statuses[0]) && was_cancelled(&statuses[1]) && was_cancelled(&statuses[2]));
    MPI_Barrier(circle.comm);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, circle.comm, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
    MPI_Barrier(circle.comm);

    MPI_Start(&persistent);
    MPI_Isend(&circle.rank, 1, MPI_INT, circle.right, 5, circle.comm, &requests[0]);
    while (!is_complete(persistent) || !is_complete(requests[0])) {
    }
    MPI_Cancel(&requests[0]);
    MPI_Cancel(&persistent);
    MPI_Wait(&requests[0], &status);
    CHECK(!was_cancelled(&status));
    MPI_Wait(&persistent, &status);
    CHECK(!was_cancelled(&status) && in == circle.left);
    MPI_Request_free(&persistent);
    free(large);
}

static void freed_requests_still_deliver(struct circle circle)
{
    char *out = patterned(LARGE_BYTES, circle.rank), *in = test_allocate(LARGE_BYTES, 1);
    for (int bytes = 1; bytes <= LARGE_BYTES; bytes *= 1024) {
        MPI_Request request;
        MPI_Isend(out, bytes, MPI_BYTE, circle.right, 0, circle.comm, &request);
        MPI_Request_free(&request);
        CHECK(request == MPI_REQUEST_NULL);
        MPI_Recv(in, bytes, MPI_BYTE, circle.left, 0, circle.comm, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(in, bytes, circle.left));
    }
    MPI_Barrier(circle.comm);
    free(out);
    free(in);
}

static void a_hundred_thousand_requests_pend(struct circle circle)
{
    enum { HALF = 50000 };
    MPI_Request *requests = test_allocate(2 * HALF, sizeof *requests);
    int *in = test_allocate(HALF, sizeof *in), *out = test_allocate(HALF, sizeof *out);
    for (int tag = 0; tag < HALF; tag++) { /* what one side sends first, the other posts last */
        out[tag] = tag + circle.rank;
        MPI_Issend(&out[tag], 1, MPI_INT, circle.right, tag, circle.comm, &requests[tag]);
        MPI_Irecv(&in[HALF - 1 - tag], 1, MPI_INT, circle.left, HALF - 1 - tag, circle.comm, &requests[HALF + tag]);
    }
    CHECK_EQUAL(MPI_Waitall(2 * HALF, requests, MPI_STATUSES_IGNORE), MPI_SUCCESS);
    for (int tag = 0; tag < HALF; tag++)
        CHECK(in[tag] == tag + circle.left && requests[tag] == MPI_REQUEST_NULL);
    free(requests);
    free(in);
    free(out);
}

static void status_fields_read_back(void)
{
    MPI_Status status = {0};
    int source, tag, error;
    MPI_Status_set_source(&status, 4);
    MPI_Status_set_tag(&status, 5);
    MPI_Status_set_error(&status, 6);
    MPI_Status_set_cancelled(&status, 7);
    MPI_Status_get_source(&status, &source);
    MPI_Status_get_tag(&status, &tag);
    MPI_Status_get_error(&status, &error);
    CHECK(source == 4 && tag == 5 && error == 6 && was_cancelled(&status));
    CHECK(status.MPI_SOURCE == 4 && status.MPI_TAG == 5 && status.MPI_ERROR == 6 && count_in(&status, MPI_INT) == 0);
}

void run_test(MPI_Comm comm)
{
    struct circle circle = circle_of(comm);
    status_fields_read_back();
    null_and_inactive_requests_are_empty(circle);
    each_call_reports_just_what_is_done(circle);
    only_unmatched_operations_are_cancelled(circle);
    freed_requests_still_deliver(circle);
    a_hundred_thousand_requests_pend(circle);
    errors_reach_the_handler_of_a_freed_communicator(circle);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    errors_are_in_the_statuses(circle);
}
