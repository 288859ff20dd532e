/* The machine that runs schedules. All of this needs the lock. */
#pragma once

#include "coll/instruction.h"

static ALWAYS_INLINE bool instruction_send_line(const struct schedule *schedule, const struct instruction *instruction)
{
    return send_in_one_line(
        instruction->transfer.peer, instruction_envelope(schedule, instruction, schedule->envelope.source),
        address_at(schedule, &instruction->transfer.data.at), (size_t)instruction->transfer.data.count);
}

static ALWAYS_INLINE void instruction_apply_kernel(const struct schedule *schedule,
                                                   const struct instruction *instruction)
{
    instruction->reduce.kernel(
        address_at(schedule, &instruction->reduce.left), address_at(schedule, &instruction->reduce.right),
        address_at(schedule, &instruction->reduce.result.at), (size_t)instruction->reduce.result.count);
}

/* Runs a DO_COPY that cannot fail, a DO_REDUCE, or a DO_SEND that needs no request. False for anything else. */
bool instruction_run_at_once(struct schedule *schedule, const struct instruction *instruction);

void schedule_advance(struct schedule *schedule);
void schedule_begin_user_code(struct schedule *schedule);

/* Runs it as far as it goes, which may be to completion. The envelope and the areas must be set. */
static ALWAYS_INLINE void schedule_start_at(struct schedule *schedule, struct instruction *first)
{
    request_set_state(&schedule->request, REQUEST_ACTIVE);
    schedule->next = first;
    schedule->pending = 1;
    if (schedule->computes)
        schedule->float_mode = float_mode_get();
    if (unlikely(schedule->runs_user_code))
        schedule_begin_user_code(schedule);
    schedule_advance(schedule);
}

static ALWAYS_INLINE void schedule_start(struct schedule *schedule)
{
    schedule->request.outcome.error = MPI_SUCCESS;
    schedule_start_at(schedule, schedule->instructions);
}

/* The on_complete hooks of its transfers. The second also refuses a message that is too short. */
void schedule_transfer_done(struct request *transfer);
void schedule_exact_transfer_done(struct request *transfer);

bool schedule_run_user_instructions(struct user_task *task);
void schedule_visit_awaited(const struct request *request, awaited_visitor *visit, void *state);

/* Drops the references that instructions hold. `endpoint` is the one whose lock is held. */
void instructions_release(struct endpoint *endpoint, const struct instruction instructions[], size_t count);
void schedule_free(struct schedule *schedule);
void schedule_release(struct schedule *schedule); /* all but its memory */

/* The class of those that are freed with their request: all but the ones that a communicator may keep. */
extern const struct request_class schedule_class;
