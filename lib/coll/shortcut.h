/* A blocking call runs its schedule's steps one by one for as long as each can be finished on the spot: a send that
 * fits the ring, a receive whose message is in its lane or about to be, a local step. Between ranks that keep pace,
 * a small collective so ends without a request or a turn. The machine takes over at the first step that cannot. */
#pragma once

#include "coll/schedule.h"
#include "progress/lane_watch.h"

/* The endpoint's other operations must advance too, so some calls go the long way. */
static ALWAYS_INLINE bool may_take_shortcut(const struct endpoint *endpoint, const struct schedule *schedule)
{
    return (unsigned)schedule->envelope.tag % WATCHES_PER_TURN != 0 && !user_tasks_are_queued(endpoint);
}

/* With the lock. Gives the first step that it has not run. */
static ALWAYS_INLINE struct step *take_shortcut(struct schedule *schedule)
{
    for (struct step *step = schedule->steps;;) {
        const struct step *first = step; /* of the usual round, which follows */
        if (step->kind == STEP_SEND_LINE) {
            if (unlikely(!step_send_line(schedule, step)))
                return step;
            step++;
        }
        if (step->kind == STEP_RECEIVE_BYTES) {
            if (unlikely(!receive_exactly_from_lane(
                    step->transfer.peer, step_envelope(schedule, step, step->transfer.rank),
                    address_at(schedule, &step->transfer.data.at), (size_t)step->transfer.data.count)))
                return step;
            step++;
        }
        if (step->kind == STEP_WAIT)
            step++;
        if (step->kind == STEP_KERNEL)
            step_apply_kernel(schedule, step++);
        if (likely(step->kind == STEP_END))
            return step;
        if (step == first && !step_run_at_once(schedule, step++))
            return step - 1;
    }
}
