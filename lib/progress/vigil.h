/* Waiting for an array of requests, which may belong to several endpoints. None of these holds a lock.
 *
 * Nearly every array has one endpoint and nearly every wait is short, so a vigil drives only the endpoint it is given.
 * When the wait grows long it looks through the array, once, and from then on drives every endpoint it found there. */
#pragma once

#include "progress/user_code.h"
#include "progress/wait.h"

struct endpoint_mask {
    uint64_t words[MAX_FIFOS / 64];
};

enum vigil_kind { VIGIL_FOR_ALL, VIGIL_FOR_ANY };

struct vigil {
    struct wait wait; /* its endpoint is NULL before the first turn */
    struct awaited awaited;
    unsigned turns;
    bool has_surveyed;
    bool is_mixed;
    struct endpoint_mask endpoints; /* set by the survey */
};

/* Predefined handles in the array are passed over. */
static ALWAYS_INLINE void vigil_begin(struct vigil *vigil, const MPI_Request requests[], int count,
                                      enum vigil_kind kind)
{
    vigil->wait.endpoint = NULL;
    vigil->awaited =
        (struct awaited){.requests = requests, .request_count = count, .any_will_do = kind == VIGIL_FOR_ANY};
    vigil->turns = 0;
    vigil->has_surveyed = vigil->is_mixed = false;
}

/* From now on only this part of the array is awaited. */
static ALWAYS_INLINE void vigil_narrow(struct vigil *vigil, const MPI_Request requests[], int count)
{
    vigil->awaited.requests = requests;
    vigil->awaited.request_count = count;
}

/* Like wait_turn(). If it sleeps, it is on the doorbell of `endpoint`. */
void vigil_turn(struct vigil *vigil, struct endpoint *endpoint);

static ALWAYS_INLINE void vigil_end(struct vigil *vigil)
{
    if (vigil->wait.endpoint)
        wait_end(&vigil->wait);
}

/* One progress() for each endpoint with a request in the array. Returns whether anything happened. */
bool progress_all_of(const MPI_Request requests[], int count);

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
