/* What a thread's calls for one endpoint have cost. Only that thread writes it. Others read its atomic fields, which
 * are samples, and so relaxed. Times are in ticks. */
#pragma once

#include "base/hooks.h"
#include "base/table.h"
#include "endpoint/endpoint.h"
#include "watch/callers.h"
#include "watch/timeline.h"

enum { PROFILED_SITES = 1024, SIZE_CLASSES = 64, TRACED_EVENTS = 1 << 18 };

/* A place in the program that makes a call. */
struct call_site {
    _Atomic(const char *) call; /* NULL in a free place */
    uintptr_t address;
    bool is_weft; /* the loader makes the call, and not the program */
    /* If a binding makes the call: how many words up the stack the program's return address lies. */
    size_t binding_words;
    _Atomic uint64_t count, inside;
    _Atomic uint64_t before; /* the time outside MPI since the last call that involved other ranks */
};

struct peer_wait {
    address_t peer;
    _Atomic uint64_t ticks;
};

enum trace_event_kind { TRACE_CALL, TRACE_DEPARTURE, TRACE_ARRIVAL };

struct trace_event {
    enum trace_event_kind kind;
    uint64_t time;
    union {
        uint64_t end;     /* of a call */
        uint64_t message; /* the same at both ends */
    };
    const struct call_site *site; /* of a call */
};

struct thread_profile {
    struct thread_profile *next;
    const struct thread *thread;
    struct endpoint *home;
    address_t address; /* of `home`, which it outlives */
    _Atomic unsigned period;

    int depth; /* of calls within calls, of which only the outermost counts */
    _Atomic(struct call_site *) current;
    bool involves_others; /* the current call has sent, or has looked for progress */
    _Atomic uint64_t began, entered, left;
    uint64_t outside;      /* not yet put down to a site */
    _Atomic uint64_t idle; /* not yet put down to a peer */
    _Atomic uint64_t last_turn;

    uint64_t scheduler_sampled;
    uint64_t scheduler_delay;                  /* the kernel's figure at that time */
    _Atomic uint64_t nanoseconds_without_core; /* for which the thread was ready to run */
    _Atomic uint64_t takes_turns;              /* under Weft's scheduler */

    _Atomic uint64_t deepest_posted, deepest_unexpected;
    _Atomic uint64_t sizes[SIZE_CLASSES]; /* its sends, by the number of bits in their size */

    pthread_mutex_t waits_lock; /* for adding to the table, and for reading it from another thread */
    struct table waits;         /* of peer_wait, by address */

    struct stack_samples stacks;
    struct timeline timeline;

    struct trace_event *events;   /* NULL without a trace */
    _Atomic uint64_t event_count; /* those past TRACED_EVENTS were dropped */

    struct call_site sites[PROFILED_SITES];
};

static ALWAYS_INLINE uint64_t sample_of(const _Atomic uint64_t *figure)
{
    return atomic_load_explicit(figure, memory_order_relaxed);
}

static ALWAYS_INLINE struct call_site *current_site(const struct thread_profile *profile)
{
    return atomic_load_explicit(&profile->current, memory_order_relaxed);
}

/* All profiles of the process, newest first. They are never freed. */
struct thread_profile *thread_profiles(void);

/* The calling thread's, inside a call; or NULL. */
struct thread_profile *thread_profile_of_call(void);

void thread_profile_add_event(struct thread_profile *profile, struct trace_event event);
