#include "supervisor.h"

#include "arbiter.h"
#include "base/clock.h"
#include "child.h"
#include "output.h"
#include "signals.h"
#include "strays.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WATCHES = 5 };

#define TIME_TO_REPORT (100 * MILLISECONDS)     /* from a failure to SIGTERM: the others may be failing too */
#define TIME_TO_END SECONDS                     /* from then to SIGKILL */
#define TIME_UNDER_PRTERUN (150 * MILLISECONDS) /* which soon kills the proxy itself */
#define TIME_FOR_STRAYS (3 * SECONDS)
#define STRAYS_NAP (10 * MILLISECONDS)
#define REPEAT_WINDOW (300 * MILLISECONDS) /* a signal that is sent to us and to our group comes twice */

static struct job *first_job, *last_job;
static void (*when_job_is_over)(struct job *job);
static enum role own_role;
static int signals;

static struct pollfd watched[MOST_WATCHES];
static bool (*attendants[MOST_WATCHES])(int descriptor);
static nfds_t watch_count;

static struct {
    bool is_reached;
    int status;
    char *text;
    bool is_by_exit;      /* which may be only the echo of another's crash */
    bool spares_finished; /* its cause had finalized, so those that have too may go on */
} verdict;

static int interruption;
static uint64_t interrupted_at, timeout_at;
static bool has_signalled, is_output_done;

struct job *supervisor_first_job(void)
{
    return first_job;
}

bool supervisor_is_ending(void)
{
    return verdict.is_reached || interruption;
}

int supervisor_interruption(void)
{
    return interruption;
}

void supervisor_watch(int descriptor, bool (*attend)(int descriptor))
{
    watched[watch_count] = (struct pollfd){.fd = descriptor, .events = POLLIN};
    attendants[watch_count++] = attend;
}

void supervisor_add(struct job *job, void (*when_over)(struct job *job))
{
    job->number = last_job->number + 1;
    job->is_on_trial = true;
    when_job_is_over = when_over;
    last_job->next = job;
    last_job = job;
}

static void signal_job(const struct job *job, int number)
{
    for (int i = 0; i < job->process_count && job->running > 0; i++) {
        const struct process *process = &job->processes[i];
        if (process->state != PROCESS_RUNNING)
            continue;
        if (kill(-process->pid, number) != 0) /* it has left its group */
            kill(process->pid, number);
        if (signal_ends_job(number))
            kill(-process->pid, SIGCONT);
    }
}

static void signal_all(int number)
{
    for (const struct job *job = first_job; job; job = job->next)
        signal_job(job, number);
}

static void end_soon(struct job *job)
{
    if (!job->terminate_at && !job->kill_at)
        job->terminate_at = clock_nanoseconds() + TIME_TO_REPORT;
}

void supervisor_fail(struct job *job, int status, char *text)
{
    if (job->is_on_trial && !job->failure) {
        job->status = status;
        job->failure = text ? text : duplicate_text("a spawned job was aborted");
        end_soon(job);
        return;
    }
    if (job->is_on_trial || verdict.is_reached) {
        verdict.spares_finished &= job->is_on_trial;
        free(text);
        return;
    }
    verdict.is_reached = true;
    verdict.status = status;
    verdict.text = text;
    for (struct job *each = first_job; each; each = each->next)
        end_soon(each);
}

void supervisor_confirm(struct job *job)
{
    job->is_on_trial = false;
    if (job->failure)
        supervisor_fail(job, job->status, duplicate_text(job->failure));
}

/* PMIx's client gives up on its farewell after 2 seconds, so the news of it can come after the exit. */
static bool has_left_without_finalizing(const struct process *process)
{
    for (int naps = 0; naps < 20 && process->is_attached; naps++)
        usleep(10000);
    return process->is_attached;
}

static void judge_signal(struct process *process, const char *who, int number)
{
    bool is_our_doing = has_signalled || number == interruption;
    char *text = is_our_doing ? NULL : text_format("%s was killed by signal %d (%s)", who, number, strsignal(number));
    if (verdict.is_by_exit && !verdict.spares_finished && !is_our_doing && !process->job->is_on_trial) {
        free(verdict.text);
        verdict.is_reached = verdict.is_by_exit = false;
    }
    supervisor_fail(process->job, process->status, text);
}

static bool has_survivors(void)
{
    for (const struct job *job = first_job; job; job = job->next)
        for (const struct process *process = job->processes; process < job->processes + job->process_count; process++)
            if (!process->has_died && !job->is_on_trial)
                return true;
    return false;
}

