/* Persistent requests as steps of a schedule. All of these need the lock of the schedule's endpoint. */
#pragma once

#include "coll/schedule.h"

/* Ends, at once or later, in schedule_resume(). */
void nested_start(struct schedule *schedule, struct step *step);

void nested_release(struct endpoint *endpoint, const struct step *step);
void nested_visit_awaited(const struct step *step, awaited_visitor *visit, void *state);

void nested_register_handler(void);
