#include "loader/supervisor.h"

#include "base/clock.h"
#include "loader/capacity.h"
#include "loader/launch.h"
#include "loader/output.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long the other ranks have to end by themselves, after a failure, and after a signal that all of them got. */
static const uint64_t grace_after_failure = SECONDS, grace_after_signal = 10 * SECONDS;
static const uint64_t time_between_looks = 100 * MILLISECONDS;

static sigset_t all_signals, mask_before, forwarded;

static struct {
    struct rank *all;
    int count, running;
    const struct rank *absent; /* the first that ended well without starting MPI */
    bool has_failed;
    int status;
    uint64_t deadline; /* once the job is ending: when the ranks that are left are killed */
} ranks;

/* A rank may have died with any lock of the host's C library, so this takes none. */
static PRINTF_LIKE(2) void report(const struct rank *rank, const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    int length = snprintf(line, sizeof line, "weft: rank %d: ", rank->number);
    length += vsnprintf(line + length, sizeof line - (size_t)length - 1, format, arguments);
    va_end(arguments);
    line[length++] = '\n';
    output_drain();
    syscall(SYS_write, STDERR_FILENO, line, length);
}

static const char *signal_name(int number)
{
    static const char *const names[NSIG] = {
#define NAME(signal) [signal] = " (" #signal ")"
        NAME(SIGHUP),  NAME(SIGINT),  NAME(SIGQUIT), NAME(SIGILL),  NAME(SIGTRAP), NAME(SIGABRT),
        NAME(SIGBUS),  NAME(SIGFPE),  NAME(SIGKILL), NAME(SIGUSR1), NAME(SIGSEGV), NAME(SIGUSR2),
        NAME(SIGPIPE), NAME(SIGALRM), NAME(SIGTERM), NAME(SIGXCPU), NAME(SIGXFSZ), NAME(SIGSYS)};
    return names[number] ? names[number] : ""; /* strsignal() translates, under a lock */
}

static void signal_ranks(int number)
{
    for (const struct rank *rank = ranks.all; rank < ranks.all + ranks.count; rank++)
        if (!rank->has_ended && (!ranks_lead_groups() || kill(-rank->pid, number) != 0))
            kill(rank->pid, number);
}

static void note_status(int status)
{
    if (!ranks.has_failed)
        ranks.status = status;
    ranks.has_failed = true;
}

static void end_job(int status)
{
    note_status(status);
    if (WIFSIGNALED(status) && sigismember(&forwarded, WTERMSIG(status))) {
        ranks.deadline = clock_nanoseconds() + grace_after_signal;
        return;
    }
    ranks.deadline = clock_nanoseconds() + grace_after_failure;
    signal_ranks(SIGTERM);
}

/* Nobody can be waiting for a rank that has been through MPI_Finalize, so its failure lets the others finish. */
static void judge(const struct rank *rank, int status)
{
    enum world_state state = rank_world_state(rank);
    if (WIFSIGNALED(status) && !sigismember(&forwarded, WTERMSIG(status)))
        report(rank, "ended by signal %d%s", WTERMSIG(status), signal_name(WTERMSIG(status)));

    long limit = status != 0 && !ranks.has_failed ? mappings_limit_reached() : 0;
    if (limit)
        report(rank,
               "its process has used up the %ld mappings of sysctl vm.max_map_count; raise that, or run fewer ranks in "
               "each process",
               limit);

    if (state == WORLD_FINALIZED && !rank->ends_job) {
        if (status != 0)
            note_status(status);
    } else if (rank->ends_job || WIFSIGNALED(status)) {
        end_job(status);
    } else if (state == WORLD_RUNNING) {
        report(rank, "ended with the status %d, without calling MPI_Finalize", WEXITSTATUS(status));
        end_job(status ? status : W_EXITCODE(EXIT_FAILURE, 0));
    } else if (status != 0) {
        report(rank, "ended with the status %d", WEXITSTATUS(status));
        end_job(status);
    } else if (!ranks.absent) {
        ranks.absent = rank;
    }
}

