/* The library's own collectives, as the calls that a user would make. */
#include "coll/collective.h"

#include "coll/algorithms.h"
#include "coll/cache.h"
#include "coll/forms.h"
#include "coll/nested.h"

#define GIVEN(buffer) UNIFORM((buffer).base, (buffer).count, (buffer).type ? (buffer).type->handle : MPI_DATATYPE_NULL)

static int on_side(const struct comm_core *comm, enum side side)
{
    return comm->is_inter && side == LOCAL_SIDE ? WITHIN_ONE_GROUP : 0;
}

int coll_barrier(struct comm_core *comm, enum side side)
{
    return call_run(comm, &(struct call){.kind = COLL_BARRIER | on_side(comm, side)}, NULL);
}

int coll_bcast(struct comm_core *comm, enum side side, struct buffer buffer, int root)
{
    return call_run(comm, CALL(COLL_BCAST | on_side(comm, side), .receive = GIVEN(buffer), .root = root), NULL);
}

int coll_allreduce(struct comm_core *comm, enum side side, struct buffer send, struct buffer receive, struct op *op)
{
    struct buffer input = {send.base, receive.count, receive.type};
    return call_run(
        comm,
        CALL(COLL_ALLREDUCE | on_side(comm, side), .send = GIVEN(input), .receive = GIVEN(receive), .op = op->handle),
        NULL);
}

int coll_allgather(struct comm_core *comm, enum side side, struct buffer send, struct buffer receive)
{
    return call_run(comm, CALL(COLL_ALLGATHER | on_side(comm, side), .send = GIVEN(send), .receive = GIVEN(receive)),
                    NULL);
}

int coll_alltoall(struct comm_core *comm, struct buffer send, struct buffer receive)
{
    return call_run(comm, CALL(COLL_ALLTOALL, .send = GIVEN(send), .receive = GIVEN(receive)), NULL);
}

/* Of two groups, the one whose first rank has the lower address mints. */
static void plan_context(struct plan *plan, uint64_t *context)
{
    struct comm_core *comm = plan->comm;
    struct region data = region_of_buffer(buffer_of_bytes(context, sizeof *context), AREA_ABSOLUTE);
    if (comm->rank == 0 && comm->local->addresses[0] <= comm->remote->addresses[0]) {
        *context = context_mint();
        plan_send_across(plan, data, comm->is_inter ? 0 : MPI_PROC_NULL);
    } else if (comm->rank == 0) {
        plan_receive_across(plan, data, 0);
        plan_wait(plan);
    }
    spread_by_hierarchy(plan, data, 0);
    plan_wait(plan);
}

int coll_share_context(struct comm_core *comm, uint64_t *context, void (*finish)(void *state), void *state,
                       struct request **request)
{
    struct plan plan = {.comm = comm};
    plan_context(&plan, context);
    struct instruction *instruction = plan_instruction(&plan, DO_NOTIFY);
    instruction->notify.function = finish;
    instruction->notify.state = state;
    struct schedule *schedule;
    endpoint_lock(comm->endpoint);
    int code = plan_finish(&plan, sizeof *schedule, &schedule_class, &schedule);
    if (code == MPI_SUCCESS) {
        comm_core_retain(comm);
        request_open_on(comm);
        history_enter(history_of(comm), schedule, SPACE_NONBLOCKING_COLLECTIVES,
                      fingerprint_of(comm, CALL(COLL_BCAST, .root = 0)));
        *request = &schedule->request;
        schedule_start(schedule);
    } else {
        plan_discard(&plan);
    }
    endpoint_unlock(comm->endpoint);
    return code;
}

int coll_configure(void)
{
    nested_register_handler();
    return algorithms_force(settings.algorithms);
}
