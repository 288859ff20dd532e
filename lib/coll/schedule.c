/* A failure is noted and the instructions go on, so that other ranks get their messages. */
#include "coll/schedule.h"

#include "base/copy.h"
#include "base/memory.h"
#include "coll/fingerprint.h"
#include "coll/nested.h"
#include "endpoint/failures.h"
#include "fifo/pool.h"

static ALWAYS_INLINE struct buffer buffer_at(const struct schedule *schedule, const struct region *region)
{
    return (struct buffer){address_at(schedule, &region->at), region->count, region->type};
}

static ALWAYS_INLINE void note_outcome(struct schedule *schedule, int code)
{
    if (unlikely(code != MPI_SUCCESS) && (schedule->request.outcome.error == MPI_SUCCESS || error_is_failure(code)))
        schedule->request.outcome.error = code;
}

/* What a rank holds after a failure is not to be trusted. It sends empty messages instead, which fail in turn. After a
 * death or a revocation it sends nothing, since the others are told not to wait. */
static ALWAYS_INLINE bool withholds_data(const struct schedule *schedule)
{
    int error = schedule->request.outcome.error;
    return unlikely(error != MPI_SUCCESS) && (schedule->exact_lengths || error_is_failure(error));
}

/* The call may return before any turn, so a network write is put off only to share it with the next instruction. */
static bool send_at_once(const struct schedule *schedule, const struct instruction *instruction)
{
    struct peer *peer = instruction->transfer.peer;
    struct buffer data = buffer_at(schedule, &instruction->transfer.data);
    bool sent = send_in_one_packet(peer, instruction_envelope(schedule, instruction, schedule->envelope.source),
                                   data.base, data.count, data.type);
    if (peer->path == PATH_NETWORK &&
        !(instruction_is_send(instruction[1].kind) && instruction[1].transfer.peer == peer))
        peer_flush(peer);
    return sent;
}

static bool sends_same_data(const struct instruction *send, const struct instruction *other)
{
    return instruction_is_send(other->kind) && other->transfer.data.at.area == send->transfer.data.at.area &&
           other->transfer.data.at.offset == send->transfer.data.at.offset;
}

static bool is_sent_to_several(const struct schedule *schedule, const struct instruction *send)
{
    return sends_same_data(send, send + 1) || (send > schedule->instructions && sends_same_data(send, send - 1));
}

static OUT_OF_LINE void start_send(struct schedule *schedule, const struct instruction *instruction)
{
    struct buffer data = buffer_at(schedule, &instruction->transfer.data);
    if (withholds_data(schedule)) {
        if (error_is_failure(schedule->request.outcome.error))
            return;
        data.count = 0;
    } else if (send_at_once(schedule, instruction)) {
        return;
    }
    struct request *send = instruction->transfer.request;
    send->class = &send_class;
    send_aim(send, instruction->transfer.peer, instruction_envelope(schedule, instruction, schedule->envelope.source),
             &data);
    send->is_at_hand = schedule->envelope.context % SPACE_COUNT == SPACE_BLOCKING_COLLECTIVES &&
                       !is_sent_to_several(schedule, instruction);
    schedule->pending++;
    send_start(send);
    peer_flush(instruction->transfer.peer);
}

static ALWAYS_INLINE void start_receive(struct schedule *schedule, const struct instruction *instruction,
                                        const struct request_class *class)
{
    struct buffer data = buffer_at(schedule, &instruction->transfer.data);
    struct request *receive = instruction->transfer.request;
    receive->class = class;
    receive_aim(receive, instruction_envelope(schedule, instruction, instruction->transfer.rank), &data);
    schedule->pending++;
    schedule->last_receive = instruction;
    receive_start(receive);
}

