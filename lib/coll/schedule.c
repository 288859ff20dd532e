/* The machine that runs schedules. A failure is noted and the steps go on, so that other ranks get their messages. */
#include "coll/schedule.h"

#include "base/memory.h"
#include "coll/nested.h"
#include "coll/plan.h"

static ALWAYS_INLINE struct buffer buffer_at(const struct schedule *schedule, const struct region *region)
{
    return (struct buffer){address_at(schedule, &region->at), region->count, region->type};
}

static ALWAYS_INLINE void note_outcome(struct schedule *schedule, int code)
{
    if (unlikely(code != MPI_SUCCESS) && schedule->request.outcome.error == MPI_SUCCESS)
        schedule->request.outcome.error = code;
}

/* What a rank holds after a failure is not to be trusted. It sends empty messages instead, which fail in turn. */
static ALWAYS_INLINE bool withholds_data(const struct schedule *schedule)
{
    return unlikely(schedule->request.outcome.error != MPI_SUCCESS) && schedule->exact_lengths;
}

/* The call may return before any turn, so a network write is put off only to share it with the next step. */
static bool send_at_once(const struct schedule *schedule, const struct step *step)
{
    struct peer *peer = step->transfer.peer;
    bool sent = send_in_one_packet(peer, step_envelope(schedule, step, schedule->envelope.source),
                                   buffer_at(schedule, &step->transfer.data));
    if (peer->path == PATH_NETWORK && !(step_is_send(step[1].kind) && step[1].transfer.peer == peer))
        peer_flush(peer);
    return sent;
}

static OUT_OF_LINE void start_send(struct schedule *schedule, const struct step *step)
{
    struct buffer data = buffer_at(schedule, &step->transfer.data);
    if (withholds_data(schedule))
        data.count = 0;
    else if (send_at_once(schedule, step))
        return;
    struct request *send = step->transfer.request;
    send->class = &send_class;
    send_aim(send, step->transfer.peer, step_envelope(schedule, step, schedule->envelope.source), &data);
    schedule->pending++;
    send_start(send);
}

static ALWAYS_INLINE void start_receive(struct schedule *schedule, const struct step *step,
                                        const struct request_class *class)
{
    struct buffer data = buffer_at(schedule, &step->transfer.data);
    struct request *receive = step->transfer.request;
    receive->class = class;
    receive_aim(receive, step_envelope(schedule, step, step->transfer.rank), &data);
    schedule->pending++;
    receive_start(receive);
}

/* Reduces straight from a packet or from the sender's buffer, which spares a pass through memory. */
static void absorb_operand(struct request *receive, size_t offset, const void *data, size_t bytes)
{
    struct schedule *schedule = receive->owner;
    const struct step *reduction = schedule->absorbing + 2;
    const char *left = address_at(schedule, &reduction->reduce.left),
               *right = address_at(schedule, &reduction->reduce.right);
    bool is_left = left == receive->buffer.base;
    reduction->reduce.kernel(is_left ? data : left + offset, is_left ? right + offset : data,
                             address_at(schedule, &reduction->reduce.result.at) + offset,
                             bytes / (size_t)reduction->reduce.result.type->size);
    schedule->has_absorbed = true;
}

static const struct request_class operand_class = {.absorb = absorb_operand};

/* Makes three operands of MPI's two. A result that replaces the left operand goes by way of the right one. */
static OUT_OF_LINE void reduce_by_op(const struct schedule *schedule, const struct step *step)
{
    struct buffer result = buffer_at(schedule, &step->reduce.result), right = result;
    const char *left = address_at(schedule, &step->reduce.left);
    right.base = address_at(schedule, &step->reduce.right);
    if (right.base == result.base) {
        op_apply(step->reduce.op, left, &result);
    } else if (left == result.base) {
        op_apply(step->reduce.op, left, &right);
        buffer_copy(&right, &result, 0, buffer_bytes(&result));
    } else {
        buffer_copy(&right, &result, 0, buffer_bytes(&result));
        op_apply(step->reduce.op, left, &result);
    }
}

