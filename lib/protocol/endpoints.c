#include "protocol/endpoints.h"

#include "base/memory.h"
#include "endpoint/failures.h"
#include "endpoint/token.h"
#include "fifo/pool.h"
#include "protocol/stripes.h"

static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;

static struct request *new_finished_request(struct endpoint *endpoint)
{
    static const struct request_class finished_class;
    struct request *request = allocate_lines(sizeof *request);
    request_init(request, endpoint, NULL, &finished_class);
    request_set_state(request, REQUEST_DONE);
    handle_to_number(request); /* now, before threads share it */
    return request;
}

/* Only a poll shows what UCX has pending, so the helper always watches such an endpoint. */
static void join_network(struct endpoint *endpoint)
{
    endpoint->network = network_create(endpoint);
    endpoint->has_chores = true;
    counter_add(&endpoint->open_requests, 1);
}

static struct endpoint *new_endpoint(int index)
{
    struct endpoint *endpoint = allocate_lines(sizeof *endpoint);
    owner_lock_init(&endpoint->lock);
    matcher_init(&endpoint->matcher, &pool_slot(index)->posted_receives);
    endpoint->finished = new_finished_request(endpoint);
    endpoint->slot = pool_slot(index);
    endpoint->inbox = mate_inbox(mate_of(job.process), index);
    endpoint->index = index;
    endpoint->address = address_of(job.process, index);
    list_init(&endpoint->backlogged);
    list_init(&endpoint->throttled);
    list_init(&endpoint->wide_lanes);
    list_init(&endpoint->tasks);
    list_init(&endpoint->late_packets);
    list_init(&endpoint->spare_arrivals);
    list_init(&endpoint->parked_waiters);
    list_init(&endpoint->parked_probers);
    list_init(&endpoint->user_tasks);
    if (pool.uses_network)
        join_network(endpoint);
    if (job.survives)
        failures_of(endpoint);
    return endpoint;
}

int endpoint_make(int index)
{
    pthread_mutex_lock(&making);
    int error = MPI_SUCCESS;
    if (!endpoint_at(index)) {
        error = pool_reserve_inbox(index);
        if (!error)
            endpoint_set_at(index, new_endpoint(index));
    }
    pthread_mutex_unlock(&making);
    return error;
}

void endpoints_join_network(void)
{
    pthread_mutex_lock(&making);
    for (int index = 0; index < pool.size && endpoint_at(index); index++) {
        struct endpoint *endpoint = endpoint_at(index);
        endpoint_lock(endpoint);
        join_network(endpoint);
        endpoint_unlock(endpoint);
    }
    pool.uses_network = true;
    pthread_mutex_unlock(&making);
}

static bool discard(struct unexpected *message, void *state UNUSED)
{
    free(message);
    return true;
}

static void destroy(struct endpoint *endpoint)
{
    extensions_destroy(endpoint->extensions);
    matcher_visit_unexpected(&endpoint->matcher, discard, NULL);
    matcher_clear(&endpoint->matcher);
    table_clear(&endpoint->announcements);
    tokens_destroy(&endpoint->tokens);
    failures_destroy(endpoint->failures);
    free(endpoint->closed_contexts.runs);
    if (endpoint->network) {
        stripes_discard(endpoint->network);
        network_destroy(endpoint->network);
    }
    for (struct list *spare; (spare = list_pop(&endpoint->spare_arrivals));)
        free(spare);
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
        struct endpoint *endpoint = endpoint_at(index);
        endpoint_set_at(index, NULL);
        if (endpoint)
            destroy(endpoint);
    }
}