/* Reduces straight from a packet or from the sender's buffer, which spares a pass through memory. */
static void absorb_operand(struct request *receive, size_t offset, const void *data, size_t bytes)
{
    struct schedule *schedule = receive->owner;
    const struct instruction *reduction = schedule->absorbing + 2;
    const char *left = address_at(schedule, &reduction->reduce.left) + offset;
    const char *right = address_at(schedule, &reduction->reduce.right) + offset;
    char *result = address_at(schedule, &reduction->reduce.result.at) + offset;
    if (left == (const char *)receive->buffer.base + offset)
        left = data;
    else
        right = data;
    float_mode own = float_mode_switch(schedule->float_mode);
    reduction->reduce.kernel(left, right, result, bytes / (size_t)reduction->reduce.result.type->size);
    float_mode_switch_back(own, schedule->float_mode);
    schedule->has_absorbed = true;
}

static const struct request_class operand_class = {.absorb = absorb_operand};

/* Makes three operands of MPI's two. A result that replaces the left operand goes by way of the right one. */
static OUT_OF_LINE void reduce_by_op(const struct schedule *schedule, const struct instruction *instruction)
{
    struct buffer result = buffer_at(schedule, &instruction->reduce.result);
    struct buffer right = result;
    const char *left = address_at(schedule, &instruction->reduce.left);
    right.base = address_at(schedule, &instruction->reduce.right);
    if (right.base == result.base) {
        op_apply(instruction->reduce.op, left, &result);
    } else if (left == result.base) {
        op_apply(instruction->reduce.op, left, &right);
        buffer_copy(&right, &result, 0, buffer_bytes(&result));
    } else {
        buffer_copy(&right, &result, 0, buffer_bytes(&result));
        op_apply(instruction->reduce.op, left, &result);
    }
}

static COLD int error_too_short(size_t bytes, size_t expected)
{
    return fail(MPI_ERR_OTHER, "%zu bytes came where this rank expects %zu; all ranks must give the same amount%s",
                bytes, expected, bytes ? "" : ", and one that has seen them differ sends nothing");
}

static OUT_OF_LINE void copy(struct schedule *schedule, const struct instruction *instruction)
{
    struct buffer from = buffer_at(schedule, &instruction->copy.from);
    struct buffer to = buffer_at(schedule, &instruction->copy.to);
    size_t bytes = buffer_bytes(&from);
    size_t room = buffer_bytes(&to);
    if (unlikely(bytes > room)) {
        note_outcome(schedule,
                     fail(MPI_ERR_TRUNCATE, "this rank sends itself %zu bytes, but has room for %zu", bytes, room));
        bytes = room;
    } else if (unlikely(bytes < room) && schedule->exact_lengths) {
        note_outcome(schedule, error_too_short(bytes, room));
    }
    if (bytes && buffer_is_contiguous(&from) && buffer_is_contiguous(&to))
        copy_data(buffer_start(&to), buffer_start(&from), bytes);
    else if (bytes)
        buffer_copy(&from, &to, 0, bytes);
}

bool instruction_run_at_once(struct schedule *schedule, const struct instruction *instruction)
{
    if (instruction->kind == DO_COPY && region_bytes(instruction->copy.from) == region_bytes(instruction->copy.to))
        copy(schedule, instruction);
    else if (instruction->kind == DO_REDUCE)
        reduce_by_op(schedule, instruction);
    else
        return instruction->kind == DO_SEND && send_at_once(schedule, instruction);
    return true;
}

