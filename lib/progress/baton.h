/* Under a seed, the attached threads of a process run one at a time. Each has a seat, and passes the baton as it begins
 * a call or has to wait. It goes to the seat that can go on and has the earliest time (base/seed.h).
 *
 * The choice is made only when every seat has come to rest, so it does not depend on how fast anything runs. A thread
 * that stays away from MPI may be waiting for another there, and so is passed over in the end. */
#pragma once

#include "endpoint/endpoint.h"

/* For that many endpoints, each of which is expected to get a thread. Neither may overlap a seat's use. */
void baton_start(int endpoints);
void baton_stop(void);

/* Neither waits. */
void baton_take_seat(const struct endpoint *endpoint);
void baton_leave_seat(void);

/* Any thread may call these round an MPI call, without any lock. The first returns once it may run. */
void baton_enter_call(void);
void baton_leave_call(void);

#define NEVER_DUE UINT64_MAX

/* What makes a waiter worth running again. */
struct baton_cue {
    struct doorbell *bell;
    uint32_t ticket;
    bool any_news_will_do; /* its condition can change without a ring */
    uint64_t due;          /* a time at which it has work in any case, or NEVER_DUE */
};

/* For a seeded thread in a wait, without any lock. It sleeps on the doorbell between these two. `has_news` is false if
 * it has only looked in vain. */
void baton_put_down(struct baton_cue cue, bool has_news);
void baton_pick_up(void);

/* For a wait that changes its ways after a while: nanoseconds, which under a seed do not depend on how fast ranks run.
 */
uint64_t waiting_clock(void);

/* Whether the endpoint's turns are left to its own threads, since the helper's would come at no fixed time. */
bool baton_attends(const struct endpoint *endpoint);

/* Whether every seat waits, and nothing has happened that could end a wait. */
bool baton_is_stalled(void);

/* For the helper, every few milliseconds: passes over those that keep the others waiting. */
void baton_watch(void);
