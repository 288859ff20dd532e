/* Writing schedules. Whatever can be decided before a step runs is decided here. */
#include "coll/plan.h"

#include "base/memory.h"

enum {
    FIRST_CAPACITY = 8,
    WORTH_WATCHING_FOR = 4 * KIB, /* a longer message takes its sender longer than a lane is watched */
};

struct step *plan_step(struct plan *plan, enum step_kind kind)
{
    if (plan->step_count == plan->capacity) {
        plan->capacity = max_size(2 * plan->capacity, FIRST_CAPACITY);
        plan->steps = reallocate(plan->steps, plan->capacity, sizeof *plan->steps);
    }
    plan->runs_user_code |= kind == STEP_USER_REDUCE || kind == STEP_USER_CALL || kind == STEP_NESTED;
    plan->round_is_open |= step_is_transfer(kind) || kind == STEP_NESTED;
    struct step *step = &plan->steps[plan->step_count++];
    step->kind = kind;
    return step;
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

static void add_transfer(struct plan *plan, enum step_kind kind, struct region data, int rank, bool across)
{
    if (rank == MPI_PROC_NULL)
        return;
    if (kind == STEP_SEND && data.type->contiguous && region_bytes(data) <= ONE_LINE_MESSAGE)
        kind = STEP_SEND_LINE;
    else if (kind == STEP_RECEIVE && data.type->contiguous && region_bytes(data) <= WORTH_WATCHING_FOR)
        kind = STEP_RECEIVE_BYTES;
    struct step *step = plan_step(plan, kind);
    step->transfer.data = region_simplified(data);
    step->transfer.space = plan->comm->is_inter && !across ? SPACE_LOCAL_SIDE : 0;
    step->transfer.rank = rank;
    step->transfer.address = (across ? plan->comm->remote : plan->comm->local)->addresses[rank];
    step->transfer.peer = NULL;
    step->transfer.place_in_round = plan->in_round++;
    plan->widest_round = max_size(plan->widest_round, plan->in_round);
    datatype_retain(step->transfer.data.type);
}

void plan_send(struct plan *plan, struct region data, int rank)
{
    add_transfer(plan, STEP_SEND, data, rank, false);
}

void plan_receive(struct plan *plan, struct region data, int rank)
{
    add_transfer(plan, STEP_RECEIVE, data, rank, false);
}

void plan_send_across(struct plan *plan, struct region data, int rank)
{
    add_transfer(plan, STEP_SEND, data, rank, true);
}

void plan_receive_across(struct plan *plan, struct region data, int rank)
{
    add_transfer(plan, STEP_RECEIVE, data, rank, true);
}

void plan_wait(struct plan *plan)
{
    if (plan->round_is_open)
        plan_step(plan, STEP_WAIT);
    plan->round_is_open = false;
    plan->in_round = 0;
}

void plan_reduce(struct plan *plan, struct op *op, struct region left, struct region right, struct region result)
{
    if (region_bytes(result) == 0)
        return;
    op_kernel *kernel = op_kernel_for(op, result.type);
    struct step *step = plan_step(plan, kernel ? STEP_KERNEL : op->predefined ? STEP_REDUCE : STEP_USER_REDUCE);
    step->reduce.left = left.at;
    step->reduce.right = right.at;
    step->reduce.result = result;
    step->reduce.kernel = kernel;
    step->reduce.op = op;
    if (!kernel) {
        datatype_retain(result.type);
        op_retain(op);
    }
}

void plan_reduce_on_arrival(struct plan *plan)
{
    if (plan->step_count < 3)
        return;
    struct step *reduction = &plan->steps[plan->step_count - 1], *receive = reduction - 2;
    if (reduction->kind != STEP_KERNEL || receive->kind != STEP_RECEIVE)
        return;
    const struct datatype *type = reduction->reduce.result.type;
    if (type->contiguous && sizeof(uint64_t) % (size_t)type->size == 0) { /* so that no part splits an element */
        receive->kind = STEP_RECEIVE_OPERAND;
        reduction->kind = STEP_LATE_KERNEL;
    }
}

void plan_copy(struct plan *plan, struct region from, struct region to)
{
    if ((region_bytes(from) == 0 && region_bytes(to) == 0) || (same_place(from, to) && from.type == to.type))
        return;
    struct step *step = plan_step(plan, STEP_COPY);
    step->copy.from = from;
    step->copy.to = to;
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
    for (struct step *step = schedule->steps; step->kind != STEP_END; step++) {
        if (step_is_send(step->kind) || step->kind == STEP_RECEIVE_BYTES)
            step->transfer.peer = peer_at(endpoint, step->transfer.address);
        if (step_is_transfer(step->kind))
            step->transfer.request = &transfers[step->transfer.place_in_round];
    }
}

int plan_finish(struct plan *plan, size_t object_bytes, const struct request_class *class, struct schedule **schedule)
{
    plan_wait(plan);
    size_t transfers_at = object_bytes + (plan->step_count + 1) * sizeof(struct step);
    size_t scratch_at = transfers_at + plan->widest_round * sizeof(struct request);
    size_t footprint = scratch_at + (plan->scratch_bytes ? CACHE_LINE + plan->scratch_bytes : 0);
    void *memory;
    TRY(try_allocate(footprint, "a collective's steps and scratch space", &memory));

    struct comm_core *comm = plan->comm;
    struct schedule *made = memory;
    request_init(&made->request, comm->endpoint, comm, class);
    made->steps = made->next = (struct step *)(void *)((char *)memory + object_bytes);
    made->runs_user_code = plan->runs_user_code;
    made->exact_lengths = plan->exact_lengths;
    made->envelope = (struct envelope){comm->context + SPACE_COLLECTIVES, comm->rank, 0};
    made->areas[AREA_ABSOLUTE] = made->areas[AREA_SEND] = made->areas[AREA_RECEIVE] = NULL;
    made->areas[AREA_SCRATCH] = (void *)round_up((uintptr_t)memory + scratch_at, CACHE_LINE);
    made->task = (struct user_task){.run = schedule_run_user_steps};
    made->footprint = footprint;
    if (plan->step_count)
        memcpy(made->steps, plan->steps, plan->step_count * sizeof(struct step));
    made->steps[plan->step_count].kind = STEP_END;
    connect_transfers(made, plan, (struct request *)(void *)((char *)memory + transfers_at));
    free(plan->steps);
    *schedule = made;
    return MPI_SUCCESS;
}

void plan_discard(struct plan *plan)
{
    steps_release(plan->comm->endpoint, plan->steps, plan->step_count);
    free(plan->steps);
}
