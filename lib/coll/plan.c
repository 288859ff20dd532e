/* Writing schedules. Whatever can be decided before an instruction runs is decided here. */
#include "coll/plan.h"

#include "base/memory.h"
#include "fifo/pool.h"

enum {
    FIRST_CAPACITY = 24,
    SMALL_SPARE = 4 * KIB,
    WORTH_WATCHING_FOR = 4 * KIB, /* a longer message takes its sender longer than a lane is watched */
};

static void grow(struct plan *plan)
{
    plan->capacity = max_size(2 * plan->capacity, FIRST_CAPACITY);
    if (!plan->instructions && plan->spare && plan->spare->instructions) {
        plan->instructions = plan->spare->instructions;
        plan->spare->instructions = NULL;
    } else {
        plan->instructions = reallocate(plan->instructions, plan->capacity, sizeof *plan->instructions);
    }
}

struct instruction *plan_instruction(struct plan *plan, enum instruction_kind kind)
{
    if (plan->instruction_count == plan->capacity)
        grow(plan);
    if (kind == DO_USER_REDUCE || kind == DO_USER_CALL || kind == DO_NESTED)
        plan->runs_user_code = true;
    if (instruction_is_transfer(kind) || kind == DO_NESTED)
        plan->round_is_open = true;
    struct instruction *instruction = &plan->instructions[plan->instruction_count++];
    instruction->kind = kind;
    return instruction;
}

struct region plan_scratch_like(struct plan *plan, struct region model)
{
    MPI_Count lowest;
    size_t bytes;
    buffer_span(&(struct buffer){NULL, model.count, model.type}, &lowest, &bytes);
    /* The base is aligned, wherever the data lies from it. A reduction may assign whole structs, padding and all. */
    size_t padding = model.type->contiguous ? 0 : CACHE_LINE;
    size_t first = round_up(plan->scratch_used + padding, CACHE_LINE) + (size_t)lowest % CACHE_LINE;
    plan->scratch_used = first + bytes + padding;
    plan->scratch_bytes = max_size(plan->scratch_bytes, plan->scratch_used);
    return (struct region){{(MPI_Count)first - lowest, AREA_SCRATCH}, model.count, model.type};
}

struct region plan_scratch_bytes(struct plan *plan, size_t bytes)
{
    return plan_scratch_like(plan, region_of_buffer(buffer_of_bytes(NULL, bytes), AREA_SCRATCH));
}

struct region plan_stage_like(struct plan *plan, struct region model)
{
    assert(model.type->contiguous);
    if (plan->stage_bytes == 0)
        plan_instruction(plan, DO_TAKE_STAGE);
    MPI_Count lowest = model.type->true_lb;
    size_t first =
        round_up(plan->stage_used, CACHE_LINE) + (size_t)lowest % CACHE_LINE; /* so that the base is aligned */
    plan->stage_used = first + region_bytes(model);
    plan->stage_bytes = max_size(plan->stage_bytes, max_size(plan->stage_used, 1));
    assert(plan->stage_bytes <= STAGE_BYTES);
    return (struct region){{(MPI_Count)first - lowest, AREA_STAGE}, model.count, model.type};
}

enum whose_rank { OUR_GROUP, OTHER_GROUP };

static void add_transfer(struct plan *plan, enum instruction_kind kind, struct region data, int rank,
                         enum whose_rank whose)
{
    if (rank == MPI_PROC_NULL)
        return;
    if (kind == DO_SEND && data.type->contiguous && region_bytes(data) <= ONE_LINE_MESSAGE)
        kind = DO_SEND_LINE;
    else if (kind == DO_RECEIVE && data.type->contiguous && region_bytes(data) <= WORTH_WATCHING_FOR)
        kind = DO_RECEIVE_BYTES;
    struct instruction *instruction = plan_instruction(plan, kind);
    instruction->transfer.data = region_simplified(data);
    instruction->transfer.space = plan->comm->is_inter && whose == OUR_GROUP ? SPACE_LOCAL_SIDE : 0;
    instruction->transfer.rank = rank;
    instruction->transfer.address =
        comm_core_address(plan->comm, whose == OUR_GROUP ? plan->comm->local : plan->comm->remote, rank);
    instruction->transfer.peer = NULL;
    instruction->transfer.place_in_round = plan->in_round++;
    plan->widest_round = max_size(plan->widest_round, plan->in_round);
    datatype_retain(instruction->transfer.data.type);
}

