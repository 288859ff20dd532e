/* Generalized requests, and the steps that advance them as part of an endpoint's progress. */
#include "circle.h"

#include <stdatomic.h>

/* What a request's callbacks saw. A progress thread may write it while the test reads. */
struct tally {
    atomic_int steps;
    atomic_int queries;
    atomic_int frees;
    atomic_int cancels;
    atomic_bool in_step;
    int complete_at_cancel;
    int query_error;
    int steps_wanted; /* 0 leaves completion to someone else */
    int step_error;
};

static int query(void *state, MPI_Status *status)
{
    struct tally *tally = state;
    CHECK(!tally->in_step && tally->frees == 0);
    tally->queries++;
    status->MPI_SOURCE = 11;
    status->MPI_TAG = 12;
    MPI_Status_set_elements(status, MPI_BYTE, 13);
    MPI_Status_set_cancelled(status, tally->cancels > 0);
    return tally->query_error;
}

static int free_state(void *state)
{
    struct tally *tally = state;
    CHECK(!tally->in_step);
    tally->frees++;
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete)
{
    struct tally *tally = state;
    tally->cancels++;
    tally->complete_at_cancel = complete;
    return MPI_SUCCESS;
}

static MPI_Request start(struct tally *tally)
{
    MPI_Request request;
    MPI_Grequest_start(query, free_state, cancel, tally, &request);
    return request;
}

static MPI_Request start_stepping(struct tally *tally, MPI_Comm comm, MPIX_Grequest_step_function *step, void *state)
{
    MPI_Request request = start(tally);
    CHECK_EQUAL(MPIX_Register_grequest(request, comm, step, state), MPI_SUCCESS);
    return request;
}

static void plain_requests_follow_the_standard(void)
{
    struct tally waited = {0}, freed_first = {0}, freed_last = {0}, failing = {.query_error = MPI_ERR_IO};
    MPI_Status status;
    MPI_Request request = start(&waited), copy;
    CHECK(!is_complete(request) && waited.queries == 0);
    MPI_Grequest_complete(request);
    CHECK_ERROR(MPI_Grequest_complete(request), MPI_ERR_REQUEST, "already complete");
    CHECK(is_complete(request) && waited.queries == 1 && waited.frees == 0);
    MPI_Wait(&request, &status);
    CHECK_STATUS(status, 11, 12, 13);
    CHECK(waited.queries == 2 && waited.frees == 1 && request == MPI_REQUEST_NULL);

    copy = request = start(&freed_first);
    MPI_Cancel(&request);
    MPI_Request_free(&request);
    CHECK(freed_first.cancels == 1 && !freed_first.complete_at_cancel && freed_first.frees == 0);
    MPI_Grequest_complete(copy);
    CHECK(freed_first.frees == 1 && freed_first.queries == 0);

    request = start(&freed_last);
    MPI_Grequest_complete(request);
    MPI_Cancel(&request);
    MPI_Request_free(&request);
    CHECK(freed_last.complete_at_cancel && freed_last.frees == 1);

    request = start(&failing);
    MPI_Grequest_complete(request);
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_IO);
    CHECK_EQUAL(failing.frees, 1);
}

static int count_steps(MPI_Request request, void *state)
{
    struct tally *tally = state;
    CHECK(!atomic_exchange(&tally->in_step, true));
    int code = MPI_SUCCESS;
    if (++tally->steps == tally->steps_wanted) {
        code = tally->step_error;
        if (code == MPI_SUCCESS) {
            MPI_Grequest_complete(request);
            CHECK(!is_complete(request)); /* not before this step returns */
        }
    }
    tally->in_step = false;
    return code;
}

static void steps_run_until_completion(MPI_Comm comm)
{
    struct tally by_itself = {.steps_wanted = 20}, from_outside = {0}, freed = {.steps_wanted = 20};
    MPI_Request request = start_stepping(&by_itself, comm, count_steps, &by_itself);
    CHECK_ERROR(MPIX_Register_grequest(request, comm, count_steps, NULL), MPI_ERR_REQUEST, "already has a step");
    CHECK_ERROR(MPIX_Register_grequest(request, comm, NULL, NULL), MPI_ERR_ARG, "step");
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);

    request = start_stepping(&from_outside, comm, count_steps, &from_outside);
    while (from_outside.steps < 3)
        MPIX_Progress(comm);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    int steps_at_end = from_outside.steps;

    request = start_stepping(&freed, comm, count_steps, &freed);
    MPI_Request_free(&request);
    for (int found; freed.frees == 0;)
        MPI_Iprobe(MPI_ANY_SOURCE, 99, comm, &found, MPI_STATUS_IGNORE);
    CHECK(freed.steps == 20 && freed.frees == 1 && freed.queries == 0);
    CHECK(by_itself.steps == 20 && by_itself.frees == 1);
    CHECK(from_outside.steps == steps_at_end && from_outside.frees == 1);
}

static void a_failing_step_reaches_its_waiter(MPI_Comm comm)
{
    struct tally alone = {.steps_wanted = 3, .step_error = MPI_ERR_QUOTA};
    struct tally sound = {.steps_wanted = 9}, failing = {.steps_wanted = 2, .step_error = MPI_ERR_IO};
    MPI_Request request = start_stepping(&alone, comm, count_steps, &alone);
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_QUOTA);
    CHECK(request == MPI_REQUEST_NULL);

    MPI_Request requests[] = {start_stepping(&sound, comm, count_steps, &sound),
                              start_stepping(&failing, comm, count_steps, &failing)};
    MPI_Status statuses[2];
    CHECK_EQUAL(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS && statuses[1].MPI_ERROR == MPI_ERR_IO);
    CHECK(alone.steps == 3 && alone.frees == 1 && failing.steps == 2 && failing.frees == 1 && sound.frees == 1);
}

