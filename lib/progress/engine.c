#include "progress/engine.h"

#include "base/core_barrier.h"
#include "base/descriptors.h"
#include "endpoint/network.h"
#include "fifo/pool.h"
#include "net/workers.h"
#include "progress/dealer.h"
#include "progress/helper.h"
#include "progress/monitor.h"
#include "progress/parting.h"
#include "progress/wait.h"
#include "protocol/endpoints.h"
#include "protocol/message.h"
#include "runtime/job.h"
#include "runtime/machine.h"
#include "transfer/choice.h"

static int publish_setting(const struct setting *setting, const char *ours)
{
    return job.rank == 0 ? job_publish(setting->name, ours, strlen(ours) + 1) : MPI_SUCCESS;
}

static int compare_setting(const struct setting *setting, const char *ours)
{
    if (job.rank == 0)
        return MPI_SUCCESS;
    void *theirs;
    size_t bytes;
    TRY(job_fetch(job.first, setting->name, &theirs, &bytes));
    int error = MPI_SUCCESS;
    if (strcmp(ours, theirs) != 0)
        error = fail(MPI_ERR_NOT_SAME,
                     "%s is %.100s here but %.100s in process 0; all processes need the same value, and prterun "
                     "forwards it to other hosts only with -x %s",
                     setting->name, ours, (const char *)theirs, setting->name);
    free(theirs);
    return error;
}

static int for_agreed_settings(int (*action)(const struct setting *setting, const char *ours))
{
    for (size_t row = 0; row < setting_count; row++) {
        if (!setting_table[row].must_agree)
            continue;
        char ours[LONGEST_SETTING + 1];
        setting_format(&setting_table[row], ours, sizeof ours);
        TRY(action(&setting_table[row], ours));
    }
    return MPI_SUCCESS;
}

static int start(void)
{
    core_barriers_register();
    TRY(job_join());
    TRY(settings_read(job.rank == 0));
    TRY(ways_configure());
    TRY(machine_load());
    distance_calibrate();
    TRY(for_agreed_settings(publish_setting));
    TRY(pool_open());
    if (pool.uses_network)
        TRY(workers_open(pool.size));
    TRY(job_fence(NULL));
    TRY(for_agreed_settings(compare_setting));
    TRY(helper_start());
    int error = pool_connect();
    messages_register_handlers();
    if (error || (error = endpoint_make(0))) {
        helper_stop();
        return error;
    }
    fifos_deal();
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

void engine_forget(int process)
{
    for (int index = 0; index < pool.size && endpoint_at(index); index++) {
        struct endpoint *endpoint = endpoint_at(index);
        endpoint_lock(endpoint);
        progress_turn(endpoint); /* its last packets may be in the inbox */
        peers_forget(endpoint, process);
        for (int i = 0; endpoint->network && i < endpoint->network->fifo_count; i++)
            worker_forget(worker_at(index + i * endpoint->network->fifo_stride), process);
        endpoint_unlock(endpoint);
    }
    if (mate_of(process))
        mate_forget(mate_of(process));
    contact_drop(process);
    liveness_forget(process);
}

void engine_suspend(void)
{
    parting_leave();
    monitors_remove_all();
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
    helper_stop();
    if (pool.uses_network)
        workers_close(); /* first, since UCX may still point into the endpoints' batches */
    liveness_clear();
    endpoints_destroy();
    pool_close();
    machine_unload();
    job_leave();
    standard_descriptors_release();
}
