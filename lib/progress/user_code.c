#include "progress/user_code.h"

#include "progress/turn.h"

#include <sched.h>

enum { WORD_BITS = 64 };

static _Atomic bool forbidden;

static void alert_all(struct list *parked)
{
    LIST_FOR_EACH (link, parked)
        thread_alert(CONTAINER_OF(link, struct parked, link)->thread);
}

void user_operation_join(struct endpoint *endpoint)
{
    struct thread *self = thread_self();
    self->started_on[endpoint->index / WORD_BITS] |= UINT64_C(1) << endpoint->index % WORD_BITS;
    self->started_user_code = true;
    atomic_fetch_add(&endpoint->user_operations, 1);
    alert_all(&endpoint->parked_waiters);
    alert_all(&endpoint->parked_probers);
}

void user_operation_begin(const struct comm_core *comm, struct user_task *task)
{
    task->home = comm_core_home(comm);
    task->starter = thread_self();
    task->float_mode = float_mode_get();
    user_operation_join(comm->endpoint);
}

void user_operation_end(struct endpoint *endpoint)
{
    atomic_fetch_sub(&endpoint->user_operations, 1);
}

/* The flag stays up while tasks run, so that a step which resubmits itself wakes nobody. */
void user_task_submit(struct endpoint *endpoint, struct user_task *task)
{
    list_append(&endpoint->user_tasks, &task->link);
    task->is_queued = true;
    if (!user_tasks_are_queued(endpoint)) {
        atomic_store(&endpoint->has_user_tasks, true);
        endpoint_wake(endpoint);
    }
}

/* The endpoint's flag falls with the next run. */
bool user_task_withdraw(struct user_task *task)
{
    if (!task->is_queued)
        return false;
    task->is_queued = false;
    list_remove(&task->link);
    return true;
}

/* Moves the queued tasks to `due`: all of them, or the callbacks and those that `only_of` started. */
static void take_due_tasks(struct endpoint *endpoint, const struct thread *only_of, struct list *due)
{
    list_init(due);
    LIST_FOR_EACH (link, &endpoint->user_tasks) {
        struct user_task *task = CONTAINER_OF(link, struct user_task, link);
        if (only_of && task->starter && task->starter != only_of)
            continue;
        task->is_queued = false;
        list_remove(link);
        list_append(due, link);
    }
}

static bool run_tasks(struct endpoint *endpoint, const struct thread *only_of)
{
    struct thread *self = thread_self();
    if (self->stepping)
        return false;
    struct list due;
    endpoint_lock(endpoint);
    bool is_our_turn = !endpoint->running_user_code && !atomic_load(&forbidden);
    if (is_our_turn) {
        endpoint->running_user_code = true;
        take_due_tasks(endpoint, only_of, &due);
    }
    endpoint_unlock(endpoint);
    if (!is_our_turn)
        return false;

    bool happened = false;
    for (struct list *link; (link = list_pop(&due));) {
        struct user_task *task = CONTAINER_OF(link, struct user_task, link);
        self->stepping = task->home;
        float_mode own = float_mode_switch(task->float_mode);
        happened |= task->run(task);
        float_mode_switch(own);
    }
    self->stepping = NULL;

    endpoint_lock(endpoint);
    endpoint->running_user_code = false;
    /* Relaxed: it is only a hint. */
    atomic_store_explicit(&endpoint->has_user_tasks, !list_is_empty(&endpoint->user_tasks), memory_order_relaxed);
    endpoint_unlock(endpoint);
    if (happened)
        endpoint_wake(endpoint);
    return happened;
}

bool user_tasks_run(struct endpoint *endpoint)
{
    return run_tasks(endpoint, NULL);
}

bool user_callbacks_run(struct endpoint *endpoint)
{
    return run_tasks(endpoint, thread_self());
}

static bool drive_elsewhere(struct endpoint *endpoint, const struct thread *self)
{
    endpoint_lock(endpoint);
    bool happened = progress_turn(endpoint);
    endpoint_unlock(endpoint);
    return (user_tasks_are_queued(endpoint) && run_tasks(endpoint, self)) || happened;
}

bool user_tasks_run_elsewhere(const struct endpoint *here)
{
    struct thread *self = thread_self();
    bool happened = false;
    self->started_user_code = false;
    for (size_t word = 0; word < LENGTH_OF(self->started_on); word++) {
        for (uint64_t rest = self->started_on[word]; rest; rest &= rest - 1) {
            int bit = __builtin_ctzll(rest);
            struct endpoint *endpoint = endpoint_at((int)word * WORD_BITS + bit);
            if (!endpoint || atomic_load(&endpoint->user_operations) == 0) {
                self->started_on[word] &= ~(UINT64_C(1) << bit);
                continue;
            }
            self->started_user_code = true;
            if (endpoint != here && !self->stepping)
                happened |= drive_elsewhere(endpoint, self);
        }
    }
    return happened;
}

bool user_code_is_pending_elsewhere(const struct endpoint *here)
{
    const struct thread *self = thread_self();
    for (int word = 0; self->started_user_code && word < (int)LENGTH_OF(self->started_on); word++) {
        uint64_t own_bit = word == here->index / WORD_BITS ? UINT64_C(1) << here->index % WORD_BITS : 0;
        if (self->started_on[word] & ~own_bit)
            return true;
    }
    return false;
}

void user_code_forbid(bool is_forbidden)
{
    atomic_store(&forbidden, is_forbidden);
    for (int index = 0; is_forbidden && index < MAX_FIFOS && endpoint_at(index);) {
        struct endpoint *endpoint = endpoint_at(index);
        endpoint_lock(endpoint);
        bool is_running = endpoint->running_user_code;
        endpoint_unlock(endpoint);
        if (is_running)
            sched_yield();
        else
            index++;
    }
}
