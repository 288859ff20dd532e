#include "fifo/mailbox.h"

#include "base/descriptors.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/settings.h"
#include "base/shared_memory.h"
#include "base/table.h"
#include "runtime/job.h"
#include "runtime/kin.h"
#include "scheduler/scheduler.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>

/* A request comes with one end of a socket pair for the answer, so that the asker also learns if we end meanwhile. */
struct letter {
    uint64_t password[2];
    int32_t wanted;
    int32_t is_kin; /* of the same job */
};

/* What the kernel carries beside a letter. */
struct enclosure {
    int descriptor; /* or -1 */
    struct ucred sender;
};

struct mailbox mailbox;
static pthread_mutex_t addresses_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table addresses; /* by process */

static bool ask_for_senders(int socket)
{
    return setsockopt(socket, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0;
}

static int socket_failure(void)
{
    return fail(MPI_ERR_OTHER, "cannot make a socket: %s; raise the limit on open files (ulimit -n)", strerror(errno));
}

int mailbox_open(void)
{
    mailbox.address = (struct mailbox_address){random_number(), {random_number(), random_number()}};
    struct sockaddr_un place = mailbox_place(mailbox.address.name);
    mailbox.socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (mailbox.socket < 0 || !ask_for_senders(mailbox.socket) ||
        bind(mailbox.socket, (const struct sockaddr *)&place, sizeof place) != 0)
        return socket_failure();
    struct epoll_event event = {.events = EPOLLIN, .data.fd = MAILBOX_EVENT};
    mailbox.events = epoll_create1(EPOLL_CLOEXEC);
    if (mailbox.events < 0 || epoll_ctl(mailbox.events, EPOLL_CTL_ADD, mailbox.socket, &event) != 0)
        return socket_failure();
    return MPI_SUCCESS;
}

void mailbox_close(void)
{
    close(mailbox.socket);
    close(mailbox.events);
    mailbox = (struct mailbox){0};
    size_t cursor = 0;
    for (void *address = table_next(&addresses, &cursor); address; address = table_next(&addresses, &cursor))
        free(address);
    table_clear(&addresses);
}

void mailbox_note(int process, const struct mailbox_address *address)
{
    struct table_key key = table_key_of((uint64_t)process);
    pthread_mutex_lock(&addresses_lock);
    free(table_get(&addresses, key));
    table_set(&addresses, key, memcpy(allocate(sizeof *address), address, sizeof *address));
    pthread_mutex_unlock(&addresses_lock);
}

void mailbox_forget(int process)
{
    struct table_key key = table_key_of((uint64_t)process);
    pthread_mutex_lock(&addresses_lock);
    free(table_get(&addresses, key));
    table_remove(&addresses, key);
    pthread_mutex_unlock(&addresses_lock);
}

static struct mailbox_address address_of_mailbox(int process)
{
    if (process == job.process)
        return mailbox.address;
    pthread_mutex_lock(&addresses_lock);
    const struct mailbox_address *noted = table_get(&addresses, table_key_of((uint64_t)process));
    struct mailbox_address address = noted ? *noted : (struct mailbox_address){0};
    pthread_mutex_unlock(&addresses_lock);
    return address;
}

/* `to` is NULL on a connected socket. */
static bool send_letter(int socket, int flags, struct sockaddr_un *to, struct letter letter, int descriptor)
{
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
    struct msghdr message = {.msg_name = to,
                             .msg_namelen = to ? sizeof *to : 0,
                             .msg_iov = &(struct iovec){&letter, sizeof letter},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, flags | MSG_NOSIGNAL)) > 0;
}

/* Returns the bytes received, as recv() does. There is room for one descriptor, and the kernel closes any more. */
static ssize_t receive_letter(int socket, int flags, struct letter *letter, struct enclosure *enclosure)
{
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_LEN(sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){letter, sizeof *letter},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    *enclosure = (struct enclosure){.descriptor = -1, .sender.uid = (uid_t)-1};
    ssize_t bytes = TEMP_FAILURE_RETRY(recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC));
    if (bytes < 0)
        return bytes;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
        if (part->cmsg_type == SCM_CREDENTIALS)
            memcpy(&enclosure->sender, CMSG_DATA(part), sizeof enclosure->sender);
        else if (part->cmsg_type == SCM_RIGHTS && part->cmsg_len == CMSG_LEN(sizeof(int)))
            memcpy(&enclosure->descriptor, CMSG_DATA(part), sizeof(int));
    }
    enclosure->descriptor = descriptor_raise(enclosure->descriptor);
    return bytes;
}

