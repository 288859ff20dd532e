#include "progress/dealer.h"

#include "fifo/dealing.h"
#include "fifo/mailbox.h"
#include "fifo/pool.h"
#include "progress/wait.h"
#include "protocol/stripes.h"

static pthread_mutex_t dealing = PTHREAD_MUTEX_INITIALIZER;

/* One with packets still to send, or with messages that their senders may cancel, stays in use: waiting for those
 * could mean waiting for ever. */
static bool retire_if_unused(struct endpoint *endpoint)
{
    endpoint_lock(endpoint);
    while (atomic_load(&endpoint->comm_count) == 0 && progress_turn(endpoint)) {
    }
    bool is_unused = atomic_load(&endpoint->comm_count) == 0 && list_is_empty(&endpoint->backlogged) &&
                     endpoint->slot->unexpected_bytes == 0 &&
                     (!endpoint->network || network_is_drained(endpoint->network));
    if (is_unused && endpoint->network)
        endpoint->network->fifo_count = 0;
    endpoint_unlock(endpoint);
    return is_unused;
}

static int count_endpoints_in_use(void)
{
    int count = pool.size;
    while (count > 1 && (!endpoint_at(count - 1) || retire_if_unused(endpoint_at(count - 1))))
        count--;
    return count;
}

/* From here on its transfers name only its inbox. Returns whether earlier ones still use spares. */
static bool recall_spares(struct endpoint *endpoint)
{
    endpoint_lock(endpoint);
    if (endpoint->network->fifo_count > 1)
        endpoint->network->fifo_count = 1;
    bool in_use = stripes_use_spares(endpoint->network);
    endpoint_unlock(endpoint);
    return in_use;
}

static void drain_spares(struct endpoint *endpoint)
{
    const struct awaited awaited = {.peer = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG};
    struct wait wait = wait_on(endpoint, &awaited);
    while (recall_spares(endpoint)) {
        endpoint_lock(endpoint); /* a bare turn: the user's code on that endpoint is not ours to run */
        bool progressed = progress_turn(endpoint);
        endpoint_unlock(endpoint);
        wait_pause(&wait, progressed);
    }
    wait_end(&wait);
}

static void hand_out(struct endpoint *endpoint, int count)
{
    endpoint_lock(endpoint);
    endpoint->network->fifo_stride = count;
    endpoint->network->fifo_count = 0;
    for (int fifo = endpoint->index; fifo < pool.size; fifo += count)
        endpoint->network->fifo_count++;
    endpoint_unlock(endpoint);
    endpoint_wake(endpoint);
}

static void deal(void)
{
    int count = count_endpoints_in_use();
    for (int index = 0; pool.uses_network && index < count; index++)
        drain_spares(endpoint_at(index));
    for (int fifo = 0; fifo < pool.size; fifo++)
        atomic_store(&pool_slot(fifo)->owner, fifo_dealt_to(fifo, count));
    for (int index = 0; pool.uses_network && index < count; index++)
        hand_out(endpoint_at(index), count);
    atomic_store(&pool.header->dealt_endpoints, count);
    mailbox_nudge_helper();
}

void fifos_deal_as_far_as(int index)
{
    pthread_mutex_lock(&dealing);
    if (index >= atomic_load(&pool.header->dealt_endpoints))
        deal();
    pthread_mutex_unlock(&dealing);
}

void fifos_deal(void)
{
    fifos_deal_as_far_as(MAX_FIFOS);
}
