/* All waits are on endpoint 0, whose doorbell mates and the launcher's thread ring. */
#include "comm/wireup.h"

#include "base/clock.h"
#include "base/memory.h"
#include "comm/channel.h"
#include "fifo/mate.h"
#include "progress/engine.h"
#include "progress/timed_wait.h"

#include <string.h>

/* After this a wait suspects that it is in vain, and asks the launcher. */
static const uint64_t patience = 2 * SECONDS;

static _Atomic enum { JOB_APART, JOB_WIRING, JOB_WIRED } job_state;
static struct table known; /* a set of the processes that are wired up, until the whole job is */
static pthread_mutex_t known_lock = PTHREAD_MUTEX_INITIALIZER;

static void ring_waiters(void)
{
    timed_wait_ring(endpoint_at(0));
}

static bool shares_memory_with(int process)
{
    return settings.transport != TRANSPORT_UCX && job_shares_host_with(process);
}

static bool has_started(void *process)
{
    return job_has_started(*(const int *)process);
}

static bool knows_us(void *process)
{
    return mate_knows_us(*(const int *)process);
}

/* A launcher sees no fault in a process that ends with 0, and would let us wait for ever. */
static int error_ended(int process)
{
    return fail(MPI_ERR_PROC_ABORTED,
                "process %d has ended without starting MPI, or without joining this group; all processes must call "
                "MPI_Init, or with sessions all those of the group must make its communicator",
                job_rank_of(process));
}

static int await_start(int process)
{
    while (!wait_polling(endpoint_at(0), has_started, &process, clock_nanoseconds() + patience))
        if (job_has_ended(process) && !has_started(&process))
            return error_ended(process);
    return MPI_SUCCESS;
}

static int await_mate(int process)
{
    while (!wait_for_condition(endpoint_at(0), knows_us, &process, clock_nanoseconds() + patience))
        if (job_has_ended(process) && !knows_us(&process))
            return error_ended(process);
    return MPI_SUCCESS;
}

/* The whole job */

static bool fence_is_over(void *unused UNUSED)
{
    return job_start_fence_is_over();
}

static int pass_start_fence(void)
{
    if (!job_enter_start_fence(ring_waiters))
        return MPI_SUCCESS;
    while (!wait_for_condition(endpoint_at(0), fence_is_over, NULL, clock_nanoseconds() + patience)) {
        int ended = job_find_ended_process();
        if (ended >= 0 && !job_start_fence_is_over())
            return error_ended(ended);
    }
    return MPI_SUCCESS;
}

/* Of the mates, all but the first show themselves in its register. */
static int await_starts(void)
{
    TRY(pass_start_fence());
    for (int process = job.first; process < job.first + job.size; process++)
        if (process == job.host_processes[0] || !shares_memory_with(process))
            TRY(await_start(process));
    return MPI_SUCCESS;
}

static bool all_have_signed(void *unused UNUSED)
{
    return mates_have_all_signed();
}

static int await_signatures(void)
{
    while (!wait_for_condition(endpoint_at(0), all_have_signed, NULL, clock_nanoseconds() + patience))
        for (const int *process = job.host_processes; process < job.host_processes + job.host_size; process++)
            if (!mate_has_signed(*process) && job_has_ended(*process) && !mate_has_signed(*process))
                return error_ended(*process);
    return MPI_SUCCESS;
}

/* A segment can be mapped only while its owner lives, so in a job that survives that is not left to the first use. */
static int meet_host(void)
{
    TRY(mate_meet(job.host_processes[0]));
    mates_sign_register();
    TRY(await_signatures());
    TRY(mates_read_register());
    for (int place = 0; job.survives && place < job.host_size; place++)
        TRY(mate_meet(job.host_processes[place]));
    for (int place = 0; job.survives && place < job.host_size; place++)
        TRY(await_mate(job.host_processes[place]));
    return MPI_SUCCESS;
}

static address_t address_of_rank(int rank)
{
    return address_of(job.first + rank, 0);
}

static struct buffer locations_from(struct location all[], int first, int count)
{
    return buffer_of_bytes(all + first, min_size((size_t)count, (size_t)(job.size - first)) * sizeof *all);
}

/* Up and down a binomial tree, in which most processes meet one other. The collectives cannot do this, since they
 * choose their trees by the locations. */
static int pass_locations_round(struct location all[])
{
    struct channel channel = channel_named(endpoint_at(0), CHANNEL_WIREUP, "");
    struct buffer everything = locations_from(all, 0, job.size);
    int span = 1; /* of the ranks that this one speaks for */
    for (; span < job.size && !(job.rank & span); span *= 2)
        if (job.rank + span < job.size)
            TRY(channel_receive(&channel, address_of_rank(job.rank + span),
                                locations_from(all, job.rank + span, span)));
    if (job.rank > 0) {
        TRY(channel_send(&channel, address_of_rank(job.rank - span), locations_from(all, job.rank, span)));
        TRY(channel_receive(&channel, address_of_rank(job.rank - span), everything));
    }
    for (span /= 2; span > 0; span /= 2)
        if (job.rank + span < job.size)
            TRY(channel_send(&channel, address_of_rank(job.rank + span), everything));
    return MPI_SUCCESS;
}

