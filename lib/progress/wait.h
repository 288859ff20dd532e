/* Waiting: spin, yield, then sleep, with the endpoint advancing all the while. None of these holds the lock.
 *
 *     struct wait wait = wait_on(endpoint, awaited);
 *     while (!condition)
 *         wait_turn(&wait);
 *     wait_end(&wait);
 *
 * The condition may be anything that changes in a turn of this endpoint, or before its doorbell rings. */
#pragma once

#include "base/hooks.h"
#include "endpoint/request.h"
#include "progress/turn.h"

/* What `weft why` reports: the requests if there are any, or else a peer of `comm`. Read only by one about to sleep. */
struct awaited {
    const MPI_Request *requests; /* may hold null and inactive ones */
    int request_count;
    bool any_will_do;
    const char *polling_call; /* NULL in a wait */
    bool is_probe;            /* for a message from `peer` with `tag` */
    struct comm_core *comm;   /* may be NULL */
    int peer;                 /* a rank, or MPI_ANY_SOURCE */
    int tag;                  /* or MPI_ANY_TAG */
};

enum wait_mode { WAIT_SPINNING, WAIT_YIELDING, WAIT_ARMED };

struct wait {
    struct endpoint *endpoint;
    const struct awaited *awaited;
    unsigned idle_turns;
    uint8_t mode;
    uint8_t naps_taken; /* since it armed */
    bool naps;          /* set it if the condition can change without this endpoint's doorbell */
    bool has_slept;     /* wait_end() has something to undo */
    bool was_woken;
    int record; /* its place among the endpoint's wait records, or -1 */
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

/* With the lock, which it gives up meanwhile: if others want this core, lets them run once. It takes no turn, and so
 * cannot stand in for a wait. */
bool wait_step_aside(struct endpoint *endpoint);

/* Returns once the request is no longer active. Its outcome is the caller's to look at. */
void request_wait(struct request *request);

/* Without the lock: a turn, and then the user's code that is due. This is what a call that tests or probes does. */
bool progress(struct endpoint *endpoint);

/* For such a call that found nothing: gives the core away now and then, since its caller is probably spinning. */
void progress_found_nothing(void);

/* The same with a word for `weft why`, which a run of such calls leaves after a while. Any other outcome must be told
 * to poll_succeeded(). */
void poll_found_nothing(struct endpoint *endpoint, const struct awaited *awaited);
COLD void poll_withdraw(void);

static ALWAYS_INLINE void poll_succeeded(void)
{
    thread_self()->polled_at = 0;
    if (unlikely(current_thread->polling_on))
        poll_withdraw();
}

/* With the lock: has the calling thread alerted when the request completes. False if it has completed already. */
bool request_watch(struct request *request);

/* Requests whose class has `poll`: how many there are, and calling it for those in an array. */
extern _Atomic int polled_requests;
bool requests_poll(const MPI_Request requests[], int count);

static ALWAYS_INLINE bool has_polled_requests(void)
{
    return unlikely(atomic_load_explicit(&polled_requests, memory_order_relaxed) > 0); /* the program orders it */
}
