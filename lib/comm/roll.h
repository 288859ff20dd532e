/* A roll has an entry from every rank of a communicator. The ranks of a process share one copy, so that a job of a
 * million threads does not gather a million entries for each of them. */
#pragma once

#include "base/table.h"
#include "coll/collective.h"

#include <pthread.h>

struct roll {
    _Atomic int references;
    size_t entry_bytes;
    pthread_mutex_t lock; /* of `rosters` */
    struct table rosters; /* that its readers have derived from it, for each other; each holds a reference */
    alignas(8) char entries[];
};

/* An allgather. */
int roll_call(struct comm_core *comm, enum side side, const void *own, size_t bytes, struct roll **roll);
void roll_release(struct roll *roll); /* accepts NULL */

static inline const void *roll_entry(const struct roll *roll, int rank)
{
    return roll->entries + (size_t)rank * roll->entry_bytes;
}

/* Collective over the job, before it has any communicator: tells each process where the others run. */
int roll_call_locations(struct roster *processes);

/* A barrier of the job, after its last communicator. */
int roll_call_last(struct roster *processes);
