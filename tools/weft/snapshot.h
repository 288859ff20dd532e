/* This user's jobs on the node, as they are at one moment. Their segments are found among the open files in /proc, so
 * a job takes no part, and may be hung or stopped. */
#pragma once

#include "segment_view.h"

enum { HANDLE_LETTERS = 5 };

struct job_view {
    char name[sizeof((struct segment_header *)NULL)->job];
    char handle[HANDLE_LETTERS + 1];
    int size;
    int process_count;              /* on this node; at least 1 */
    struct process_view *processes; /* by rank */
    struct job_view *next;
};

/* A list of all jobs. Segments that cannot be read get a warning. */
struct job_view *snapshot_all(void);

/* The job that the user means by JOB, or the only one if that is NULL. Ends the program if there is none. */
struct job_view *snapshot_chosen(const char *wanted);

/* A fresh copy of the same job, or NULL if it has ended. */
struct job_view *snapshot_again(const struct job_view *job);

void snapshot_free(struct job_view *list);

/* NULL if it is not on this node. */
const struct process_view *job_process(const struct job_view *job, int rank);

/* The process that has heard of the most deaths. */
const struct process_view *job_witness_of_deaths(const struct job_view *job);

/* "Job kqzvb (heat): 2 processes", to open a report. */
struct text job_title(const struct job_view *job);
json_t *job_json(const struct job_view *job);
