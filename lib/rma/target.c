#include "rma/target.h"

#include "base/memory.h"
#include "rma/rma_peer.h"

struct target *target_find(const struct window *window, int rank)
{
    return table_get(&window->targets, table_key_of((uint64_t)rank));
}

struct target *target_at(struct window *window, int rank)
{
    struct target *target = target_find(window, rank);
    if (unlikely(!target)) {
        target = allocate_zeroed(1, sizeof *target);
        target->window = window;
        target->rank = rank;
        list_init(&target->held_back);
        table_set(&window->targets, table_key_of((uint64_t)rank), target);
    }
    return target;
}

void targets_destroy(struct window *window)
{
    size_t cursor = 0;
    for (struct target *target; (target = table_next(&window->targets, &cursor));)
        free(target);
    table_clear(&window->targets);
}

static void count_busy(struct window *window, int change)
{
    /* Only the lock's holder writes it. The release hands fetched data to a flush that finds nothing to wait for. */
    int count = atomic_load_explicit(&window->busy_count, memory_order_relaxed);
    atomic_store_explicit(&window->busy_count, count + change, memory_order_release);
}

void target_join_busy_list(struct target *target)
{
    if (!target->busy_link.next) {
        list_append(&target->window->busy, &target->busy_link);
        count_busy(target->window, 1);
    }
}

void target_leave_busy_list(struct target *target)
{
    if (target->busy_link.next && !target_is_behind(target) && target->drained == target->moved &&
        target->error == MPI_SUCCESS) {
        list_remove(&target->busy_link);
        target->busy_link.next = NULL;
        count_busy(target->window, -1);
    }
}

void target_note_error(struct target *target, int error)
{
    if (target->error == MPI_SUCCESS)
        target->error = error;
    target_join_busy_list(target);
}

static void depart(struct target *target, struct departure *departure)
{
    target->is_held_up = departure->holds_up;
    rma_peer_gather(target->rma_peer);
    outgoing_submit(target->rma_peer->peer, &departure->outgoing);
    if (peer_has_backlog(target->rma_peer->peer))
        endpoint_call_helper(target->window->core.endpoint);
}

struct peer *target_peer(struct target *target)
{
    if (!target->rma_peer)
        target->rma_peer = rma_peer_of(comm_core_peer(&target->window->core, target->rank));
    return target->rma_peer->peer;
}

void target_submit(struct target *target, struct departure *departure)
{
    target_peer(target);
    target_join_busy_list(target);
    if (target->is_held_up)
        list_append(&target->held_back, &departure->outgoing.link);
    else
        depart(target, departure);
}

void target_release(struct target *target)
{
    target->is_held_up = false;
    while (!target->is_held_up && !list_is_empty(&target->held_back))
        depart(target, CONTAINER_OF(list_pop(&target->held_back), struct departure, outgoing.link));
    peer_flush(target->rma_peer->peer);
}

struct request *target_new_request(const struct target *target, MPI_Request *handle)
{
    static const struct request_class operation_class = {0};
    struct request *request = request_new(target->window->core.endpoint, &target->window->core, &operation_class);
    request_set_state(request, REQUEST_ACTIVE);
    *handle = request_handle(request);
    return request;
}
