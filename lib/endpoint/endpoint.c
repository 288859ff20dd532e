#include "endpoint/endpoint.h"

#include "base/memory.h"
#include "endpoint/network.h"
#include "fifo/pool.h"
#include "progress/helper.h"
#include "protocol/message.h"
#include "runtime/job.h"

static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(struct endpoint *) endpoints[MAX_FIFOS];

struct endpoint *endpoint_at(int index)
{
    return atomic_load_explicit(&endpoints[index], memory_order_acquire); /* from the store in endpoint_make() */
}

static struct request *new_finished_request(struct endpoint *endpoint)
{
    static const struct request_class finished_class;
    struct request *request = allocate_lines(sizeof *request);
    request_init(request, endpoint, NULL, &finished_class);
    request_set_state(request, REQUEST_DONE);
    handle_to_number(request); /* now, before threads share it */
    return request;
}

static struct endpoint *new_endpoint(int index)
{
    struct endpoint *endpoint = allocate_lines(sizeof *endpoint);
    owner_lock_init(&endpoint->lock);
    matcher_init(&endpoint->matcher);
    endpoint->finished = new_finished_request(endpoint);
    endpoint->slot = pool_slot(index);
    endpoint->inbox = mate_inbox(mate_of(job.process), index);
    endpoint->index = index;
    endpoint->address = address_of(job.process, index);
    list_init(&endpoint->backlogged);
    list_init(&endpoint->throttled);
    list_init(&endpoint->tasks);
    list_init(&endpoint->user_tasks);
    endpoint->network = pool.uses_network ? network_create(endpoint) : NULL;
    endpoint->has_chores = pool.uses_network;
    return endpoint;
}

int endpoint_make(int index)
{
    pthread_mutex_lock(&making);
    int error = endpoint_at(index) ? MPI_SUCCESS : pool_reserve_inbox(index);
    if (!error && !endpoint_at(index))
        atomic_store(&endpoints[index], new_endpoint(index));
    pthread_mutex_unlock(&making);
    return error;
}

static bool discard(struct unexpected *message, void *state)
{
    (void)state;
    free(message);
    return true;
}

static void destroy(struct endpoint *endpoint)
{
    extensions_destroy(endpoint->extensions);
    matcher_visit_unexpected(&endpoint->matcher, discard, NULL);
    matcher_clear(&endpoint->matcher);
    if (endpoint->network)
        network_destroy(endpoint->network);
    peers_destroy(endpoint);
    request_pool_destroy(endpoint);
    handle_forget(&endpoint->finished->number);
    free(endpoint->finished);
    pthread_mutex_destroy(&endpoint->lock.mutex);
    free(endpoint);
}

void endpoints_destroy(void)
{
    for (int index = MAX_FIFOS - 1; index >= 0; index--) {
        struct endpoint *endpoint = atomic_exchange(&endpoints[index], NULL);
        if (endpoint)
            destroy(endpoint);
    }
}

/* Adopting ends the bias, so a thread that comes back always passes here. */
void endpoint_lock_by_mutex(struct endpoint *endpoint)
{
    owner_lock_enter_by_mutex(&endpoint->lock);
    if (atomic_load_explicit(&endpoint->adopted, memory_order_relaxed)) /* written only under the lock */
        helper_hand_back(endpoint);
}

void endpoint_defer(struct endpoint *endpoint, struct task *task)
{
    list_append(&endpoint->tasks, &task->link);
    endpoint->has_chores = true;
    endpoint_wake(endpoint);
}
