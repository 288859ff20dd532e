/* A schedule that a user is writing. Its entries go straight into `plan`, with ranks as in point-to-point calls. */
#pragma once

#include "coll/plan.h"

struct user_schedule {
    uint32_t magic;
    int tag;            /* its number among the communicator's, which makes its matching space */
    size_t round_start; /* the first instruction of the round being written */
    struct plan plan;   /* holds a reference to the communicator */
};

/* None of these is called with a lock. */
struct user_schedule *user_schedule_create(struct comm_core *comm);
int user_schedule_resolve(MPIX_Schedule handle, struct user_schedule **schedule);

void user_schedule_call(struct user_schedule *schedule, int (*function)(void *state), void *state);
int user_schedule_nest(struct user_schedule *schedule, struct request *request);
void user_schedule_next_round(struct user_schedule *schedule);

/* Each frees the schedule, unless it fails. */
int user_schedule_commit(struct user_schedule *schedule, MPI_Request *request);
void user_schedule_abandon(struct user_schedule *schedule);