/* It also shows that MPI_COMM_SELF and MPIX_COMM_ENDPOINTS mean the step's endpoint, on whichever thread it runs. */
static int try_to_block(MPI_Request request, void *state)
{
    const struct circle *circle = state;
    CHECK_EQUAL(rank_in(circle->comm), circle->rank);
    MPI_Request send;
    MPI_Isend(&circle->rank, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &send);
    MPI_Request_free(&send);
    CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_OTHER, "step");
    CHECK_ERROR(MPI_Barrier(circle->comm), MPI_ERR_OTHER, "step");
    return MPI_Recv(NULL, 0, MPI_INT, circle->left, 0, circle->comm, MPI_STATUS_IGNORE);
}

static void a_step_cannot_block(struct circle circle)
{
    struct tally tally = {0};
    int sender = -1;
    MPI_Request request = start_stepping(&tally, circle.comm, try_to_block, &circle);
    CHECK_ERROR(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_OTHER, "MPI_Recv");
    MPI_Recv(&sender, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(sender == circle.rank && tally.frees == 1);
}

enum { ROUNDS = 3, RELAY_TAG = 20, DONE_TAG = 21, DEPTH = 4 };

/* Each round passes on what the last one brought. */
struct relay {
    struct circle circle;
    int round;
    int value;
    MPI_Request exchange;
};

static int relay_step(MPI_Request request, void *state)
{
    struct relay *relay = state;
    int done;
    MPI_Test(&relay->exchange, &done, MPI_STATUS_IGNORE);
    if (!done)
        return MPI_SUCCESS;
    if (relay->round++ == ROUNDS)
        return MPI_Grequest_complete(request);
    return MPI_Isendrecv_replace(&relay->value, 1, MPI_INT, relay->circle.right, RELAY_TAG, relay->circle.left,
                                 RELAY_TAG, relay->circle.comm, &relay->exchange);
}

static struct relay new_relay(struct circle circle)
{
    return (struct relay){.circle = circle, .value = circle.rank, .exchange = MPI_REQUEST_NULL};
}

static void check_relay(const struct relay *relay)
{
    int size = relay->circle.size;
    CHECK_EQUAL(relay->value, (relay->circle.rank + ROUNDS * (size - 1)) % size);
}

static void rounds_advance_inside_an_unrelated_receive(struct circle circle)
{
    struct tally tally = {0};
    struct relay relay = new_relay(circle);
    MPI_Request request = start_stepping(&tally, circle.comm, relay_step, &relay);
    if (circle.rank > 0)
        MPI_Recv(NULL, 0, MPI_INT, 0, DONE_TAG, circle.comm, MPI_STATUS_IGNORE);
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    for (int rank = 1; circle.rank == 0 && rank < circle.size; rank++)
        MPI_Send(NULL, 0, MPI_INT, rank, DONE_TAG, circle.comm);
    check_relay(&relay);
}

/* Each layer starts the one below from its step and then tests it. The lowest is a relay. */
struct layer {
    struct tally tally;
    struct tally below_tally;
    struct relay *relay;
    struct layer *below; /* or NULL */
    MPI_Request inner;
    atomic_bool *any_in_step;
};

static int layer_step(MPI_Request request, void *state)
{
    struct layer *layer = state;
    MPI_Comm comm = layer->relay->circle.comm;
    CHECK(!atomic_exchange(layer->any_in_step, true));
    if (layer->tally.steps++ == 0)
        layer->inner = layer->below ? start_stepping(&layer->below_tally, comm, layer_step, layer->below)
                                    : start_stepping(&layer->below_tally, comm, relay_step, layer->relay);
    int done, code = MPI_Test(&layer->inner, &done, MPI_STATUS_IGNORE);
    MPIX_Progress(comm);
    *layer->any_in_step = false;
    return code == MPI_SUCCESS && done ? MPI_Grequest_complete(request) : code;
}

static void operations_nest(struct circle circle)
{
    struct relay relay = new_relay(circle);
    struct layer *layers = test_allocate(DEPTH, sizeof *layers);
    atomic_bool any_in_step = false;
    for (int i = 0; i < DEPTH; i++) {
        layers[i].relay = &relay;
        layers[i].below = i + 1 < DEPTH ? &layers[i + 1] : NULL;
        layers[i].any_in_step = &any_in_step;
    }
    MPI_Request requests[] = {start_stepping(&layers->tally, circle.comm, layer_step, layers), MPI_REQUEST_NULL};
    MPI_Ibarrier(circle.comm, &requests[1]);
    CHECK_EQUAL(MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), MPI_SUCCESS);
    check_relay(&relay);
    for (int i = 0; i < DEPTH; i++)
        CHECK_EQUAL(layers[i].below_tally.frees, 1);
    free(layers);
}

static void a_progress_thread_steps_while_the_rank_computes(struct circle circle)
{
    struct tally tally = {0};
    struct relay relay = new_relay(circle);
    MPI_Request request = start_stepping(&tally, circle.comm, relay_step, &relay);
    MPI_Request_free(&request);
    while (tally.frees == 0)
        sleep_milliseconds(1);
    check_relay(&relay);
}

void run_test(MPI_Comm comm)
{
    struct circle circle = circle_of(comm);
    rounds_advance_inside_an_unrelated_receive(circle);
    operations_nest(circle);
    if (getenv("WEFT_PROGRESS"))
        a_progress_thread_steps_while_the_rank_computes(circle);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    steps_run_until_completion(comm);
    a_failing_step_reaches_its_waiter(comm);
    return_errors(comm);
    plain_requests_follow_the_standard();
    a_step_cannot_block(circle);
}
