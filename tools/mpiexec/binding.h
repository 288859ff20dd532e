/* Which processors of its host a process gets. */
#pragma once

#include "job.h"

/* NULL if it stays unbound. The caller frees it. Call it on the process's own host. */
hwloc_bitmap_t binding_of(const struct process *process);

/* Such as "processors 0-3". The caller frees it. */
char *binding_describe(hwloc_const_bitmap_t cpus);

/* Sets this thread's memory policy, which the processes inherit. */
void binding_set_memory_policy(const struct job *job);
