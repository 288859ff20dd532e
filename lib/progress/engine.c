#include "progress/engine.h"

#include "base/clock.h"
#include "base/core_barrier.h"
#include "base/memory.h"
#include "fifo/pool.h"
#include "fifo/worker.h"
#include "progress/dealer.h"
#include "progress/helper.h"
#include "progress/progress.h"
#include "protocol/message.h"
#include "runtime/job.h"
#include "runtime/machine.h"

static int publish_setting(const struct setting *setting, const char *ours)
{
    return job.process == 0 ? job_publish(setting->name, ours, strlen(ours) + 1) : MPI_SUCCESS;
}

static int compare_setting(const struct setting *setting, const char *ours)
{
    if (job.process == 0)
        return MPI_SUCCESS;
    void *theirs;
    size_t bytes;
    TRY(job_fetch(0, setting->name, &theirs, &bytes));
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

int engine_start(void)
{
    core_barriers_register();
    TRY(job_join());
    TRY(settings_read(job.process == 0));
    TRY(machine_load());
    distance_calibrate();
    TRY(for_agreed_settings(publish_setting));
    TRY(pool_open());
    TRY(job_fence(NULL));
    TRY(for_agreed_settings(compare_setting));
    TRY(pool_connect());
    messages_register_handlers();
    TRY(endpoint_make(0));
    fifos_deal();
    atomic_store(&pool.header->phase, PHASE_ONE);
    return helper_start();
}

static uint64_t idle_since;

static bool turn_every_endpoint(void)
{
    bool happened = false;
    for (int index = 0; index < atomic_load(&pool.header->dealt_endpoints); index++)
        happened |= progress(endpoint_at(index));
    return happened;
}

/* Others may still need answers, from endpoints whose threads are gone. */
static void answer_while_parting(void)
{
    if (turn_every_endpoint()) {
        idle_since = clock_nanoseconds();
        return;
    }
    uint64_t nap = (clock_nanoseconds() - idle_since) / 8;
    struct timespec span = clock_span(nap < 4 * MILLISECONDS ? nap : 4 * MILLISECONDS);
    nanosleep(&span, NULL);
}

int engine_stop(void)
{
    atomic_store(&pool.header->phase, PHASE_FINALIZING);
    helper_stop();
    while (turn_every_endpoint()) /* siblings may have left each other requests to release */
        continue;
    if (pool.uses_network)
        workers_expect_partings();
    idle_since = clock_nanoseconds();
    int error = job_fence(answer_while_parting);
    if (pool.uses_network)
        workers_close(); /* first, since UCX may still point into the endpoints' batches */
    endpoints_destroy();
    pool_close();
    machine_unload();
    job_leave();
    return error;
}