void schedule_begin_user_code(struct schedule *schedule)
{
    user_operation_begin(schedule->request.comm, &schedule->task);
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

/* If the endpoint's stage is busy, the schedule makes do with memory of its own. */
static OUT_OF_LINE void take_stage(struct schedule *schedule)
{
    struct endpoint *endpoint = schedule->request.endpoint;
    if (endpoint->stage_is_taken)
        return;
    void *stage = pool_provide_stage(&endpoint->stage, schedule->stage_bytes);
    if (!stage)
        return;
    schedule->stand_in = schedule->areas[AREA_STAGE];
    schedule->areas[AREA_STAGE] = stage;
    endpoint->stage_is_taken = true;
}

static void leave_stage(struct schedule *schedule)
{
    if (!schedule->stand_in)
        return;
    schedule->areas[AREA_STAGE] = schedule->stand_in;
    schedule->stand_in = NULL;
    schedule->request.endpoint->stage_is_taken = false;
}

static void resume_after_nested(struct schedule *schedule, int code);

/* The extra one in `pending` keeps a transfer that completes at once from entering this function again. */
void schedule_advance(struct schedule *schedule)
{
    for (struct instruction *instruction = schedule->next;; instruction++) {
        switch (instruction->kind) {
        case DO_SEND_LINE:
            if (likely(!withholds_data(schedule) && instruction_send_line(schedule, instruction)))
                break;
            /* fall through */
        case DO_SEND:
            start_send(schedule, instruction);
            break;
        case DO_RECEIVE_BYTES:
        case DO_RECEIVE:
            start_receive(schedule, instruction, &receive_class);
            break;
        case DO_RECEIVE_OPERAND:
            schedule->absorbing = instruction;
            schedule->has_absorbed = false;
            start_receive(schedule, instruction, &operand_class);
            break;
        case DO_WAIT:
            if (schedule->pending == 1)
                break;
            schedule->pending--;
            schedule->next = instruction + 1;
            return;
        case DO_LEAVE_SENDS:
            schedule->lingering = schedule->pending - 1;
            schedule->pending = 1;
            break;
        case DO_REJOIN_SENDS:
            schedule->pending += schedule->lingering;
            schedule->lingering = 0;
            break;
        case DO_TAKE_STAGE:
            take_stage(schedule);
            break;
        case DO_LEAVE_STAGE:
            leave_stage(schedule);
            break;
        case DO_KERNEL:
            instruction_apply_kernel(schedule, instruction);
            break;
        case DO_LATE_KERNEL:
            if (!schedule->has_absorbed)
                instruction_apply_kernel(schedule, instruction);
            break;
        case DO_REDUCE:
            reduce_by_op(schedule, instruction);
            break;
        case DO_COPY:
            copy(schedule, instruction);
            break;
        case DO_USER_REDUCE:
        case DO_USER_CALL:
            schedule->next = instruction;
            user_task_submit(schedule->request.endpoint, &schedule->task);
            return;
        case DO_NOTIFY:
            instruction->notify.function(instruction->notify.state);
            break;
        case DO_NESTED:
            schedule->pending++;
            nested_start(schedule, instruction, resume_after_nested);
            break;
        case DO_END_IF_FAILED:
            if (likely(schedule->request.outcome.error == MPI_SUCCESS))
                break;
            /* fall through */
        case DO_END:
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
    if (schedule->pending > 1) {
        schedule->pending--;
        return;
    }
    /* The machine takes over the last count as its own. */
    if (!schedule->computes) {
        schedule_advance(schedule);
        return;
    }
    float_mode mode = schedule->float_mode;
    float_mode own = float_mode_switch(mode);
    schedule_advance(schedule); /* which may free it */
    float_mode_switch_back(own, mode);
}

static void resume_after_nested(struct schedule *schedule, int code)
{
    resume(schedule, code);
}

/* A different call explains more than the different length that may come with it. */
static ALWAYS_INLINE int outcome_of(const struct request *transfer)
{
    const struct schedule *schedule = transfer->owner;
    if (transfer->class != &send_class && unlikely(transfer->outcome.tag != schedule->envelope.tag))
        return error_different_calls(transfer->comm, schedule->envelope.tag, transfer->outcome.source,
                                     transfer->outcome.tag);
    return transfer->outcome.error;
}

void schedule_transfer_done(struct request *transfer)
{
    resume(transfer->owner, outcome_of(transfer));
}

void schedule_exact_transfer_done(struct request *transfer)
{
    int code = outcome_of(transfer);
    size_t expected = buffer_bytes(&transfer->buffer);
    if (transfer->class != &send_class && unlikely(transfer->outcome.bytes < expected) && code == MPI_SUCCESS)
        code = error_too_short(transfer->outcome.bytes, expected);
    struct schedule *schedule = transfer->owner;
    if (unlikely(schedule->lingering > 0) && transfer->class == &send_class)
        schedule->lingering--;
    else
        resume(schedule, code);
}

/* Runs without the lock. Transfers may complete meanwhile, but they touch neither `next` nor the instructions. */
bool schedule_run_user_instructions(struct user_task *task)
{
    struct schedule *schedule = CONTAINER_OF(task, struct schedule, task);
    struct endpoint *endpoint = schedule->request.endpoint;
    struct instruction *instruction = schedule->next;
    int code = MPI_SUCCESS;
    if (instruction->kind == DO_USER_CALL) {
        code = instruction->call.function(instruction->call.state);
        instruction++;
    } else {
        for (; instruction->kind == DO_USER_REDUCE; instruction++)
            reduce_by_op(schedule, instruction);
    }
    endpoint_lock(endpoint);
    note_outcome(schedule, code);
    schedule->next = instruction;
    schedule_advance(schedule);
    endpoint_unlock(endpoint);
    endpoint_wake(endpoint);
    return true;
}

static void visit_instruction(const struct schedule *schedule, const struct instruction *instruction,
                              awaited_visitor *visit, void *state)
{
    if (instruction->kind == DO_NESTED)
        nested_visit_awaited(instruction, visit, state);
    if (!instruction_is_transfer(instruction->kind) || request_state(instruction->transfer.request) != REQUEST_ACTIVE)
        return;
    bool sending = instruction_is_send(instruction->kind);
    int source = sending ? schedule->envelope.source : instruction->transfer.rank;
    struct envelope envelope = instruction_envelope(schedule, instruction, source);
    visit(state, peer_at(schedule->request.endpoint, instruction->transfer.address), &envelope, sending);
}

/* Goes backwards through the round that is under way. */
void schedule_visit_awaited(const struct request *request, awaited_visitor *visit, void *state)
{
    const struct schedule *schedule = (const struct schedule *)request;
    const struct instruction *instructions = schedule->instructions;
    ptrdiff_t place = schedule->next - instructions - 1;
    if (place >= 0 && instructions[place].kind == DO_WAIT)
        place--;
    for (; place >= 0 && instructions[place].kind != DO_WAIT; place--) {
        if (instructions[place].kind == DO_REJOIN_SENDS) /* the sends that were left lie some rounds back */
            while (instructions[place].kind != DO_LEAVE_SENDS)
                place--;
        visit_instruction(schedule, &instructions[place], visit, state);
    }
}

void instructions_release(struct endpoint *endpoint, const struct instruction instructions[], size_t count)
{
    for (const struct instruction *instruction = instructions; count > 0; instruction++, count--) {
        if (instruction_is_transfer(instruction->kind)) {
            datatype_release(instruction->transfer.data.type);
        } else if (instruction->kind == DO_REDUCE || instruction->kind == DO_USER_REDUCE) {
            datatype_release(instruction->reduce.result.type);
            op_release(instruction->reduce.op);
        } else if (instruction->kind == DO_COPY) {
            datatype_release(instruction->copy.from.type);
            datatype_release(instruction->copy.to.type);
        } else if (instruction->kind == DO_NESTED) {
            nested_release(endpoint, instruction);
        }
    }
}

void schedule_release(struct schedule *schedule)
{
    size_t count = 0;
    while (schedule->instructions[count].kind != DO_END)
        count++;
    instructions_release(schedule->request.endpoint, schedule->instructions, count);
}

void schedule_free(struct schedule *schedule)
{
    schedule_release(schedule);
    free(schedule);
}

static int start_again(struct request *request)
{
    struct schedule *schedule = (struct schedule *)request;
    request->outcome.error =
        context_is_revoked(request->endpoint, request->comm->context) ? MPIX_ERR_REVOKED : MPI_SUCCESS;
    schedule_start_at(schedule, schedule->instructions);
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
