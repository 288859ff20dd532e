/* What a thread's calls for one endpoint have cost, for the profile and the trace. Only that thread writes it. */
#pragma once

#include "base/table.h"
#include "endpoint/endpoint.h"

enum { LEDGER_SITES = 1024, SIZE_CLASSES = 64, TRACED_EVENTS = 1 << 18 };

/* Whether calls are recorded. It may come on at any time, for `weft top`. */
extern _Atomic bool is_watched;

static ALWAYS_INLINE bool watching(void)
{
    return unlikely(atomic_load_explicit(&is_watched, memory_order_relaxed)); /* a late sight only misses a call */
}

/* Times are in ticks. */
struct call_site {
    _Atomic(const char *) call; /* NULL in a free place */
    uintptr_t address;
    size_t outer_distance; /* if a binding makes the call: from ledger_enter()'s frame to the program's address */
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

struct ledger {
    struct ledger *next;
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
    struct call_site sites[LEDGER_SITES];
};

uint64_t ticks_now(void);

/* All ledgers of the process, newest first. They are never freed. */
struct ledger *ledgers(void);

COLD void ledger_enter(const char *call, void *return_address);
COLD int ledger_leave(int code); /* returns the code */

/* After each turn of a wait or a poll. Idle time is put down to the peer that ends it. */
COLD void ledger_note_turn(const struct endpoint *endpoint, bool progressed);

/* The calling thread's, inside a call; or NULL. */
struct ledger *ledger_of_call(void);

/* For the trace: the next message with this envelope leaves for the rank `destination`, or has been received there. */
void ledger_note_message(struct envelope envelope, int destination, bool is_arrival);
