#include "output.h"

#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024, LONGEST_HELD = 16 * 1024 * 1024, LAST_READS = 64 };

/* Part of a line waits so long for its end. On a terminal it may be a prompt. */
#define PATIENCE_ON_TERMINAL (100 * MILLISECONDS)
#define PATIENCE (2 * SECONDS)

struct stream {
    int source;
    int which; /* STANDARD_OUTPUT or STANDARD_ERROR */
    int file;  /* or -1 */
    int sink;  /* one of our own two, or -1 */
    const struct process *process;
    int rank;
    bool is_in_line; /* what was last written did not end one */
    char *held;
    size_t held_bytes;
    uint64_t held_until;
    struct stream *next;
};

static struct output_choices choices;
static bool (*diversion)(int which, const char *data, size_t bytes);
static uint64_t patience;
static int wake, done;
static _Atomic bool is_finishing, has_finished;
static _Atomic int failure;

static pthread_mutex_t new_streams_lock = PTHREAD_MUTEX_INITIALIZER;
static struct stream *new_streams;

/* The thread's own. */
static struct stream *streams;
static size_t stream_count;
static const struct stream *line_owners[STDERR_FILENO + 1]; /* by sink: whose line is open there */

static void print_time(FILE *text)
{
    struct timespec now;
    struct tm local;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%F %T", localtime_r(&now.tv_sec, &local));
    fprintf(text, "%s.%03ld", date, now.tv_nsec / (long)MILLISECONDS);
}

static void print_pattern(FILE *text, const char *pattern, const struct process *process, int rank, int which)
{
    const struct job *job = process->job;
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || !at[1]) {
            fputc(*at, text);
            continue;
        }
        at++;
        if (*at == 'r')
            fprintf(text, "%d", rank);
        else if (*at == 'h')
            fputs(job->hosts[process->host].name, text);
        else if (*at == 'p')
            fprintf(text, "%d", process->host);
        else if (*at == 'g' || *at == 'j')
            fprintf(text, "%d", *at == 'j' ? job->number : job->number - 1);
        else if (*at == 's')
            fputs(which == STANDARD_OUTPUT ? "stdout" : "stderr", text);
        else if (*at == 't')
            print_time(text);
        else if (*at == '%')
            fputc('%', text);
        else
            fprintf(text, "%%%c", *at);
    }
}

/* Makes the folders above it too. */
static int open_file(const struct process *process, int rank, int which, int flags)
{
    char *path;
    size_t bytes;
    FILE *text = open_text(&path, &bytes);
    print_pattern(text, choices.files[which], process, rank, which);
    fclose(text);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | flags, 0666);
    if (file < 0)
        refuse("cannot write to \"%s\": %s", path, strerror(errno));
    free(path);
    return file;
}

static bool differs_by_rank(const char *pattern)
{
    for (const char *at = strchr(pattern, '%'); at && at[1]; at = strchr(at + 2, '%'))
        if (strchr("rhpgjt", at[1]))
            return true;
    return false;
}

void output_prepare_files(struct job *job)
{
    choices = job->output;
    for (int which = 0; which < OUTPUTS; which++) {
        if (!choices.files[which])
            continue;
        if (!differs_by_rank(choices.files[which])) {
            int file = open_file(job->processes, 0, which, O_TRUNC);
            dup2(file, STDOUT_FILENO + which);
            close(file);
            job->output.files[which] = NULL;
            continue;
        }
        for (const struct process *process = job->processes; process < job->processes + job->process_count; process++)
            for (int rank = process->first_rank; rank < process->first_rank + process->ranks; rank++)
                close(open_file(process, rank, which, O_TRUNC));
    }
    job->output.is_terminal = isatty(STDOUT_FILENO);
}

void output_divert(bool (*send)(int which, const char *data, size_t bytes))
{
    diversion = send;
}

static void write_out(int descriptor, const char *data, size_t bytes)
{
    if (descriptor < 0)
        return;
    bool is_diverted = diversion && descriptor <= STDERR_FILENO;
    bool is_written =
        is_diverted ? diversion(descriptor - STDOUT_FILENO, data, bytes) : write_all(descriptor, data, bytes);
    if (is_written || atomic_load(&failure))
        return;
    atomic_store(&failure, errno);
    eventfd_write(done, 1);
}

static void write_labelled(const struct stream *stream, int descriptor, bool is_in_line, const char *data, size_t bytes)
{
    if (!choices.label || descriptor < 0) {
        write_out(descriptor, data, bytes);
        return;
    }
    char *labelled;
    size_t labelled_bytes;
    FILE *text = open_text(&labelled, &labelled_bytes);
    for (const char *line = data, *end = data + bytes; line < end;) {
        const char *line_end = memchr(line, '\n', (size_t)(end - line));
        size_t length = (size_t)((line_end ? line_end + 1 : end) - line);
        if (line > data || !is_in_line)
            print_pattern(text, choices.label, stream->process, stream->rank, stream->which);
        fwrite(line, 1, length, text);
        line += length;
    }
    fclose(text);
    write_out(descriptor, labelled, labelled_bytes);
    free(labelled);
}

/* Writes the first `bytes` of what is held. With labels, a line that another has left open is ended first. */
static void emit(struct stream *stream, size_t bytes)
{
    if (bytes == 0)
        return;
    write_labelled(stream, stream->file, stream->is_in_line, stream->held, bytes);
    stream->is_in_line = stream->held[bytes - 1] != '\n';
    if (stream->sink >= 0) {
        const struct stream **owner = &line_owners[stream->sink];
        if (choices.label && *owner && *owner != stream)
            write_out(stream->sink, "\n", 1);
        write_labelled(stream, stream->sink, *owner == stream, stream->held, bytes);
        *owner = stream->is_in_line ? stream : NULL;
    }
    stream->held_bytes -= bytes;
    memmove(stream->held, stream->held + bytes, stream->held_bytes);
}

