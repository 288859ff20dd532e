#include "progress/monitor.h"

#include "base/error.h"
#include "base/table.h"
#include "fifo/mailbox.h"
#include "runtime/job.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/epoll.h>

enum { EVENT_OF_DESCRIPTOR_0 = MAILBOX_EVENT - 1 }; /* the others count down from it */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct list monitors = {&monitors, &monitors};
static struct table by_descriptor;

/* No deadline is earlier. A removal leaves it, so that a run of short waits wakes the helper only once. */
static _Atomic uint64_t next_deadline = NO_DEADLINE;

void monitors_lock(void)
{
    pthread_mutex_lock(&lock);
}

void monitors_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static struct table_key key_of(int descriptor)
{
    return table_key_of((uint64_t)descriptor);
}

static int tell_epoll(int operation, const struct monitor *monitor)
{
    struct epoll_event event = {.events = monitor->events, .data.fd = EVENT_OF_DESCRIPTOR_0 - monitor->descriptor};
    return epoll_ctl(mailbox.events, operation, monitor->descriptor, &event);
}

int monitor_add(struct monitor *monitor)
{
    if (monitor->descriptor >= 0) {
        if (tell_epoll(EPOLL_CTL_ADD, monitor) != 0) {
            int code = fail(MPI_ERR_OTHER, "cannot watch a socket: %s", strerror(errno));
            if (monitor->destroy)
                monitor->destroy(monitor);
            return code;
        }
        table_set(&by_descriptor, key_of(monitor->descriptor), monitor);
    }
    list_append(&monitors, &monitor->link);
    monitor_set_deadline(monitor, monitor->deadline);
    return MPI_SUCCESS;
}

void monitor_remove(struct monitor *monitor)
{
    list_remove(&monitor->link);
    if (monitor->descriptor >= 0) {
        tell_epoll(EPOLL_CTL_DEL, monitor);
        table_remove(&by_descriptor, key_of(monitor->descriptor));
        if (by_descriptor.count == 0)
            table_clear(&by_descriptor);
    }
    if (monitor->destroy)
        monitor->destroy(monitor);
}

void monitor_set_events(struct monitor *monitor, uint32_t events)
{
    monitor->events = events;
    tell_epoll(EPOLL_CTL_MOD, monitor);
}

void monitor_set_deadline(struct monitor *monitor, uint64_t deadline)
{
    monitor->deadline = deadline;
    if (deadline < atomic_load(&next_deadline)) {
        atomic_store(&next_deadline, deadline);
        mailbox_wake_helper(job.process);
    }
}

static struct monitor *first_to_destroy(void)
{
    LIST_FOR_EACH (link, &monitors) {
        struct monitor *monitor = CONTAINER_OF(link, struct monitor, link);
        if (monitor->destroy)
            return monitor;
    }
    return NULL;
}

void monitors_remove_all(void)
{
    monitors_lock();
    for (struct monitor *monitor = first_to_destroy(); monitor; monitor = first_to_destroy())
        monitor_remove(monitor);
    monitors_unlock();
}

void monitors_serve_event(int data)
{
    monitors_lock();
    struct monitor *monitor = table_get(&by_descriptor, key_of(EVENT_OF_DESCRIPTOR_0 - data));
    if (monitor)
        monitor->on_ready(monitor);
    monitors_unlock();
}

/* NULL if none has a deadline. */
static struct monitor *most_urgent(void)
{
    struct monitor *found = NULL;
    uint64_t earliest = NO_DEADLINE;
    LIST_FOR_EACH (link, &monitors) {
        struct monitor *monitor = CONTAINER_OF(link, struct monitor, link);
        if (monitor->deadline < earliest) {
            earliest = monitor->deadline;
            found = monitor;
        }
    }
    return found;
}

uint64_t monitors_serve_deadlines(uint64_t now)
{
    uint64_t next = atomic_load(&next_deadline);
    if (next > now)
        return next - now;
    monitors_lock();
    struct monitor *monitor = most_urgent();
    for (; monitor && monitor->deadline <= now; monitor = most_urgent()) {
        monitor->deadline = NO_DEADLINE;
        monitor->on_deadline(monitor);
    }
    next = monitor ? monitor->deadline : NO_DEADLINE;
    atomic_store(&next_deadline, next);
    monitors_unlock();
    return next - now;
}
