/* Who we are in the job, from PMIx. Without a launcher the job is this one process. */
#pragma once

#include "base/abi.h"
#include "base/settings.h"
#include "runtime/contacts.h"

#define PARENT_VARIABLE "WEFT_PARENT" /* a spawned job's first number, a space, and its parent's port */

enum { DOMAIN_LEVELS = 2 }; /* the last cache and the memory node, the smaller first */

struct location {
    uint64_t node; /* processes have it in common exactly if they share memory */
    /* For a process within one domain, its first processor. For one that spans several, minus the cores of each. */
    int32_t domains[DOMAIN_LEVELS];
};

/* A process goes by a number that means the same in every job that it meets. A job's numbers follow its ranks, from a
 * random first one, which for a spawned job its parent chooses. */
struct job {
    int process; /* our number */
    int first;   /* that of rank 0 */
    int rank;    /* in MPI_COMM_WORLD */
    int size;
    int universe_size;
    int application;     /* MPI_APPNUM */
    int host_size;       /* processes on this machine */
    int *host_processes; /* their numbers, ascending */
    struct location location;
    bool launched;
    bool has_reattached; /* after which PMIx may let the others pass a fence without this process */
    char name[256];
    char *parent_port; /* or NULL, unless it was spawned */
};

extern struct job job;

int job_join(void);
void job_leave(void);

/* The size, at any time. Outside a job it asks the launcher. */
int job_size_at_any_time(void);

/* While detached, the process may end in any way, and the launcher sees no fault in that. */
void job_detach(void);
int job_reattach(void);

/* Its index in `host_processes`, or -1. */
int job_place_on_host(int process);

static inline bool job_shares_host_with(int process)
{
    return job_place_on_host(process) >= 0;
}

static inline bool job_includes(int process)
{
    return process >= job.first && process < job.first + job.size;
}

/* For messages: the process's rank in its own MPI_COMM_WORLD. */
int job_rank_of(int process);

/* A random number that tells this job from every other. Never zero. */
uint64_t job_identity(void);

/* What this process has published, for contacts. The caller frees it. */
struct card *job_card(void);

/* WEFT_TRANSPORT=ucx gives each process a node of its own, and so does the start-up until it has set the locations.
 * Only those of this job have domains. */
struct location job_location_of(int process);
void job_set_locations(struct location by_rank[]); /* which it frees in the end */

static inline uint64_t job_node_of(int process)
{
    return job_location_of(process).node;
}

/* The exchange of start-up data: each process publishes, all fence, and then any thread may fetch, from contacts too.
 */
int job_publish(const char *key, const void *data, size_t bytes);
int job_fence(void (*meanwhile)(void)); /* collects the data; calls `meanwhile`, if given, while it waits */
int job_fetch(int process, const char *key, void **data, size_t *bytes); /* the caller frees *data */

/* Whether the launcher says that it bound us to some processors. */
bool job_is_bound(void);

/* Whether the named job is over, or a process of it has ended on this host. */
bool job_has_lost_a_process(const char *name);

/* Prints the reason, and ends every process and the launcher with `status`. Works before job_join() too. */
_Noreturn void job_abort(int status, const char *reason);
