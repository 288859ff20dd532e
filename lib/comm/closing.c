#include "comm/closing.h"

#include "base/clock.h"
#include "coll/collective.h"
#include "fifo/mailbox.h"
#include "net/liveness.h"
#include "progress/timed_wait.h"
#include "progress/turn.h"
#include "protocol/message.h"

static const uint64_t round_time = 10 * MILLISECONDS; /* between questions */
enum { ROUNDS_BEFORE_WARNING = 3000 };

struct closing_packet {
    uint64_t context;
    uint64_t has_closed; /* in an answer */
};

/* What a communicator's table of senders holds. One that is not there is due to be asked. */
static char was_asked, has_closed;

static struct table_key key_of(const struct peer *peer)
{
    return table_key_of(peer->address);
}

/* Asking and answering, with the endpoint's lock */

struct search {
    const struct peer *from;
    struct closing_packet packet;
};

static bool is_sought(const struct comm *comm, const struct search *search)
{
    return atomic_load(&comm->is_closed) && comm->core.endpoint == search->from->endpoint &&
           comm->core.context == search->packet.context;
}

static void note_if_closed(struct comm *comm, void *search)
{
    if (is_sought(comm, search))
        ((struct search *)search)->packet.has_closed = true;
}

static void question_arrived(struct peer *from, const void *body, size_t bytes UNUSED)
{
    uint64_t context = ((const struct closing_packet *)body)->context;
    struct search search = {from, {context, context_set_has(&from->endpoint->closed_contexts, context)}};
    comms_visit(note_if_closed, &search);
    packet_send(from, PACKET_CLOSING_ANSWER, &search.packet, sizeof search.packet, NULL, 0);
}

static void note_answer(struct comm *comm, void *state)
{
    const struct search *search = state;
    if (!is_sought(comm, search) || table_get(&comm->senders, key_of(search->from)) != &was_asked)
        return;
    if (search->packet.has_closed)
        table_set(&comm->senders, key_of(search->from), &has_closed);
    else
        table_remove(&comm->senders, key_of(search->from));
}

static void answer_arrived(struct peer *from, const void *body, size_t bytes UNUSED)
{
    comms_visit(note_answer, &(struct search){from, *(const struct closing_packet *)body});
}

void closing_register_handlers(void)
{
    packet_register(PACKET_CLOSING_QUESTION, question_arrived, sizeof(struct closing_packet));
    packet_register(PACKET_CLOSING_ANSWER, answer_arrived, sizeof(struct closing_packet));
}

/* The processes of MPI_COMM_WORLD all stay until the end of MPI_Finalize. */
static bool may_leave(const struct comm *comm, const struct peer *sender)
{
    return comm->session || !job_includes(address_process(sender->address));
}

static bool has_left(const struct peer *sender)
{
    int process = address_process(sender->address);
    return sender->mate ? !mailbox_wake_helper(process) : liveness_is_gone(process);
}

/* False if it cannot be asked. */
static bool ask(struct comm *comm, struct peer *sender)
{
    const char *known = table_get(&comm->senders, key_of(sender));
    if (known == &has_closed)
        return true;
    if (sender->is_diverted) {
        table_set(&comm->senders, key_of(sender), &has_closed);
        return true;
    }
    if (may_leave(comm, sender) && has_left(sender)) {
        while (progress_turn(sender->endpoint)) /* for its last messages */
            continue;
        table_set(&comm->senders, key_of(sender), &has_closed);
        return true;
    }
    if (known == &was_asked)
        return true;
    if (may_leave(comm, sender) && !sender->mate && !sender->connection) /* UCX aborts if it leaves as we connect */
        return false;
    table_set(&comm->senders, key_of(sender), &was_asked);
    struct closing_packet question = {.context = comm->core.context};
    packet_send(sender, PACKET_CLOSING_QUESTION, &question, sizeof question, NULL, 0);
    return true;
}

/* Waiting for one request */

struct pending {
    struct request *request; /* its memory stays, but may become another request's */
    struct comm *comm;       /* which we hold */
    int next_sender;         /* those before it have closed */
    int end_of_senders;
};

static bool is_unmatched_receive(const struct request *request)
{
    return request->class->is_receive && request->message_state == MESSAGE_POSTED;
}

static bool all_senders_have_closed(struct pending *pending)
{
    for (; pending->next_sender < pending->end_of_senders; pending->next_sender++) {
        const struct peer *sender = comm_core_peer(&pending->comm->core, pending->next_sender);
        if (table_get(&pending->comm->senders, key_of(sender)) != &has_closed)
            return false;
    }
    return true;
}

static bool is_unfinished(const struct pending *pending)
{
    return request_state(pending->request) == REQUEST_ACTIVE && pending->request->comm == &pending->comm->core;
}

static bool is_settled(void *state)
{
    struct pending *pending = state;
    endpoint_lock(pending->comm->core.endpoint);
    bool is_over =
        !is_unfinished(pending) || (is_unmatched_receive(pending->request) && all_senders_have_closed(pending));
    endpoint_unlock(pending->comm->core.endpoint);
    return is_over;
}

