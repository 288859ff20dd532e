/* Driving the endpoints of an array of requests. */
#include "progress/array_wait.h"

#include "endpoint/network.h"

enum { TURNS_BEFORE_SURVEY = 32 };

static void mask_add(struct endpoint_mask *mask, const struct endpoint *endpoint)
{
    mask->words[endpoint->index / 64] |= UINT64_C(1) << endpoint->index % 64;
}

/* Returns the first request's endpoint, or NULL. *all is written only if there are several, as *is_mixed tells. */
static struct endpoint *survey(const MPI_Request requests[], int count, bool *is_mixed, struct endpoint_mask *all)
{
    struct endpoint *first = NULL;
    *is_mixed = false;
    for (int i = 0; i < count; i++) {
        if (handle_is_predefined(requests[i]))
            continue;
        struct endpoint *endpoint = ((const struct request *)requests[i])->endpoint;
        if (likely(endpoint == first))
            continue;
        if (!first) {
            first = endpoint;
            continue;
        }
        if (!*is_mixed) {
            *is_mixed = true;
            *all = (struct endpoint_mask){0};
            mask_add(all, first);
        }
        mask_add(all, endpoint);
    }
    return first;
}

static bool progress_each(const struct endpoint_mask *endpoints)
{
    bool progressed = false;
    for (int word = 0; word * 64 < pool.size; word++)
        for (uint64_t bits = endpoints->words[word]; bits; bits &= bits - 1)
            progressed |= progress(endpoint_at(word * 64 + __builtin_ctzll(bits)));
    return progressed;
}

bool progress_all_of(const MPI_Request requests[], int count)
{
    bool is_mixed;
    struct endpoint_mask endpoints;
    struct endpoint *first = survey(requests, count, &is_mixed, &endpoints);
    bool happened = false;
    if (is_mixed)
        happened = progress_each(&endpoints);
    else if (first)
        happened = progress(first);
    if (has_polled_requests())
        happened |= requests_poll(requests, count);
    return happened;
}

void array_wait_turn(struct array_wait *waiting, struct endpoint *endpoint)
{
    struct wait *wait = &waiting->wait;
    if (wait->endpoint != endpoint) {
        array_wait_end(waiting);
        *wait = wait_on(endpoint, &waiting->awaited);
    }
    waiting->turns++;
    if (!waiting->has_surveyed && (waiting->turns > TURNS_BEFORE_SURVEY || wait->mode != WAIT_SPINNING)) {
        waiting->has_surveyed = true;
        survey(waiting->awaited.requests, waiting->awaited.request_count, &waiting->is_mixed, &waiting->endpoints);
    }
    if (likely(!waiting->is_mixed)) {
        wait_turn(wait);
        return;
    }
    wait->naps = true; /* it can sleep on one doorbell only */
    wait_pause(wait, progress_each(&waiting->endpoints));
}

bool requests_watch(const MPI_Request requests[], int count)
{
    struct endpoint *locked = NULL;
    bool none_is_done = true;
    for (int i = 0; i < count && none_is_done; i++) {
        struct request *request = (struct request *)requests[i];
        if (handle_is_predefined(request))
            continue;
        if (request->endpoint != locked) {
            if (locked)
                endpoint_unlock(locked);
            locked = request->endpoint;
            endpoint_lock(locked);
        }
        none_is_done = request_watch(request);
    }
    if (locked)
        endpoint_unlock(locked);
    return none_is_done;
}

void send_pending_writes(struct endpoint *endpoint)
{
    endpoint_lock(endpoint);
    network_flush(endpoint->network);
    endpoint_unlock(endpoint);
}
