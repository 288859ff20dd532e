/* The three forms of a collective. Each finds or plans a schedule, and they differ in who waits and who keeps it. */
#include "coll/forms.h"

#include "coll/algorithms.h"
#include "coll/cache.h"
#include "coll/mistakes.h"
#include "coll/shortcut.h"
#include "endpoint/failures.h"
#include "progress/wait.h"

static_assert((int)ALGORITHM_COUNT == COUNTED_ALGORITHMS, "a FIFO's slot counts each algorithm");

static ALWAYS_INLINE void lend(struct cached *cached)
{
    cached->lent = true;
    cached->schedule.request.references = 1;
}

static void give_back(struct request *request)
{
    struct cached *cached = (struct cached *)request;
    if (likely(cached->kept_in))
        cached->lent = false;
    else
        cache_discard(cached);
}

static const struct request_class collective_class = {
    .destroy = give_back,
    .visit_awaited = schedule_visit_awaited,
    .is_collective = true,
};

/* With the lock. */
static int build(const struct call *call, const struct collective *coll, size_t object_bytes,
                 const struct request_class *class, struct schedule **schedule)
{
    struct plan plan = {.comm = coll->comm, .spare = &history_of(coll->comm)->spare};
    int row = NO_ALGORITHM;
    if (context_is_revoked(coll->comm->endpoint, coll->comm->context)) /* any receive will fail */
        plan_receive(&plan, plan_scratch_bytes(&plan, 0), coll->comm->rank);
    else
        row = algorithm_plan(&plan, coll);
    int code = plan_finish(&plan, object_bytes, class, schedule);
    if (code != MPI_SUCCESS) {
        plan_discard(&plan);
        return code;
    }
    if (row != NO_ALGORITHM)
        counter_add(&coll->comm->endpoint->slot->plans[row], 1);
    (*schedule)->areas[AREA_SEND] = (void *)call->send.base;
    (*schedule)->areas[AREA_RECEIVE] = (void *)call->receive.base;
    return MPI_SUCCESS;
}

static OUT_OF_LINE int build_for_cache(struct comm_core *comm, const struct call *call,
                                       const struct neighbours *neighbours, struct cached **cached)
{
    struct collective coll;
    struct schedule *schedule;
    TRY(collective_check(comm, call, neighbours, &coll));
    TRY(build(call, &coll, sizeof(struct cached), &collective_class, &schedule));
    *cached = (struct cached *)schedule;
    (*cached)->fingerprint = fingerprint_of(comm, call);
    cache_admit(history_of(comm), *cached, call, &coll);
    return MPI_SUCCESS;
}

/* With the lock. A call that fails here takes no place in the communicator's order of collectives. */
static ALWAYS_INLINE int enter(struct comm_core *comm, struct history *history, const struct call *call,
                               const struct neighbours *neighbours, enum space space, struct cached **entered)
{
    struct cached *cached = cache_find(history, call);
    if (unlikely(!cached)) {
        struct cached *built; /* apart, so that the other can stay in a register */
        TRY(build_for_cache(comm, call, neighbours, &built));
        cached = built;
    }
    if (unlikely(call->kind & WITHIN_ONE_GROUP))
        history_enter(history, &cached->schedule, SPACE_ONE_GROUP_COLLECTIVES, cached->fingerprint);
    else
        history_enter(history, &cached->schedule, space, cached->fingerprint);
    *entered = cached;
    return MPI_SUCCESS;
}

/* Without the lock. Ranks that have run ahead could keep this one busy, while the one that it awaits needs its core. */
static void take_turn(struct wait *wait, const struct request *request)
{
    struct endpoint *endpoint = wait->endpoint;
    uint64_t early_arrivals = atomic_load(&endpoint->slot->unexpected_arrivals);
    wait_turn(wait);
    if (likely(atomic_load(&endpoint->slot->unexpected_arrivals) == early_arrivals) || request_is_done(request))
        return;
    endpoint_lock(endpoint);
    wait_step_aside(endpoint);
    endpoint_unlock(endpoint);
}

/* Without the lock. A rank that is stuck may hold the message that shows why. */
static int wait_and_look_for_strays(struct history *history, struct request *request)
{
    MPI_Request handle = request_handle(request);
    const struct awaited awaited = {.requests = &handle, .request_count = 1};
    struct wait wait = wait_on(request->endpoint, &awaited);
    int code = MPI_SUCCESS;
    while (!request_is_done(request)) {
        take_turn(&wait, request);
        if (unlikely(wait.mode == WAIT_ARMED)) {
            endpoint_lock(request->endpoint);
            if (code != MPI_SUCCESS && !request_is_done(request))
                report_endless_wait(request->comm, history, code);
            code = first_error(code, strays_drop(request->comm, history));
            endpoint_unlock(request->endpoint);
        }
    }
    wait_end(&wait);
    return code;
}

/* Takes over the lock. */
static OUT_OF_LINE int run_from(struct history *history, struct cached *cached, struct instruction *first)
{
    struct request *request = &cached->schedule.request;
    struct endpoint *endpoint = request->endpoint;
    lend(cached);
    history->blocked = true;
    if (may_take_shortcut(endpoint, &cached->schedule))
        first = take_longer_shortcut(&cached->schedule, first);
    int code = MPI_SUCCESS;
    if (first->kind != DO_END)
        schedule_start_at(&cached->schedule, first);
    if (first->kind != DO_END && !request_is_done(request)) {
        endpoint_unlock(endpoint);
        code = wait_and_look_for_strays(history, request);
        endpoint_lock(endpoint);
    }
    history->blocked = false;
    code = first_error(code, first_error(strays_drop(request->comm, history), request->outcome.error));
    give_back(request);
    endpoint_unlock(endpoint);
    return code;
}

