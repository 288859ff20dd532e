/* Starting, ending and aborting. */
#include "api/raise.h"
#include "base/rank_host.h"
#include "base/seed.h"
#include "comm/lifetime.h"
#include "comm/recovery.h"
#include "comm/routes.h"
#include "comm/wireup.h"
#include "dynamic/connection.h"
#include "fifo/pool.h"
#include "progress/baton.h"
#include "progress/survival.h"
#include "runtime/foreign_abi.h"
#include "runtime/job.h"

#include <stdio.h>

static int init(const void *caller)
{
    TRY(check_caller_abi(caller));
    if (job_is_seeded()) { /* a thread rank runs by turns from here on */
        baton_enter_call();
        baton_leave_call();
    }
    TRY(world_start());
    if (job.parent_port && !thread_world_rank())
        TRY(connect_to_parent());
    if (job.survives && hosted_rank()) {
        wireup_connect_to_all(hosted_rank()->everyone);
        comm_agree(comm_of_core(hosted_rank()->everyone), &(int){0});
    } else if (job.survives && !thread_world_rank()) {
        wireup_connect_to_all(&comm_world->core);
        survival_meet(MEETING_STARTED); /* a death before this ends the job */
    }
    return MPI_SUCCESS;
}

static THREAD_LOCAL const char *outer_call; /* that has called MPI_Init, and that errors should name */

int PMPI_Init(int *argc UNUSED, char ***argv UNUSED)
{
    const char *call = outer_call ? outer_call : CALL_NAME;
    if (!may_block(call))
        return finish_on_self(call, error_blocking_in_step());
    return finish_on_self(call, init(__builtin_return_address(0)));
}

int PMPIX_Init_endpoints(int *argc, char ***argv)
{
    outer_call = CALL_NAME;
    int code = MPI_Init(argc, argv); /* not PMPI_Init, since this is where profiling tools start */
    outer_call = NULL;
    return code;
}

static int answer(int *place, const char *name, int value)
{
    TRY(require_argument(place, name));
    *place = value;
    return MPI_SUCCESS;
}

static int init_thread(const void *caller, int required, int *provided)
{
    if (required == MPI_THREAD_MULTIPLE)
        routes_enable();
    TRY(answer(provided, "provided", MPI_THREAD_MULTIPLE));
    TRY(init(caller));
    if (required == MPI_THREAD_MULTIPLE && !thread_world_rank())
        atomic_store(&pool.header->asks_for_threads, true);
    return MPI_SUCCESS;
}

int PMPI_Init_thread(int *argc UNUSED, char ***argv UNUSED, int required, int *provided)
{
    return ON_SELF(BLOCKING(init_thread(__builtin_return_address(0), required, provided)));
}

int PMPI_Finalize(void)
{
    return ON_SELF(BLOCKING(world_stop()));
}

int PMPI_Initialized(int *flag)
{
    return ON_SELF(answer(flag, "flag", world_state_of_caller() != WORLD_UNBORN));
}

int PMPI_Finalized(int *flag)
{
    return ON_SELF(answer(flag, "flag", world_state_of_caller() == WORLD_FINALIZED));
}

int PMPI_Query_thread(int *provided)
{
    return ON_SELF(answer(provided, "provided", MPI_THREAD_MULTIPLE));
}

int PMPI_Is_thread_main(int *flag)
{
    return ON_SELF(answer(flag, "flag", world_is_main_thread()));
}

/* The whole job ends, whatever the communicator. */
int PMPI_Abort(MPI_Comm comm UNUSED, int errorcode)
{
    char reason[64];
    snprintf(reason, sizeof reason, "MPI_Abort was called with the code %d", errorcode);
    bool would_read_as_success = errorcode != 0 && errorcode % 256 == 0; /* an exit status has eight bits */
    job_abort(would_read_as_success ? 1 : errorcode, reason);
}
