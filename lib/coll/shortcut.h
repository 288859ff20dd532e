/* A blocking call runs its schedule's instructions one by one for as long as each can be finished on the spot: a send
 * that fits the ring, a receive whose message is in its lane or about to be, a local instruction. Between ranks that
 * keep pace, a small collective so ends without a request or a turn. The machine takes over at the first instruction
 * that cannot. So in a barrier or a small reduction, the next line of each lane serves as a flag with one writer. A
 * Wait on a nonblocking or persistent one takes the same shortcut from where that has stopped. */
#pragma once

#include "coll/schedule.h"
#include "progress/lane_watch.h"

/* The endpoint's other operations must advance too, so some calls go the long way. */
static ALWAYS_INLINE bool may_take_shortcut(const struct endpoint *endpoint, const struct schedule *schedule)
{
    return ((unsigned)schedule->envelope.tag >> FINGERPRINT_BITS) % WATCHES_PER_TURN != 0 &&
           !user_tasks_are_queued(endpoint);
}

static ALWAYS_INLINE bool instruction_receive_from_lane(const struct schedule *schedule,
                                                        const struct instruction *instruction)
{
    struct peer *sender = instruction->transfer.peer;
    if (unlikely(matcher_has_unexpected(&sender->endpoint->matcher)))
        return false;
    return receive_exactly_from_lane(sender, instruction_envelope(schedule, instruction, instruction->transfer.rank),
                                     address_at(schedule, &instruction->transfer.data.at),
                                     (size_t)instruction->transfer.data.count);
}

/* For a row of receives whose first has come: the others' flags are probably raised too, and can travel together. Gives
 * the first instruction that it has not run. */
struct instruction *read_flags(const struct schedule *schedule, struct instruction *instruction);

/* With the lock, and no transfer under way. Gives the first instruction that it has not run. */
static ALWAYS_INLINE struct instruction *take_shortcut(struct schedule *schedule, struct instruction *instruction)
{
    for (;;) {
        const struct instruction *first = instruction; /* of the usual round, which follows */
        if (instruction->kind == DO_SEND_LINE) {
            if (unlikely(!instruction_send_line(schedule, instruction)))
                return instruction;
            instruction++;
        }
        if (instruction->kind == DO_RECEIVE_BYTES) {
            let_sender_write(instruction->transfer.peer);
            if (unlikely(!instruction_receive_from_lane(schedule, instruction)))
                return instruction;
            instruction++;
        }
        if (unlikely(instruction->kind == DO_RECEIVE_BYTES)) {
            instruction = read_flags(schedule, instruction);
            if (instruction->kind == DO_RECEIVE_BYTES)
                return instruction;
        }
        if (instruction->kind == DO_WAIT)
            instruction++;
        if (instruction->kind == DO_KERNEL)
            instruction_apply_kernel(schedule, instruction++);
        if (likely(instruction->kind == DO_END))
            return instruction;
        if (instruction == first) {
            if (!instruction_run_at_once(schedule, instruction))
                return instruction;
            instruction++;
        }
    }
}

/* Goes on from where take_shortcut() has stopped, with messages that have been queued, and with those that come once
 * the other ranks of this core have had their turn. It may give up the lock meanwhile. */
struct instruction *take_longer_shortcut(struct schedule *schedule, struct instruction *instruction);
