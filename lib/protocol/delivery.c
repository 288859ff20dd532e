#include "protocol/delivery.h"

#include "base/hooks.h"
#include "base/memory.h"
#include "endpoint/throttle.h"

enum {
    UNEXPECTED_BUDGET = 32 * MIB, /* for each endpoint; past it, senders announce messages and keep the payload */
    MOST_SPARE_ARRIVALS = 16,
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

/* The C library would give such blocks back to the kernel, and fault their pages in again for the next message. */
static bool is_reusable(size_t body_bytes)
{
    return body_bytes > EAGER_PIECES_LIMIT / 4 && body_bytes <= EAGER_PIECES_LIMIT;
}

static size_t charge_for(const struct arrival *arrival)
{
    return ARRIVAL_OVERHEAD + arrival->body_bytes;
}

struct arrival *arrival_create(struct peer *from, const struct envelope *envelope, size_t bytes, size_t body_bytes)
{
    struct endpoint *endpoint = from->endpoint;
    struct list *spare = is_reusable(body_bytes) ? list_pop(&endpoint->spare_arrivals) : NULL;
    endpoint->spare_arrival_count -= spare != NULL;
    struct arrival *arrival =
        spare ? (void *)spare : allocate(sizeof *arrival + (is_reusable(body_bytes) ? EAGER_PIECES_LIMIT : body_bytes));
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
    return (struct table_key){arrival->from->address,
                              ((const struct announcement *)(const void *)arrival->body)->send_request};
}

struct arrival *arrival_announced_by(const struct peer *from, uint64_t send_request)
{
    return table_get(&from->endpoint->announcements, (struct table_key){from->address, send_request});
}

static COLD void drop_orphan(struct arrival *arrival)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    const struct envelope *envelope = &arrival->unexpected.envelope;
    if (!atomic_flag_test_and_set(&has_warned))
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

void arrivals_close_context(struct endpoint *endpoint, uint64_t context)
{
    context_set_add(&endpoint->closed_contexts, context);
    struct list left;
    list_init(&left);
    for (struct arrival *arrival;
         (arrival = arrival_find(endpoint, &(struct envelope){context, MPI_ANY_SOURCE, MPI_ANY_TAG}));) {
        arrival_take(endpoint, arrival);
        list_append(&left, &arrival->unexpected.links[0]);
    }
    for (struct list *link; (link = list_pop(&left));)
        arrival_queue(CONTAINER_OF(link, struct arrival, unexpected.links[0]));
}

void arrival_keep(struct peer *from, const struct envelope *envelope, size_t bytes, bool announced, const void *body,
                  size_t body_bytes)
{
    struct arrival *arrival = arrival_create(from, envelope, bytes, body_bytes);
    arrival->announced = announced;
    memcpy(arrival->body, body, body_bytes);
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