static int share_locations(void)
{
    struct location *all = allocate_zeroed((size_t)job.size, sizeof *all);
    all[job.rank] = job.location;
    int error = pass_locations_round(all);
    for (int rank = 0; !error && rank < job.size; rank++)
        job_note_location(job.first + rank, all[rank]);
    free(all);
    return error;
}

static int wire_up_everyone(void)
{
    TRY(await_starts());
    TRY(engine_compare_settings(job.first));
    if (settings.transport == TRANSPORT_UCX)
        return MPI_SUCCESS;
    TRY(meet_host());
    return job.host_size < job.size ? share_locations() : MPI_SUCCESS;
}

static bool nobody_is_wiring(void *unused UNUSED)
{
    return atomic_load(&job_state) != JOB_WIRING;
}

static bool claim_wiring(void)
{
    pthread_mutex_lock(&known_lock);
    bool is_ours = atomic_load(&job_state) == JOB_APART;
    if (is_ours)
        atomic_store(&job_state, JOB_WIRING);
    pthread_mutex_unlock(&known_lock);
    return is_ours;
}

int wireup_job(void)
{
    while (atomic_load(&job_state) != JOB_WIRED) {
        if (claim_wiring()) {
            int error = wire_up_everyone();
            atomic_store(&job_state, error ? JOB_APART : JOB_WIRED);
            ring_waiters();
            return error;
        }
        wait_for_condition(endpoint_at(0), nobody_is_wiring, NULL, NO_DEADLINE);
    }
    return MPI_SUCCESS;
}

/* Some processes */

static bool needs_wiring(int process)
{
    pthread_mutex_lock(&known_lock);
    bool is_known = table_get(&known, table_key_of((uint64_t)process));
    pthread_mutex_unlock(&known_lock);
    return job_includes(process) && process != job.process && !is_known;
}

static int meet_process(int process)
{
    TRY(await_start(process));
    TRY(engine_compare_settings(process));
    if (shares_memory_with(process))
        return mate_meet(process);
    struct location location;
    TRY(fetch_location(process, &location));
    job_note_location(process, location);
    return MPI_SUCCESS;
}

static int finish_wiring(int process)
{
    if (shares_memory_with(process))
        TRY(await_mate(process));
    pthread_mutex_lock(&known_lock);
    table_set(&known, table_key_of((uint64_t)process), &known);
    pthread_mutex_unlock(&known_lock);
    return MPI_SUCCESS;
}

int wireup_processes(const address_t addresses[], int count)
{
    if (atomic_load(&job_state) == JOB_WIRED)
        return MPI_SUCCESS;
    for (int i = 0; i < count; i++)
        if (needs_wiring(address_process(addresses[i])))
            job_has_started(address_process(addresses[i])); /* so that the launcher seeks them all at once */
    for (int i = 0; i < count; i++)
        if (needs_wiring(address_process(addresses[i])))
            TRY(meet_process(address_process(addresses[i])));
    for (int i = 0; i < count; i++)
        if (needs_wiring(address_process(addresses[i])))
            TRY(finish_wiring(address_process(addresses[i])));
    return MPI_SUCCESS;
}

static bool covers_job(const struct roster *group)
{
    if (group->size < job.size)
        return false;
    bool *is_member = allocate_zeroed((size_t)job.size, sizeof *is_member);
    for (int rank = 0; rank < group->size; rank++)
        if (job_includes(address_process(group->addresses[rank])))
            is_member[address_process(group->addresses[rank]) - job.first] = true;
    bool covers = !memchr(is_member, false, (size_t)job.size);
    free(is_member);
    return covers;
}

/* With sessions, processes end when they like. */
int wireup_group(const struct roster *group)
{
    if (atomic_load(&job_state) != JOB_WIRED && !covers_job(group))
        return wireup_processes(group->addresses, group->size);
    TRY(wireup_job());
    mates_map_all();
    return MPI_SUCCESS;
}

/* Over TCP, UCX 1.13 fails an assertion if a peer dies while they first connect. Errors are of no account here. */
void wireup_connect_to_all(struct comm_core *comm)
{
    struct channel channel = channel_in(comm, CHANNEL_WIREUP, 0);
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    for (int round = 0; round < comm->size; round++) {
        address_t partner = comm->local->addresses[(round - comm->rank + comm->size) % comm->size];
        if (!mate_of(address_process(partner)))
            channel_swap(&channel, partner, nothing, nothing);
    }
}

void wireup_forget(void)
{
    atomic_store(&job_state, JOB_APART);
    table_clear(&known);
}