static void note_death(struct process *process, const char *who, int wait_status)
{
    process->has_died = true;
    if (WIFSIGNALED(wait_status))
        say("%s was killed by signal %d (%s); the job goes on", who, WTERMSIG(wait_status),
            strsignal(WTERMSIG(wait_status)));
    else
        say("%s exited with the status %d, without MPI_Finalize; the job goes on", who, process->status);
    if (!has_survivors())
        supervisor_fail(first_job, process->status ? process->status : EXIT_FAILURE,
                        duplicate_text("no process has survived"));
}

static void judge(struct process *process, int wait_status)
{
    char *who = process_describe(process);
    bool is_first = !verdict.is_reached && !process->job->is_on_trial;
    bool has_finalized = process->has_detached && !process->is_attached;
    if (!supervisor_is_ending() && !process->job->failure &&
        arbiter_accepts_death(process->job->name, process->index)) {
        note_death(process, who, wait_status);
    } else if (WIFSIGNALED(wait_status)) {
        judge_signal(process, who, WTERMSIG(wait_status));
    } else if (process->status != 0 && (is_first || !has_finalized || process->job->is_on_trial)) {
        supervisor_fail(process->job, process->status,
                        text_format("%s exited with the status %d", who, process->status));
        verdict.is_by_exit |= is_first;
        verdict.spares_finished |= is_first && has_finalized;
    } else if (process->status == 0 && !verdict.is_reached && has_left_without_finalizing(process)) {
        supervisor_fail(process->job, EXIT_FAILURE, text_format("%s exited without calling MPI_Finalize", who));
    }
    free(who);
}

static struct process *find_process(pid_t pid)
{
    for (struct job *job = first_job; job; job = job->next)
        for (int i = 0; i < job->process_count && job->running > 0; i++)
            if (job->processes[i].pid == pid && job->processes[i].state == PROCESS_RUNNING)
                return &job->processes[i];
    return NULL;
}

static void reap(void)
{
    int wait_status;
    for (pid_t pid = waitpid(-1, &wait_status, WNOHANG); pid > 0; pid = waitpid(-1, &wait_status, WNOHANG)) {
        strays_note_end(pid);
        struct process *process = find_process(pid);
        if (!process)
            continue;
        process->status = child_status(wait_status);
        process->state = PROCESS_ENDED;
        struct job *job = process->job;
        job->running--;
        judge(process, wait_status);
        if (job->running == 0 && job != first_job)
            when_job_is_over(job);
    }
}

static void kill_all_at(uint64_t time)
{
    for (struct job *job = first_job; job; job = job->next) {
        job->terminate_at = 0;
        job->kill_at = job->kill_at ? MIN(job->kill_at, time) : time;
    }
}

/* The processes get the same signal, and time to end. A second Ctrl-C cuts that short. */
static void interrupt(int number, uint64_t grace)
{
    uint64_t now = clock_nanoseconds();
    bool is_repeated = number == interruption;
    if (is_repeated && now - interrupted_at < REPEAT_WINDOW) {
        kill_all_at(now + grace);
        return;
    }
    if (!interruption) {
        interruption = number;
        interrupted_at = now;
    }
    has_signalled = true;
    signal_all(number);
    kill_all_at(is_repeated && number == SIGINT ? now : now + grace);
}

static void take_signal(int number)
{
    uint64_t grace = (uint64_t)first_job->grace * SECONDS;
    if (number == SIGCHLD) {
        reap();
    } else if (own_role == ROLE_PROXY && signal_carried_by(number)) {
        first_job->was_interrupted_from_above = true;
        interrupt(signal_carried_by(number), grace);
    } else if (signal_ends_job(number)) {
        first_job->was_interrupted_from_above = false;
        interrupt(number, own_role == ROLE_PROXY ? TIME_UNDER_PRTERUN : grace);
    } else if (number != SIGXFSZ) { /* which is about our own output */
        signal_all(number);
        if (number == SIGTSTP && own_role == ROLE_LAUNCHER)
            raise(SIGSTOP);
    }
}

static bool attend_signals(int descriptor)
{
    for (int number = signals_next(descriptor); number; number = signals_next(descriptor))
        take_signal(number);
    return true;
}

static bool attend_output(int descriptor)
{
    eventfd_read(descriptor, &(eventfd_t){0});
    int reason = output_failure();
    is_output_done = output_has_finished();
    if (reason == EPIPE)
        supervisor_fail(first_job, EXIT_BY_SIGNAL + SIGPIPE, NULL);
    else if (reason)
        supervisor_fail(first_job, EXIT_FAILURE, text_format("cannot write the job's output: %s", strerror(reason)));
    return true;
}

void supervisor_open(struct job *first, enum role role)
{
    first_job = last_job = first;
    own_role = role;
    signals = signals_open();
    child_raise_descriptor_limit();
    strays_open(first->name, role == ROLE_LAUNCHER);
    supervisor_watch(output_open(first), attend_output);
    if (first->timeout && role == ROLE_LAUNCHER)
        timeout_at = clock_nanoseconds() + (uint64_t)first->timeout * SECONDS;
}

