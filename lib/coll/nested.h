/* Persistent requests as instructions of a schedule. All of these need the lock of the schedule's endpoint. */
#pragma once

#include "coll/instruction.h"

/* Between these two, the thread that started the outermost schedule counts as having started all that it nests: its MPI
 * calls advance their endpoints and run their user's code. */
void nested_begin(struct schedule *schedule);
void nested_end(struct schedule *schedule);

/* Ends, at once or later, in `resume`. */
void nested_start(struct schedule *schedule, struct instruction *instruction,
                  void (*resume)(struct schedule *parent, int code));

void nested_release(struct endpoint *endpoint, const struct instruction *instruction);
void nested_visit_awaited(const struct instruction *instruction, awaited_visitor *visit, void *state);

void nested_register_handler(void);