enum reading { READ_SOME, READ_NOTHING, READ_END };

static enum reading read_stream(struct stream *stream)
{
    static char fresh[READ_BYTES];
    ssize_t got = read(stream->source, fresh, sizeof fresh);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return READ_NOTHING;
    if (got <= 0)
        return READ_END;
    size_t before = stream->held_bytes;
    stream->held_bytes += (size_t)got;
    stream->held = reallocate(stream->held, stream->held_bytes, 1);
    memcpy(stream->held + before, fresh, (size_t)got);
    const char *last_end = memrchr(fresh, '\n', (size_t)got);
    if (last_end || before == 0)
        stream->held_until = clock_nanoseconds() + patience;
    bool is_alone = stream->process->job->rank_count == 1 && stream_count <= OUTPUTS;
    if (choices.is_raw || is_alone || stream->held_bytes > LONGEST_HELD)
        emit(stream, stream->held_bytes);
    else if (last_end)
        emit(stream, before + (size_t)(last_end + 1 - fresh));
    return READ_SOME;
}

static void close_stream(struct stream *stream)
{
    static const struct stream ended;
    emit(stream, stream->held_bytes);
    if (stream->sink >= 0 && line_owners[stream->sink] == stream)
        line_owners[stream->sink] = &ended;
    close(stream->source);
    if (stream->file >= 0)
        close(stream->file);
    free(stream->held);
    free(stream);
    stream_count--;
}

static void adopt_new_streams(void)
{
    pthread_mutex_lock(&new_streams_lock);
    while (new_streams) {
        struct stream *stream = new_streams;
        new_streams = stream->next;
        stream->next = streams;
        streams = stream;
        stream_count++;
    }
    pthread_mutex_unlock(&new_streams_lock);
}

static void copy_what_comes(void)
{
    struct pollfd *watched = allocate_zeroed(stream_count + 1, sizeof *watched), *next = watched;
    uint64_t now = clock_nanoseconds(), until = now + 1000 * SECONDS;
    for (const struct stream *stream = streams; stream; stream = stream->next) {
        *next++ = (struct pollfd){.fd = stream->source, .events = POLLIN};
        if (stream->held_bytes > 0)
            until = MIN(until, MAX(now, stream->held_until));
    }
    *next = (struct pollfd){.fd = wake, .events = POLLIN};
    poll(watched, stream_count + 1, (int)howmany(until - now, MILLISECONDS));
    if (next->revents)
        eventfd_read(wake, &(eventfd_t){0});
    now = clock_nanoseconds();
    next = watched;
    for (struct stream **link = &streams; *link; next++) {
        struct stream *stream = *link;
        enum reading reading = next->revents ? read_stream(stream) : READ_NOTHING;
        if (reading == READ_END) {
            *link = stream->next;
            close_stream(stream);
            continue;
        }
        if (reading == READ_NOTHING && now >= stream->held_until)
            emit(stream, stream->held_bytes);
        link = &stream->next;
    }
    free(watched);
}

static void *copy_output(void *unused UNUSED)
{
    while (!atomic_load(&is_finishing)) {
        adopt_new_streams();
        copy_what_comes();
    }
    adopt_new_streams();
    while (streams) {
        struct stream *stream = streams;
        streams = stream->next;
        for (int reads = 0; reads < LAST_READS && read_stream(stream) == READ_SOME; reads++)
            continue;
        close_stream(stream);
    }
    atomic_store(&has_finished, true);
    eventfd_write(done, 1);
    return NULL;
}

int output_open(const struct job *job)
{
    choices = job->output;
    patience = choices.is_terminal ? PATIENCE_ON_TERMINAL : PATIENCE;
    wake = eventfd(0, EFD_CLOEXEC);
    done = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    start_thread(copy_output);
    return done;
}

bool output_tells_ranks_apart(void)
{
    return choices.label || choices.files[STANDARD_OUTPUT] || choices.files[STANDARD_ERROR];
}

/* On a terminal the C library writes each line at once, so a process that is killed loses none. */
static bool open_terminal(int ends[2])
{
    char name[64];
    struct termios modes;
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0)
        return false;
    bool is_named = unlockpt(ends[0]) == 0 && ptsname_r(ends[0], name, sizeof name) == 0;
    ends[1] = is_named ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    if (ends[1] < 0) {
        close(ends[0]);
        return false;
    }
    fchmod(ends[1], 0600);
    tcgetattr(ends[1], &modes);
    cfmakeraw(&modes);
    tcsetattr(ends[1], TCSANOW, &modes);
    return true;
}

int output_add_stream(const struct process *process, int rank, int which)
{
    int ends[2];
    bool is_terminal = which == STANDARD_OUTPUT && open_terminal(ends);
    if (!is_terminal && pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    int target = choices.merges ? STANDARD_OUTPUT : which;
    struct stream *stream = allocate(sizeof *stream);
    *stream = (struct stream){.source = ends[0], .which = which, .file = -1, .process = process, .rank = rank};
    if (choices.files[target])
        stream->file = open_file(process, rank, target, 0);
    stream->sink = stream->file < 0 || choices.copies ? STDOUT_FILENO + target : -1;
    pthread_mutex_lock(&new_streams_lock);
    stream->next = new_streams;
    new_streams = stream;
    pthread_mutex_unlock(&new_streams_lock);
    eventfd_write(wake, 1);
    return ends[1];
}

void output_finish(void)
{
    atomic_store(&is_finishing, true);
    eventfd_write(wake, 1);
}

bool output_has_finished(void)
{
    return atomic_load(&has_finished);
}

int output_failure(void)
{
    return atomic_load(&failure);
}
