/* Driving the endpoints of an array of requests. */
#include "progress/vigil.h"

#include "endpoint/network.h"

enum { TURNS_BEFORE_SURVEY = 32 };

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
            all->words[first->index / 64] = UINT64_C(1) << first->index % 64;
        }
        all->words[endpoint->index / 64] |= UINT64_C(1) << endpoint->index % 64;
    }
    return first;
}

static bool progress_each(const struct endpoint_mask *endpoints)
{
    bool progressed = false;
    for (size_t word = 0; word < LENGTH_OF(endpoints->words); word++)
        for (uint64_t bits = endpoints->words[word]; bits; bits &= bits - 1)
            progressed |= progress(endpoint_at((int)word * 64 + __builtin_ctzll(bits)));
    return progressed;
}

bool progress_all_of(const MPI_Request requests[], int count)
{
    bool is_mixed;
    struct endpoint_mask endpoints;
    struct endpoint *first = survey(requests, count, &is_mixed, &endpoints);
    return is_mixed ? progress_each(&endpoints) : first && progress(first);
}

void vigil_turn(struct vigil *vigil, struct endpoint *endpoint)
{
    struct wait *wait = &vigil->wait;
    if (wait->endpoint != endpoint) {
        vigil_end(vigil);
        *wait = wait_on(endpoint, &vigil->awaited);
    }
    if (!vigil->has_surveyed && (++vigil->turns > TURNS_BEFORE_SURVEY || wait->stage != WAIT_SPINNING)) {
        vigil->has_surveyed = true;
        survey(vigil->awaited.requests, vigil->awaited.request_count, &vigil->is_mixed, &vigil->endpoints);
    }
    if (likely(!vigil->is_mixed)) {
        wait_turn(wait);
        return;
    }
    wait->naps = true; /* it can sleep on one doorbell only */
    wait_pause(wait, progress_each(&vigil->endpoints));
}

void send_pending_writes(struct endpoint *endpoint)
{
    endpoint_lock(endpoint);
    network_flush(endpoint->network);
    endpoint_unlock(endpoint);
}
