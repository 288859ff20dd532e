/* Every way to send, to receive and to probe delivers its message and its status. */
#include "circle.h"

enum { SEND_FORMS = 18, RECEIVE_FORMS = 6, EXCHANGE_FORMS = 8 };

/* Blocking forms leave the request null, and persistent ones leave it started. */
static MPI_Request send_by(int form, const char *data, int bytes, int dest, MPI_Comm comm)
{
    int (*const blocking[])(const void *, int, MPI_Datatype, int, int, MPI_Comm) = {MPI_Send, MPI_Ssend, MPI_Rsend};
    int (*const blocking_c[])(const void *, MPI_Count, MPI_Datatype, int, int, MPI_Comm) = {MPI_Send_c, MPI_Ssend_c,
                                                                                            MPI_Rsend_c};
    int (*const starting[])(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *) = {
        MPI_Isend, MPI_Issend, MPI_Irsend, MPI_Send_init, MPI_Ssend_init, MPI_Rsend_init};
    int (*const starting_c[])(const void *, MPI_Count, MPI_Datatype, int, int, MPI_Comm, MPI_Request *) = {
        MPI_Isend_c, MPI_Issend_c, MPI_Irsend_c, MPI_Send_init_c, MPI_Ssend_init_c, MPI_Rsend_init_c};
    MPI_Request request = MPI_REQUEST_NULL;
    int kind = form / 2;
    if (kind < 3 && form % 2)
        blocking_c[kind](data, bytes, MPI_BYTE, dest, form, comm);
    else if (kind < 3)
        blocking[kind](data, bytes, MPI_BYTE, dest, form, comm);
    else if (form % 2)
        starting_c[kind - 3](data, bytes, MPI_BYTE, dest, form, comm, &request);
    else
        starting[kind - 3](data, bytes, MPI_BYTE, dest, form, comm, &request);
    if (kind >= 6)
        MPI_Start(&request);
    return request;
}

static void wait_and_free(MPI_Request request, MPI_Status *status)
{
    MPI_Wait(&request, status);
    if (request != MPI_REQUEST_NULL)
        MPI_Request_free(&request);
    CHECK(request == MPI_REQUEST_NULL);
}

static void every_send(struct circle circle, int bytes)
{
    for (int form = 0; form < SEND_FORMS; form++) {
        char *out = patterned(bytes, form + circle.rank), *in = test_allocate(bytes, 1);
        MPI_Request receive;
        MPI_Status status;
        if (form % 3 == 0)
            MPI_Irecv_c(in, bytes, MPI_BYTE, circle.left, MPI_ANY_TAG, circle.comm, &receive);
        else if (form % 3 == 1)
            MPI_Recv_init(in, bytes, MPI_BYTE, MPI_ANY_SOURCE, form, circle.comm, &receive);
        else
            MPI_Recv_init_c(in, bytes, MPI_BYTE, circle.left, form, circle.comm, &receive);
        if (form % 3)
            MPI_Start(&receive);
        MPI_Barrier(circle.comm); /* for the ready sends */
        wait_and_free(send_by(form, out, bytes, MPI_PROC_NULL, circle.comm), MPI_STATUS_IGNORE);
        wait_and_free(send_by(form, out, bytes, circle.right, circle.comm), MPI_STATUS_IGNORE);
        wait_and_free(receive, &status);
        CHECK_STATUS(status, circle.left, form, bytes);
        CHECK(pattern_holds(in, bytes, form + circle.left));
        free(out);
        free(in);
    }
}

static MPI_Status receive_by(int form, char *in, int bytes, int source, MPI_Comm comm, MPI_Status *probed)
{
    MPI_Status status;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Request request;
    int found = form % 2 == 0;
    if (form == 0)
        MPI_Probe(source, MPI_ANY_TAG, comm, probed);
    else if (found)
        MPI_Mprobe(source, form, comm, &message, probed);
    while (!found && form == 1)
        MPI_Iprobe(source, form, comm, &found, probed);
    while (!found)
        MPI_Improbe(source, MPI_ANY_TAG, comm, &found, &message, probed);
    if (form >= 2 && source == MPI_PROC_NULL) {
        CHECK(message == MPI_MESSAGE_NO_PROC);
    } else if (form >= 2) { /* a matched message is hidden from everyone else */
        MPI_Iprobe(source, form, comm, &found, MPI_STATUS_IGNORE);
        CHECK(!found);
    }

    if (form == 0)
        MPI_Recv(in, bytes, MPI_BYTE, source, form, comm, &status);
    else if (form == 1)
        MPI_Recv_c(in, bytes, MPI_BYTE, source, form, comm, &status);
    else if (form == 2)
        MPI_Mrecv(in, bytes, MPI_BYTE, &message, &status);
    else if (form == 3)
        MPI_Mrecv_c(in, bytes, MPI_BYTE, &message, &status);
    else if (form == 4)
        MPI_Imrecv(in, bytes, MPI_BYTE, &message, &request);
    else
        MPI_Imrecv_c(in, bytes, MPI_BYTE, &message, &request);
    if (form >= 4)
        MPI_Wait(&request, &status);
    CHECK(message == MPI_MESSAGE_NULL);
    return status;
}

