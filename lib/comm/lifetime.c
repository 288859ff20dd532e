#include "comm/lifetime.h"

#include "base/hooks.h"
#include "base/memory.h"
#include "coll/collective.h"
#include "comm/endpoint_set.h"
#include "comm/rank_table.h"
#include "fifo/pool.h"
#include "net/liveness.h"
#include "progress/engine.h"
#include "progress/monitor.h"
#include "progress/parting.h"
#include "progress/user_code.h"
#include "runtime/job.h"
#include "runtime/loader_hook.h"

#include <unistd.h>

static pthread_mutex_t lifetime_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t main_thread;
static struct roster *all_processes;
static pid_t session_user; /* the process that has had a session; a child that it forks must not stop anything */
static int open_sessions;

bool world_is_main_thread(void)
{
    const struct endpoint *rank = thread_world_rank();
    return world_state_of_caller() == WORLD_RUNNING &&
           (rank ? rank->main_thread == thread_self() : pthread_equal(main_thread, pthread_self()));
}

enum world_state world_state_of_caller(void)
{
    return thread_world_rank() ? (enum world_state)atomic_load(&thread_world_rank()->own_world_state) : world_state();
}

struct roster *roster_of_world(void)
{
    return all_processes;
}

static int start_library(void)
{
    user_code_forbid(false);
    if (library_is_running())
        return engine_resume();
    TRY(check_loader_was_not_missed());
    TRY(engine_start());
    TRY(coll_configure());
    TRY(watch_start());
    address_t *addresses = allocate_zeroed((size_t)job.size, sizeof *addresses);
    for (int rank = 0; rank < job.size; rank++)
        addresses[rank] = address_of(job.first + rank, 0);
    all_processes = roster_of(addresses, job.size);
    free(addresses);
    if (job.host_size < job.size && settings.transport != TRANSPORT_UCX)
        TRY(bootstrap_gather_locations(all_processes));
    library_set_running(true);
    return MPI_SUCCESS;
}

static void stop_library(void)
{
    watch_stop();
    user_code_forbid(true);
    library_set_running(false);
    comms_expire();
    roster_release(all_processes);
    all_processes = NULL;
    engine_stop();
}

/* A process may open another session without the others, so the library stays until it exits. */
static void suspend_if_unused(void)
{
    if (open_sessions == 0 && world_state() != WORLD_RUNNING)
        engine_suspend();
}

/* After the program's own exit handlers, which may close sessions, and before UCX's. */
__attribute__((destructor)) static void stop_at_exit(void)
{
    if (getpid() == session_user && world_state() != WORLD_RUNNING && open_sessions == 0)
        stop_library();
}

int library_start_for_session(void)
{
    pthread_mutex_lock(&lifetime_lock);
    int error = start_library();
    if (!error) {
        session_user = getpid();
        open_sessions++;
    }
    pthread_mutex_unlock(&lifetime_lock);
    return error;
}

void library_end_session(void)
{
    pthread_mutex_lock(&lifetime_lock);
    open_sessions--;
    suspend_if_unused();
    pthread_mutex_unlock(&lifetime_lock);
}

static int start_world(void)
{
    if (world_state_of_caller() != WORLD_UNBORN)
        return fail(MPI_ERR_OTHER,
                    "MPI %s; a process initializes it only once, and MPI_Initialized tells whether it has",
                    world_state_of_caller() == WORLD_RUNNING ? "is already initialized" : "has been finalized");
    struct endpoint *rank = thread_world_rank();
    if (rank) {
        rank->main_thread = thread_self();
        atomic_store(&rank->own_world_state, WORLD_RUNNING);
        return MPI_SUCCESS;
    }

    TRY(start_library());
    liveness_note_meeting(all_processes->addresses, all_processes->size);
    struct endpoint *first = endpoint_at(0);
    comm_world = comm_new(first, CONTEXT_WORLD, all_processes, NULL, NULL);
    comm_world->core.handle = MPI_COMM_WORLD;
    comm_core_set_name(&comm_world->core, "MPI_COMM_WORLD");
    endpoint_give_self(first, NULL);
    main_thread = pthread_self();
    world_set_state(WORLD_RUNNING);
    return MPI_SUCCESS;
}

int world_start(void)
{
    pthread_mutex_lock(&lifetime_lock);
    int error = start_world();
    pthread_mutex_unlock(&lifetime_lock);
    return error;
}

static int stop_rank(struct endpoint *rank)
{
    if (world_state_of_caller() != WORLD_RUNNING)
        return fail(MPI_ERR_OTHER, "with mpix_world=endpoints it ends this thread's rank, which %s",
                    world_state_of_caller() == WORLD_UNBORN ? "has not called MPI_Init" : "has called it before");
    TRY(attributes_delete_all(comm_attribute_holder(comm_of_core(rank->self))));
    TRY(attributes_delete_all(comm_attribute_holder(comm_of_core(rank->everyone))));
    TRY(coll_barrier(rank->everyone, BOTH_SIDES));
    if (settings.checks && open_sessions == 0)
        TRY(check_nothing_is_left(rank));
    atomic_store(&rank->own_world_state, WORLD_FINALIZED);
    return MPI_SUCCESS;
}

static int meet_in_band(void)
{
    return bootstrap_barrier(all_processes);
}

/* Delete callbacks may use all of MPI, so they run first, and those of MPI_COMM_SELF before any other. */
int world_stop(void)
{
    TRY(world_require());
    bool is_for_process = world_state_of_caller() != WORLD_RUNNING && pthread_equal(main_thread, pthread_self());
    if (thread_world_rank() && !is_for_process)
        return stop_rank(thread_world_rank());
    struct endpoint *first = endpoint_at(0);
    struct comm *self = comm_of_core(first->self), *world = comm_world;
    endpoint_detach();
    TRY(attributes_delete_all(comm_attribute_holder(self)));
    TRY(endpoint_set_delete_attributes());
    TRY(attributes_delete_all(comm_attribute_holder(world)));
    TRY(coll_barrier(&world->core, BOTH_SIDES));
    bool any_reattached = job.has_reattached;
    struct buffer vote = {&any_reattached, 1, datatype_predefined(MPI_C_BOOL)};
    TRY(coll_allreduce(&world->core, BOTH_SIDES, (struct buffer){.base = MPI_IN_PLACE}, vote, op_predefined(MPI_LOR)));
    int error = watch_write_files(&world->core);
    if (settings.checks && open_sessions == 0)
        TRY(check_nothing_is_left(NULL));
    user_code_forbid(true);
    endpoint_set_dissolve();
    if (open_sessions == 0)
        monitors_remove_all();
    TRY(comm_free(self));
    first->self = NULL;
    TRY(comm_free(world));
    comm_world = NULL;

    if (!session_user)
        atomic_store(&pool.header->phase, PHASE_FINALIZING);
    error = first_error(error, parting_meet(!session_user, any_reattached ? meet_in_band : NULL));
    pthread_mutex_lock(&lifetime_lock);
    if (!session_user)
        stop_library();
    world_set_state(WORLD_FINALIZED);
    user_code_forbid(open_sessions == 0);
    if (session_user)
        suspend_if_unused();
    pthread_mutex_unlock(&lifetime_lock);
    return error;
}
