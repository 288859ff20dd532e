/* Under -ranks-per-process the library is loaded by the host of thread ranks, which defines this. See
 * loader/contract.h. A rank's code may run only on that rank's threads, since it has a C library of its own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct endpoint;
struct runner_account;

/* As for pthread_atfork(), which would not reach a rank's own C library. */
struct fork_handlers {
    void (*before)(void);
    void (*in_parent)(void);
    void (*in_child)(void);
};

struct rank_host {
    struct endpoint *(*endpoint_of_caller)(void); /* NULL on the library's own threads */
    int (*rank_of_caller)(void);                  /* in MPI_COMM_WORLD; -1 on those threads */
    void (*expect_callbacks)(void);
    void (*run_in_rank)(const struct endpoint *rank, void (*run)(void *argument), void *argument);
    void (*run_in_host)(void (*run)(void *argument), void *argument);
    void (*use_own_descriptors)(bool has_them); /* false while the calling rank runs on a task with the host's */
    int (*share_descriptor)(int own);           /* gives Weft's number for a copy of one of the calling rank's, or -1 */
    struct runner_account *(*account_of_caller)(void);
    void (*follow_forks)(const struct fork_handlers *handlers); /* once, before there are ranks */
};

extern const struct rank_host weft_rank_host __attribute__((weak, visibility("default")));

static inline bool ranks_are_hosted(void)
{
    return &weft_rank_host != NULL;
}

/* The thread rank that the calling thread is part of, or NULL. */
static inline struct endpoint *hosted_rank(void)
{
    return ranks_are_hosted() ? weft_rank_host.endpoint_of_caller() : NULL;
}

/* A rank calls this as it hands over a function that one of the library's threads may have to call. */
static inline void rank_expects_callbacks(void)
{
    if (ranks_are_hosted())
        weft_rank_host.expect_callbacks();
}

/* Runs what calls such a function: on this thread if it may, or else on one of that rank's while this one waits. */
static inline void run_in_rank(const struct endpoint *rank, void (*run)(void *argument), void *argument)
{
    if (ranks_are_hosted())
        weft_rank_host.run_in_rank(rank, run, argument);
    else
        run(argument);
}

/* For what makes descriptors in ways that the host cannot follow, as a driver does in answer to an ioctl. */
static inline void run_in_host(void (*run)(void *argument), void *argument)
{
    if (ranks_are_hosted())
        weft_rank_host.run_in_host(run, argument);
    else
        run(argument);
}