static void every_probe_and_receive(struct circle circle, int bytes)
{
    for (int form = 0; form < RECEIVE_FORMS; form++) {
        char *out = patterned(bytes, form + circle.rank), *in = test_allocate(bytes, 1);
        MPI_Request send;
        MPI_Isend(out, bytes, MPI_BYTE, circle.right, form, circle.comm, &send);
        MPI_Status probed, status = receive_by(form, in, bytes, circle.left, circle.comm, &probed);
        CHECK_STATUS(probed, circle.left, form, bytes);
        CHECK_STATUS(status, circle.left, form, bytes);
        status = receive_by(form, in, bytes, MPI_PROC_NULL, circle.comm, &probed);
        CHECK_STATUS(probed, MPI_PROC_NULL, MPI_ANY_TAG, 0);
        CHECK_STATUS(status, MPI_PROC_NULL, MPI_ANY_TAG, 0);
        CHECK(pattern_holds(in, bytes, form + circle.left));
        MPI_Wait(&send, MPI_STATUS_IGNORE);
        free(out);
        free(in);
    }
}

/* Forms from 4 on replace `in`. */
static MPI_Status exchange_by(int form, const char *out, char *in, int bytes, struct circle circle)
{
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    int to = circle.right, from = circle.left;
    if (form == 0)
        MPI_Sendrecv(out, bytes, MPI_BYTE, to, form, in, bytes, MPI_BYTE, from, form, circle.comm, &status);
    else if (form == 1)
        MPI_Sendrecv_c(out, bytes, MPI_BYTE, to, form, in, bytes, MPI_BYTE, from, form, circle.comm, &status);
    else if (form == 2)
        MPI_Isendrecv(out, bytes, MPI_BYTE, to, form, in, bytes, MPI_BYTE, from, form, circle.comm, &request);
    else if (form == 3)
        MPI_Isendrecv_c(out, bytes, MPI_BYTE, to, form, in, bytes, MPI_BYTE, from, form, circle.comm, &request);
    else if (form == 4)
        MPI_Sendrecv_replace(in, bytes, MPI_BYTE, to, form, from, form, circle.comm, &status);
    else if (form == 5)
        MPI_Sendrecv_replace_c(in, bytes, MPI_BYTE, to, form, from, form, circle.comm, &status);
    else if (form == 6)
        MPI_Isendrecv_replace(in, bytes, MPI_BYTE, to, form, from, form, circle.comm, &request);
    else
        MPI_Isendrecv_replace_c(in, bytes, MPI_BYTE, to, form, from, form, circle.comm, &request);
    if (form % 4 >= 2)
        MPI_Wait(&request, &status);
    return status;
}

static void every_exchange(struct circle circle, int bytes)
{
    struct circle line = circle;
    line.left = circle.rank == 0 ? MPI_PROC_NULL : circle.left;
    line.right = circle.right == 0 ? MPI_PROC_NULL : circle.right;
    for (int form = 0; form < 2 * EXCHANGE_FORMS; form++) {
        struct circle shape = form % 2 ? line : circle;
        char *out = patterned(bytes, circle.rank), *in = patterned(bytes, circle.rank);
        MPI_Status status = exchange_by(form / 2, out, in, bytes, shape);
        bool gets = shape.left != MPI_PROC_NULL;
        CHECK_STATUS(status, shape.left, gets ? form / 2 : MPI_ANY_TAG, gets ? bytes : 0);
        CHECK(pattern_holds(in, bytes, gets ? shape.left : circle.rank));
        free(out);
        free(in);
    }
}

static void synchronous_sends_wait_for_their_receives(struct circle circle)
{
    int in = -1;
    MPI_Request sends[2];
    MPI_Issend(&circle.rank, 1, MPI_INT, circle.right, 0, circle.comm, &sends[0]);
    MPI_Ssend_init(NULL, 0, MPI_INT, circle.right, 1, circle.comm, &sends[1]);
    MPI_Start(&sends[1]);
    MPI_Probe(circle.left, 1, circle.comm, MPI_STATUS_IGNORE);
    MPI_Barrier(circle.comm);
    CHECK(!is_complete(sends[0]) && !is_complete(sends[1]));
    MPI_Barrier(circle.comm);
    MPI_Recv(NULL, 0, MPI_INT, circle.left, 1, circle.comm, MPI_STATUS_IGNORE);
    MPI_Recv(&in, 1, MPI_INT, circle.left, 0, circle.comm, MPI_STATUS_IGNORE);
    CHECK_EQUAL(in, circle.left);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
    MPI_Request_free(&sends[1]);
}

static void persistent_requests_outlive_their_type_and_communicator(struct circle circle, int words)
{
    MPI_Comm comm;
    MPI_Datatype odd_ones;
    MPI_Request requests[2];
    int *out = test_allocate(2 * words, sizeof *out), *in = test_allocate(words, sizeof *in);
    MPI_Comm_dup(circle.comm, &comm);
    MPI_Type_vector(words, 1, 2, MPI_INT, &odd_ones);
    MPI_Type_commit(&odd_ones);
    MPI_Send_init(out + 1, 1, odd_ones, circle.right, 9, comm, &requests[0]);
    MPI_Recv_init(in, words, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &requests[1]);
    MPI_Type_free(&odd_ones);
    MPI_Comm_free(&comm);
    for (int round = 0; round < 5; round++) {
        MPI_Status statuses[2];
        for (int i = 0; i < 2 * words; i++)
            out[i] = i + round + circle.rank;
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, statuses);
        CHECK_STATUS(statuses[1], circle.left, 9, words * sizeof *in);
        for (int i = 0; i < words; i++)
            CHECK_EQUAL(in[i], 2 * i + 1 + round + circle.left);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    free(out);
    free(in);
}

void run_test(MPI_Comm comm)
{
    struct circle circle = circle_of(comm);
    for (int bytes = 8; bytes < LARGE_BYTES; bytes *= 150) {
        every_send(circle, bytes);
        every_probe_and_receive(circle, bytes);
        every_exchange(circle, bytes);
        persistent_requests_outlive_their_type_and_communicator(circle, bytes / 4);
    }
    synchronous_sends_wait_for_their_receives(circle);
}
