/* A table has an entry from every rank of a communicator. The ranks of a process share one copy, so that a job of a
 * million threads does not gather a million entries for each of them. */
#pragma once

#include "base/table.h"
#include "coll/collective.h"

#include <pthread.h>

struct rank_table {
    _Atomic int references;
    size_t entry_bytes;
    pthread_mutex_t lock; /* of `rosters` */
    struct table rosters; /* that its readers have derived from it, for each other; each holds a reference */
    alignas(8) char entries[];
};

/* An allgather. */
int rank_table_gather(struct comm_core *comm, enum side side, const void *own, size_t bytes, struct rank_table **table);
void rank_table_release(struct rank_table *table); /* accepts NULL */

static inline const void *rank_table_entry(const struct rank_table *table, int rank)
{
    return table->entries + (size_t)rank * table->entry_bytes;
}

/* A barrier of the job, after its last communicator. */
int bootstrap_barrier(struct roster *processes);
