#include "progress/timed_wait.h"

#include "base/clock.h"
#include "progress/wait.h"

#include <poll.h>
#include <sys/epoll.h>

struct alarm {
    struct monitor monitor;
    struct endpoint *endpoint;
    bool polls;
};

void timed_wait_ring(void *endpoint)
{
    doorbell_wake(&((struct endpoint *)endpoint)->slot->doorbell);
}

static void ring(struct monitor *monitor)
{
    timed_wait_ring(CONTAINER_OF(monitor, struct alarm, monitor)->endpoint);
}

static bool wait_with_alarm(struct alarm *alarm, bool (*holds)(void *state), void *state)
{
    if (holds(state))
        return true;
    uint64_t deadline = alarm->monitor.deadline;
    alarm->monitor.on_ready = ring;
    alarm->monitor.on_deadline = ring;
    monitors_lock();
    bool is_monitored = monitor_add(&alarm->monitor) == MPI_SUCCESS;
    monitors_unlock();

    const struct awaited awaited = {.peer = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};
    struct wait wait = wait_on(alarm->endpoint, &awaited);
    wait.naps = alarm->polls || !is_monitored;
    while (!holds(state) && clock_nanoseconds() < deadline)
        wait_turn(&wait);
    wait_end(&wait);

    if (is_monitored) {
        monitors_lock();
        monitor_remove(&alarm->monitor);
        monitors_unlock();
    }
    return holds(state);
}

bool wait_for_condition(struct endpoint *endpoint, bool (*holds)(void *state), void *state, uint64_t deadline)
{
    struct alarm alarm = {{.descriptor = -1, .deadline = deadline}, .endpoint = endpoint};
    return wait_with_alarm(&alarm, holds, state);
}

bool wait_polling(struct endpoint *endpoint, bool (*holds)(void *state), void *state, uint64_t deadline)
{
    struct alarm alarm = {{.descriptor = -1, .deadline = deadline}, .endpoint = endpoint, .polls = true};
    return wait_with_alarm(&alarm, holds, state);
}

static bool is_ready(void *polled)
{
    return poll(polled, 1, 0) > 0;
}

bool wait_for_descriptor(struct endpoint *endpoint, int descriptor, short events, uint64_t deadline)
{
    static_assert(POLLIN == (int)EPOLLIN && POLLOUT == (int)EPOLLOUT, "poll() and epoll name events alike");
    struct pollfd polled = {.fd = descriptor, .events = events};
    struct alarm alarm = {{.descriptor = descriptor, .events = (uint32_t)events | EPOLLONESHOT, .deadline = deadline},
                          .endpoint = endpoint};
    return wait_with_alarm(&alarm, is_ready, &polled);
}

static bool never(void *state UNUSED)
{
    return false;
}

void wait_for_time(struct endpoint *endpoint, uint64_t deadline)
{
    wait_for_condition(endpoint, never, NULL, deadline);
}
