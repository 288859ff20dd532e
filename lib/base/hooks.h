/* Where the rest of the library calls up into watch/, which defines all of this: the profile, the trace, the checker,
 * the notes for `weft why` and the events of MPI_T. On a message's path a hook stands behind one predictable branch. */
#pragma once

#include "base/compiler.h"

struct awaited;
struct buffer;
struct call;
struct comm_core;
struct endpoint;
struct neighbours;
struct outcome;
struct request;
struct roster;

/* The life of the library. */

int watch_start(void);
void watch_stop(void);
void watch_new_ranks(struct roster *ranks);     /* from now on these endpoints are the ranks */
int watch_write_files(struct comm_core *world); /* collective: the profile and the trace, if the settings name them */

/* Calls. Use these only while watching(), which may come on at any time, for `weft top`. The checker and a seed
 * always have it on. */

extern _Atomic bool is_watched;

static ALWAYS_INLINE bool watching(void)
{
    return unlikely(atomic_load_explicit(&is_watched, memory_order_relaxed)); /* a late sight only misses a call */
}

COLD void watch_enter_call(const char *call, void *return_address);
COLD int watch_leave_call(int code); /* returns the code */

/* After each turn of a wait or a poll. Idle time is put down to the peer that ends it. */
COLD void watch_turn(const struct endpoint *endpoint, bool progressed);

/* Without the lock, as a call is given a buffer. The checker refuses one that overlaps another request's. */
COLD int watch_p2p_call(const struct comm_core *comm, struct buffer buffer, int rank, int tag, bool is_send);

/* With the lock, for a new request of the program's that has not started. It owns its buffer until it is retired. */
COLD void watch_request(struct request *request);

/* For a start of a persistent send that watch_request() has not seen. */
COLD void watch_persistent_send(const struct request *send);

COLD void watch_arrival(const struct comm_core *comm, struct outcome outcome);

/* The checker. Use these only under WEFT_CHECK. */

/* Every finding passes through this, which sees to it that it is printed. `comm`, which may be NULL, is where its error
 * will be raised. Returns the code, or under WEFT_CHECK=warn MPI_SUCCESS. */
COLD int check_finding(const struct comm_core *comm, int code);

/* Before a blocking collective, the ranks compare their calls. That also makes it wait for them all. */
COLD int compare_collective(struct comm_core *comm, const struct call *call, const struct neighbours *neighbours);

/* An error if the rank has requests or messages left. NULL stands for all ranks of the process. */
int check_nothing_is_left(struct endpoint *home);

/* Notes for `weft why`, which only a thread about to sleep leaves. Both need the lock. */

/* Writes or refreshes the wait's record, and keeps its place in *place, which starts as -1. */
void wait_report(struct endpoint *endpoint, const struct awaited *awaited, int *place);
void wait_report_withdraw(struct endpoint *endpoint, int *place);

/* Events for MPI_T. Any thread may raise one, with an endpoint's lock or without. watch/events.c names the fields. */

enum event_kind { EVENT_UNEXPECTED_MESSAGE, EVENT_LANE, EVENT_SLEEP, EVENT_KINDS };
enum { EVENT_FIELDS = 4 };

struct event_fields {
    int64_t values[EVENT_FIELDS];
};

extern _Atomic bool event_has_listeners[EVENT_KINDS];

static ALWAYS_INLINE bool listening_for(enum event_kind kind)
{
    return unlikely(atomic_load(&event_has_listeners[kind]));
}

COLD void watch_event(enum event_kind kind, struct event_fields fields);
