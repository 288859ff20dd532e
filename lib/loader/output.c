#include "loader/output.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

enum { LONGEST_WHOLE_LINE = 64 * KIB, STDIO_BLOCK = 4 * KIB };

/* Low numbers stay free for the ends that go to the ranks, and for Weft's: a rank's tables reach as far as those. */
enum { FIRST_PIPE_NUMBER = 256 };

/* How long part of a line waits for its end. It may be a prompt. */
static const uint64_t patience = SECONDS;

struct source {
    int descriptor; /* or -1 after its end */
    int target;
    char *line;
    size_t held;
    uint64_t due; /* when the part that is held leaves, or 0 for never */
};

static pthread_mutex_t output_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct source *sources;
static char *lines;
static int source_count, events;
static bool is_open[STDERR_FILENO + 1], has_one_target;

static void close_source(struct source *source)
{
    if (source->descriptor < 0)
        return;
    epoll_ctl(events, EPOLL_CTL_DEL, source->descriptor, NULL);
    close(source->descriptor);
    source->descriptor = -1;
}

/* The ranks' next writes then fail too. */
static void give_up(int target)
{
    static const char message[] = "weft: the standard output cannot be written, and what the ranks print is lost\n";
    if (errno != EPIPE && target == STDOUT_FILENO && write(STDERR_FILENO, message, sizeof message - 1) < 0)
        is_open[STDERR_FILENO] = false;
    is_open[target] = false;
    for (int i = 0; i < source_count; i++)
        if (sources[i].target == target)
            close_source(&sources[i]);
}