void plan_send(struct plan *plan, struct region data, int rank)
{
    add_transfer(plan, DO_SEND, data, rank, OUR_GROUP);
}

void plan_receive(struct plan *plan, struct region data, int rank)
{
    add_transfer(plan, DO_RECEIVE, data, rank, OUR_GROUP);
}

void plan_send_across(struct plan *plan, struct region data, int rank)
{
    add_transfer(plan, DO_SEND, data, rank, OTHER_GROUP);
}

void plan_receive_across(struct plan *plan, struct region data, int rank)
{
    add_transfer(plan, DO_RECEIVE, data, rank, OTHER_GROUP);
}

void plan_wait(struct plan *plan)
{
    if (plan->round_is_open)
        plan_instruction(plan, DO_WAIT);
    plan->round_is_open = false;
    plan->in_round = plan->lingering;
}

void plan_leave_sends(struct plan *plan)
{
    plan_instruction(plan, DO_LEAVE_SENDS);
    plan->lingering = plan->in_round;
}

void plan_rejoin_sends(struct plan *plan)
{
    plan_instruction(plan, DO_REJOIN_SENDS);
    plan->lingering = 0;
    plan->round_is_open = true;
}

static enum instruction_kind kind_of_reduction(const struct op *op, op_kernel *kernel)
{
    if (kernel)
        return DO_KERNEL;
    return op->predefined ? DO_REDUCE : DO_USER_REDUCE;
}

void plan_reduce(struct plan *plan, struct op *op, struct region left, struct region right, struct region result)
{
    if (region_bytes(result) == 0)
        return;
    plan->reduces = true;
    op_kernel *kernel = op_kernel_for(op, result.type);
    struct instruction *instruction = plan_instruction(plan, kind_of_reduction(op, kernel));
    instruction->reduce.left = left.at;
    instruction->reduce.right = right.at;
    instruction->reduce.result = result;
    instruction->reduce.kernel = kernel;
    instruction->reduce.op = op;
    if (!kernel) {
        datatype_retain(result.type);
        op_retain(op);
    }
}

void plan_reduce_on_arrival(struct plan *plan)
{
    if (plan->instruction_count < 3)
        return;
    struct instruction *reduction = &plan->instructions[plan->instruction_count - 1];
    struct instruction *receive = reduction - 2;
    if (reduction->kind != DO_KERNEL || receive->kind != DO_RECEIVE)
        return;
    const struct datatype *type = reduction->reduce.result.type;
    if (type->contiguous && sizeof(uint64_t) % (size_t)type->size == 0) { /* so that no part splits an element */
        receive->kind = DO_RECEIVE_OPERAND;
        reduction->kind = DO_LATE_KERNEL;
    }
}

void plan_copy(struct plan *plan, struct region from, struct region to)
{
    if ((region_bytes(from) == 0 && region_bytes(to) == 0) || (same_place(from, to) && from.type == to.type))
        return;
    struct instruction *instruction = plan_instruction(plan, DO_COPY);
    instruction->copy.from = from;
    instruction->copy.to = to;
    datatype_retain(from.type);
    datatype_retain(to.type);
}

