/* The origin's side of the packet path: operations on their way to a target, and how far they have got. */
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

enum completion { COMPLETE_LOCALLY, COMPLETE_AT_TARGET };

/* How this origin holds a target's lock. */
enum hold {
    HOLD_NONE,
    HOLD_CHANGING, /* a thread is in MPI_Win_lock or MPI_Win_unlock */
    HOLD_UNCHECKED,
    HOLD_TAKEN,
};

/* One rank of a window, for an origin that has locked it, exchanged packets with it or named it in a group. */
struct target {
    struct window *window;
    int rank;
    struct rma_peer *rma_peer; /* NULL until a packet is sent */

    /* Operations are numbered from 1, and these are the latest to have reached each stage. */
    uint64_t issued;
    uint64_t asked; /* of those that get an answer */
    _Atomic uint64_t sent;
    _Atomic uint64_t answered;
    struct list busy_link; /* `next` is NULL outside the list */
    int error;             /* for the next call that completes operations */

    _Atomic bool awaits_lock;
    struct list held_back; /* until the lock is granted */

    enum hold hold;
    enum lock_kind lock_kind;
    struct list lock_link; /* among the hosts or the overtaken */
    bool overtook;         /* an exclusive request, so it owes the lock a turn in the queue */
    bool started;          /* it is in the group of MPI_Win_start */
    _Atomic int posts;     /* that no start has used; below 0 if MPI_MODE_NOCHECK ran ahead of them */
};

/* These need the endpoint's lock. */
__attribute__((returns_nonnull)) struct target *target_at(struct window *window, int rank);
struct target *target_find(const struct window *window, int rank);
void targets_destroy(struct window *window);
void target_note_error(struct target *target, int error);

/* Whether it may have yet to apply something that we sent. */
static inline bool target_is_behind(const struct target *target)
{
    return atomic_load_explicit(&target->answered, memory_order_relaxed) < target->issued; /* written under the lock */
}

/* `request` may be NULL. */
void origin_send(struct target *target, const struct access *access, MPI_Request *request);

/* Later operations wait at the origin until the lock is granted, and so does their completion. */
void origin_ask_for_lock(struct target *target, enum lock_kind kind);

/* Once all is complete locally: sends the unlock, and in the same write the flush that it needs. */
void origin_unlock(struct target *target);

packet_handler origin_take_answer;

/* Without the lock. Each waits for the operations issued so far, and reports one that a target has refused. */
int origin_complete(struct target *target, enum completion completion);
int origin_complete_all(struct window *window, enum completion completion);
