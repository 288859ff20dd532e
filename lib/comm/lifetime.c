#include "comm/lifetime.h"

#include "base/hooks.h"
#include "base/memory.h"
#include "coll/collective.h"
#include "comm/closing.h"
#include "comm/endpoint_set.h"
#include "comm/failure_sweep.h"
#include "comm/rank_table.h"
#include "comm/recovery.h"
#include "comm/wireup.h"
#include "fifo/pool.h"
#include "net/liveness.h"
#include "progress/dealer.h"
#include "progress/engine.h"
#include "progress/helper.h"
#include "progress/monitor.h"
#include "progress/parting.h"
#include "progress/survival.h"
#include "progress/user_code.h"
#include "runtime/job.h"
#include "runtime/loader_hook.h"

#include <unistd.h>

static pthread_mutex_t lifetime_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t main_thread;
static struct roster *all_processes;
static pid_t stays_in; /* the process, if the library stays until it exits; a forked child must not stop anything */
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
    closing_register_handlers();
    failure_sweep_open();
    TRY(engine_start());
    TRY(coll_configure());
    TRY(watch_start());
    address_t *addresses = allocate_zeroed((size_t)job.size, sizeof *addresses);
    for (int rank = 0; rank < job.size; rank++)
        addresses[rank] = address_of(job.first + rank, 0);
    all_processes = roster_of(addresses, job.size);
    free(addresses);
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
    wireup_forget();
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
    if (getpid() == stays_in && world_state() != WORLD_RUNNING && open_sessions == 0)
        stop_library();
}

