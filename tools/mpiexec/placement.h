/* How many processes each part has, and on which hosts. */
#pragma once

#include "job.h"

/* Makes the job's table of hosts, from those that it names, or else from the batch system's, or else this one. */
void placement_find_hosts(struct job *job);

/* Whether some host's slots follow from its hardware, which must be counted there first. */
bool placement_needs_counts(const struct job *job);

/* What is counted. */
hwloc_obj_type_t placement_unit(const struct job *job);

void placement_make_processes(struct job *job);
