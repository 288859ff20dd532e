#include "protocol/delivery.h"

#include "base/copy.h"
#include "base/hooks.h"
#include "base/memory.h"
#include "endpoint/failures.h"
#include "endpoint/network.h"
#include "endpoint/throttle.h"
#include "net/payload.h"

enum {
    UNEXPECTED_BUDGET = 32 * MIB, /* for each endpoint; past it, senders announce messages and keep the payload */
    MOST_SPARE_ARRIVALS = 16,
    SMALLEST_SPARE_ARRIVAL = 16 * KIB,
    ARRIVAL_OVERHEAD = 320, /* its header and its share of the index */
};

static COLD int error_truncated(const struct request *request, size_t bytes)
{
    return fail(MPI_ERR_TRUNCATE,
                "the message from rank %d with tag %d has %zu bytes, but the receive buffer holds %zu; receive with a "
                "larger count",
                request->outcome.source, request->outcome.tag, bytes, buffer_bytes(&request->buffer));
}

int check_fit(const struct request *request, size_t bytes)
{
    if (bytes > buffer_bytes(&request->buffer))
        return error_truncated(request, bytes);
    if (datatype_elements_in(request->buffer.type, (MPI_Count)bytes) == MPI_UNDEFINED)
        return fail(MPI_ERR_TYPE,
                    "the message from rank %d with tag %d has %zu bytes, which end inside an element of the receive "
                    "buffer; the two datatypes do not match",
                    request->outcome.source, request->outcome.tag, bytes);
    return MPI_SUCCESS;
}

void receive_begin_moving(struct request *receive, struct peer *from, const struct envelope *envelope, size_t bytes)
{
    receive->message_state = MESSAGE_MOVING;
    receive->peer = from;
    receive->token = NO_TOKEN;
    receive->wanted = receive_accept(receive, envelope, bytes);
    receive->moved = 0;
}

token_t receive_token(struct request *receive)
{
    if (receive->token == NO_TOKEN)
        receive->token = token_issue(receive->peer, TOKEN_RECEIVE, receive);
    return receive->token;
}

void receive_take_part(struct request *receive, size_t offset, const void *data, size_t bytes)
{
    if (receive->class->absorb)
        receive->class->absorb(receive, offset, data, bytes);
    else
        buffer_unpack(&receive->buffer, offset, data, bytes);
}

void receive_finish_moving(struct request *receive)
{
    token_retire(receive->endpoint, &receive->token);
    request_complete(receive);
}

/* The C library would give such blocks back to the kernel, and fault their pages in again for the next message. */
static bool is_reusable(size_t body_bytes)
{
    return body_bytes > SMALLEST_SPARE_ARRIVAL && body_bytes <= EAGER_LIMIT;
}

static size_t charge_for(const struct arrival *arrival)
{
    return ARRIVAL_OVERHEAD + arrival->body_bytes;
}

static struct arrival *allocate_arrival(struct endpoint *endpoint, size_t body_bytes)
{
    if (!is_reusable(body_bytes))
        return allocate(sizeof(struct arrival) + body_bytes);
    struct list *spare = list_pop(&endpoint->spare_arrivals);
    if (!spare)
        return allocate(sizeof(struct arrival) + EAGER_LIMIT);
    endpoint->spare_arrival_count--;
    return CONTAINER_OF(spare, struct arrival, unexpected.links[0]);
}

struct arrival *arrival_create(struct peer *from, const struct envelope *envelope, size_t bytes, size_t body_bytes)
{
    struct endpoint *endpoint = from->endpoint;
    struct arrival *arrival = allocate_arrival(endpoint, body_bytes);
    arrival->unexpected.envelope = *envelope;
    arrival->from = from;
    arrival->comm = NULL;
    arrival->bytes = bytes;
    arrival->body_bytes = body_bytes;
    arrival->announced = false;
    counter_add(&endpoint->slot->unexpected_bytes, charge_for(arrival));
    counter_add(&endpoint->slot->unexpected_messages, 1);
    counter_add(&endpoint->slot->unexpected_arrivals, 1);
    if (envelope->context % SPACE_COUNT == SPACE_MESSAGES && listening_for(EVENT_UNEXPECTED_MESSAGE))
        watch_event(EVENT_UNEXPECTED_MESSAGE,
                    (struct event_fields){{endpoint->index, envelope->source, envelope->tag, (int64_t)bytes}});
    if (unlikely(endpoint->slot->unexpected_bytes > UNEXPECTED_BUDGET))
        peers_throttle(from);
    return arrival;
}

static struct table_key announcement_key(const struct arrival *arrival)
{
    return (struct table_key){arrival->from->address, arrival_announcement(arrival)->send};
}