static void note_end(struct rank *rank, int status)
{
    rank->has_ended = true;
    ranks.running--;
    if (!ranks.deadline)
        judge(rank, status);
}

/* Only ranks are clones of this thread's. They tend to end in order, so the search starts at the last one. */
static void collect_ended(void)
{
    static int place;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, (int)(__WCLONE | __WNOTHREAD | WNOHANG))) > 0;) {
        for (int looks = 0; looks < ranks.count && ranks.all[place].pid != pid; looks++)
            place = (place + 1) % ranks.count;
        if (ranks.all[place].pid == pid)
            note_end(&ranks.all[place], status);
    }
}

/* A rank that has called exec ends as any child does. Those that Weft has started are not ours to wait for. */
static void collect_replaced(void)
{
    for (int place = 0, status; place < ranks.count; place++)
        if (!ranks.all[place].has_ended && waitpid(ranks.all[place].pid, &status, __WALL | WNOHANG) > 0)
            note_end(&ranks.all[place], status);
}

/* The others would wait for the absent rank for ever. */
static void check_that_none_began(void)
{
    for (int place = 0; place < ranks.count && !ranks.deadline; place++) {
        if (rank_world_state(&ranks.all[place]) == WORLD_UNBORN)
            continue;
        report(ranks.absent, "ended without starting MPI; all ranks must call MPI_Init");
        end_job(W_EXITCODE(EXIT_FAILURE, 0));
    }
}

/* See runtime/loader_hook.c. */
static void hear_of_other_program(int place)
{
    if (place < 0 || place >= ranks.count || ranks.deadline || rank_world_state(&ranks.all[place]) != WORLD_UNBORN)
        return;
    report(&ranks.all[place], "ran another program to start MPI in its place, which a thread rank cannot; name that "
                              "program on the command line, or run the job as processes. If the first program is "
                              "Python, WEFT_RANK_INTERPRETERS=none lets it pass the ranks on");
    end_job(W_EXITCODE(EXIT_FAILURE, 0));
}

/* What a terminal sends has reached the ranks already. */
static void forward(const siginfo_t *info)
{
    int number = info->si_signo;
    sigaddset(&forwarded, number);
    if (ranks_lead_groups() || info->si_code != SI_KERNEL)
        signal_ranks(number);
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
        kill(getpid(), SIGSTOP);
}

static void await_signal(void)
{
    siginfo_t info;
    struct timespec timeout = clock_span(time_between_looks);
    if (sigtimedwait(&all_signals, &info, ranks.absent || ranks.deadline ? &timeout : NULL) < 0)
        return;
    if (info.si_signo == RANK_END_SIGNAL && info.si_code == SI_QUEUE)
        hear_of_other_program(info.si_value.sival_int);
    else if (info.si_signo == SIGCHLD)
        collect_replaced();
    else if (info.si_signo != RANK_END_SIGNAL || info.si_code <= 0)
        forward(&info);
}

void supervisor_start(void)
{
    signal(SIGCHLD, SIG_DFL); /* or a rank that has called exec would vanish without a status */
    sigemptyset(&forwarded);
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &mask_before);
}

int supervise(struct rank all[], int count)
{
    ranks.all = all;
    ranks.count = ranks.running = count;
    while (ranks.running > 0) {
        await_signal();
        collect_ended();
        if (ranks.absent)
            check_that_none_began();
        if (ranks.deadline && clock_nanoseconds() > ranks.deadline)
            signal_ranks(SIGKILL);
    }
    output_drain();
    if (ranks.deadline)
        end_as(ranks.status);
    signal(SIGPIPE, SIG_IGN); /* one may be pending, of the ranks' output */
    pthread_sigmask(SIG_SETMASK, &mask_before, NULL);
    return ranks.status;
}

void end_as(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, WTERMSIG(status));
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* the rank has left the core that matters */
        signal(WTERMSIG(status), SIG_DFL);
        pthread_sigmask(SIG_UNBLOCK, &only, NULL);
        raise(WTERMSIG(status));
    }
    _exit(WEXITSTATUS(status));
}
