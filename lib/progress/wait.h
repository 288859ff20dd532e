/* Waiting: spin, yield, then sleep, with the endpoint advancing all the while. None of these holds the lock.
 *
 *     struct wait wait = wait_on(endpoint, awaited);
 *     while (!condition)
 *         wait_turn(&wait);
 *     wait_end(&wait);
 *
 * The condition may be anything that changes in a turn of this endpoint, or before its doorbell rings. */
#pragma once

#include "endpoint/request.h"
#include "progress/progress.h"

/* What `weft why` reports: the requests if there are any, or else a peer of `comm`. Read only by one about to sleep. */
struct awaited {
    const MPI_Request *requests; /* may hold null and inactive ones */
    int request_count;
    bool any_will_do;
    struct comm_core *comm; /* may be NULL */
    int peer;               /* a rank, or MPI_ANY_SOURCE */
    int tag;                /* or MPI_ANY_TAG */
};

enum wait_stage { WAIT_SPINNING, WAIT_YIELDING, WAIT_ARMED };

struct wait {
    struct endpoint *endpoint;
    const struct awaited *awaited;
    unsigned idle_turns;
    uint8_t stage;
    bool naps;      /* set it if the condition can change without this endpoint's doorbell */
    bool has_slept; /* wait_end() has something to undo */
    int record;     /* its place among the endpoint's wait records, or -1 */
    uint32_t ticket;
    uint64_t idle_since;
};

static ALWAYS_INLINE struct wait wait_on(struct endpoint *endpoint, const struct awaited *awaited)
{
    return (struct wait){.endpoint = endpoint, .awaited = awaited, .record = -1};
}

void wait_turn(struct wait *wait);

/* The second half of wait_turn(), for a caller that makes progress itself and says whether anything happened. */
void wait_pause(struct wait *wait, bool progressed);

COLD void wait_end_after_sleep(struct wait *wait);

static ALWAYS_INLINE void wait_end(struct wait *wait)
{
    if (unlikely(wait->has_slept))
        wait_end_after_sleep(wait);
}

/* Returns once the request is no longer active. Its outcome is the caller's to look at. */
void request_wait(struct request *request);
