#include "dynamic/listener.h"

#include "base/clock.h"
#include "base/descriptors.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>

static const uint64_t pause_time = 50 * MILLISECONDS;

static void resume(struct monitor *listener)
{
    monitor_set_events(listener, EPOLLIN);
}

int listener_add(struct monitor *listener, int socket)
{
    listener->descriptor = socket;
    listener->events = EPOLLIN;
    listener->deadline = NO_DEADLINE;
    listener->on_deadline = resume;
    return monitor_add(listener);
}

void listener_pause(struct monitor *listener)
{
    monitor_set_events(listener, 0);
    monitor_set_deadline(listener, clock_nanoseconds() + pause_time);
}

int listener_accept(struct monitor *listener)
{
    int caller = accept4(listener->descriptor, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (caller < 0 && errno != EAGAIN && errno != ECONNABORTED)
        listener_pause(listener);
    return descriptor_raise(caller);
}
