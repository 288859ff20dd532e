#include "remote.h"

#include "arbiter.h"
#include "base/clock.h"
#include "base/random.h"
#include "child.h"
#include "environment.h"
#include "input.h"
#include "notice.h"
#include "program.h"
#include "prterun.h"
#include "signals.h"
#include "supervisor.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#define TIME_TO_END (3 * SECONDS) /* from prterun's SIGTERM to its SIGKILL */

/* What a process has written, while the rest of that write is on its way. */
struct gathered {
    char *data;
    size_t bytes;
};

/* One run of prterun. */
struct run {
    struct job *job;
    char *secret;
    pid_t pid;   /* or 0 once it has ended */
    int errors;  /* its standard error, or -1 once that has ended */
    int arbiter; /* or -1 */
    char pending[64 * 1024];
    size_t pending_bytes;
    struct gathered *gathered;                   /* by process */
    const struct gathered *line_owners[OUTPUTS]; /* whose line is open on each of our streams */

    int ended;       /* proxies that have said so */
    int ended_early; /* one of them, or -1 */
    bool is_awaited, is_aborted;
    int first_failure;
    int deaths; /* that the job has survived */

    int verdict; /* a status of our own, which beats prterun's */
    int interruption;
    uint64_t timeout_at, terminate_at, kill_at;
};

static void signal_prterun(const struct run *run, int number)
{
    if (run->pid > 0)
        kill(number == SIGKILL ? -run->pid : run->pid, number);
}

static void terminate_at(struct run *run, uint64_t time)
{
    if (!run->kill_at)
        run->terminate_at = run->terminate_at ? MIN(run->terminate_at, time) : time;
}

/* The proxies give their processes the signal and their time, and then wait for us to end prterun. */
static void interrupt(struct run *run, int number)
{
    uint64_t now = clock_nanoseconds();
    signal_prterun(run, signal_carrier(number));
    if (!run->interruption)
        run->interruption = number;
    bool is_all_over = run->ended >= run->job->process_count;
    terminate_at(run, is_all_over ? now : now + (uint64_t)run->job->grace * SECONDS + SECONDS);
}

static void take_signal(struct run *run, int number)
{
    if (signal_ends_job(number)) {
        interrupt(run, number);
    } else if (number != SIGCHLD && !signal_carried_by(number)) {
        signal_prterun(run, number);
        if (number == SIGTSTP)
            raise(SIGSTOP);
    }
}

/* Does what is due, and gives the milliseconds to the next thing. */
static int keep_time(struct run *run)
{
    uint64_t now = clock_nanoseconds();
    if (run->timeout_at && now >= run->timeout_at) {
        say("the job has passed its time limit of %d seconds", run->job->timeout);
        run->timeout_at = 0;
        run->verdict = EXIT_TIMEOUT;
        interrupt(run, SIGTERM);
    }
    if (run->terminate_at && now >= run->terminate_at) {
        signal_prterun(run, SIGTERM);
        run->terminate_at = 0;
        run->kill_at = now + TIME_TO_END;
    }
    if (run->kill_at && now >= run->kill_at)
        signal_prterun(run, SIGKILL);
    return run->timeout_at || run->terminate_at || run->kill_at ? 50 : -1;
}

static void take_signals(struct run *run)
{
    for (int number = signals_next(signals_open()); number; number = signals_next(signals_open()))
        take_signal(run, number);
}

static void fail_to_write(struct run *run, int reason)
{
    if (run->verdict)
        return;
    if (reason != EPIPE)
        say("cannot write the job's output: %s", strerror(reason));
    run->verdict = reason == EPIPE ? EXIT_BY_SIGNAL + SIGPIPE : EXIT_FAILURE;
    terminate_at(run, clock_nanoseconds());
}

/* Minds the signals while a reader stalls, and gives up on that once one of them has ended the job. */
static void write_out(struct run *run, int which, const char *data, size_t bytes)
{
    while (bytes > 0) {
        struct pollfd watched[] = {{.fd = signals_open(), .events = POLLIN},
                                   {.fd = STDOUT_FILENO + which, .events = POLLOUT}};
        poll(watched, LENGTH_OF(watched), keep_time(run));
        if (watched[0].revents)
            take_signals(run);
        if (!watched[1].revents && run->interruption && run->kill_at)
            return;
        ssize_t written = watched[1].revents ? write(watched[1].fd, data, MIN(bytes, PIPE_BUF)) : 0;
        if (written < 0 && errno != EAGAIN) {
            fail_to_write(run, errno);
            return;
        }
        data += MAX(written, 0);
        bytes -= (size_t)MAX(written, 0);
    }
}

