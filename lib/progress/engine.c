#include "progress/engine.h"

#include "base/core_barrier.h"
#include "base/descriptors.h"
#include "base/memory.h"
#include "base/yield.h"
#include "endpoint/network.h"
#include "fifo/pool.h"
#include "net/workers.h"
#include "progress/dealer.h"
#include "progress/helper.h"
#include "progress/monitor.h"
#include "progress/parting.h"
#include "progress/survival.h"
#include "progress/wait.h"
#include "protocol/endpoints.h"
#include "protocol/message.h"
#include "runtime/job.h"
#include "runtime/machine.h"
#include "transfer/choice.h"

/* The values that must agree, one after the other in the table's order, each ended by a zero byte. */
static int publish_settings(void)
{
    char *values = allocate(setting_count * (LONGEST_SETTING + 1));
    size_t bytes = 0;
    for (size_t row = 0; row < setting_count; row++) {
        if (!setting_table[row].must_agree)
            continue;
        setting_format(&setting_table[row], values + bytes, LONGEST_SETTING + 1);
        bytes += strlen(values + bytes) + 1;
    }
    int error = job_publish("settings", values, bytes);
    free(values);
    return error;
}

static int compare_values(const char *ours, const char *theirs, int process)
{
    for (const struct setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        if (!setting->must_agree)
            continue;
        if (strcmp(ours, theirs) != 0)
            return fail(MPI_ERR_NOT_SAME,
                        "%s is %.100s here but %.100s in process %d; all processes need the same value, and prterun "
                        "forwards it to other hosts only with -x %s",
                        setting->name, ours, theirs, job_rank_of(process), setting->name);
        ours += strlen(ours) + 1;
        theirs += strlen(theirs) + 1;
    }
    return MPI_SUCCESS;
}

int engine_compare_settings(int process)
{
    void *ours = NULL;
    void *theirs = NULL;
    size_t bytes;
    int error = job_fetch(job.process, "settings", &ours, &bytes);
    if (!error)
        error = job_fetch(process, "settings", &theirs, &bytes);
    if (!error)
        error = compare_values(ours, theirs, process);
    free(ours);
    free(theirs);
    return error;
}

static int start(void)
{
    core_barriers_register();
    TRY(job_join());
    TRY(settings_read(job.rank == 0));
    if (job.survives)
        survival_restrict_settings();
    TRY(ways_configure());
    TRY(machine_load());
    distance_calibrate();
    yield_expect_rivals(job.host_size / machine_hardware_threads() - 1);
    TRY(publish_settings());
    TRY(pool_open());
    if (pool.uses_network)
        TRY(workers_open(pool.size));
    messages_register_handlers();
    TRY(endpoint_make(0));
    fifos_deal();
    if (job.survives)
        TRY(survival_start());
    TRY(job_commit());
    TRY(helper_start());
    atomic_store(&pool.header->phase, PHASE_ONE);
    return MPI_SUCCESS;
}

int engine_start(void)
{
    standard_descriptors_reserve();
    int error = start();
    if (!pool.uses_network) /* UCX opens sockets at any time */
        standard_descriptors_release();
    return error;
}

int engine_open_network(void)
{
    if (pool.uses_network)
        return MPI_SUCCESS;
    standard_descriptors_reserve();
    TRY(workers_open(pool.size));
    endpoints_join_network();
    fifos_deal();
    return MPI_SUCCESS;
}

static void forget_on_endpoint(struct endpoint *endpoint, int process)
{
    enum { MOST_TURNS = 1024 }; /* far more than an inbox takes, and others may keep it busy for ever */
    endpoint_lock(endpoint);
    for (int turn = 0; turn < MOST_TURNS && progress_turn(endpoint); turn++) /* for its last packets */
        continue;
    arrivals_forget(endpoint, process);
    peers_forget(endpoint, process);
    for (int i = 0; endpoint->network && i < endpoint->network->fifo_count; i++)
        worker_forget(worker_at(endpoint->index + i * endpoint->network->fifo_stride), process);
    endpoint_unlock(endpoint);
}

void engine_forget(int process)
{
    for (int index = 0; index < pool.size && endpoint_at(index); index++)
        forget_on_endpoint(endpoint_at(index), process);
    if (mate_of(process))
        mate_forget(mate_of(process));
    contact_drop(process);
    liveness_forget(process);
}

void engine_suspend(void)
{
    parting_leave();
    monitors_remove_all();
    if (job_may_detach())
        job_detach();
    helper_stand_in(true);
}

int engine_resume(void)
{
    helper_stand_in(false);
    return job_reattach();
}

void engine_stop(void)
{
    if (job.survives)
        survival_stop();
    helper_stop(); /* first, since PMIx uses the number of its socket after closing it */
    job_detach();  /* so that no fence ends later, and rings a doorbell that is gone */
    if (pool.uses_network)
        workers_close(); /* first, since UCX may still point into the endpoints' batches */
    liveness_clear();
    endpoints_destroy();
    pool_close();
    machine_unload();
    job_leave();
    standard_descriptors_release();
}
