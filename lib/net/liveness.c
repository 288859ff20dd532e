#include "net/liveness.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"
#include "net/fabric.h"
#include "net/ucx_manners.h"
#include "runtime/arbiter.h"
#include "runtime/deaths.h"
#include "runtime/job.h"

#include <pthread.h>

struct liveness {
    int process;
    uint32_t meetings;
    uint32_t meetings_at_goodbye; /* as it counted them */
    bool has_said_goodbye;
    bool has_our_goodbye;
    bool was_greeted; /* by us, or we by it */
    bool has_hung_up;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct liveness *own_job; /* by rank */
static struct table contacts;    /* by process */

/* With the lock. NULL if the process is of no job that we know. */
static struct liveness *record_of(int process)
{
    if (job_includes(process)) {
        if (!own_job)
            own_job = allocate_zeroed((size_t)job.size, sizeof *own_job);
        own_job[process - job.first].process = process;
        return &own_job[process - job.first];
    }
    struct table_key key = table_key_of((uint64_t)process);
    struct liveness *record = table_get(&contacts, key);
    if (!record && contact_rank(process) >= 0) {
        record = allocate_zeroed(1, sizeof *record);
        record->process = process;
        table_set(&contacts, key, record);
    }
    return record;
}

static bool has_left(const struct liveness *record)
{
    return record->has_said_goodbye && (int32_t)(record->meetings_at_goodbye - record->meetings) >= 0;
}

static bool is_harmless(const struct liveness *record, enum loss loss)
{
    if (record->has_our_goodbye)
        return true;
    if (loss == LOSS_OF_TRANSFER)
        return false;
    return has_left(record) || (!job_includes(record->process) && !contact_is_connected(record->process));
}

/* Notes that the process has hung up, and returns whether that may be. */
static bool excuse(int process, enum loss loss)
{
    pthread_mutex_lock(&lock);
    struct liveness *record = record_of(process);
    bool is_excused = !record || is_harmless(record, loss);
    if (record)
        record->has_hung_up = true;
    pthread_mutex_unlock(&lock);
    return is_excused;
}

/* If the peer has died, the launcher ends us meanwhile, and the job has that peer's status and message instead of ours.
 * This is no wait that could take turns: it is inside one. */
static void let_launcher_speak_first(void)
{
    struct timespec span = clock_span(2 * SECONDS);
    nanosleep(&span, NULL);
}

/* Whether the loss ends the job. */
static bool judge(int process, enum loss loss)
{
    if (excuse(process, loss))
        return false;
    if (job.survives) {
        if (!process_is_dead(process))
            arbiter_report_unreachable(process);
        return false;
    }
    let_launcher_speak_first();
    return !excuse(process, loss); /* its goodbye may have waited in another endpoint's worker */
}

void peer_failed(int process, enum loss loss, const char *cause)
{
    bool is_fatal = judge(process, loss);
    ucx_log_settle_complaint(is_fatal);
    if (!is_fatal)
        return;
    const char *whose = job_includes(process) ? "" : " of a connected job";
    if (loss == LOSS_OF_TRANSFER)
        die("a network transfer with process %d%s failed: %s; it has died or the link is down%s", job_rank_of(process),
            whose, cause, fabric_blame_memory_limit());
    die("the network connection to process %d%s failed: %s; it has died or the link is down", job_rank_of(process),
        whose, cause);
}

void liveness_note_meeting(const address_t ranks[], int count)
{
    int lost = -1;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < count; i++) {
        struct liveness *record = record_of(address_process(ranks[i]));
        if (!record)
            continue;
        record->meetings++;
        record->has_our_goodbye = false;
        if (record->has_hung_up && !has_left(record))
            lost = record->process;
    }
    pthread_mutex_unlock(&lock);
    if (lost >= 0)
        peer_failed(lost, LOSS_OF_TRANSFER, "It closed before this communicator was made");
}

void liveness_note_greeting(int process)
{
    pthread_mutex_lock(&lock);
    struct liveness *record = record_of(process);
    if (record)
        record->was_greeted = true;
    pthread_mutex_unlock(&lock);
}

void liveness_note_goodbye(int process, uint32_t meetings)
{
    pthread_mutex_lock(&lock);
    struct liveness *record = record_of(process);
    if (record) {
        record->has_said_goodbye = true;
        record->meetings_at_goodbye = meetings;
    }
    pthread_mutex_unlock(&lock);
}

/* One that has left takes our hanging up for no fault already. */
static void take_leave_of(struct liveness *record, struct owed_goodbye owed[], size_t *count)
{
    if (record->was_greeted && !record->has_our_goodbye && !has_left(record))
        owed[(*count)++] = (struct owed_goodbye){record->process, record->meetings};
    record->has_our_goodbye = true;
}

struct owed_goodbye *liveness_take_leave(size_t *count)
{
    pthread_mutex_lock(&lock);
    struct owed_goodbye *owed = allocate_zeroed((size_t)job.size + contacts.count, sizeof *owed);
    *count = 0;
    for (int rank = 0; rank < job.size; rank++)
        take_leave_of(record_of(job.first + rank), owed, count);
    size_t cursor = 0;
    for (struct liveness *record = table_next(&contacts, &cursor); record; record = table_next(&contacts, &cursor))
        take_leave_of(record, owed, count);
    pthread_mutex_unlock(&lock);
    return owed;
}

bool liveness_has_hung_up(int process)
{
    pthread_mutex_lock(&lock);
    const struct liveness *record = record_of(process);
    bool has_hung_up = record && record->has_hung_up;
    pthread_mutex_unlock(&lock);
    return has_hung_up || process_is_dead(process);
}

bool liveness_is_gone(int process)
{
    pthread_mutex_lock(&lock);
    const struct liveness *record = record_of(process);
    bool is_gone = !record || record->has_hung_up || has_left(record);
    pthread_mutex_unlock(&lock);
    return is_gone || process_is_dead(process);
}

void liveness_forget(int process)
{
    struct table_key key = table_key_of((uint64_t)process);
    pthread_mutex_lock(&lock);
    free(table_get(&contacts, key));
    table_remove(&contacts, key);
    pthread_mutex_unlock(&lock);
}

void liveness_clear(void)
{
    pthread_mutex_lock(&lock);
    size_t cursor = 0;
    for (void *record = table_next(&contacts, &cursor); record; record = table_next(&contacts, &cursor))
        free(record);
    table_clear(&contacts);
    free(own_job);
    own_job = NULL;
    pthread_mutex_unlock(&lock);
}
