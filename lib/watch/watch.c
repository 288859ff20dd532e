/* When calls are watched: from the start if a setting asks for it, and otherwise while `weft top` keeps asking. */
#include "base/hooks.h"
#include "base/seed.h"
#include "fifo/pool.h"
#include "progress/helper.h"
#include "runtime/job.h"
#include "watch/deadlock.h"
#include "watch/files.h"
#include "watch/profile.h"
#include "watch/stopwatch.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static const uint64_t patience_with_top = 3 * SECONDS; /* which asks every second */

static bool settings_ask_for_watching(void)
{
    return *settings.profile || *settings.trace || settings.checks || job_is_seeded();
}

static void start_watching(void)
{
    stopwatch_start();
    atomic_store(&is_watched, true);
}

/* `weft top` opens the file through /proc. */
static void publish_profile(void)
{
    int file = memfd_create("weft-profile", MFD_CLOEXEC);
    profile_write_own(fcntl(file, F_DUPFD_CLOEXEC, 0));
    int earlier = atomic_exchange(&pool.header->profile_descriptor, file);
    if (earlier > 0)
        close(earlier);
}

static bool is_watched_only_for_top(void)
{
    return watching() && !settings_ask_for_watching();
}

static void serve_weft_top(void)
{
    static uint64_t last_asked;
    uint32_t question = atomic_load(&pool.header->profile_asked);
    if (question != atomic_load(&pool.header->profile_given)) {
        last_asked = clock_nanoseconds();
        if (!watching())
            start_watching();
        publish_profile();
        atomic_store(&pool.header->profile_given, question);
    } else if (is_watched_only_for_top() && clock_nanoseconds() - last_asked > patience_with_top) {
        atomic_store(&is_watched, false);
    }
}

static uint64_t watch_from_helper(void)
{
    serve_weft_top();
    files_save_part_if_due();
    if (settings.checks)
        end_job_if_deadlocked();
    return is_watched_only_for_top() ? patience_with_top / 8 : UINT64_MAX;
}

static void drop_seed_unless_alone(void)
{
    if (!job_is_seeded() || job.size == 1)
        return;
    if (job.rank == 0 && !job.parent_port) /* a spawned job has only inherited it */
        warning("WEFT_SCHEDULE=%d is ignored: a seed needs a job of one process, and this one has %d; give mpiexec the "
                "same number for -n and -ranks-per-process",
                settings.seed, job.size);
    settings.schedule = SCHEDULE_AUTO;
}

int watch_start(void)
{
    drop_seed_unless_alone();
    if (settings_ask_for_watching())
        start_watching();
    TRY(files_open());
    helper_set_chore(watch_from_helper);
    return MPI_SUCCESS;
}

/* A job that has only sessions never meets to write one file, so its parts are its profile. */
void watch_stop(void)
{
    files_save_part();
    atomic_store(&is_watched, false);
}
