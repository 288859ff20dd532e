#include "loader/descriptors.h"

#include "base/error.h"
#include "base/memory.h"
#include "loader/overlay.h"
#include "loader/service.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FIRST_SHARED = STDERR_FILENO + 1,
    OWN_NUMBER = 1 << 30, /* marks the number of a stream or folder that the C library opened on a rank's thread */
};

/* A number of the host's. */
struct lending {
    _Atomic uint32_t generation; /* how often it was closed */
    _Atomic int borrowers;
};

struct borrowing {
    int own; /* or 0 */
    uint32_t generation;
};

static struct lending *lendings;
static int lending_count;
static _Atomic uint32_t closings; /* of descriptors that some rank has a copy of */

void descriptors_start(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    size_t count = min_size(limit.rlim_max, 1 << 22);
    lendings = allocate_zeroed(count, sizeof *lendings);
    lending_count = (int)count;
}

/* The rank whose table the calling thread has, or NULL. */
static struct rank *borrower(void)
{
    return is_on_runner() ? NULL : current_rank();
}

static bool is_shared(int number)
{
    return number >= FIRST_SHARED && number < lending_count;
}

/* The next four need the lock of the rank's borrowings. */

static struct borrowing *borrowing_of(struct borrowings *borrowings, int shared)
{
    if (shared >= borrowings->capacity) {
        int capacity = 2 * shared;
        borrowings->by_number = reallocate(borrowings->by_number, (size_t)capacity, sizeof(struct borrowing));
        memset(borrowings->by_number + borrowings->capacity, 0,
               (size_t)(capacity - borrowings->capacity) * sizeof(struct borrowing));
        borrowings->capacity = capacity;
    }
    return &borrowings->by_number[shared];
}

/* Gives the copy, or 0, for the caller to close. */
static int forget(struct borrowings *borrowings, int shared)
{
    struct borrowing *borrowing = borrowing_of(borrowings, shared);
    int own = borrowing->own;
    if (own)
        lendings[shared].borrowers--;
    borrowing->own = 0;
    return own;
}

static void close_stale_copies(struct borrowings *borrowings)
{
    uint32_t now = closings;
    if (now == borrowings->closings_seen)
        return;
    borrowings->closings_seen = now;
    for (int shared = FIRST_SHARED; shared < borrowings->capacity; shared++) {
        const struct borrowing *borrowing = &borrowings->by_number[shared];
        if (borrowing->own && borrowing->generation != lendings[shared].generation)
            syscall(SYS_close, forget(borrowings, shared));
    }
}

/* The copy must not pass for a standard descriptor that the program has closed, nor reach its children. */
static void remember(struct borrowings *borrowings, int shared, int own)
{
    if (own < FIRST_SHARED) {
        int low = own;
        own = (int)syscall(SYS_fcntl, low, F_DUPFD_CLOEXEC, FIRST_SHARED);
        syscall(SYS_close, low);
    }
    if (own < 0)
        return;
    syscall(SYS_fcntl, own, F_SETFD, FD_CLOEXEC);
    lendings[shared].borrowers++;
    *borrowing_of(borrowings, shared) = (struct borrowing){own, lendings[shared].generation};
}

/* The number that means this descriptor on the calling thread. */
static int own_number(int number)
{
    struct rank *rank = borrower();
    if (!rank || number < FIRST_SHARED)
        return number;
    if (number & OWN_NUMBER)
        return number & ~OWN_NUMBER;
    if (!is_shared(number))
        return INT32_MAX;
    struct borrowings *borrowings = &rank->borrowings;
    int error_before = errno;
    pthread_mutex_lock(&borrowings->lock);
    close_stale_copies(borrowings);
    if (!borrowing_of(borrowings, number)->own) {
        int copy = service_borrow(number);
        if (copy < 0 && errno == EMFILE)
            die("this rank has no descriptor left for MPI; close some, or raise ulimit -n");
        if (copy >= 0)
            remember(borrowings, number, copy);
    }
    int own = borrowing_of(borrowings, number)->own;
    pthread_mutex_unlock(&borrowings->lock);
    errno = error_before;
    return own ? own : INT32_MAX; /* which gives EBADF */
}

