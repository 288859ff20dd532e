#include "dynamic/link.h"

#include "base/clock.h"
#include "base/memory.h"
#include "fifo/pool.h"
#include "progress/timed_wait.h"
#include "runtime/arbiter.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

/* False if the link has broken. */
static bool count_moved(ssize_t result, size_t *moved)
{
    if (result > 0) {
        *moved += (size_t)result;
        return true;
    }
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

bool link_swap(struct comm_core *comm, int link, struct buffer sent, struct buffer received, uint64_t deadline)
{
    atomic_store(&pool.header->has_awaited_another_job, true);
    size_t to_send = buffer_bytes(&sent);
    size_t to_receive = buffer_bytes(&received);
    size_t out = 0;
    size_t in = 0;
    for (;;) {
        if (out < to_send &&
            !count_moved(send(link, buffer_start(&sent) + out, to_send - out, MSG_DONTWAIT | MSG_NOSIGNAL), &out))
            return false;
        if (in < to_receive &&
            !count_moved(recv(link, buffer_start(&received) + in, to_receive - in, MSG_DONTWAIT), &in))
            return false;
        short events = 0;
        if (out < to_send)
            events |= POLLOUT;
        if (in < to_receive)
            events |= POLLIN;
        if (events == 0)
            return true;
        if (!wait_for_descriptor(comm->endpoint, link, events, deadline))
            return false;
    }
}

/* Each end sends one byte before it closes the link in good order. */
struct watched_link {
    struct monitor monitor;
    int process;
    struct list link;
};

static struct list watched_links = {&watched_links, &watched_links}; /* under the monitors' lock */

static struct watched_link *watched_link_of(struct monitor *monitor)
{
    return CONTAINER_OF(monitor, struct watched_link, monitor);
}

static void say_goodbye(struct monitor *monitor)
{
    send(monitor->descriptor, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(monitor->descriptor);
    list_remove(&watched_link_of(monitor)->link);
    free(watched_link_of(monitor));
}

/* It may have been quicker than we were to finish a disconnect. */
static void end_with_contact(struct monitor *monitor)
{
    if (!contact_is_connected(watched_link_of(monitor)->process)) {
        monitor_remove(monitor);
        return;
    }
    if (job.survives) {
        arbiter_report_unreachable(watched_link_of(monitor)->process);
        monitor_remove(monitor);
        return;
    }
    die("process %d of a connected job has ended without MPI_Finalize, so this process ends too",
        job_rank_of(watched_link_of(monitor)->process));
}

static void hear_goodbye(struct monitor *monitor)
{
    char byte;
    ssize_t result = recv(monitor->descriptor, &byte, 1, MSG_DONTWAIT);
    if (result < 0 && errno == EAGAIN) {
        monitor_set_events(monitor, monitor->events);
        return;
    }
    if (result > 0 || !contact_is_connected(watched_link_of(monitor)->process)) {
        monitor_remove(monitor);
        return;
    }
    monitor_set_deadline(monitor, clock_nanoseconds() + SECONDS); /* a launcher that we share may have more to say */
}

static bool is_watched_already(int process)
{
    LIST_FOR_EACH (link, &watched_links)
        if (CONTAINER_OF(link, struct watched_link, link)->process == process)
            return true;
    return false;
}

void link_watch_contact(int link, int process)
{
    struct watched_link *watched = allocate(sizeof *watched);
    *watched = (struct watched_link){.monitor = {.descriptor = link,
                                                 .events = EPOLLIN | EPOLLONESHOT,
                                                 .deadline = NO_DEADLINE,
                                                 .on_ready = hear_goodbye,
                                                 .on_deadline = end_with_contact,
                                                 .destroy = say_goodbye},
                                     .process = process};
    monitors_lock();
    bool is_needed = !job_includes(process) && !is_watched_already(process);
    list_append(&watched_links, &watched->link);
    if (is_needed)
        monitor_add(&watched->monitor);
    else
        say_goodbye(&watched->monitor);
    monitors_unlock();
}