static bool is_entitled(const struct letter *letter, const struct enclosure *enclosure)
{
    return enclosure->sender.uid == getuid() && enclosure->descriptor >= 0 &&
           memcmp(letter->password, mailbox.address.password, sizeof letter->password) == 0;
}

static void send_descriptor(int descriptor, void *socket)
{
    send_letter(*(const int *)socket, MSG_DONTWAIT, NULL, (struct letter){0}, descriptor);
}

/* To admit a contact under Yama could be to admit every process of the user's. */
static void lend(struct letter letter, struct enclosure request)
{
    if (settings.direct_copy == SWITCH_ON && letter.is_kin)
        kin_admit(request.sender.pid);
    shared_memory_lend(letter.wanted, send_descriptor, &request.descriptor);
}

void mailbox_serve(void)
{
    for (;;) {
        struct letter letter;
        struct enclosure enclosure;
        ssize_t bytes = receive_letter(mailbox.socket, MSG_DONTWAIT, &letter, &enclosure);
        if (bytes < 0)
            return;
        if (bytes == sizeof letter && is_entitled(&letter, &enclosure))
            lend(letter, enclosure);
        if (enclosure.descriptor >= 0)
            close(enclosure.descriptor);
    }
}

/* Gives 0 or an errno. */
static int knock(int socket, const struct sockaddr_un *place)
{
    return sendto(socket, "", 1, MSG_DONTWAIT, (const struct sockaddr *)place, sizeof *place) < 0 ? errno : 0;
}

/* What others have yet to read counts against our socket, so only a fresh one shows whether it is their queue that is
 * full. */
bool mailbox_wake_helper(int process)
{
    struct sockaddr_un place = mailbox_place(address_of_mailbox(process).name);
    bool were_allowed = scheduler_allow_syscalls();
    int error = knock(mailbox.socket, &place);
    if (error == EAGAIN) {
        int fresh = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
        error = knock(fresh, &place);
        close(fresh);
    }
    scheduler_trap_syscalls(were_allowed);
    return error != ECONNREFUSED;
}

/* Sequentially consistent with the caller's change: either the helper's scan sees that, or we see it resting. */
void mailbox_nudge_helper(void)
{
    if (atomic_load(&mailbox.helper_rests) && atomic_exchange(&mailbox.helper_rests, false))
        mailbox_wake_helper(job.process);
}

/* The other may be asking us at the same time, from its helper or with a lock that our helper wants. */
static void serve_until_readable(int socket)
{
    struct pollfd watched[] = {{.fd = socket, .events = POLLIN}, {.fd = mailbox.socket, .events = POLLIN}};
    bool has_served = false;
    while (TEMP_FAILURE_RETRY(poll(watched, LENGTH_OF(watched), -1)) > 0 && !watched[0].revents) {
        mailbox_serve();
        has_served = true;
    }
    if (has_served) /* we may have taken a wake-up */
        mailbox_wake_helper(job.process);
}

int mailbox_borrow(int process, int theirs, int *ours, pid_t *pid)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return socket_failure();
    int here = descriptor_raise(ends[0]), there = descriptor_raise(ends[1]);
    ask_for_senders(here);
    struct mailbox_address address = address_of_mailbox(process);
    struct sockaddr_un place = mailbox_place(address.name);
    struct letter letter = {{address.password[0], address.password[1]}, theirs, job_includes(process)};
    int cause = send_letter(mailbox.socket, 0, &place, letter, there) ? 0 : errno;
    close(there);
    serve_until_readable(here);
    struct enclosure answer;
    receive_letter(here, 0, &letter, &answer);
    close(here);
    *ours = answer.descriptor;
    *pid = answer.sender.pid;
    if (cause == ECONNREFUSED)
        return fail(MPI_ERR_OTHER,
                    "process %d has ended, or is in another network namespace; the processes of a node need the same "
                    "one, or else WEFT_TRANSPORT=ucx",
                    job_rank_of(process));
    if (answer.descriptor < 0)
        return fail(MPI_ERR_OTHER,
                    "process %d did not hand over its shared memory; it has ended, it is another user's, or one of us "
                    "is at the limit on "
                    "open files (ulimit -n)",
                    job_rank_of(process));
    return MPI_SUCCESS;
}