int call_run(struct comm_core *comm, const struct call *call, const struct neighbours *neighbours)
{
    struct endpoint *endpoint = comm->endpoint;
    endpoint_lock(endpoint);
    struct history *history = history_of(comm);
    struct cached *cached;
    if (unlikely(history->last_caller != current_thread))
        note_new_caller(comm, history);
    int code;
    if (unlikely(history->blocked))
        code = error_never_success(error_entered_twice(comm));
    else
        code = enter(comm, history, call, neighbours, SPACE_BLOCKING_COLLECTIVES, &cached);
    if (likely(code == MPI_SUCCESS)) {
        struct schedule *schedule = &cached->schedule;
        schedule->request.outcome.error = MPI_SUCCESS;
        struct instruction *rest = schedule->instructions;
        if (likely(may_take_shortcut(endpoint, schedule)))
            rest = take_shortcut(schedule, rest);
        if (unlikely(rest->kind != DO_END || !cached->kept_in))
            return run_from(history, cached, rest);
        code = schedule->request.outcome.error;
    }
    endpoint_unlock(endpoint);
    return code;
}

/* The instruction of the one transfer that an active schedule waits for, if that is its last receive, is small, and
 * has no match yet. */
static ALWAYS_INLINE const struct instruction *only_awaited_receive(const struct schedule *schedule)
{
    const struct instruction *last = schedule->last_receive;
    if (schedule->pending != 1 || schedule->lingering > 0 || schedule->runs_user_code || !last ||
        last->kind != DO_RECEIVE_BYTES)
        return NULL;
    const struct request *transfer = last->transfer.request; /* which a send of a later round may have taken over */
    bool is_posted = transfer->class == &receive_class && request_state(transfer) == REQUEST_ACTIVE &&
                     transfer->message_state == MESSAGE_POSTED;
    return is_posted ? last : NULL;
}

/* With the lock. The mode is compared first, since reading it is slow and the message may still be on its way. */
static ALWAYS_INLINE void resume_by_shortcut(struct schedule *schedule)
{
    struct endpoint *endpoint = schedule->request.endpoint;
    if (request_state(&schedule->request) != REQUEST_ACTIVE || schedule->request.outcome.error != MPI_SUCCESS)
        return;
    const struct instruction *awaited = only_awaited_receive(schedule);
    if (!awaited || user_tasks_are_queued(endpoint) || !may_watch_again(endpoint))
        return;
    if (schedule->computes && float_mode_get() != schedule->float_mode)
        return;
    let_sender_write(awaited->transfer.peer);
    if (!instruction_receive_from_lane(schedule, awaited))
        return;
    struct request *receive = awaited->transfer.request;
    matcher_unpost(&endpoint->matcher, &receive->posted);
    request_set_state(receive, REQUEST_DONE);

    schedule->next = take_shortcut(schedule, schedule->next);
    if (likely(schedule->next->kind == DO_END))
        request_complete(&schedule->request);
    else
        schedule_advance(schedule);
    endpoint_wake(endpoint);
}

void call_wait(struct request *request)
{
    endpoint_lock(request->endpoint);
    resume_by_shortcut((struct schedule *)request);
    endpoint_unlock(request->endpoint);
    if (request_state(request) == REQUEST_ACTIVE)
        request_wait(request);
}

int call_start(struct comm_core *comm, const struct call *call, const struct neighbours *neighbours,
               MPI_Request *request)
{
    struct endpoint *endpoint = comm->endpoint;
    endpoint_lock(endpoint);
    struct cached *cached;
    struct history *history = history_of(comm);
    int code = history_check_next_number(history);
    if (likely(code == MPI_SUCCESS))
        code = enter(comm, history, call, neighbours, SPACE_NONBLOCKING_COLLECTIVES, &cached);
    if (likely(code == MPI_SUCCESS)) {
        lend(cached);
        comm_core_retain(comm);
        request_open_on(comm);
        *request = request_handle(&cached->schedule.request);
        schedule_start(&cached->schedule);
    }
    endpoint_unlock(endpoint);
    return code;
}

/* Ranks prepare persistent collectives in the same order but may start them in any, so each has a tag for life. */
int call_prepare(struct comm_core *comm, const struct call *call, const struct neighbours *neighbours,
                 MPI_Request *request)
{
    struct collective coll;
    struct schedule *schedule;
    TRY(collective_check(comm, call, neighbours, &coll));
    endpoint_lock(comm->endpoint);
    int code = build(call, &coll, sizeof *schedule, &schedule_class, &schedule);
    if (code == MPI_SUCCESS) {
        comm_core_retain(comm);
        request_open_on(comm);
        schedule->request.persistent = true;
        uint32_t number = history_of(comm)->started[SPACE_PERSISTENT_COLLECTIVES]++;
        if (number <
            COLLECTIVE_NUMBERS) { /* a tag with a fingerprint would come round too soon for one that lives long */
            schedule->envelope.context = comm->context + SPACE_PERSISTENT_COLLECTIVES;
            schedule->envelope.tag = collective_tag(number, fingerprint_of(comm, call));
        } else {
            schedule->envelope.tag = (int)((number | FIRST_PLAIN_PERSISTENT_TAG) & INT32_MAX);
        }
        *request = request_handle(&schedule->request);
    }
    endpoint_unlock(comm->endpoint);
    return code;
}
