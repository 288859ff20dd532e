/* The user's code (steps, schedule calls, reduction functions) as part of progress.
 *
 * It runs without the lock, one piece at a time for each endpoint, and only in an MPI call made on that endpoint, on
 * another route of its rank or by the thread that started the operation, or else on the progress thread. Meanwhile the
 * thread is `stepping`. */
#pragma once

#include "base/float_mode.h"
#include "endpoint/comm_core.h"

struct user_task {
    struct list link;
    struct thread *starter; /* NULL for a completion callback, which any thread may run */
    struct endpoint *home;  /* the rank that it runs as */
    float_mode float_mode;  /* the starter's */
    bool is_queued;
    bool (*run)(struct user_task *task); /* false if it only polled and saw nothing; it may submit itself again */
};

/* These three need the lock. Begin and end bracket an operation that will submit tasks, and begin is called on the
 * thread that starts it. A task that is submitted runs once, in a later call; while one is queued, waiters only nap. */
void user_operation_begin(const struct comm_core *comm, struct user_task *task);
void user_operation_join(struct endpoint *endpoint); /* as begin, for a part of it on an endpoint that runs no task */
void user_operation_end(struct endpoint *endpoint);
void user_task_submit(struct endpoint *endpoint, struct user_task *task);

/* With the lock: unqueues a submitted task. False if it is not queued, as when it has been taken to run. */
bool user_task_withdraw(struct user_task *task);

/* The rest run without the lock, and return whether anything happened. */
bool user_tasks_run(struct endpoint *endpoint);
bool user_callbacks_run(struct endpoint *endpoint);         /* only the completion callbacks */
bool user_tasks_run_elsewhere(const struct endpoint *here); /* what this thread started on other endpoints */

static ALWAYS_INLINE bool user_tasks_are_queued(const struct endpoint *endpoint)
{
    return atomic_load_explicit(&endpoint->has_user_tasks, memory_order_relaxed); /* a hint; the lock orders the rest */
}

/* All that is due in an MPI call on this endpoint. */
static ALWAYS_INLINE bool user_code_run(struct endpoint *endpoint)
{
    bool happened = false;
    if (unlikely(user_tasks_are_queued(endpoint)))
        happened = user_tasks_run(endpoint);
    if (unlikely(current_thread->started_user_code))
        happened |= user_tasks_run_elsewhere(endpoint);
    return happened;
}

/* If so, this thread must only nap: no doorbell of `here` will tell it when that code is due. */
bool user_code_is_pending_elsewhere(const struct endpoint *here);

/* The same for a thread of the rank that has routes, whichever thread started the operation. The second takes a turn on
 * one of them, and runs that rank's code there. */
bool user_code_is_pending_on_routes(void);
bool user_code_drive_route(struct endpoint *route);

/* For the end of the library, whose calls that code could no longer make. Waits for a piece that is running. */
void user_code_forbid(bool is_forbidden);
