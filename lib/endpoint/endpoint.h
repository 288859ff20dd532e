/* An endpoint is one rank's engine. Everything in it, and in its communicators and requests, is under its lock, unless
 * marked atomic. A thread holds one endpoint's lock at most, and never while it sleeps or runs the user's code.
 * An endpoint is made on first use and lives until the library stops. */
#pragma once

#include "base/error.h"
#include "base/owner_lock.h"
#include "endpoint/extension.h"
#include "endpoint/matching.h"
#include "fifo/pool.h"
#include "fifo/segment.h"

enum { MAX_LANES = 256, HOT_LANES = 4, MOST_ROUTES = 64 };

/* Whether a rank of this process has communicators on other endpoints than its own; see comm/routes.h. */
extern _Atomic bool routes_are_in_use;

struct comm_core;
struct peer;
struct request;

struct inbound_lane {
    struct ring_cursor reader;
    struct peer *from;
};

/* A thread that sleeps apart from the doorbell, until what it awaits has happened; see wait.c. */
struct parked {
    struct list link;
    struct thread *thread;
    struct envelope pattern; /* of a probe */
};

/* See token.h. */
struct token_table {
    struct token_entry *entries;
    uint32_t capacity;
    uint32_t first_free; /* one more than its place, or 0 */
    bool has_new;        /* since the last sweep for failures */
};

struct endpoint {
    /* What a small message touches. */
    struct owner_lock lock;
    struct matcher matcher;
    struct request *spare_requests;
    struct request *finished; /* the one request for all that completed at once and have nothing to report */
    struct fifo_slot *slot;
    _Atomic uint64_t turns;         /* the helper samples it to see whether anyone attends */
    _Atomic uint64_t open_requests; /* a network counts as one */
    bool has_chores;                /* a turn has more to do than to poll the rings */
    _Atomic bool has_user_tasks;
    unsigned watches;               /* see lane_watch.h */
    _Atomic address_t last_partner; /* of its latest packet, sent or received */
    int lane_count;
    struct ring_cursor inbox;
    struct inbound_lane *lanes; /* the first HOT_LANES have had packets lately */
    unsigned next_cold, next_victim;

    int index;
    address_t address;
    struct comm_core *self;           /* its MPI_COMM_SELF, or NULL; changes only in Create and Free */
    struct comm_core *everyone;       /* its MPIX_COMM_ENDPOINTS, likewise */
    _Atomic int own_world_state;      /* with mpix_world=endpoints: how far its own Init and Finalize have come */
    const struct thread *main_thread; /* which called that Init */
    _Atomic long comm_count;          /* it is in use while it has a communicator */

    struct table peers;     /* by address */
    struct list backlogged; /* peers with packets that wait for room */
    struct list throttled;  /* network peers we have asked to keep their payloads */
    struct list tasks;
    size_t queued_packets;  /* in the backlogs, with no request behind them */
    struct list wide_lanes; /* that it writes to */
    uint64_t bulk_bytes;    /* sent so far: the clock by which those are idle */

    struct token_table tokens;
    struct table announcements; /* the unexpected ones, by sender and request */
    struct list spare_arrivals;
    int spare_arrival_count;
    struct context_set closed_contexts;
    uint32_t claims_in_use; /* a bit for each of slot->copy_claims */
    struct stage stage;     /* scratch for one collective at a time */
    bool stage_is_taken;
    struct request_block *request_blocks;
    struct network *network; /* NULL in a job that needs none */

    struct list user_tasks;
    bool running_user_code;
    _Atomic int continuations;   /* that wait for a request of this endpoint */
    _Atomic int user_operations; /* pending ones that will need the user's code */
    _Atomic uint64_t turns_seen_from_other_routes;

    _Atomic(struct thread *) scheduled_thread; /* whose fiber its doorbell rings, or NULL */
    _Atomic int sleepers;                      /* threads that its doorbell will wake */
    _Atomic int nappers;                       /* the same, but they will soon wake by themselves */
    int poll_record; /* one more than the place of the wait record that its pollers share, or 0 */
    struct list parked_waiters;
    struct list parked_probers;
    _Atomic int parked_count;
    _Atomic(struct thread *) last_thread; /* to hold the lock, the helper aside; NULL if that one has parked */
    bool changed_hands;                   /* when the lock was last taken */
    size_t network_body_limit;
    _Atomic bool owes_writes; /* UCX has yet to send what calls that have returned gave it */
    _Atomic bool adopted;     /* the helper answers for it */

    struct extension *extensions[EXTENSION_KINDS];
    _Atomic(struct failures *) failures; /* or NULL; see failures.h */
    struct sink *sink;                   /* or NULL; see peer_divert() */

    struct list late_packets; /* see progress/late_packets.h */
    int late_packet_count;
};

void endpoint_lock_by_mutex(struct endpoint *endpoint);

static ALWAYS_INLINE void endpoint_lock(struct endpoint *endpoint)
{
    if (unlikely(!owner_lock_enter_by_bias(&endpoint->lock)))
        endpoint_lock_by_mutex(endpoint);
}

static ALWAYS_INLINE void endpoint_unlock(struct endpoint *endpoint)
{
    owner_lock_leave(&endpoint->lock);
}

/* Makes the endpoint's sleepers look at their conditions again. A turn that did anything does this by itself, so it is
 * for changes made outside a turn that another thread may be waiting for. Needs no lock. */
static ALWAYS_INLINE void endpoint_wake(struct endpoint *endpoint)
{
    doorbell_ring(&endpoint->slot->doorbell);
}

/* Around the life of a request that its thread may leave unattended. The helper watches while any is open. */
static ALWAYS_INLINE void endpoint_open_request(struct endpoint *endpoint)
{
    counter_add(&endpoint->open_requests, 1);
    doorbell_call_helper(&endpoint->slot->doorbell, CALL_FOR_REQUEST);
}

static ALWAYS_INLINE void endpoint_close_request(struct endpoint *endpoint)
{
    assert(endpoint->open_requests > 0);
    counter_subtract(&endpoint->open_requests, 1);
}

/* For work that the caller may leave behind, and that no open request stands for. */
static inline void endpoint_call_helper(struct endpoint *endpoint)
{
    doorbell_call_helper(&endpoint->slot->doorbell, CALL_FOR_TURN);
}

/* Work for later, run once and under the lock: at the end of the current turn if there is one, else in the next. */
struct task {
    struct list link;
    void (*run)(struct task *task);
};

void endpoint_defer(struct endpoint *endpoint, struct task *task);

/* Endpoint `index` of this process, or NULL if it was never made. Endpoint 0 exists while the library runs. */
struct endpoint *endpoint_at(int index);
void endpoint_set_at(int index, struct endpoint *endpoint);

/* The endpoint that MPI_COMM_SELF and MPIX_COMM_ENDPOINTS mean on this thread, or NULL if it is not attached. */
static ALWAYS_INLINE struct endpoint *endpoint_attached(void)
{
    struct thread *self = thread_self();
    /* Relaxed: the program orders its own calls against MPIX_Free_endpoints. */
    return unlikely(self->stepping) ? self->stepping : atomic_load_explicit(&self->attached, memory_order_relaxed);
}

/* The attached endpoint, or else endpoint 0. */
static inline struct endpoint *endpoint_of_caller(void)
{
    struct endpoint *attached = endpoint_attached();
    return attached ? attached : endpoint_at(0);
}