static void take_output(struct run *run, struct notice notice)
{
    struct gathered *gathered = &run->gathered[notice.process];
    gathered->data = reallocate(gathered->data, gathered->bytes + notice.bytes + 1, 1);
    memcpy(gathered->data + gathered->bytes, notice.data, notice.bytes);
    gathered->bytes += notice.bytes;
    if (notice.kind == NOTICE_SOME_OUTPUT || gathered->bytes == 0)
        return;
    int which = notice.value == STANDARD_OUTPUT ? STANDARD_OUTPUT : STANDARD_ERROR;
    if (run->job->output.label && run->line_owners[which] && run->line_owners[which] != gathered)
        write_out(run, which, "\n", 1);
    write_out(run, which, gathered->data, gathered->bytes);
    run->line_owners[which] = gathered->data[gathered->bytes - 1] == '\n' ? NULL : gathered;
    gathered->bytes = 0;
}

/* Under -survive the proxies outlast their processes, so prterun notices nothing and must be told when to end. */
static void judge_under_survival(struct run *run, struct process *process, int status)
{
    int count = run->job->process_count;
    process->has_died = !run->is_aborted && arbiter_accepts_death(NULL, process->index);
    run->deaths += process->has_died;
    if (process->has_died && run->deaths == count)
        run->verdict = status ? status : EXIT_FAILURE;
    bool has_failed_early = status != 0 && !arbiter_job_has_started(NULL);
    if (has_failed_early || run->ended == count)
        terminate_at(run, clock_nanoseconds());
}

static void note_end(struct run *run, struct process *process, int status)
{
    if (process->state == PROCESS_ENDED)
        return;
    run->ended++;
    process->state = PROCESS_ENDED;
    if (run->job->survives && !run->interruption)
        judge_under_survival(run, process, status);
    if (!run->first_failure && !process->has_died)
        run->first_failure = status;
    if (run->interruption && run->ended == run->job->process_count)
        terminate_at(run, clock_nanoseconds());
}

static void take_notice(struct run *run, struct notice notice)
{
    struct job *job = run->job;
    enum notice_kind kind = notice.kind;
    int index = notice.process;
    if (kind == NOTICE_COUNT && index >= 0 && index < job->host_count)
        job->hosts[index].units = notice.value;
    if (index < 0 || index >= job->process_count)
        return;
    if (kind == NOTICE_OUTPUT || kind == NOTICE_SOME_OUTPUT)
        take_output(run, notice);
    if (kind == NOTICE_INPUT)
        input_note_confirmation();
    if (kind == NOTICE_ENDED || kind == NOTICE_ENDED_EARLY)
        note_end(run, &job->processes[index], notice.value);
    if (kind == NOTICE_ENDED_EARLY)
        run->ended_early = index;
    run->is_awaited |= kind == NOTICE_AWAITS_ALL;
    run->is_aborted |= kind == NOTICE_ABORTS;
    if (run->is_awaited && run->ended_early >= 0 && !run->verdict && !run->interruption) {
        const struct process *process = &job->processes[run->ended_early];
        say("rank %d on %s has ended without starting MPI; all processes must call MPI_Init", process->first_rank,
            job->hosts[process->host].name);
        run->verdict = EXIT_FAILURE;
        terminate_at(run, clock_nanoseconds());
    }
}

/* prterun would give a carrier's number for the signal's, and warns of a race that does no harm. */
static bool is_noise(const struct run *run, const char *text, size_t bytes)
{
    static const char forwarding[] = ": Forwarding signal ", race[] = "] plm:ssh: Warning: setpgid(";
    return (run->interruption && memmem(text, bytes, forwarding, strlen(forwarding))) ||
           memmem(text, bytes, race, strlen(race));
}

/* The text is a line, or the start of one. Gives how much of it was dealt with; the rest waits for more. */
static size_t relay_line(struct run *run, char *text, size_t bytes)
{
    char *start = notice_find(run->secret, text, bytes);
    size_t before = start ? (size_t)(start - text) : bytes;
    if (!is_noise(run, text, before))
        write_out(run, STANDARD_ERROR, text, before);
    if (!start || text[bytes - 1] != '\n')
        return before;
    take_notice(run, notice_read(run->secret, start, bytes - before));
    return bytes;
}

/* False if there was nothing to read. */
static bool relay_errors(struct run *run)
{
    ssize_t got = read(run->errors, run->pending + run->pending_bytes, sizeof run->pending - run->pending_bytes);
    if (got == 0) {
        close(run->errors);
        run->errors = -1;
    }
    if (got <= 0)
        return false;
    char *at = run->pending, *end = run->pending + run->pending_bytes + got;
    while (at < end) {
        const char *line_end = memchr(at, '\n', (size_t)(end - at));
        at += relay_line(run, at, (size_t)((line_end ? line_end + 1 : end) - at));
        if (!line_end)
            break;
    }
    run->pending_bytes = (size_t)(end - at);
    memmove(run->pending, at, run->pending_bytes);
    return true;
}

