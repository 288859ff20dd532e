#include "watch/deadlock.h"

#include "base/seed.h"
#include "fifo/mate.h"
#include "progress/baton.h"
#include "runtime/job.h"

#include <dlfcn.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A rank that polls may be working between its polls, and one with further threads may be about to send. */
static const uint64_t patience = 1500 * MILLISECONDS, patience_in_doubt = 30 * SECONDS;
static const uint64_t patience_under_seed = 100 * MILLISECONDS; /* which knows that no rank can go on */

struct survey {
    bool all_wait, any_waits, in_doubt, awaits_send;
    uint64_t packets;
};

/* These reads race with the records' writers, which only matters while the job is moving, and then packets differ. */
__attribute__((no_sanitize("thread"))) static int count_waits(const struct fifo_slot *slot, struct survey *survey)
{
    int count = 0;
    for (const struct wait_record *record = slot->waits.records; record < slot->waits.records + WAIT_RECORDS;
         record++) {
        const struct wait_note *note = &record->note;
        if (!note->since || (note->flags & WAIT_POLLS && clock_nanoseconds() - note->seen_at > POLL_BELIEVED_FOR))
            continue;
        count++;
        survey->in_doubt |= note->flags & (WAIT_POLLS | WAIT_HAS_OPAQUE) || note->operation_count == 0;
        survey->awaits_send |= note->operation_count > 0 && note->operations[0].flags == OPERATION_SENDS;
    }
    return count;
}

static void survey_process(const struct mate *mate, struct survey *survey)
{
    int waits = 0, ranks = (int)max_size(1, (size_t)mate->header->created_endpoints);
    for (int fifo = 0; fifo < mate->header->dealt_endpoints; fifo++) {
        const struct fifo_slot *slot = mate_slot(mate, fifo);
        int here = count_waits(slot, survey);
        waits += here > 0;
        survey->packets += slot->sent.packets + slot->received.packets;
        survey->in_doubt |= here > 0 && here < slot->attached_threads;
    }
    survey->in_doubt |= mate->header->asks_for_threads || (ranks == 1 && mate->header->dealt_endpoints > 1);
    survey->any_waits |= waits > 0;
    survey->all_wait &= waits >= ranks || mate->header->phase == PHASE_FINALIZING;
}

static void run_weft_why(void)
{
    static const char anchor;
    Dl_info library;
    char command[PATH_MAX], pid[16];
    posix_spawn_file_actions_t files;
    pid_t child;
    dladdr(&anchor, &library);
    snprintf(command, sizeof command, "%.*s/../bin/weft", (int)(strrchr(library.dli_fname, '/') - library.dli_fname),
             library.dli_fname);
    snprintf(pid, sizeof pid, "%d", (int)getpid());
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    if (posix_spawn(&child, command, &files, NULL, (char *[]){command, "why", pid, NULL}, environ) == 0)
        waitpid(child, NULL, 0);
    posix_spawn_file_actions_destroy(&files);
}

static uint64_t patience_for(const struct survey *survey)
{
    if (survey->in_doubt)
        return patience_in_doubt;
    return baton_is_stalled() ? patience_under_seed : patience;
}

void end_job_if_deadlocked(void)
{
    static uint64_t packets, still_since;
    if (job.rank != 0 || job.host_size != job.size || (job.size > 1 && settings.transport == TRANSPORT_UCX))
        return;
    struct survey survey = {.all_wait = true};
    for (int rank = 0; rank < job.size; rank++) {
        const struct mate *mate = mapped_mate_of(job.first + rank);
        if (!mate) /* it has made no communicator with us yet */
            return;
        if (mate->header->has_awaited_another_job) /* which we cannot survey */
            return;
        survey_process(mate, &survey);
    }
    uint64_t now = clock_nanoseconds();
    if (!survey.all_wait || !survey.any_waits || survey.packets != packets || still_since == 0)
        still_since = now;
    packets = survey.packets;
    if (now - still_since < patience_for(&survey))
        return;
    run_weft_why();
    if (survey.awaits_send)
        job_abort(EXIT_FAILURE,
                  "WEFT_CHECK: deadlock: every rank waits, as shown above. A send waits for its receive here, as MPI "
                  "allows; if the program ends without the check, it relies on sends being buffered");
    job_abort(EXIT_FAILURE, "WEFT_CHECK: deadlock: every rank waits, as shown above");
}
