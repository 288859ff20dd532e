/* A rank that runs its own main() on a thread. */
#pragma once

#include "loader/copies.h"

#include <mpix.h>
#include <stdio.h>

struct exit_handler {
    void (*function)(void *argument);
    void *argument;
    struct exit_handler *earlier;
};

struct rank {
    struct copies copies;
    MPIX_Endpoint endpoint;
    FILE **streams[3];    /* its variables stdin, stdout and stderr */
    FILE *own_streams[3]; /* what they hold at first, while that leads where the process's descriptor does */
    _Atomic(struct exit_handler *) exit_handlers;
    _Atomic int thread_count;
    _Atomic bool is_ending;
    int argc;
    char **argv;
};

/* NULL on the library's own threads, and in a process that is no MPI program. */
extern THREAD_LOCAL struct rank *current_rank;

static inline void *rank_version_of(const struct rank *rank, const void *original)
{
    return (void *)copies_translate(&rank->copies, (uintptr_t)original);
}