static void pass_on(struct source *source, size_t bytes)
{
    for (size_t done = 0; done < bytes && is_open[source->target];) {
        ssize_t written = write(source->target, source->line + done, bytes - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){source->target, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            give_up(source->target);
    }
    source->held -= bytes;
    memmove(source->line, source->line + bytes, source->held);
    source->due = 0;
}

/* Gives the bytes that it read. */
static size_t take_from(struct source *source)
{
    if (source->descriptor < 0)
        return 0;
    ssize_t bytes = read(source->descriptor, source->line + source->held, LONGEST_WHOLE_LINE - source->held);
    if (bytes < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    if (bytes <= 0) {
        close_source(source);
        pass_on(source, source->held);
        return 0;
    }
    source->held += (size_t)bytes;
    const char *end = memrchr(source->line, '\n', source->held);
    if (end)
        pass_on(source, (size_t)(end + 1 - source->line));
    else if (source->held == LONGEST_WHOLE_LINE)
        pass_on(source, source->held);

    /* A buffer that ran full in the middle of a line is no prompt. */
    if (source->held == 0 || bytes % STDIO_BLOCK == 0)
        source->due = 0;
    else if (!source->due)
        source->due = clock_nanoseconds() + patience;
    return (size_t)bytes;
}

/* Gives the next time at which a part of a line is due, or 0. */
static uint64_t pass_on_overdue(void)
{
    uint64_t now = clock_nanoseconds(), next = 0;
    for (struct source *source = sources; source < sources + source_count; source++) {
        if (source->due && source->due <= now)
            pass_on(source, source->held);
        if (source->due && (!next || source->due < next))
            next = source->due;
    }
    return next;
}

static int milliseconds_until(uint64_t due)
{
    uint64_t now = clock_nanoseconds();
    if (!due)
        return -1;
    return due > now ? (int)((due - now) / MILLISECONDS) + 1 : 0;
}

static void *forward(void *unused UNUSED)
{
    for (uint64_t due = 0;;) {
        struct epoll_event ready[64];
        int count = epoll_wait(events, ready, LENGTH_OF(ready), milliseconds_until(due));
        pthread_mutex_lock(&output_lock);
        for (int i = 0; i < count; i++) {
            struct source *source = ready[i].data.ptr;
            take_from(source);
            if (!due)
                due = source->due;
        }
        if (milliseconds_until(due) == 0)
            due = pass_on_overdue();
        pthread_mutex_unlock(&output_lock);
    }
    return NULL;
}

int output_descriptors_end(int rank_count)
{
    return 2 * FIRST_PIPE_NUMBER + 2 * rank_count;
}

void output_start(int rank_count)
{
    struct stat targets[STDERR_FILENO + 1];
    for (int target = STDOUT_FILENO; target <= STDERR_FILENO; target++)
        is_open[target] = fstat(target, &targets[target]) == 0 && !(fcntl(target, F_GETFL) & O_PATH);
    has_one_target = is_open[STDOUT_FILENO] && is_open[STDERR_FILENO] &&
                     targets[STDOUT_FILENO].st_dev == targets[STDERR_FILENO].st_dev &&
                     targets[STDOUT_FILENO].st_ino == targets[STDERR_FILENO].st_ino;
    sources = allocate_zeroed(2 * (size_t)rank_count, sizeof *sources);
    lines = allocate(2 * (size_t)rank_count * LONGEST_WHOLE_LINE);

    pthread_t thread;
    events = epoll_create1(EPOLL_CLOEXEC);
    if (events < 0)
        die("cannot watch the ranks' output: %s; check ulimit -n", strerror(errno));
    int error = pthread_create(&thread, NULL, forward, NULL);
    if (error)
        die("cannot start the thread that passes on the ranks' output: %s; check ulimit -u and -v", strerror(error));
    pthread_setname_np(thread, "weft-output");
}

/* A program buffers its output by lines only for a terminal. This one leaves the bytes as they are. */
static bool open_terminal(int target, int ends[2])
{
    struct termios modes;
    struct winsize size;
    char name[64];
    if (tcgetattr(target, &modes) != 0 || (ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
        return false;
    if (unlockpt(ends[0]) != 0 || ptsname_r(ends[0], name, sizeof name) != 0 ||
        (ends[1] = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0) {
        close(ends[0]);
        return false;
    }
    modes.c_oflag &= ~(tcflag_t)OPOST;
    tcsetattr(ends[1], TCSANOW, &modes);
    if (ioctl(target, TIOCGWINSZ, &size) == 0)
        ioctl(ends[1], TIOCSWINSZ, &size);
    return true;
}

static int open_source(int target)
{
    int ends[2];
    if (!is_open[target])
        return -1;
    if (!open_terminal(target, ends) && pipe2(ends, O_CLOEXEC) != 0)
        die("cannot make the pipes for a rank's output: %s; raise ulimit -Hn, or run fewer ranks in each process",
            strerror(errno));
    int moved = fcntl(ends[0], F_DUPFD_CLOEXEC, FIRST_PIPE_NUMBER);
    if (moved >= 0) {
        close(ends[0]);
        ends[0] = moved;
    }
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    pthread_mutex_lock(&output_lock);
    struct source *source = &sources[source_count];
    *source = (struct source){
        .descriptor = ends[0], .target = target, .line = lines + (size_t)source_count * LONGEST_WHOLE_LINE};
    source_count++;
    epoll_ctl(events, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){EPOLLIN, {.ptr = source}});
    pthread_mutex_unlock(&output_lock);
    return ends[1];
}

void output_open(int descriptors[2])
{
    descriptors[0] = open_source(STDOUT_FILENO);
    descriptors[1] = has_one_target ? fcntl(descriptors[0], F_DUPFD_CLOEXEC, 0) : open_source(STDERR_FILENO);
}

void output_drain(void)
{
    enum { LARGEST_PIPE = MIB }; /* so that a rank which keeps writing cannot hold us */
    pthread_mutex_lock(&output_lock);
    for (struct source *source = sources; source < sources + source_count; source++) {
        size_t total = 0, bytes;
        do {
            bytes = take_from(source);
            total += bytes;
        } while (bytes > 0 && total < LARGEST_PIPE);
    }
    for (struct source *source = sources; source < sources + source_count; source++)
        pass_on(source, source->held);
    pthread_mutex_unlock(&output_lock);
}