static bool ask_senders(struct pending *pending)
{
    struct comm_core *core = &pending->comm->core;
    bool has_asked_all = true;
    endpoint_lock(core->endpoint);
    for (int rank = pending->next_sender; rank < pending->end_of_senders && is_unmatched_receive(pending->request);
         rank++)
        has_asked_all &= ask(pending->comm, comm_core_peer(core, rank));
    endpoint_unlock(core->endpoint);
    return has_asked_all;
}

/* With the lock, which it gives up meanwhile. */
static void settle(struct request *request)
{
    struct endpoint *endpoint = request->endpoint;
    struct pending pending = {.request = request, .comm = comm_of_core(request->comm)};
    if (is_unmatched_receive(request)) {
        int source = request->posted.pattern.source;
        pending.next_sender = source == MPI_ANY_SOURCE ? 0 : source;
        pending.end_of_senders = source == MPI_ANY_SOURCE ? request->comm->remote_size : source + 1;
    }
    comm_core_retain(request->comm);
    endpoint_unlock(endpoint);
    for (int round = 1; !wait_for_condition(endpoint, is_settled, &pending, clock_nanoseconds() + round_time);
         round++) {
        bool has_asked_all = ask_senders(&pending);
        if (round == ROUNDS_BEFORE_WARNING && !has_asked_all)
            warning("still waiting for the message of a receive that was freed; if none will come, cancel the receive "
                    "before freeing it");
    }
    endpoint_lock(endpoint);
    if (is_unfinished(&pending) && request->references == 0 && is_unmatched_receive(request))
        receive_cancel(request); /* or it would keep its communicator for ever */
    comm_core_release(&pending.comm->core);
}

/* Closing several communicators */

struct closing {
    bool (*includes)(const struct comm *comm, const struct closing *closing);
    const void *whose;
    bool is_disconnect;
    bool has_endpoint[MAX_FIFOS];
};

static void close_if_included(struct comm *comm, void *state)
{
    struct closing *closing = state;
    if (!closing->includes(comm, closing))
        return;
    atomic_store(&comm->is_closed, true);
    closing->has_endpoint[comm->core.endpoint->index] = true;
}

/* A send is the receiver's business wherever a barrier follows. After a disconnect, the program may still wait for a
 * receive that it has kept, whose sender has long reused the buffer. */
static bool must_settle(const struct request *request, const struct closing *closing)
{
    bool is_freed = request->references == 0 || request->on_complete; /* or part of another, which may be */
    if (request->class->is_receive)
        return is_freed || closing->is_disconnect;
    return request->class->is_send && is_freed && !closing->is_disconnect && request->comm->unwatched_sends;
}

static void settle_if_included(struct request *request, void *state)
{
    const struct closing *closing = state;
    if (request->comm && request->comm->kind == OBJECT_COMM && must_settle(request, closing) &&
        closing->includes(comm_of_core(request->comm), closing))
        settle(request);
}

static void settle_requests(struct closing *closing)
{
    for (int index = 0; index < pool.size; index++) {
        if (!closing->has_endpoint[index])
            continue;
        endpoint_lock(endpoint_at(index));
        request_pool_visit(endpoint_at(index), REQUEST_ACTIVE, settle_if_included, closing);
        endpoint_unlock(endpoint_at(index));
    }
}

static bool is_comm_or_branch(const struct comm *comm, const struct closing *closing)
{
    return comm == closing->whose || comm->trunk == closing->whose;
}

int comm_disconnect(struct comm *comm)
{
    int code = attributes_delete_all(comm_attribute_holder(comm)); /* first, for a callback may communicate */
    if (code == MPI_SUCCESS) {
        struct closing closing = {.includes = is_comm_or_branch, .whose = comm, .is_disconnect = true};
        close_if_included(comm, &closing);
        for (int place = 0; place < comm->branch_count; place++)
            close_if_included(comm->branches[place], &closing);
        settle_requests(&closing);
    }
    int met = coll_barrier(&comm->core, BOTH_SIDES);
    TRY(error_is_failure(met) ? code
                              : first_error(met, code)); /* a communicator that has failed is freed all the same */
    return comm_free(comm);
}

static bool is_of_session(const struct comm *comm, const struct closing *closing)
{
    return comm->session == closing->whose;
}

void comms_close_session(const struct session *session)
{
    struct closing closing = {.includes = is_of_session, .whose = session};
    comms_visit(close_if_included, &closing);
    settle_requests(&closing);
}

static bool is_of_world(const struct comm *comm, const struct closing *closing)
{
    return !comm->session && (!closing->whose || comm_core_home(&comm->core) == closing->whose);
}

void comms_close_world(const struct endpoint *home)
{
    struct closing closing = {.includes = is_of_world, .whose = home};
    comms_visit(close_if_included, &closing);
    settle_requests(&closing);
}