static bool all_have_finalized(void)
{
    for (const struct job *job = first_job; job; job = job->next)
        for (const struct process *process = job->processes; process < job->processes + job->process_count; process++)
            if (process->state == PROCESS_RUNNING && (process->is_attached || !process->has_detached))
                return false;
    return true;
}

/* Does what is due, and gives the time of the next thing. */
static uint64_t keep_time(uint64_t now)
{
    if (timeout_at && now >= timeout_at) {
        timeout_at = 0;
        supervisor_fail(first_job, EXIT_TIMEOUT,
                        text_format("the job has passed its time limit of %d seconds", first_job->timeout));
    }
    uint64_t next = timeout_at ? timeout_at : UINT64_MAX;
    for (struct job *job = first_job; job; job = job->next) {
        if (job->terminate_at && now >= job->terminate_at && verdict.spares_finished) {
            /* The others may still be on their way out of MPI_Finalize, so they are looked at only later. */
            verdict.spares_finished = now < job->terminate_at + TIME_TO_END || all_have_finalized();
            next = MIN(next, now + TIME_TO_REPORT);
        } else if (job->terminate_at && now >= job->terminate_at) {
            has_signalled |= !job->is_on_trial;
            signal_job(job, SIGTERM);
            job->terminate_at = 0;
            job->kill_at = now + TIME_TO_END;
        } else if (job->terminate_at) {
            next = MIN(next, job->terminate_at);
        }
        if (job->kill_at && now >= job->kill_at) {
            signal_job(job, SIGKILL);
            job->kill_at = 0;
        } else if (job->kill_at) {
            next = MIN(next, job->kill_at);
        }
    }
    return next;
}

static void wait_until(uint64_t time)
{
    uint64_t now = clock_nanoseconds(), next_due = keep_time(now);
    time = MIN(MIN(time, next_due), now + 1000 * SECONDS);
    poll(watched, watch_count, (int)howmany(MAX(time, now) - now, MILLISECONDS));
    for (nfds_t i = 0; i < watch_count; i++)
        if (watched[i].revents && !attendants[i](watched[i].fd))
            watched[i].fd = -1;
}

static bool is_any_running(void)
{
    for (const struct job *job = first_job; job; job = job->next)
        if (job->running > 0)
            return true;
    return false;
}

/* Gives how many are left. */
static int await_strays(uint64_t span, int signal_number)
{
    uint64_t end = clock_nanoseconds() + span;
    int count = strays_signal(signal_number), interruption_before = interruption;
    for (uint64_t nap = STRAYS_NAP; count > 0 && clock_nanoseconds() < end && interruption == interruption_before;) {
        wait_until(clock_nanoseconds() + nap);
        nap = MIN(2 * nap, TIME_TO_REPORT);
        count = strays_signal(signal_number == SIGKILL ? SIGKILL : 0);
    }
    return count;
}

/* After a good end a filter of the output may still be at work. A program under a script may still be acting on the
 * signal that has killed the script. */
static void end_strays(void)
{
    uint64_t now = clock_nanoseconds(), span = verdict.is_reached ? 0 : TIME_FOR_STRAYS;
    if (interruption)
        span = MAX(first_job->kill_at, now) - now;
    int count = await_strays(span, 0);
    if (count > 0 && !supervisor_is_ending())
        say("ending %d %s that the job left running", count, count == 1 ? "process" : "processes");
    if (count > 0 && await_strays(interruption ? 0 : TIME_TO_END, SIGTERM) > 0)
        await_strays(TIME_TO_END, SIGKILL);
}

/* A reader that has stalled holds us until a signal comes. */
static void finish_output(void)
{
    output_finish();
    while (!is_output_done && !interruption)
        wait_until(UINT64_MAX);
    for (uint64_t end = clock_nanoseconds() + TIME_TO_END; !is_output_done && clock_nanoseconds() < end;)
        wait_until(end);
    if (!is_output_done)
        supervisor_fail(first_job, EXIT_BY_SIGNAL + interruption, NULL);
}

static void report_statuses(void)
{
    for (int i = 0; i < first_job->process_count; i++) {
        const struct process *process = &first_job->processes[i];
        char *who = process_describe(process);
        if (process->state == PROCESS_ENDED)
            say("%s ended with the status %d", who, process->status);
        free(who);
    }
}

int supervisor_run(void)
{
    supervisor_watch(signals, attend_signals); /* last, so that what a process said is heard before its end */
    while (is_any_running())
        wait_until(UINT64_MAX);
    timeout_at = 0;
    end_strays();
    finish_output();
    if (first_job->shows_statuses)
        report_statuses();
    if (verdict.text)
        say("%s", verdict.text);
    return verdict.status;
}
