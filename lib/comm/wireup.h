/* Wire-up: a process gets to know others of its job, which do the same for it. That takes place only when they first
 * make a communicator together, so a session waits for no process outside its groups. */
#pragma once

#include "endpoint/comm_core.h"
#include "endpoint/roster.h"

/* Collective over the job, in the first call of each process. Later calls wait for that one. */
int wireup_job(void);

/* Collective over a group that includes the caller. */
int wireup_group(const struct roster *group);

/* Each of these processes must call it for the caller's. Contacts among them are passed over. */
int wireup_processes(const address_t addresses[], int count);

/* When the library stops. */
/* Collective, for a job that survives: makes every network connection among the ranks now, and not at its first use. */
void wireup_connect_to_all(struct comm_core *comm);

void wireup_forget(void);
