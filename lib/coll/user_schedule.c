/* The user's schedules differ from the library's in two ways: a failure ends them, and they may nest requests. */
#include "coll/user_schedule.h"

#include "base/memory.h"
#include "coll/cache.h"

enum { USER_SCHEDULE_MAGIC = 0x53636864 };

struct user_schedule *user_schedule_create(struct comm_core *comm)
{
    struct user_schedule *schedule = allocate(sizeof *schedule);
    endpoint_lock(comm->endpoint);
    comm_core_retain(comm);
    int tag = (int)(history_of(comm)->started[SPACE_SCHEDULES]++ % FIRST_PLAIN_PERSISTENT_TAG);
    endpoint_unlock(comm->endpoint);
    *schedule = (struct user_schedule){.magic = USER_SCHEDULE_MAGIC, .tag = tag, .plan.comm = comm};
    return schedule;
}

int user_schedule_resolve(MPIX_Schedule handle, struct user_schedule **schedule)
{
    if (handle == MPIX_SCHEDULE_NULL)
        return fail(MPI_ERR_ARG, "the schedule is MPIX_SCHEDULE_NULL, as it is after a commit or a free");
    if (handle_is_predefined(handle) || ((struct user_schedule *)handle)->magic != USER_SCHEDULE_MAGIC)
        return fail(MPI_ERR_ARG, "%p is not a schedule", (void *)handle);
    *schedule = (struct user_schedule *)handle;
    return MPI_SUCCESS;
}

void user_schedule_call(struct user_schedule *schedule, int (*function)(void *state), void *state)
{
    struct instruction *instruction = plan_instruction(&schedule->plan, DO_USER_CALL);
    instruction->call.function = function;
    instruction->call.state = state;
}

int user_schedule_nest(struct user_schedule *schedule, struct request *request)
{
    if (!request->persistent)
        return fail(MPI_ERR_REQUEST, "the request is not persistent, so a schedule cannot start it");
    endpoint_lock(request->endpoint);
    request->references++;
    endpoint_unlock(request->endpoint);
    struct instruction *instruction = plan_instruction(&schedule->plan, DO_NESTED);
    instruction->nested.request = request;
    instruction->nested.endpoint = request->endpoint;
    instruction->nested.running = false;
    return MPI_SUCCESS;
}

void user_schedule_next_round(struct user_schedule *schedule)
{
    if (schedule->plan.instruction_count == schedule->round_start)
        return;
    plan_wait(&schedule->plan);
    plan_instruction(&schedule->plan, DO_END_IF_FAILED);
    schedule->round_start = schedule->plan.instruction_count;
}

int user_schedule_commit(struct user_schedule *schedule, MPI_Request *request)
{
    struct comm_core *comm = schedule->plan.comm;
    struct schedule *committed;
    endpoint_lock(comm->endpoint);
    int code = plan_finish(&schedule->plan, sizeof *committed, &schedule_class, &committed);
    if (code == MPI_SUCCESS)
        request_open_on(comm);
    endpoint_unlock(comm->endpoint);
    TRY(code);
    committed->request.persistent = true;

    committed->envelope.tag = schedule->tag;
    *request = request_handle(&committed->request); /* which takes over the reference to the communicator */
    free(schedule);
    return MPI_SUCCESS;
}

void user_schedule_abandon(struct user_schedule *schedule)
{
    struct endpoint *endpoint = schedule->plan.comm->endpoint;
    endpoint_lock(endpoint);
    plan_discard(&schedule->plan);
    comm_core_release(schedule->plan.comm);
    endpoint_unlock(endpoint);
    free(schedule);
}
