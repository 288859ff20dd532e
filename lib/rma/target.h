/* What an origin knows of one rank of a window: what is on its way there, and how far that has got. */
#pragma once

#include "endpoint/request.h"
#include "rma/atomic.h"
#include "rma/wire.h"

/* An operation, checked. */
struct access {
    enum action action;
    int rank;
    struct buffer origin; /* what goes to the target; has no type if nothing does */
    struct buffer result; /* what comes back, likewise */
    struct buffer target; /* its base is an offset in the window */
    size_t bytes;         /* of the target's stream */
    const struct op *op;  /* NULL but in an accumulate or a read */
};

/* Of a put or a get. */
static inline const struct buffer *access_local_buffer(const struct access *access)
{
    return access->action == ACTION_PUT ? &access->origin : &access->result;
}

enum completion {
    COMPLETE_LOCALLY,
    COMPLETE_BEFORE_NOTICE, /* locally, and so that no packet which follows can overtake */
    COMPLETE_AT_TARGET,
};

/* How this origin holds a target's lock. */
enum hold {
    HOLD_NONE,
    HOLD_ACQUIRING, /* a thread is in MPI_Win_lock */
    HOLD_RELEASING, /* or in MPI_Win_unlock */
    HOLD_UNCHECKED,
    HOLD_TAKEN,
};

/* One rank of a window, for an origin that has locked it, exchanged packets with it or named it in a group. */
struct target {
    struct window *window;
    int rank;
    struct rma_peer *rma_peer; /* NULL until a packet is sent */

    /* Operations in packets are numbered from 1, and these are the latest to have got so far. */
    uint64_t issued;
    uint64_t asked; /* of those that get an answer */
    _Atomic uint64_t sent;
    _Atomic uint64_t answered;
    uint64_t accumulated;            /* the latest accumulate */
    uint64_t accumulate_answered_at; /* on this node, the time of the first answer after one; or 0 */

    /* Likewise those by RDMA. */
    uint64_t moved;
    uint64_t draining;
    _Atomic uint64_t drained;
    unsigned moving; /* those that are not complete locally */
    struct borrowed *key;
    struct list busy_link; /* `next` is NULL outside the list */
    int error;             /* for the next call that completes operations */
    bool is_lost;          /* see failure.h */

    _Atomic bool awaits_lock;
    bool is_held_up;
    struct list held_back;

    enum hold hold;
    enum lock_kind lock_kind;
    const struct thread *locker; /* the one that called MPI_Win_lock */
    uint64_t search;             /* the latest for a deadlock, during this wait; or 0 */
    struct list lock_link;       /* among the late locks or the overtaken */
    bool overtook;               /* an exclusive request, so it owes the lock a turn in the queue */
    bool started;                /* it is in the group of MPI_Win_start */
    _Atomic int posts;           /* that no start has used; below 0 if MPI_MODE_NOCHECK ran ahead of them */
};

/* These need the endpoint's lock. */
__attribute__((returns_nonnull)) struct target *target_at(struct window *window, int rank);
struct target *target_find(const struct window *window, int rank);
void targets_destroy(struct window *window);
void target_note_error(struct target *target, int error);

/* Makes its rma_peer, if need be. */
__attribute__((returns_nonnull)) struct peer *target_peer(struct target *target);

static inline bool target_is_locked(const struct target *target)
{
    return target->hold == HOLD_UNCHECKED || target->hold == HOLD_TAKEN;
}

/* Whether it may have yet to apply packets that we sent. */
static inline bool target_is_behind(const struct target *target)
{
    return atomic_load_explicit(&target->answered, memory_order_relaxed) < target->issued; /* written under the lock */
}

/* Keeps it in the window's list for as long as it is behind, has undrained operations or has an error. */
void target_join_busy_list(struct target *target);
void target_leave_busy_list(struct target *target);

/* An operation of either way, ready to leave. One that `holds_up` keeps later ones back until target_release(). */
struct departure {
    struct outgoing outgoing; /* its link also serves while it is held back */
    bool holds_up;
};

void target_submit(struct target *target, struct departure *departure);
void target_release(struct target *target);

/* A request for an operation, which is active. */
struct request *target_new_request(const struct target *target, MPI_Request *handle);
