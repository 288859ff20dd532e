/* What the host knows of a rank. */
#pragma once

#include "comm/library_state.h"
#include "endpoint/endpoint.h"
#include "loader/contract.h"

#include <pthread.h>
#include <sched.h>

/* The rank's copies of the host's descriptors; see descriptors.c. */
struct borrowings {
    pthread_mutex_t lock;
    struct borrowing *by_number;
    int capacity;
    uint32_t closings_seen;
};

/* The rank's thread that runs its callbacks for the host's threads; see deputy.c. */
struct deputy {
    pthread_mutex_t lock;
    _Atomic bool is_started;
    _Atomic uint32_t has_work;
    void (*run)(void *argument);
    void *argument;
};

struct rank {
    struct rank_link link;
    int place;  /* in the process */
    int number; /* in MPI_COMM_WORLD */
    struct endpoint *endpoint;
    _Atomic pid_t pid;
    _Atomic uint32_t is_loaded;
    _Atomic bool has_ended;
    _Atomic bool main_thread_has_ended;
    _Atomic bool ends_job; /* it has said why, and its status is the job's */
    uint64_t random[2];    /* its AT_RANDOM */
    _Atomic int claim_count;
    struct borrowings borrowings;
    struct deputy deputy;
};

static inline enum world_state rank_world_state(const struct rank *rank)
{
    return (enum world_state)atomic_load(&rank->endpoint->own_world_state);
}
