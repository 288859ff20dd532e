/* A job: what the command line or a spawn asks for, and the processes that this comes to. */
#pragma once

#include "hosts.h"

#include <hwloc.h>
#include <stdatomic.h>
#include <sys/types.h>

enum { AUTOMATIC_THREADS = -1, MOST_THREADS = 16384 };
enum { INPUT_TO_NONE = -1, INPUT_TO_ALL = -2 };
enum { STANDARD_OUTPUT, STANDARD_ERROR, OUTPUTS };

enum abi { ABI_UNKNOWN, ABI_STANDARD, ABI_MPICH, ABI_OPENMPI };

/* What a process gets of mpiexec's own variables. Usually that is all on this host, and a few on others. */
enum inheritance { INHERIT_USUAL, INHERIT_ALL, INHERIT_NONE };

/* One program of the job, with what stands before it on the command line. */
struct part {
    struct words arguments;
    struct words variables; /* NAME=VALUE, or NAME alone to remove it */
    enum inheritance inheritance;
    char *folder, *search_path, *soft_counts; /* each may be NULL */
    char *executable;                         /* as found on this host, or NULL */
    bool must_enter_folder;
    enum abi abi;
    int ranks;   /* 0 for one on each slot */
    int threads; /* ranks in each process, or 0 for no thread ranks */
    struct host_list hosts;
};

/* So many objects of a type side by side, or nothing if `count` is 0. */
struct unit {
    hwloc_obj_type_t type;
    int count;
};

/* Where processes go on a host. Plain data. */
struct binding {
    struct unit domain; /* processes are dealt to these */
    struct unit grain;  /* and bound to these; the whole machine for no binding */
    int per_domain;     /* from ppr:N, or 0 */
    int cores_each;     /* from PE=N, or 0 */
    bool ranks_in_blocks;
    bool counts_hardware_threads;
    bool is_reported;
    hwloc_membind_policy_t memory_policy;
    int memory_node; /* or -1 for all */
};

/* A pattern has %r for the rank, and others that output.h lists. */
struct output_choices {
    char *label;          /* a pattern, or NULL */
    char *files[OUTPUTS]; /* patterns, or NULL */
    bool copies;          /* what goes to files goes to the standard streams too */
    bool merges;          /* the standard error goes where the standard output does */
    bool is_raw;          /* nothing waits for the end of its line */
    bool is_terminal;
};

struct host {
    char *name;
    bool is_this_one;
    int units; /* how many it has of what slots are counted in, or 0 while that is unknown */
    int slots, most_slots;
    int processes, ranks;
};

enum process_state { PROCESS_NEW, PROCESS_RUNNING, PROCESS_ENDED };

struct process {
    struct job *job;
    int part, host;
    int ranks;
    char *cpus; /* from a rank file or -bind-to user:, or NULL */

    int index, first_rank;             /* in the job */
    int local_index, first_local_rank; /* on its host */

    /* PMIx's thread uses these too. */
    _Atomic pid_t pid;
    _Atomic enum process_state state;
    _Atomic bool is_attached, has_detached;
    int status;    /* once it has ended, as a shell gives it */
    bool has_died; /* and its job has gone on */
};

struct job {
    struct part *parts;
    int part_count;

    struct host_list rank_file;
    int ranks_per_host;
    bool deals_by_host, avoids_this_host, refuses_crowding, is_all_on_this_host;

    struct binding binding;
    char *cpu_list;  /* the processors that the job may use, or NULL */
    char *user_cpus; /* those of each process of a host, as in 0+1,2+3, or NULL */
    int input_rank;  /* or INPUT_TO_NONE, or INPUT_TO_ALL */
    int timeout;     /* seconds, or 0 */
    int grace;       /* seconds between a signal that ends the job and SIGKILL */
    int universe_size;
    bool survives;
    bool is_only_shown, shows_plan, shows_statuses;
    struct output_choices output;
    struct words prterun_options;

    /* Placement fills these in. */
    struct host *hosts;
    int host_count;
    struct process *processes;
    int process_count, rank_count;

    /* The supervisor's. */
    char name[64];
    int number; /* 1 for the first job, and so on for those that are spawned */
    int running;
    int status;
    char *failure;                   /* why it is being ended, or NULL */
    bool is_on_trial;                /* it was spawned, and its parents have yet to meet it */
    bool was_interrupted_from_above; /* in a proxy: by the mpiexec above prterun, which will end prterun too */
    uint64_t terminate_at, kill_at;  /* or 0 */
    struct job *_Atomic next;
};

struct job *job_create(void);
struct part *job_add_part(struct job *job);
struct process *job_add_process(struct job *job, int part, int host, int ranks);

/* Counts the ranks and processes of the job and of each host, once all are added. */
void job_number_processes(struct job *job);

bool job_is_on_this_host(const struct job *job);
bool process_takes_input(const struct process *process);

/* "rank 3", or "the process of ranks 4 to 7", with its host or job where there are several. The caller frees it. */
char *process_describe(const struct process *process);
