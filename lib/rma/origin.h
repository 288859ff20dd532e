/* The origin's side of the packet path: operations on their way to a target, and how far they have got. */
#pragma once

#include "rma/target.h"

/* These need the endpoint's lock. `request` may be NULL. */
void origin_send(struct target *target, const struct access *access, MPI_Request *request);

/* Later operations wait at the origin until the lock is granted, and so does their completion. */
void origin_ask_for_lock(struct target *target, enum lock_kind kind);

/* Once all is complete locally: sends the unlock, and in the same write the flush that it needs. */
void origin_unlock(struct target *target);

/* Asks for an answer and for nothing else, which makes the connection. */
void origin_greet(struct target *target);

packet_handler origin_take_answer;

/* Ends the operations that await an answer from a target that is lost. Returns whether there were any. */
bool origin_end_lost_operations(struct endpoint *endpoint);

/* Without the lock. Each waits for the operations issued so far, and reports one that a target has refused. */
int origin_complete(struct target *target, enum completion completion);
int origin_complete_all(struct window *window, enum completion completion);

/* Where puts and gets go by RDMA to few enough ranks, makes a request of each now and waits for the answers, so that
 * not even the first operation needs anything of its target. */
int origin_call_on_few(struct window *window, void (*ask)(struct target *target));