/* The host's number for a descriptor that the calling thread has just got. -1 passes through. */
static int shared_number(int own)
{
    struct rank *rank = borrower();
    if (!rank || own < 0)
        return own;
    int shared = service_share(own), error = errno;
    if (shared < 0) {
        syscall(SYS_close, own);
        errno = error;
        return -1;
    }
    pthread_mutex_lock(&rank->borrowings.lock);
    close_stale_copies(&rank->borrowings);
    remember(&rank->borrowings, shared, own);
    pthread_mutex_unlock(&rank->borrowings.lock);
    return shared;
}

/* Other ranks close their copies only at their next use of any descriptor, and a peer must not wait for that. */
static int close_in_host(int shared)
{
    if (is_shared(shared)) {
        lendings[shared].generation++;
        int family = AF_UNSPEC;
        if (lendings[shared].borrowers > 0) {
            closings++;
            syscall(SYS_getsockopt, shared, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
        }
        if (family == AF_INET || family == AF_INET6)
            syscall(SYS_shutdown, shared, SHUT_RDWR);
    }
    return REAL(close)(shared);
}

static int take_copy_away(struct rank *rank, int shared)
{
    pthread_mutex_lock(&rank->borrowings.lock);
    close_stale_copies(&rank->borrowings);
    int own = forget(&rank->borrowings, shared);
    pthread_mutex_unlock(&rank->borrowings.lock);
    return own;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)

/* A network file system reports a lost write to the first close, which is that of the copy. */
EXPORTED int close(int number)
{
    struct rank *rank = borrower();
    if (!rank)
        return close_in_host(number);
    if (!is_shared(number))
        return REAL(close)(own_number(number));
    int own = take_copy_away(rank, number);
    int own_result = own ? REAL(close)(own) : 0, own_error = errno;
    int result = (int)IN_HOST(CALL_IS_QUICK, close_in_host, number);
    if (own_result == 0)
        return result;
    errno = own_error;
    return own_result;
}

/* A stream takes its descriptor over, and will close it where nobody sees. */
static int number_for_stream(int number)
{
    struct rank *rank = borrower();
    int own = own_number(number);
    if (rank && is_shared(number)) {
        take_copy_away(rank, number);
        IN_HOST(CALL_IS_QUICK, close_in_host, number);
    }
    return own;
}

static int number_of_stream(int own)
{
    return borrower() && own >= FIRST_SHARED ? own | OWN_NUMBER : own;
}

EXPORTED FILE *fdopen(int number, const char *mode)
{
    return REAL(fdopen)(number_for_stream(number), mode);
}

EXPORTED DIR *fdopendir(int number)
{
    return REAL(fdopendir)(number_for_stream(number));
}

EXPORTED int fileno(FILE *stream)
{
    return number_of_stream(REAL(fileno)(stream));
}

EXPORTED int dirfd(DIR *folder)
{
    return number_of_stream(REAL(dirfd)(folder));
}

/* The kernel knows a member of the set by its number, so that must be the same on every thread. */
EXPORTED int epoll_ctl(int set, int operation, int member, struct epoll_event *event)
{
    if (!borrower())
        return REAL(epoll_ctl)(set, operation, member, event);
    return (int)IN_HOST(CALL_IS_QUICK, REAL(epoll_ctl), set, operation, member, (long)event);
}

EXPORTED int ppoll(struct pollfd watched[], nfds_t count, const struct timespec *timeout, const sigset_t *mask)
{
    if (!borrower() || count == 0)
        return REAL(ppoll)(watched, count, timeout, mask);
    struct pollfd own[count];
    for (nfds_t i = 0; i < count; i++)
        own[i] = (struct pollfd){own_number(watched[i].fd), watched[i].events, 0};
    int result = REAL(ppoll)(own, count, timeout, mask);
    for (nfds_t i = 0; i < count; i++)
        watched[i].revents = own[i].revents;
    return result;
}

EXPORTED int poll(struct pollfd watched[], nfds_t count, int milliseconds)
{
    struct timespec timeout = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    return ppoll(watched, count, milliseconds < 0 ? NULL : &timeout, NULL);
}

/* Fortified code calls these, with one more argument. */
EXPORTED int __poll_chk(struct pollfd[], nfds_t, int) __attribute__((alias("poll")));
EXPORTED int __ppoll_chk(struct pollfd[], nfds_t, const struct timespec *, const sigset_t *)
    __attribute__((alias("ppoll")));

static void renumber_enclosed(struct msghdr *message, int (*renumber)(int number))
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        int *numbers = (int *)CMSG_DATA(part);
        for (size_t i = 0; i < (part->cmsg_len - CMSG_LEN(0)) / sizeof *numbers; i++)
            numbers[i] = renumber(numbers[i]);
    }
}

