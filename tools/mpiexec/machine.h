/* The processors of this host that the job may use. */
#pragma once

#include "job.h"

/* Cut down to the processors that this process may use, and to the job's --cpu-set. Loaded at the first call. */
hwloc_topology_t machine_topology(const struct job *job);

/* A core, or a hardware thread where the job counts those. */
hwloc_obj_type_t machine_core_type(const struct job *job);

/* The nearest type that this machine has. */
hwloc_obj_type_t machine_usable_type(const struct job *job, hwloc_obj_type_t type);

/* How many there are. No more cores or hardware threads are counted than the CPU quota pays for. */
int machine_count(const struct job *job, hwloc_obj_type_t type);

/* The processors in a rank file's notation, such as 0-3 or 1:0-2;0:*. Refuses those that are not there. */
hwloc_bitmap_t machine_cpus_of_slots(const struct job *job, const char *slots);