struct arrival *arrival_announced_by(const struct peer *from, token_t send)
{
    return table_get(&from->endpoint->announcements, (struct table_key){from->address, send});
}

/* Programs leave such messages on purpose too, as after a cancelled receive, so only the checker mentions them. */
static COLD void drop_orphan(struct arrival *arrival)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    const struct envelope *envelope = &arrival->unexpected.envelope;
    if (settings.checks && !atomic_flag_test_and_set(&has_warned))
        warning("a communicator was freed with a message unreceived (%zu bytes from rank %d with tag %d); such "
                "messages are dropped",
                arrival->bytes, envelope->source, envelope->tag);
    arrival_free(arrival);
}

/* An announcement stays even in a closed context, since its sender may cancel it. */
void arrival_queue(struct arrival *arrival)
{
    struct endpoint *endpoint = arrival->from->endpoint;
    const struct envelope *envelope = &arrival->unexpected.envelope;
    if (arrival->announced) {
        table_set(&endpoint->announcements, announcement_key(arrival), arrival);
    } else if (unlikely(context_set_has(&endpoint->closed_contexts, envelope->context))) {
        drop_orphan(arrival);
        return;
    } else if (unlikely(endpoint->failures) && damage_error(endpoint, envelope)) {
        arrival_free(arrival);
        return;
    }
    matcher_keep(&endpoint->matcher, &arrival->unexpected);
    LIST_FOR_EACH (link, &endpoint->parked_probers) {
        struct parked *prober = CONTAINER_OF(link, struct parked, link);
        if (pattern_fits(&prober->pattern, envelope))
            thread_alert(prober->thread);
    }
}

void arrival_take(struct endpoint *endpoint, struct arrival *arrival)
{
    matcher_remove(&endpoint->matcher, &arrival->unexpected);
    if (arrival->announced)
        table_remove(&endpoint->announcements, announcement_key(arrival));
}

struct search {
    int process;
    struct arrival *found;
};

static bool pass_unless_from(struct unexpected *message, void *state)
{
    struct search *search = state;
    struct arrival *arrival = CONTAINER_OF(message, struct arrival, unexpected);
    if (address_process(arrival->from->address) == search->process)
        search->found = arrival;
    return !search->found;
}

void arrivals_forget(struct endpoint *endpoint, int process)
{
    for (;;) {
        struct search search = {.process = process};
        matcher_visit_unexpected(&endpoint->matcher, pass_unless_from, &search);
        if (!search.found)
            return;
        arrival_take(endpoint, search.found);
        if (search.found->announced && search.found->payload)
            worker_decline_payload(network_worker(endpoint->network), search.found->payload);
        arrival_free(search.found);
    }
}

void arrivals_queue_again(struct endpoint *endpoint, uint64_t context)
{
    struct list left;
    list_init(&left);
    const struct envelope anything = {context, MPI_ANY_SOURCE, MPI_ANY_TAG};
    for (struct arrival *arrival = arrival_find(endpoint, &anything); arrival;
         arrival = arrival_find(endpoint, &anything)) {
        arrival_take(endpoint, arrival);
        list_append(&left, &arrival->unexpected.links[0]);
    }
    while (!list_is_empty(&left))
        arrival_queue(CONTAINER_OF(list_pop(&left), struct arrival, unexpected.links[0]));
}

void arrivals_close_context(struct endpoint *endpoint, uint64_t context)
{
    context_set_add(&endpoint->closed_contexts, context);
    arrivals_queue_again(endpoint, context);
}

void arrival_keep(struct peer *from, const struct envelope *envelope, const void *data, size_t bytes)
{
    struct arrival *arrival = arrival_create(from, envelope, bytes, bytes);
    copy_data(arrival->body, data, bytes);
    arrival_queue(arrival);
}

void arrival_free(struct arrival *arrival)
{
    struct endpoint *endpoint = arrival->from->endpoint;
    counter_subtract(&endpoint->slot->unexpected_bytes, charge_for(arrival));
    counter_subtract(&endpoint->slot->unexpected_messages, 1);
    if (is_reusable(arrival->body_bytes) && endpoint->spare_arrival_count < MOST_SPARE_ARRIVALS) {
        list_append(endpoint->spare_arrivals.next, &arrival->unexpected.links[0]);
        endpoint->spare_arrival_count++;
    } else {
        free(arrival);
    }
    /* Relaxed: only this endpoint writes the flag. */
    if (unlikely(atomic_load_explicit(&endpoint->slot->crowded, memory_order_relaxed)) &&
        endpoint->slot->unexpected_bytes < UNEXPECTED_BUDGET / 2)
        peers_release(endpoint);
}