EXPORTED ssize_t sendmsg(int socket, const struct msghdr *message, int flags)
{
    if (!borrower() || message->msg_controllen == 0)
        return REAL(sendmsg)(own_number(socket), message, flags);
    struct msghdr own = *message;
    struct cmsghdr control[message->msg_controllen / sizeof(struct cmsghdr) + 1];
    own.msg_control = memcpy(control, message->msg_control, message->msg_controllen);
    renumber_enclosed(&own, own_number);
    return REAL(sendmsg)(own_number(socket), &own, flags);
}

EXPORTED ssize_t recvmsg(int socket, struct msghdr *message, int flags)
{
    ssize_t bytes = REAL(recvmsg)(own_number(socket), message, flags);
    if (bytes >= 0)
        renumber_enclosed(message, shared_number);
    return bytes;
}

/* An RDMA driver takes a written command only from the process that opened it. */
EXPORTED ssize_t write(int number, const void *data, size_t bytes)
{
    ssize_t written = REAL(write)(own_number(number), data, bytes);
    if (written < 0 && errno == EACCES && borrower() && is_shared(number))
        return IN_HOST(CALL_IS_QUICK, REAL(write), number, (long)data, (long)bytes);
    return written;
}

/* Its other commands hold descriptors, which only the host knows by those numbers. */
EXPORTED int ioctl(int number, unsigned long request, ...)
{
    va_list rest;
    va_start(rest, request);
    long argument = va_arg(rest, long);
    va_end(rest);
    if (_IOC_TYPE(request) == RDMA_IOCTL_MAGIC && borrower() && is_shared(number))
        return (int)IN_HOST(CALL_IS_QUICK, REAL(ioctl), number, (long)request, argument);
    return REAL(ioctl)(own_number(number), request, argument);
}

static int share_pair(int result, int ends[2])
{
    if (result != 0)
        return result;
    ends[0] = shared_number(ends[0]);
    ends[1] = shared_number(ends[1]);
    if (ends[0] >= 0 && ends[1] >= 0)
        return 0;
    close(ends[0]);
    close(ends[1]);
    errno = EMFILE;
    return -1;
}

EXPORTED int pipe2(int ends[2], int flags)
{
    return share_pair(REAL(pipe2)(ends, flags), ends);
}

EXPORTED int pipe(int ends[2])
{
    return pipe2(ends, 0);
}

EXPORTED int socketpair(int family, int type, int protocol, int ends[2])
{
    return share_pair(REAL(socketpair)(family, type, protocol, ends), ends);
}

/* The rest differ only in which argument is a descriptor, and in whether the result is a new one. All their arguments
 * are integers or pointers, which both architectures pass in the same registers whatever the prototype. */

enum { NO_ARGUMENT = -1 };