static COLD int error_too_short(size_t bytes, size_t expected)
{
    return fail(MPI_ERR_OTHER, "%zu bytes came where this rank expects %zu; all ranks must give the same amount%s",
                bytes, expected, bytes ? "" : ", and one that has seen them differ sends nothing");
}

static OUT_OF_LINE void copy(struct schedule *schedule, const struct step *step)
{
    struct buffer from = buffer_at(schedule, &step->copy.from), to = buffer_at(schedule, &step->copy.to);
    size_t bytes = buffer_bytes(&from), room = buffer_bytes(&to);
    if (unlikely(bytes > room)) {
        note_outcome(schedule,
                     fail(MPI_ERR_TRUNCATE, "this rank sends itself %zu bytes, but has room for %zu", bytes, room));
        bytes = room;
    } else if (unlikely(bytes < room) && schedule->exact_lengths) {
        note_outcome(schedule, error_too_short(bytes, room));
    }
    if (bytes && buffer_is_contiguous(&from) && buffer_is_contiguous(&to))
        memmove(buffer_start(&to), buffer_start(&from), bytes);
    else if (bytes)
        buffer_copy(&from, &to, 0, bytes);
}

bool step_run_at_once(struct schedule *schedule, const struct step *step)
{
    if (step->kind == STEP_COPY && region_bytes(step->copy.from) == region_bytes(step->copy.to))
        copy(schedule, step);
    else if (step->kind == STEP_REDUCE)
        reduce_by_op(schedule, step);
    else
        return step->kind == STEP_SEND && send_at_once(schedule, step);
    return true;
}

void schedule_begin_user_code(struct schedule *schedule)
{
    user_operation_begin(schedule->request.endpoint, &schedule->task);
    nested_begin(schedule);
}

static OUT_OF_LINE void end_user_code(struct schedule *schedule)
{
    nested_end(schedule);
    user_operation_end(schedule->request.endpoint);
}

static ALWAYS_INLINE void finish(struct schedule *schedule)
{
    if (unlikely(schedule->runs_user_code))
        end_user_code(schedule);
    request_complete(&schedule->request);
}

/* The extra one in `pending` keeps a transfer that completes at once from entering this function again. */
void schedule_advance(struct schedule *schedule)
{
    for (struct step *step = schedule->next;; step++) {
        switch (step->kind) {
        case STEP_SEND_LINE:
            if (likely(!withholds_data(schedule) && step_send_line(schedule, step)))
                break;
            /* fall through */
        case STEP_SEND:
            start_send(schedule, step);
            break;
        case STEP_RECEIVE_BYTES:
        case STEP_RECEIVE:
            start_receive(schedule, step, &receive_class);
            break;
        case STEP_RECEIVE_OPERAND:
            schedule->absorbing = step;
            schedule->has_absorbed = false;
            start_receive(schedule, step, &operand_class);
            break;
        case STEP_WAIT:
            if (schedule->pending == 1)
                break;
            schedule->pending--;
            schedule->next = step + 1;
            return;
        case STEP_KERNEL:
            step_apply_kernel(schedule, step);
            break;
        case STEP_LATE_KERNEL:
            if (!schedule->has_absorbed)
                step_apply_kernel(schedule, step);
            break;
        case STEP_REDUCE:
            reduce_by_op(schedule, step);
            break;
        case STEP_COPY:
            copy(schedule, step);
            break;
        case STEP_USER_REDUCE:
        case STEP_USER_CALL:
            schedule->next = step;
            user_task_submit(schedule->request.endpoint, &schedule->task);
            return;
        case STEP_NOTIFY:
            step->notify.function(step->notify.state);
            break;
        case STEP_NESTED:
            schedule->pending++;
            nested_start(schedule, step);
            break;
        case STEP_END_IF_FAILED:
            if (likely(schedule->request.outcome.error == MPI_SUCCESS))
                break;
            /* fall through */
        case STEP_END:
            finish(schedule);
            return;
        default:
            __builtin_unreachable();
        }
    }
}

