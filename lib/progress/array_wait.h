/* Waiting for an array of requests, which may belong to several endpoints. None of these holds a lock.
 *
 * Nearly every array has one endpoint and nearly every wait is short, so it drives only the endpoint it is given.
 * When the wait grows long it looks through the array, once, and from then on drives every endpoint it found there. */
#pragma once

#include "progress/user_code.h"
#include "progress/wait.h"

struct endpoint_mask {
    uint64_t words[MAX_FIFOS / 64];
};

enum array_wait_kind { WAIT_FOR_ALL, WAIT_FOR_ANY };

struct array_wait {
    struct wait wait; /* its endpoint is NULL before the first turn */
    struct awaited awaited;
    unsigned turns;
    bool has_surveyed;
    bool is_mixed;
    struct endpoint_mask endpoints; /* set by the survey */
};

/* Predefined handles in the array are passed over. */
static ALWAYS_INLINE void array_wait_begin(struct array_wait *waiting, const MPI_Request requests[], int count,
                                           enum array_wait_kind kind)
{
    waiting->wait.endpoint = NULL;
    waiting->awaited =
        (struct awaited){.requests = requests, .request_count = count, .any_will_do = kind == WAIT_FOR_ANY};
    waiting->turns = 0;
    waiting->has_surveyed = waiting->is_mixed = false;
}

/* From now on only this part of the array is awaited. */
static ALWAYS_INLINE void array_wait_narrow(struct array_wait *waiting, const MPI_Request requests[], int count)
{
    waiting->wait.was_woken = false; /* it was not in vain */
    waiting->awaited.requests = requests;
    waiting->awaited.request_count = count;
}

/* Like wait_turn(). If it sleeps, it is on the doorbell of `endpoint`. */
void array_wait_turn(struct array_wait *waiting, struct endpoint *endpoint);

static ALWAYS_INLINE void array_wait_end(struct array_wait *waiting)
{
    if (waiting->wait.endpoint)
        wait_end(&waiting->wait);
}

/* One progress() for each endpoint with a request in the array. Returns whether anything happened. */
bool progress_all_of(const MPI_Request requests[], int count);

/* request_watch() for each. False if one is done. */
bool requests_watch(const MPI_Request requests[], int count);

void send_pending_writes(struct endpoint *endpoint);

/* For a call whose own request was done already. It polls nothing, but does what no one else would do in time: it
 * sends what was waiting to share a write, and runs the user's code. */
static ALWAYS_INLINE void progress_in_passing(struct endpoint *endpoint)
{
    if (unlikely(endpoint->network))
        send_pending_writes(endpoint);
    thread_self(); /* this may be its first call */
    user_code_run(endpoint);
}