/* Returns prterun's own status. */
static int run_prterun(struct run *run, int input)
{
    run->secret = text_format("%016" PRIx64 "%016" PRIx64, random_number(), random_number());
    struct words command = prterun_command(run->job, run->secret);
    int signals = signals_open(), errors[2];
    make_pipe(errors);
    fcntl(errors[0], F_SETFL, O_NONBLOCK);
    struct words variables = prterun_environment();
    struct child child = {.executable = command.items[0],
                          .arguments = command.items,
                          .environment = variables.items,
                          .streams = {input, STDOUT_FILENO, errors[1]},
                          .signal_if_orphaned = SIGTERM};
    const char *step;
    run->pid = child_start(&child, &step);
    if (run->pid < 0)
        refuse("cannot %s %s: %s", step, child.executable, strerror(errno));
    words_clear(&variables);
    words_clear(&command);
    close(errors[1]);
    close(input);
    run->errors = errors[0];

    int wait_status;
    while (waitpid(run->pid, &wait_status, WNOHANG) == 0) {
        struct pollfd watched[] = {{.fd = signals, .events = POLLIN},
                                   {.fd = run->errors, .events = POLLIN},
                                   {.fd = run->arbiter, .events = POLLIN}};
        poll(watched, LENGTH_OF(watched), keep_time(run));
        if (watched[2].revents)
            arbiter_attend(run->arbiter);
        if (watched[1].revents)
            relay_errors(run);
        if (watched[0].revents)
            take_signals(run);
    }
    run->pid = 0;
    while (run->errors >= 0 && relay_errors(run))
        continue;
    return child_status(wait_status);
}

void remote_count_units(struct job *job)
{
    static struct run run;
    run = (struct run){.job = job, .arbiter = -1, .ended_early = -1};
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int status = run_prterun(&run, nothing);
    if (run.interruption)
        signals_exit(EXIT_BY_SIGNAL + run.interruption, run.interruption);
    for (int i = 0; i < job->host_count; i++) {
        if (job->hosts[i].units < 1) {
            say("cannot count the cores of %s", job->hosts[i].name);
            _exit(status ? status : EXIT_FAILURE);
        }
    }
}

/* prterun can report success though it has lost a host. */
static int judge(const struct run *run, int status)
{
    const struct job *job = run->job;
    if (run->verdict)
        return run->verdict;
    if (run->interruption && run->ended < job->process_count)
        return EXIT_BY_SIGNAL + run->interruption;
    if (run->interruption || (run->first_failure && !run->is_aborted))
        return run->first_failure;
    if (job->survives && run->ended == job->process_count && !run->is_aborted)
        return EXIT_SUCCESS;
    if (status != 0 || run->is_aborted)
        return status;
    for (const struct process *process = job->processes; process < job->processes + job->process_count; process++) {
        if (process->state != PROCESS_ENDED) {
            say("rank %d on %s was lost before its end", process->first_rank, job->hosts[process->host].name);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}

static struct run whole_run;

static void note_loss(int index)
{
    struct job *job = whole_run.job;
    if (index >= job->process_count)
        return;
    struct process *process = &job->processes[index];
    say("rank %d on %s has stopped answering", process->first_rank, job->hosts[process->host].name);
    note_end(&whole_run, process, EXIT_FAILURE);
}

void remote_run(struct job *job)
{
    struct run *run = &whole_run;
    *run = (struct run){.job = job, .arbiter = -1, .ended_early = -1};
    if (job->input_rank == INPUT_TO_ALL)
        refuse("prterun can give the input to one rank only; have the others read a file");
    if (job->timeout)
        run->timeout_at = clock_nanoseconds() + (uint64_t)job->timeout * SECONDS;
    for (int i = 0; i < job->part_count; i++)
        environment_forward(&job->parts[i]);
    if (job->survives)
        run->arbiter = arbiter_open(job, NULL, note_loss);
    for (int which = 0; which < OUTPUTS; which++)
        if (job->output.files[which])
            job->output.files[which] = absolute_path(job->output.files[which]);
    int input[2];
    make_pipe(input);
    run->gathered = allocate_zeroed((size_t)job->process_count, sizeof *run->gathered);
    signals_open(); /* before the thread starts */
    if (job->input_rank != INPUT_TO_NONE)
        input_send_pieces(input[1]);
    int status = run_prterun(run, input[0]);
    signals_exit(judge(run, status), run->interruption);
}