static ALWAYS_INLINE void resume(struct schedule *schedule, int code)
{
    note_outcome(schedule, code);
    if (schedule->pending == 1)
        schedule_advance(schedule); /* the machine takes over the last count as its own */
    else
        schedule->pending--;
}

void schedule_resume(struct schedule *schedule, int code)
{
    resume(schedule, code);
}

void schedule_transfer_done(struct request *transfer)
{
    resume(transfer->owner, transfer->outcome.error);
}

void schedule_exact_transfer_done(struct request *transfer)
{
    int code = transfer->outcome.error;
    size_t expected = buffer_bytes(&transfer->buffer);
    if (transfer->class != &send_class && unlikely(transfer->outcome.bytes < expected) && code == MPI_SUCCESS)
        code = error_too_short(transfer->outcome.bytes, expected);
    resume(transfer->owner, code);
}

/* Runs without the lock. Transfers may complete meanwhile, but they touch neither `next` nor the steps. */
bool schedule_run_user_steps(struct user_task *task)
{
    struct schedule *schedule = CONTAINER_OF(task, struct schedule, task);
    struct endpoint *endpoint = schedule->request.endpoint;
    struct step *step = schedule->next;
    int code = MPI_SUCCESS;
    if (step->kind == STEP_USER_CALL) {
        code = step->call.function(step->call.state);
        step++;
    } else {
        for (; step->kind == STEP_USER_REDUCE; step++)
            reduce_by_op(schedule, step);
    }
    endpoint_lock(endpoint);
    note_outcome(schedule, code);
    schedule->next = step;
    schedule_advance(schedule);
    endpoint_unlock(endpoint);
    endpoint_wake(endpoint);
    return true;
}

void schedule_visit_awaited(const struct request *request, awaited_visitor *visit, void *state)
{
    const struct schedule *schedule = (const struct schedule *)request;
    const struct step *step = schedule->next;
    if (step != schedule->steps && step[-1].kind == STEP_WAIT)
        step--;
    while (step != schedule->steps && (--step)->kind != STEP_WAIT) {
        if (step->kind == STEP_NESTED) {
            nested_visit_awaited(step, visit, state);
        } else if (step_is_transfer(step->kind) && request_state(step->transfer.request) == REQUEST_ACTIVE) {
            bool sending = step_is_send(step->kind);
            struct envelope envelope =
                step_envelope(schedule, step, sending ? schedule->envelope.source : step->transfer.rank);
            visit(state, peer_at(request->endpoint, step->transfer.address), &envelope, sending);
        }
    }
}

void steps_release(struct endpoint *endpoint, const struct step steps[], size_t count)
{
    for (const struct step *step = steps; count > 0; step++, count--) {
        if (step_is_transfer(step->kind)) {
            datatype_release(step->transfer.data.type);
        } else if (step->kind == STEP_REDUCE || step->kind == STEP_USER_REDUCE) {
            datatype_release(step->reduce.result.type);
            op_release(step->reduce.op);
        } else if (step->kind == STEP_COPY) {
            datatype_release(step->copy.from.type);
            datatype_release(step->copy.to.type);
        } else if (step->kind == STEP_NESTED) {
            nested_release(endpoint, step);
        }
    }
}

void schedule_free(struct schedule *schedule)
{
    size_t count = 0;
    while (schedule->steps[count].kind != STEP_END)
        count++;
    steps_release(schedule->request.endpoint, schedule->steps, count);
    free(schedule);
}

static int start_again(struct request *request)
{
    schedule_start((struct schedule *)request);
    return MPI_SUCCESS;
}

static void destroy(struct request *request)
{
    schedule_free((struct schedule *)request);
}

const struct request_class schedule_class = {
    .start = start_again,
    .destroy = destroy,
    .visit_awaited = schedule_visit_awaited,
    .is_collective = true,
};
