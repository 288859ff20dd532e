/* Descriptors and deadlines that the helper's event loop serves: ports, published names, links to other jobs, and the
 * alarms of waiting threads. */
#pragma once

#include "base/list.h"

#include <stdint.h>

#define NO_DEADLINE UINT64_MAX

/* The functions run with the lock, mostly on the helper, and must not wait. */
struct monitor {
    int descriptor;                               /* or -1 */
    uint32_t events;                              /* epoll's */
    uint64_t deadline;                            /* by clock_nanoseconds() */
    void (*on_ready)(struct monitor *monitor);    /* now and then for nothing */
    void (*on_deadline)(struct monitor *monitor); /* once */
    void (*destroy)(struct monitor *monitor);     /* closes and frees it, after its removal; or NULL */
    struct list link;
};

void monitors_lock(void);
void monitors_unlock(void);

/* These four need the lock. The first destroys the monitor if it fails. */
int monitor_add(struct monitor *monitor);
void monitor_remove(struct monitor *monitor);
void monitor_set_events(struct monitor *monitor, uint32_t events);
void monitor_set_deadline(struct monitor *monitor, uint64_t deadline);

/* Removes all that have `destroy`, once the program has nothing of MPI open. */
void monitors_remove_all(void);

/* For the helper. An event whose data is below MAILBOX_EVENT is a monitor's. */
void monitors_serve_event(int data);
uint64_t monitors_serve_deadlines(uint64_t now); /* returns the time until the next */
