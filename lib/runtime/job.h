/* Who we are in the job, from PMIx. Without a launcher the job is this one process. */
#pragma once

#include "base/abi.h"

struct job {
    int process; /* our rank in MPI_COMM_WORLD */
    int size;
    int universe_size;
    int application;     /* MPI_APPNUM */
    int host_size;       /* processes on this machine */
    int *host_processes; /* their ranks, ascending */
    bool launched;
    char name[256];
};

extern struct job job;

int job_join(void);
void job_leave(void);

/* While detached, the process may end in any way, and the launcher sees no fault in that. */
void job_detach(void);
int job_reattach(void);

bool job_shares_host_with(int process);

/* A number that processes have in common exactly if they share memory. WEFT_TRANSPORT=ucx gives each its own. */
uint32_t job_node_of(int process);

/* The exchange of start-up data: each process publishes, all fence, and then any thread may fetch. */
int job_publish(const char *key, const void *data, size_t bytes);
int job_fence(void (*meanwhile)(void)); /* collects the data; calls `meanwhile`, if given, while it waits */
int job_fetch(int process, const char *key, void **data, size_t *bytes); /* the caller frees *data */

/* Whether the launcher says that it bound us to some processors. */
bool job_is_bound(void);

/* Prints the reason, and ends every process and the launcher with `status`. Works before job_join() too. */
_Noreturn void job_abort(int status, const char *reason);
