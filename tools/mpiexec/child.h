/* Starting one child, which leads a process group of its own and cannot outlive us. */
#pragma once

#include "support.h"

#include <hwloc.h>
#include <sys/types.h>

struct child {
    const char *executable;
    char *const *arguments, *const *environment;
    const char *folder; /* or NULL */
    int streams[3];     /* what become its descriptors 0, 1 and 2 */
    const int *kept;    /* further descriptors that it inherits */
    size_t kept_count;
    hwloc_const_bitmap_t cpus; /* or NULL */
    int signal_if_orphaned;
};

/* We need a few descriptors for each process. Children get the old limit back. */
void child_raise_descriptor_limit(void);

/* The pid once the program runs. Otherwise -1, with errno set, and `*step` saying what could not be done. */
pid_t child_start(const struct child *child, const char **step);

/* A status of waitpid() as a shell gives it. */
int child_status(int wait_status);
