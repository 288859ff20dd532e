#include "progress/user_code.h"

#include "base/rank_host.h"
#include "progress/turn.h"

enum { WORD_BITS = 64 };

static _Atomic bool forbidden;
static _Atomic bool any_operation_has_begun; /* a count would be one line for all thread ranks to fight over */

static void alert_all(struct list *parked)
{
    LIST_FOR_EACH (link, parked)
        thread_alert(CONTAINER_OF(link, struct parked, link)->thread);
}

/* Threads that sleep or park on any route may have to run the operation's code, and must only nap from now on. */
static void rouse_routes(void)
{
    bool has_parked = false;
    for (int index = 0; index < MOST_ROUTES && index < pool.size; index++) {
        struct endpoint *route = endpoint_at(index);
        if (!route)
            continue;
        endpoint_wake(route);
        has_parked |= atomic_load(&route->parked_count) > 0;
    }
    if (has_parked)
        thread_alert_all();
}

void user_operation_join(struct endpoint *endpoint)
{
    struct thread *self = thread_self();
    self->started_on[endpoint->index / WORD_BITS] |= UINT64_C(1) << endpoint->index % WORD_BITS;
    self->started_user_code = true;
    if (!atomic_load(&any_operation_has_begun))
        atomic_store(&any_operation_has_begun, true);
    bool is_first = atomic_fetch_add(&endpoint->user_operations, 1) == 0;
    alert_all(&endpoint->parked_waiters);
    alert_all(&endpoint->parked_probers);
    if (is_first && atomic_load(&routes_are_in_use))
        rouse_routes();
}

void user_operation_begin(const struct comm_core *comm, struct user_task *task)
{
    task->home = comm_core_home(comm);
    task->starter = thread_self();
    task->float_mode = float_mode_get();
    if (settings.progress == PROGRESS_THREAD)
        rank_expects_callbacks();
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

/* Which of an endpoint's tasks a thread runs. Completion callbacks are always among them. */
enum task_choice { ALL_TASKS, TASKS_IT_STARTED, TASKS_OF_ROUTED_RANK };

static bool is_chosen(const struct user_task *task, enum task_choice choice)
{
    if (choice == ALL_TASKS || !task->starter)
        return true;
    if (choice == TASKS_IT_STARTED)
        return task->starter == current_thread;
    return task->home == endpoint_at(0);
}

/* Moves the chosen tasks to `due`. False if the endpoint's tasks may not run now. */
static bool begin_running(struct endpoint *endpoint, enum task_choice choice, struct list *due)
{
    list_init(due);
    endpoint_lock(endpoint);
    bool may_run = !endpoint->running_user_code && !atomic_load(&forbidden);
    if (may_run) {
        endpoint->running_user_code = true;
        LIST_FOR_EACH (link, &endpoint->user_tasks) {
            struct user_task *task = CONTAINER_OF(link, struct user_task, link);
            if (is_chosen(task, choice)) {
                user_task_withdraw(task);
                list_append(due, link);
            }
        }
    }
    endpoint_unlock(endpoint);
    return may_run;
}

static void end_running(struct endpoint *endpoint)
{
    endpoint_lock(endpoint);
    endpoint->running_user_code = false;
    /* Relaxed: it is only a hint. */
    atomic_store_explicit(&endpoint->has_user_tasks, !list_is_empty(&endpoint->user_tasks), memory_order_relaxed);
    endpoint_unlock(endpoint);
}

struct task_run {
    struct user_task *task;
    bool happened;
};

static void run_task(void *state)
{
    struct task_run *run = state;
    struct thread *self = thread_self();
    self->stepping = run->task->home;
    float_mode own = float_mode_switch(run->task->float_mode);
    run->happened = run->task->run(run->task);
    float_mode_switch(own);
    self->stepping = NULL;
}

static bool run_tasks(struct endpoint *endpoint, enum task_choice choice)
{
    struct thread *self = thread_self();
    struct list due;
    if (self->stepping || !begin_running(endpoint, choice, &due))
        return false;
    bool happened = false;
    while (!list_is_empty(&due)) {
        struct task_run run = {.task = CONTAINER_OF(list_pop(&due), struct user_task, link)};
        run_in_rank(run.task->home, run_task, &run);
        happened |= run.happened;
    }
    end_running(endpoint);
    if (happened)
        endpoint_wake(endpoint);
    return happened;
}

bool user_tasks_run(struct endpoint *endpoint)
{
    return run_tasks(endpoint, ALL_TASKS);
}

bool user_callbacks_run(struct endpoint *endpoint)
{
    return run_tasks(endpoint, TASKS_IT_STARTED);
}

static bool drive(struct endpoint *endpoint, enum task_choice choice)
{
    endpoint_lock(endpoint);
    bool happened = progress_turn(endpoint);
    endpoint_unlock(endpoint);
    if (user_tasks_are_queued(endpoint))
        happened |= run_tasks(endpoint, choice);
    return happened;
}

bool user_tasks_run_elsewhere(const struct endpoint *here)
{
    struct thread *self = thread_self();
    bool happened = false;
    self->started_user_code = false;
    for (int word = 0; word * WORD_BITS < pool.size; word++) {
        for (uint64_t rest = self->started_on[word]; rest; rest &= rest - 1) {
            int bit = __builtin_ctzll(rest);
            struct endpoint *endpoint = endpoint_at(word * WORD_BITS + bit);
            if (!endpoint || atomic_load(&endpoint->user_operations) == 0) {
                self->started_on[word] &= ~(UINT64_C(1) << bit);
                continue;
            }
            self->started_user_code = true;
            if (endpoint != here && !self->stepping)
                happened |= drive(endpoint, TASKS_IT_STARTED);
        }
    }
    return happened;
}

bool user_code_is_pending_elsewhere(const struct endpoint *here)
{
    const struct thread *self = thread_self();
    if (!self->started_user_code)
        return false;
    for (int word = 0; word * WORD_BITS < pool.size; word++) {
        uint64_t others = self->started_on[word];
        if (word == here->index / WORD_BITS)
            others &= ~(UINT64_C(1) << here->index % WORD_BITS);
        if (others)
            return true;
    }
    return false;
}

bool user_code_is_pending_on_routes(void)
{
    if (!atomic_load(&routes_are_in_use) || !atomic_load(&any_operation_has_begun))
        return false;
    if (thread_self()->stepping || endpoint_of_caller() != endpoint_at(0))
        return false;
    for (int index = 0; index < MOST_ROUTES && index < pool.size; index++) {
        const struct endpoint *route = endpoint_at(index);
        if (route && atomic_load(&route->user_operations) > 0)
            return true;
    }
    return false;
}

bool user_code_drive_route(struct endpoint *route)
{
    return drive(route, TASKS_OF_ROUTED_RANK);
}

static bool is_running_user_code(struct endpoint *endpoint)
{
    endpoint_lock(endpoint);
    bool is_running = endpoint->running_user_code;
    endpoint_unlock(endpoint);
    return is_running;
}

void user_code_forbid(bool is_forbidden)
{
    atomic_store(&forbidden, is_forbidden);
    if (!is_forbidden)
        return;
    for (int index = 0; index < MAX_FIFOS && endpoint_at(index); index++) {
        unsigned looks = 0;
        while (is_running_user_code(endpoint_at(index)))
            yield_to_holder(&looks);
    }
}
