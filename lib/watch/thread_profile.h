/* What a thread's calls for one endpoint have cost, for the profile and the trace. Only that thread writes it. */
#pragma once

#include "base/hooks.h"
#include "base/table.h"
#include "endpoint/endpoint.h"

enum { PROFILED_SITES = 1024, SIZE_CLASSES = 64, TRACED_EVENTS = 1 << 18 };

/* Times are in ticks. */
struct call_site {
    _Atomic(const char *) call; /* NULL in a free place */
    uintptr_t address;
    size_t outer_distance; /* if a binding makes the call: from watch_enter_call()'s frame to the program's address */
    _Atomic uint64_t count, inside, before; /* `before` is the time since the previous call */
};

struct wait_sum {
    address_t peer;
    _Atomic uint64_t ticks;
};

struct trace_event {
    uint64_t start;
    uint64_t detail;              /* a call's end, or a message's identity */
    const struct call_site *site; /* NULL for a message */
    bool is_arrival;
};

struct thread_profile {
    struct thread_profile *next;
    const struct thread *thread;
    struct endpoint *home;
    address_t address; /* which outlives that */
    int depth;         /* of calls within calls, of which only the outermost counts */
    struct call_site *current;
    uint64_t entered, left, turned, idle, sampled;
    uint64_t kernel_delay;              /* as last sampled */
    _Atomic uint64_t ready_nanoseconds; /* for which the thread could have run, but had no core */
    _Atomic uint64_t deepest_posted, deepest_unexpected, sizes[SIZE_CLASSES], event_count;
    pthread_mutex_t waits_lock; /* for adding to the table, and for reading it from another thread */
    struct table waits;
    struct trace_event *events; /* or NULL */
    struct call_site sites[PROFILED_SITES];
};

uint64_t ticks_now(void);

/* All profiles of the process, newest first. They are never freed. */
struct thread_profile *thread_profiles(void);

/* The calling thread's, inside a call; or NULL. */
struct thread_profile *thread_profile_of_call(void);

/* For the trace: the next message with this envelope leaves for the rank `destination`, or has been received there. */
void thread_profile_note_message(struct envelope envelope, int destination, bool is_arrival);
