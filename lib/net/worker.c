#include "net/worker.h"

#include "base/error.h"
#include "base/memory.h"
#include "fifo/mailbox.h"
#include "net/fabric.h"
#include "scheduler/scheduler.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <ucp/api/ucp.h>

struct worker *all_workers;

bool worker_poll(struct worker *worker, batch_opener *opener, void *state)
{
    worker->opener = opener;
    worker->opener_state = state;
    worker->is_polling = true;
    bool were_allowed = fabric_allow_syscalls();
    bool happened = ucp_worker_progress(worker->ucx) > 0;
    scheduler_trap_syscalls(were_allowed);
    worker->is_polling = false;
    worker->opener = NULL;
    while (unlikely(!list_is_empty(&worker->postponed))) {
        struct postponed *postponed = CONTAINER_OF(list_pop(&worker->postponed), struct postponed, link);
        postponed->run(postponed);
        happened = true;
    }
    return happened;
}

static bool arm_and_watch(struct worker *worker)
{
    ucs_status_t status = ucp_worker_arm(worker->ucx);
    if (status == UCS_ERR_BUSY)
        return false;
    if (status != UCS_OK)
        die("cannot sleep on the network: %s", ucs_status_string(status));
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.fd = worker->fifo};
    int operation = worker->is_watched ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    if (epoll_ctl(mailbox.events, operation, worker->descriptor, &event) != 0)
        die("cannot sleep on the network: %s", strerror(errno));
    worker->is_watched = true;
    return true;
}

bool worker_arm(struct worker *worker)
{
    bool were_allowed = fabric_allow_syscalls();
    bool is_armed = arm_and_watch(worker);
    scheduler_trap_syscalls(were_allowed);
    return is_armed;
}

void worker_unwatch(struct worker *worker)
{
    if (!worker->is_watched)
        return;
    bool were_allowed = fabric_allow_syscalls();
    epoll_ctl(mailbox.events, EPOLL_CTL_DEL, worker->descriptor, NULL);
    scheduler_trap_syscalls(were_allowed);
    worker->is_watched = false;
}

bool worker_admits(const struct worker *worker, const void *message, size_t bytes)
{
    uint64_t key;
    if (bytes < sizeof key)
        return false;
    memcpy(&key, message, sizeof key); /* UCX aligns nothing */
    return key == worker->key;
}

struct borrowed *borrowed_new(struct list *list, void *object, int process)
{
    struct borrowed *borrowed = allocate(sizeof *borrowed);
    *borrowed = (struct borrowed){.object = object, .process = process};
    list_append(list, &borrowed->link);
    return borrowed;
}

void *borrowed_release(struct borrowed *borrowed)
{
    void *object = borrowed->object;
    list_remove(&borrowed->link);
    free(borrowed);
    return object;
}