static long call_renumbered(_Atomic(plain_function *) *next, const char *name, int place, long arguments[6])
{
    if (!*next)
        *next = (plain_function *)dlsym(RTLD_NEXT, name);
    if (place != NO_ARGUMENT)
        arguments[place] = own_number((int)arguments[place]);
    return (*next)(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}

#define REPLACE(name, place, is_new)                                                                                   \
    EXPORTED plain_function renumbered_##name __asm__(#name);                                                          \
    long renumbered_##name(long first, long second, long third, long fourth, long fifth, long sixth)                   \
    {                                                                                                                  \
        static _Atomic(plain_function *) next;                                                                         \
        long result = call_renumbered(&next, #name, place, (long[]){first, second, third, fourth, fifth, sixth});      \
        return is_new(second) ? shared_number((int)result) : result;                                                   \
    }

#define NEVER(second) false
#define ALWAYS(second) true
#define IF_DUPLICATING(command) ((int)(command) == F_DUPFD || (int)(command) == F_DUPFD_CLOEXEC)

#define TAKES(name) REPLACE(name, 0, NEVER)
#define GIVES(name) REPLACE(name, NO_ARGUMENT, ALWAYS)
#define TAKES_AND_GIVES(name) REPLACE(name, 0, ALWAYS)

/* clang-format off */
REPLACE(fcntl, 0, IF_DUPLICATING) REPLACE(fcntl64, 0, IF_DUPLICATING)
REPLACE(mmap, 4, NEVER) REPLACE(mmap64, 4, NEVER)
REPLACE(__fxstat, 1, NEVER) REPLACE(__fxstat64, 1, NEVER) REPLACE(__fxstatat, 1, NEVER) REPLACE(__fxstatat64, 1, NEVER)

GIVES(open) GIVES(open64) GIVES(__open_2) GIVES(__open64_2) GIVES(creat) GIVES(creat64) GIVES(mkstemp) GIVES(mkostemp)
GIVES(shm_open) GIVES(memfd_create) GIVES(socket) GIVES(eventfd) GIVES(epoll_create) GIVES(epoll_create1)
GIVES(timerfd_create) GIVES(inotify_init1)

TAKES_AND_GIVES(openat) TAKES_AND_GIVES(openat64) TAKES_AND_GIVES(__openat_2) TAKES_AND_GIVES(__openat64_2)
TAKES_AND_GIVES(accept) TAKES_AND_GIVES(accept4) TAKES_AND_GIVES(dup) TAKES_AND_GIVES(signalfd)

TAKES(read) TAKES(__read_chk) TAKES(readv) TAKES(pread) TAKES(pread64) TAKES(__pread_chk) TAKES(__pread64_chk)
TAKES(preadv) TAKES(preadv64) TAKES(preadv2) TAKES(writev) TAKES(pwrite) TAKES(pwrite64) TAKES(pwritev)
TAKES(pwritev64) TAKES(pwritev2) TAKES(lseek) TAKES(lseek64)
TAKES(fsync) TAKES(fdatasync) TAKES(sync_file_range) TAKES(ftruncate) TAKES(ftruncate64) TAKES(fallocate)
TAKES(fallocate64) TAKES(posix_fallocate) TAKES(posix_fallocate64) TAKES(posix_fadvise) TAKES(posix_fadvise64)
TAKES(flock) TAKES(lockf) TAKES(fchmod) TAKES(fchown) TAKES(fpathconf) TAKES(isatty)
TAKES(fstat) TAKES(fstat64) TAKES(fstatfs) TAKES(fstatfs64) TAKES(fstatvfs) TAKES(fstatvfs64) TAKES(fstatat)
TAKES(fstatat64) TAKES(statx) TAKES(faccessat) TAKES(readlinkat) TAKES(unlinkat) TAKES(name_to_handle_at)
TAKES(bind) TAKES(listen) TAKES(connect) TAKES(shutdown) TAKES(getsockopt) TAKES(setsockopt) TAKES(getsockname)
TAKES(getpeername) TAKES(send) TAKES(sendto) TAKES(recv) TAKES(__recv_chk) TAKES(recvfrom) TAKES(__recvfrom_chk)
TAKES(epoll_wait) TAKES(epoll_pwait) TAKES(eventfd_read) TAKES(eventfd_write) TAKES(timerfd_settime)
TAKES(inotify_add_watch) TAKES(inotify_rm_watch)
    /* clang-format on */

    // NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