static void connect_transfers(struct schedule *schedule, const struct plan *plan, struct request transfers[])
{
    struct endpoint *endpoint = plan->comm->endpoint;
    for (size_t i = 0; i < plan->widest_round; i++) {
        request_init(&transfers[i], endpoint, plan->comm, &receive_class);
        transfers[i].on_complete = plan->exact_lengths ? schedule_exact_transfer_done : schedule_transfer_done;
        transfers[i].owner = schedule;
    }
    for (struct instruction *instruction = schedule->instructions; instruction->kind != DO_END; instruction++) {
        if (instruction_is_send(instruction->kind) || instruction->kind == DO_RECEIVE_BYTES)
            instruction->transfer.peer = peer_at(endpoint, instruction->transfer.address);
        if (instruction_is_transfer(instruction->kind))
            instruction->transfer.request = &transfers[instruction->transfer.place_in_round];
    }
}

/* NULL unless it is about that large, or small anyway. Raises *bytes to what it has. */
static void *take_spare(struct spare_memory *spare, size_t *bytes)
{
    if (!spare || !spare->start || *bytes > spare->bytes || (*bytes < spare->bytes / 2 && spare->bytes > SMALL_SPARE))
        return NULL;
    void *memory = spare->start;
    *bytes = spare->bytes;
    spare->start = NULL;
    return memory;
}

int plan_finish(struct plan *plan, size_t object_bytes, const struct request_class *class, struct schedule **schedule)
{
    plan_wait(plan);
    if (plan->stage_bytes > 0)
        plan_instruction(plan, DO_LEAVE_STAGE);
    size_t transfers_at = object_bytes + (plan->instruction_count + 1) * sizeof(struct instruction);
    size_t scratch_at = transfers_at + plan->widest_round * sizeof(struct request);
    size_t scratch_bytes = round_up(plan->scratch_bytes, CACHE_LINE);
    size_t footprint = scratch_at;
    if (scratch_bytes + plan->stage_bytes > 0)
        footprint += CACHE_LINE + scratch_bytes + plan->stage_bytes;
    void *memory = take_spare(plan->spare, &footprint);
    if (!memory)
        memory = malloc(footprint);
    if (!memory)
        return fail(MPI_ERR_NO_MEM,
                    "out of memory: %zu bytes for a collective's instructions and scratch space were refused",
                    footprint);

    struct comm_core *comm = plan->comm;
    struct schedule *made = memory;
    request_init(&made->request, comm->endpoint, comm, class);
    made->instructions = (struct instruction *)(void *)((char *)memory + object_bytes);
    made->next = made->instructions;
    made->runs_user_code = plan->runs_user_code;
    made->computes = plan->reduces || plan->runs_user_code;
    made->exact_lengths = plan->exact_lengths;
    made->envelope = (struct envelope){comm->context + SPACE_SCHEDULES, comm->rank, 0};
    made->areas[AREA_ABSOLUTE] = NULL;
    made->areas[AREA_SEND] = NULL;
    made->areas[AREA_RECEIVE] = NULL;
    made->areas[AREA_SCRATCH] = (void *)round_up((uintptr_t)memory + scratch_at, CACHE_LINE);
    made->areas[AREA_STAGE] = address_plus(made->areas[AREA_SCRATCH], (MPI_Count)scratch_bytes);
    made->stage_bytes = plan->stage_bytes;
    made->task = (struct user_task){.run = schedule_run_user_instructions};
    made->footprint = footprint;
    made->lingering = 0;
    made->last_receive = NULL;
    made->stand_in = NULL;
    if (plan->instruction_count)
        memcpy(made->instructions, plan->instructions, plan->instruction_count * sizeof(struct instruction));
    made->instructions[plan->instruction_count].kind = DO_END;
    connect_transfers(made, plan, (struct request *)(void *)((char *)memory + transfers_at));
    if (plan->spare && !plan->spare->instructions && plan->capacity == FIRST_CAPACITY)
        plan->spare->instructions = plan->instructions;
    else
        free(plan->instructions);
    *schedule = made;
    return MPI_SUCCESS;
}

void plan_discard(struct plan *plan)
{
    instructions_release(plan->comm->endpoint, plan->instructions, plan->instruction_count);
    free(plan->instructions);
}
