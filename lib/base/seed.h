/* What a seed in WEFT_SCHEDULE decides. Everything happens at a time of an imagined clock, which the seed gives it:
 * each call of a rank, the arrival of each packet, the landing of each put. progress/baton.h runs the ranks in that
 * order.
 *
 * A seed also has a character, so that some runs are extreme: ranks of very different pace, a slow network, no send
 * buffered or all of them. Choices made one by one would nearly always average out. */
#pragma once

#include "base/compiler.h"
#include "base/settings.h"

static ALWAYS_INLINE bool job_is_seeded(void)
{
    return unlikely(settings.schedule == SCHEDULE_SEEDED);
}

/* Whether the seed decides for the calling thread, which it does while that is attached to an endpoint. */
bool thread_is_seeded(void);

/* `place` tells the threads of one endpoint apart. */
void seed_begin_thread(int endpoint, int place);
void seed_end_thread(void);

uint64_t seed_now(void);
void seed_advance_to(uint64_t time);

/* Whether an unseeded thread, which waits for no clock, or a seeded one should act on what is due at that time. */
bool seed_time_has_come(uint64_t time);

/* Whether the checker may hold ranks back in a blocking collective. All ranks agree. */
bool seed_lets_collectives_wait(void);

/* The rest are for a seeded thread. */

/* From 0 to count - 1. */
unsigned seed_choose(unsigned count);

/* At the start of a call: gives the time at which it runs. */
uint64_t seed_plan_call(void);

/* Whether the standard sends of the current call return before their receives, where they can. */
bool seed_buffers_sends(void);

/* When what sets out now arrives. That may be now. */
uint64_t seed_plan_arrival(void);

/* After a poll in vain. Now and then, all that has been planned happens before the next, so a polling loop is short. */
void seed_note_vain_poll(void);
