/* The lock of each rank of a window. The ranks of its node work on it in shared memory; for an origin on another node,
 * the rank's endpoint does the same in its place. */
#pragma once

#include "rma/window.h"
#include "rma/wire.h"

/* A request's place at a lock on this node. */
struct lock_place {
    struct control *lock;
    enum lock_kind kind;
    uint64_t ticket;   /* how many exclusive locks must have been released before it */
    bool is_counted;   /* in the gate */
    bool is_announced; /* in its rank's control */
};

/* These five need no endpoint's lock. */
struct lock_place lock_take_place(struct control *lock, enum lock_kind kind);
bool lock_try_to_enter(struct lock_place *place);

/* Has the rank's doorbell rung when its turn comes. A rank has room for one such wait, so this may give false. */
bool lock_announce_wait(struct window *window, int rank, struct lock_place *place);
void lock_end_wait(struct window *window, struct lock_place *place);

/* From now on a shared request waits only for a holder. */
void lock_overtake(struct window *window, struct lock_place *place);

/* The rest need the endpoint's lock. */
void lock_release_on_node(struct window *window, int rank, enum lock_kind kind);
void lock_leave_place(struct window *window, int rank, const struct lock_place *place); /* a shared one, not entered */

/* These are for our own rank's lock. */
void lock_queue_remote_waiter(struct window *window, struct peer *origin, token_t token, enum lock_kind kind);
void lock_let_overtake(struct window *window, const struct peer *origin);
void lock_serve_remote_waiters(struct window *window);
void lock_refuse_remote_waiters(struct window *window);

typedef void waiter_visitor(struct window *window, struct peer *waiter, const void *state);
void lock_visit_waiters(struct window *window, waiter_visitor *visit, const void *state);
