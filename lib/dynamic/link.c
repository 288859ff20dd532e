#include "dynamic/link.h"

#include "base/clock.h"
#include "base/memory.h"
#include "dynamic/porter.h"
#include "progress/wait.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

enum { MILLISECONDS_PER_TURN = 20 }; /* the helper answers in between */

bool link_await(struct comm_core *comm, int link, short events, uint64_t deadline)
{
    struct endpoint *endpoint = comm->endpoint;
    struct pollfd watched = {.fd = link, .events = events};
    int record = -1;
    while (poll(&watched, 1, MILLISECONDS_PER_TURN) <= 0 && clock_nanoseconds() < deadline) {
        while (progress(endpoint))
            continue;
        endpoint_lock(endpoint);
        wait_report(endpoint, &(struct awaited){.peer = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG}, &record);
        endpoint_unlock(endpoint);
    }
    endpoint_lock(endpoint);
    wait_report_withdraw(endpoint, &record);
    endpoint_unlock(endpoint);
    return watched.revents != 0;
}

/* False if the link has broken. */
static bool count_moved(ssize_t result, size_t *moved)
{
    *moved += result > 0 ? (size_t)result : 0;
    return result > 0 || (result < 0 && (errno == EAGAIN || errno == EINTR));
}

bool link_swap(struct comm_core *comm, int link, struct buffer sent, struct buffer received, uint64_t deadline)
{
    size_t to_send = buffer_bytes(&sent), to_receive = buffer_bytes(&received), out = 0, in = 0;
    for (;;) {
        if (out < to_send &&
            !count_moved(send(link, buffer_start(&sent) + out, to_send - out, MSG_DONTWAIT | MSG_NOSIGNAL), &out))
            return false;
        if (in < to_receive &&
            !count_moved(recv(link, buffer_start(&received) + in, to_receive - in, MSG_DONTWAIT), &in))
            return false;
        short events = (short)((out < to_send ? POLLOUT : 0) | (in < to_receive ? POLLIN : 0));
        if (!events || !link_await(comm, link, events, deadline))
            return !events;
    }
}

struct lifeline {
    struct post post;
    int process;
};

static void say_goodbye(struct post *post)
{
    send(post->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void attend_lifeline(struct post *post)
{
    int process = ((struct lifeline *)post)->process;
    ssize_t result = recv(post->socket, &(char){0}, 1, MSG_DONTWAIT);
    if (result < 0 && errno == EAGAIN)
        return;
    if (result <= 0 && contact_is_connected(process)) {
        nanosleep(&(struct timespec){.tv_sec = 1}, NULL); /* a launcher that we share may have more to say */
        die("process %d of a connected job has ended without MPI_Finalize, so this process ends too",
            job_rank_of(process));
    }
    porter_close(post);
}

void link_keep_as_lifeline(int link, int process)
{
    struct lifeline *lifeline = allocate(sizeof *lifeline);
    *lifeline = (struct lifeline){{link, 0, attend_lifeline, say_goodbye}, process};
    bool is_needed = !job_includes(process);
    size_t cursor = 0;
    porter_lock();
    for (const struct post *other; (other = porter_next(attend_lifeline, &cursor));)
        is_needed &= ((const struct lifeline *)other)->process != process;
    if (is_needed)
        porter_add(&lifeline->post);
    else
        porter_close(&lifeline->post);
    porter_unlock();
}
