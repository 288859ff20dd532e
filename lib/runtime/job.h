/* Who we are in the job, from the launcher. Without a launcher the job is this one process. */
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
    int64_t hardware_threads; /* that the job has on the node, as far as this process can tell */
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
    bool has_pmix;
    bool survives;    /* the death of a process, under mpiexec -survive */
    bool shuns_fence; /* its launcher is not PMIx, or it has detached before, after which a fence may pass without it */
    char name[256];
    char *parent_port; /* or NULL, unless it was spawned */
};

extern struct job job;

int job_join(void);
void job_leave(void);

/* The size, at any time. Outside a job it asks the launcher. */
int job_size_at_any_time(void);

/* While detached, the process may end in any way, and the launcher sees no fault in that. */
bool job_may_detach(void); /* and come back; not while the start fence lies ahead */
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

/* A random number that tells a process of this job, which has started, from any of another job. Never zero. */
uint64_t job_identity_of(int process);

/* What this process has published, for contacts. The caller frees it. */
struct card *job_card(void);

/* WEFT_TRANSPORT=ucx gives each process a node of its own. Only those of this job have domains, and their locations
 * must have been noted. */
struct location job_location_of(int process);
void job_note_location(int process, struct location location);

static inline uint64_t job_node_of(int process)
{
    return job_location_of(process).node;
}

/* The exchange of start-up data. Each process publishes, and commits, which counts as its start. Any thread may then
 * fetch from a process that has started, or from a contact. What is published after the commit reaches only contacts.
 */
int job_publish(const char *key, const void *data, size_t bytes);
int job_commit(void);
int job_fetch(int process, const char *key, void **data, size_t *bytes); /* the caller frees *data */

/* Does not wait: the first call asks the launcher, and a later one has the answer. */
bool job_has_started(int process);

/* Between hosts, this is the quick way to learn that all have started, with their data. False, in all processes, where
 * the job has no such fence. PMIx's thread calls `on_end`. */
bool job_enter_start_fence(void (*on_end)(void));
bool job_start_fence_is_over(void);

/* Whether the launcher knows that a process has ended. It may know only those of this host. */
bool job_has_ended(int process);
int job_find_ended_process(void); /* or -1 */

/* All processes meet, and none of them shuns the fence. It calls `meanwhile` while it waits. */
int job_fence(void (*meanwhile)(void));

/* Whether the launcher says that it bound us to some processors. */
bool job_is_bound(void);

/* Whether the named job is over, or a process of it has ended on this host. */
bool job_has_lost_a_process(const char *name);

/* Prints the reason, and ends every process and the launcher with `status`. Works before job_join() too. */
_Noreturn void job_abort(int status, const char *reason);
