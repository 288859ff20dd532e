/* The MPIX_Schedule_ calls. Their errors are raised on the schedule's communicator. */
#include "api/p2p_call.h"
#include "coll/user_schedule.h"

static int finish_on_schedule(MPIX_Schedule handle, const char *call, int code)
{
    struct user_schedule *schedule;
    if (code == MPI_SUCCESS)
        return MPI_SUCCESS;
    if (user_schedule_resolve(handle, &schedule) != MPI_SUCCESS)
        return raise_on_self(call, code);
    return raise_on_core(schedule->plan.comm, call, code);
}

#define ON_SCHEDULE(schedule, work) finish_on_schedule(schedule, CALL_NAME, WATCHED(work))

static int resolve_region(const void *base, MPI_Count count, MPI_Datatype type, struct region *region)
{
    struct buffer buffer;
    TRY(buffer_resolve(base, count, type, &buffer));
    *region = region_of_buffer(buffer, AREA_ABSOLUTE);
    return MPI_SUCCESS;
}

static int create(MPI_Comm handle, MPIX_Schedule *schedule)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(schedule);
    *schedule = (MPIX_Schedule)user_schedule_create(&comm->core);
    return MPI_SUCCESS;
}

int PMPIX_Schedule_create(MPI_Comm comm, MPIX_Schedule *schedule)
{
    return ON_COMM(comm, create(comm, schedule));
}

static int check_rank(const struct comm_core *comm, const char *role, int rank)
{
    if ((rank < 0 || rank >= comm->remote_size) && rank != MPI_PROC_NULL)
        return error_bad_rank(comm, role, rank);
    return MPI_SUCCESS;
}

static int add_send(MPIX_Schedule handle, const void *buf, MPI_Count count, MPI_Datatype type, int dest)
{
    struct user_schedule *schedule;
    struct region data;
    TRY(user_schedule_resolve(handle, &schedule));
    TRY(resolve_region(buf, count, type, &data));
    TRY(check_rank(schedule->plan.comm, "destination", dest));
    plan_send_across(&schedule->plan, data, dest);
    return MPI_SUCCESS;
}

int PMPIX_Schedule_send(MPIX_Schedule schedule, const void *buf, MPI_Count count, MPI_Datatype type, int dest)
{
    return ON_SCHEDULE(schedule, add_send(schedule, buf, count, type, dest));
}

static int add_receive(MPIX_Schedule handle, const void *buf, MPI_Count count, MPI_Datatype type, int source)
{
    struct user_schedule *schedule;
    struct region data;
    TRY(user_schedule_resolve(handle, &schedule));
    TRY(resolve_region(buf, count, type, &data));
    if (source == MPI_ANY_SOURCE)
        return fail(MPI_ERR_RANK, "a schedule cannot receive from MPI_ANY_SOURCE; name a source in 0..%d",
                    schedule->plan.comm->remote_size - 1);
    TRY(check_rank(schedule->plan.comm, "source", source));
    plan_receive_across(&schedule->plan, data, source);
    return MPI_SUCCESS;
}

int PMPIX_Schedule_recv(MPIX_Schedule schedule, void *buf, MPI_Count count, MPI_Datatype type, int source)
{
    return ON_SCHEDULE(schedule, add_receive(schedule, buf, count, type, source));
}

static int add_reduce(MPIX_Schedule handle, const void *in, void *inout, MPI_Count count, MPI_Datatype type, MPI_Op op)
{
    struct user_schedule *schedule;
    struct region left, right;
    struct op *resolved;
    TRY(user_schedule_resolve(handle, &schedule));
    TRY(resolve_region(in, count, type, &left));
    TRY(resolve_region(inout, count, type, &right));
    TRY(op_resolve(op, &resolved));
    TRY(op_check_for_reduction(resolved, right.type));
    plan_reduce(&schedule->plan, resolved, left, right, right);
    return MPI_SUCCESS;
}

int PMPIX_Schedule_reduce(MPIX_Schedule schedule, const void *in, void *inout, MPI_Count count, MPI_Datatype type,
                          MPI_Op op)
{
    return ON_SCHEDULE(schedule, add_reduce(schedule, in, inout, count, type, op));
}

static int add_copy(MPIX_Schedule handle, const void *from, void *to, MPI_Count count, MPI_Datatype type)
{
    struct user_schedule *schedule;
    struct region source, target;
    TRY(user_schedule_resolve(handle, &schedule));
    TRY(resolve_region(from, count, type, &source));
    TRY(resolve_region(to, count, type, &target));
    plan_copy(&schedule->plan, source, target);
    return MPI_SUCCESS;
}

int PMPIX_Schedule_copy(MPIX_Schedule schedule, const void *from, void *to, MPI_Count count, MPI_Datatype type)
{
    return ON_SCHEDULE(schedule, add_copy(schedule, from, to, count, type));
}

static int add_call(MPIX_Schedule handle, int (*function)(void *state), void *state)
{
    struct user_schedule *schedule;
    TRY(user_schedule_resolve(handle, &schedule));
    REQUIRE_POINTER(function);
    user_schedule_call(schedule, function, state);
    return MPI_SUCCESS;
}

int PMPIX_Schedule_call(MPIX_Schedule schedule, int (*function)(void *state), void *state)
{
    return ON_SCHEDULE(schedule, add_call(schedule, function, state));
}

static int add_request(MPIX_Schedule handle, MPI_Request persistent)
{
    struct user_schedule *schedule;
    struct request *request;
    TRY(user_schedule_resolve(handle, &schedule));
    TRY(request_resolve(persistent, &request));
    return user_schedule_nest(schedule, request);
}

int PMPIX_Schedule_request(MPIX_Schedule schedule, MPI_Request persistent)
{
    return ON_SCHEDULE(schedule, add_request(schedule, persistent));
}

static int next_round(MPIX_Schedule handle)
{
    struct user_schedule *schedule;
    TRY(user_schedule_resolve(handle, &schedule));
    user_schedule_next_round(schedule);
    return MPI_SUCCESS;
}

int PMPIX_Schedule_next_round(MPIX_Schedule schedule)
{
    return ON_SCHEDULE(schedule, next_round(schedule));
}

static int commit(MPIX_Schedule *schedule, MPI_Request *request)
{
    struct user_schedule *resolved;
    REQUIRE_POINTER(schedule);
    TRY(user_schedule_resolve(*schedule, &resolved));
    REQUIRE_POINTER(request);
    TRY(user_schedule_commit(resolved, request));
    *schedule = MPIX_SCHEDULE_NULL;
    return MPI_SUCCESS;
}

int PMPIX_Schedule_commit(MPIX_Schedule *schedule, MPI_Request *request)
{
    MPIX_Schedule given = schedule ? *schedule : MPIX_SCHEDULE_NULL;
    return ON_SCHEDULE(given, commit(schedule, request));
}

static int abandon(MPIX_Schedule *schedule)
{
    struct user_schedule *resolved;
    REQUIRE_POINTER(schedule);
    TRY(user_schedule_resolve(*schedule, &resolved));
    user_schedule_abandon(resolved);
    *schedule = MPIX_SCHEDULE_NULL;
    return MPI_SUCCESS;
}

int PMPIX_Schedule_free(MPIX_Schedule *schedule)
{
    return ON_SELF(abandon(schedule));
}