int library_start_for_session(void)
{
    pthread_mutex_lock(&lifetime_lock);
    int error = getenv(ARBITER_VARIABLE)
                    ? fail(MPI_ERR_UNSUPPORTED_OPERATION, "a job under -survive cannot have sessions; use MPI_Init")
                    : start_library();
    if (!error) {
        stays_in = getpid();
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
    TRY(wireup_job());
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

/* A barrier fails on all ranks if one has revoked the communicator before. An agreement cannot fail to meet. */
static int meet_other_ranks(struct comm *everyone)
{
    int error = job.survives ? MPIX_ERR_PROC_FAILED : coll_barrier(&everyone->core, BOTH_SIDES);
    if (!error_is_failure(error))
        return error;
    comm_agree(everyone, &(int){0});
    return MPI_SUCCESS;
}

static int stop_rank(struct endpoint *rank)
{
    if (world_state_of_caller() != WORLD_RUNNING)
        return fail(MPI_ERR_OTHER, "with mpix_world=endpoints it ends this thread's rank, which %s",
                    world_state_of_caller() == WORLD_UNBORN ? "has not called MPI_Init" : "has called it before");
    TRY(attributes_delete_all(comm_attribute_holder(comm_of_core(rank->self))));
    TRY(attributes_delete_all(comm_attribute_holder(comm_of_core(rank->everyone))));
    comms_close_world(rank);
    TRY(meet_other_ranks(comm_of_core(rank->everyone)));
    if (settings.checks && open_sessions == 0)
        TRY(check_nothing_is_left(rank));
    atomic_store(&rank->own_world_state, WORLD_FINALIZED);
    return MPI_SUCCESS;
}

static int meet_in_band(void)
{
    if (job.survives) {
        survival_meet(MEETING_FINISHED);
        return MPI_SUCCESS;
    }
    return bootstrap_barrier(all_processes);
}

struct ending {
    bool any_stays;
    bool any_shuns_fence;
};

/* If one process keeps the library for its sessions, all do, or it would later write to segments that are gone. */
static int agree_on_ending(struct comm *remaining, struct ending *ending)
{
    if (job.survives) {
        *ending = (struct ending){.any_shuns_fence = true};
        return MPI_SUCCESS;
    }
    *ending = (struct ending){.any_stays = stays_in != 0, .any_shuns_fence = job.shuns_fence};
    struct buffer votes = {ending, sizeof *ending / sizeof(bool), datatype_predefined(MPI_C_BOOL)};
    return coll_allreduce(&remaining->core, BOTH_SIDES, (struct buffer){.base = MPI_IN_PLACE}, votes,
                          op_predefined(MPI_LOR));
}

/* Delete callbacks may use all of MPI, so they run first, and those of MPI_COMM_SELF before any other. */
static int delete_attributes(void)
{
    TRY(attributes_delete_all(comm_attribute_holder(comm_of_core(endpoint_at(0)->self))));
    TRY(endpoint_set_delete_attributes());
    return attributes_delete_all(comm_attribute_holder(comm_world));
}

/* Gives the communicator for the last collectives, which is a new one if the world may have failed. */
static int meet_other_processes(struct comm **remaining)
{
    *remaining = comm_world;
    if (job.survives) {
        survival_meet(MEETING_CLOSED);
    } else {
        int error = coll_barrier(&comm_world->core, BOTH_SIDES);
        if (error != MPIX_ERR_REVOKED)
            return error;
    }
    *remaining = comm_shrink(comm_world);
    return MPI_SUCCESS;
}

static int write_files(struct comm *remaining)
{
    int error = remaining->core.size < job.size ? MPIX_ERR_PROC_FAILED : watch_write_files(&remaining->core);
    if (error_is_failure(error) && remaining->core.rank == 0 && (*settings.profile || *settings.trace))
        warning("no profile or trace is written, since a process has died");
    return error_is_failure(error) ? MPI_SUCCESS : error;
}

/* Until all processes have closed, any endpoint may be asked whether it has, though it was freed or has no thread. */
static int close_world(struct comm **remaining)
{
    int last = 0;
    while (last + 1 < pool.size && endpoint_at(last + 1))
        last++;
    atomic_fetch_add(&endpoint_at(last)->comm_count, 1);
    fifos_deal_as_far_as(last);
    helper_stand_in(true);
    comms_close_world(NULL);
    int error = meet_other_processes(remaining);
    helper_stand_in(false);
    atomic_fetch_sub(&endpoint_at(last)->comm_count, 1);
    return error;
}

static int free_predefined_comms(void)
{
    endpoint_set_dissolve();
    TRY(comm_free(comm_of_core(endpoint_at(0)->self)));
    endpoint_at(0)->self = NULL;
    TRY(comm_free(comm_world));
    comm_world = NULL;
    return MPI_SUCCESS;
}

static void end_world(bool stays)
{
    pthread_mutex_lock(&lifetime_lock);
    if (stays && !stays_in)
        stays_in = getpid();
    if (!stays_in)
        stop_library();
    world_set_state(WORLD_FINALIZED);
    user_code_forbid(open_sessions == 0);
    if (stays_in)
        suspend_if_unused();
    pthread_mutex_unlock(&lifetime_lock);
}

static int stop_process(void)
{
    endpoint_detach();
    TRY(delete_attributes());
    struct comm *remaining;
    TRY(close_world(&remaining));
    struct ending ending;
    TRY(agree_on_ending(remaining, &ending));
    int error = write_files(remaining);
    if (remaining != comm_world)
        comm_free(remaining);
    if (settings.checks && open_sessions == 0)
        TRY(check_nothing_is_left(NULL));
    user_code_forbid(true);
    if (open_sessions == 0)
        monitors_remove_all();
    TRY(free_predefined_comms());

    if (!ending.any_stays)
        atomic_store(&pool.header->phase, PHASE_FINALIZING);
    error = first_error(error, parting_meet(!ending.any_stays, ending.any_shuns_fence ? meet_in_band : NULL));
    end_world(ending.any_stays);
    return error;
}

int world_stop(void)
{
    TRY(world_require());
    bool is_for_process = world_state_of_caller() != WORLD_RUNNING && pthread_equal(main_thread, pthread_self());
    if (thread_world_rank() && !is_for_process)
        return stop_rank(thread_world_rank());
    return stop_process();
}
