#include "comm/failure_sweep.h"

#include "base/memory.h"
#include "comm/consensus.h"
#include "comm/revocation.h"
#include "endpoint/failures.h"
#include "endpoint/lane.h"
#include "endpoint/network.h"
#include "endpoint/packet.h"
#include "net/workers.h"
#include "p2p/interrupted.h"
#include "protocol/delivery.h"

#include "protocol/rendezvous.h"
#include "protocol/shared_copy.h"

#include <stdlib.h>

enum { MOST_LAST_POLLS = 64 };

static void note_loss(const struct request *transfer, const struct envelope *envelope, int error)
{
    if (error == MPIX_ERR_PROC_FAILED && transfer->comm && context_is_of_collectives(envelope->context))
        comm_give_up_collectives(transfer->comm, envelope);
}

static void end_transfer(struct request *transfer, const struct envelope *envelope, int error)
{
    note_loss(transfer, envelope, error);
    transfer->outcome.error = error;
    transfer->outcome.bytes = 0;
    request_complete(transfer);
}

bool transfer_withdraw(struct request *transfer, bool is_send, int error)
{
    if (is_send) {
        if (transfer->message_state != MESSAGE_ANNOUNCED || transfer->outcome.error != MPI_SUCCESS)
            return false;
        transfer->outcome.error = error;
        note_loss(transfer, &transfer->envelope, error);
        rendezvous_cancel(transfer);
        return true;
    }
    if (transfer->message_state != MESSAGE_POSTED)
        return false;
    struct envelope pattern = transfer->posted.pattern;
    matcher_unpost(&transfer->endpoint->matcher, &transfer->posted);
    transfer->outcome = (struct outcome){.source = pattern.source, .tag = pattern.tag};
    end_transfer(transfer, &pattern, error);
    return true;
}

/* Posted receives */

struct suspects {
    struct request **receives;
    size_t count, capacity;
};

static int failure_of_receive(struct request *receive)
{
    const struct envelope *pattern = &receive->posted.pattern;
    return receive->comm ? comm_failure_of(receive->comm, pattern, pattern->source) : MPI_SUCCESS;
}

static void note_suspect(struct posted *posted, void *state)
{
    struct suspects *suspects = state;
    if (suspects->count == suspects->capacity) {
        suspects->capacity = max_size(2 * suspects->capacity, 16);
        suspects->receives = reallocate((void *)suspects->receives, suspects->capacity, sizeof(struct request *));
    }
    suspects->receives[suspects->count++] = request_of_posted(posted);
}

/* Only one with a handle, which the program waits for itself, can be left pending. */
static bool may_stay_pending(const struct request *receive)
{
    return !receive->on_complete && request_is_pooled(receive);
}

static bool judge_receive(struct request *receive)
{
    int error = failure_of_receive(receive);
    if (error == MPI_SUCCESS)
        return false;
    if (error == MPIX_ERR_PROC_FAILED_PENDING) {
        if (receive_is_interrupted(receive) || (receive->references == 0 && !receive->on_complete))
            return false;
        if (may_stay_pending(receive)) {
            receive_interrupt(receive);
            return true;
        }
        error = MPIX_ERR_PROC_FAILED;
    }
    return transfer_withdraw(receive, false, error);
}

/* Ending one may post others, but takes no other out of the queue. */
static bool sweep_receives(struct endpoint *endpoint, bool all)
{
    struct suspects suspects = {0};
    matcher_visit_posted(&endpoint->matcher, all, note_suspect, &suspects);
    bool happened = false;
    for (size_t i = 0; i < suspects.count; i++)
        happened |= judge_receive(suspects.receives[i]);
    free((void *)suspects.receives);
    return happened;
}

/* Transfers that await an answer */

static void end_moving_receive(struct request *receive)
{
    token_retire(receive->endpoint, &receive->token);
    if (receive->peer->receiving == receive)
        receive->peer->receiving = NULL;
    struct envelope pattern = receive->posted.pattern;
    end_transfer(receive, &pattern, MPIX_ERR_PROC_FAILED);
}

static bool judge_send(struct request *send)
{
    int error = send->comm ? comm_failure_of(send->comm, &send->envelope, MPI_PROC_NULL) : MPI_SUCCESS;
    struct envelope envelope = send->envelope;
    if (send->peer->is_diverted) {
        token_retire(send->endpoint, &send->token);
        shared_copy_return_claim(send);
        end_transfer(send, &envelope, first_error(error, MPIX_ERR_PROC_FAILED));
        return true;
    }
    return error != MPI_SUCCESS && transfer_withdraw(send, true, error);
}

static bool sweep_tokens(struct endpoint *endpoint)
{
    bool happened = false;
    uint32_t cursor = 0;
    for (struct request *send; (send = tokens_next(endpoint, TOKEN_SEND, &cursor));)
        happened |= judge_send(send);
    cursor = 0;
    for (struct request *receive; (receive = tokens_next(endpoint, TOKEN_RECEIVE, &cursor));) {
        if (receive->peer->is_diverted) {
            end_moving_receive(receive);
            happened = true;
        }
    }
    for (int kind = 0; kind < EXTENSION_KINDS; kind++)
        if (endpoint->extensions[kind] && endpoint->extensions[kind]->heed_failures)
            happened |= endpoint->extensions[kind]->heed_failures(endpoint->extensions[kind], endpoint);
    return happened;
}

/* Deaths */

/* What the dead have published in shared memory is received like any message. */
static bool has_unread_last_packets(const struct endpoint *endpoint)
{
    const struct failures *failures = endpoint->failures;
    if (endpoint->inbox.position <= failures->inbox_mark && ring_peek(&endpoint->inbox))
        return true;
    for (const struct inbound_lane *lane = endpoint->lanes; lane < endpoint->lanes + endpoint->lane_count; lane++)
        if (ring_peek(&lane->reader) && death_of(address_process(lane->from->address)) < failures->deaths_to_heed)
            return true;
    return false;
}

static struct peer *any_unburied_peer(const struct endpoint *endpoint)
{
    size_t cursor = 0;
    for (struct peer *peer; (peer = table_next(&endpoint->peers, &cursor));)
        if (!peer->is_diverted && endpoint_knows_dead(endpoint, peer->address))
            return peer;
    return NULL;
}

static void bury(struct peer *peer)
{
    lane_close(peer);
    if (peer->connection) {
        connection_abandon(peer->connection);
        connection_destroy(peer->connection);
        peer->connection = NULL;
    }
    peer_divert(peer);
    if (peer->assembling)
        arrival_free(peer->assembling);
    peer->assembling = NULL;
    if (peer->receiving)
        end_moving_receive(peer->receiving);
}

static void heed_deaths(struct endpoint *endpoint)
{
    struct failures *failures = endpoint->failures;
    bool has_worker = endpoint->network && endpoint->network->fifo_count > 0;
    for (int poll = 0; has_worker && poll < MOST_LAST_POLLS && network_turn(endpoint->network, true); poll++)
        continue;
    int earlier = failures->deaths;
    failures->deaths = failures->deaths_to_heed;
    for (struct peer *peer = any_unburied_peer(endpoint); peer; peer = any_unburied_peer(endpoint))
        bury(peer);
    for (int death = earlier; has_worker && death < failures->deaths; death++)
        worker_forget(network_worker(endpoint->network), process_of_death(death));
    backlogs_push(endpoint);
    revocations_repeat(endpoint);
    failures->has_news = true;
}

/* Returns whether there are deaths that it has yet to heed. */
static bool follow_deaths(struct endpoint *endpoint)
{
    struct failures *failures = endpoint->failures;
    int heard = atomic_load(&deaths_heard);
    if (failures->deaths == failures->deaths_to_heed && heard > failures->deaths) {
        failures->deaths_to_heed = heard;
        failures->inbox_mark = atomic_load(&endpoint->inbox.ring->reserved);
    }
    if (failures->deaths < failures->deaths_to_heed && !has_unread_last_packets(endpoint))
        heed_deaths(endpoint);
    int settled = atomic_load(&deaths_settled);
    if (settled > failures->settled && settled <= failures->deaths) {
        failures->settled = settled;
        failures->has_news = true;
    }
    return heard > failures->deaths;
}

static void alert_parked_probers(struct endpoint *endpoint)
{
    LIST_FOR_EACH (link, &endpoint->parked_probers)
        thread_alert(CONTAINER_OF(link, struct parked, link)->thread);
}

static OUT_OF_LINE bool sweep(struct endpoint *endpoint)
{
    struct failures *failures = endpoint->failures;
    bool happened = follow_deaths(endpoint);
    bool has_news = failures->has_news;
    failures->has_news = false;
    if (has_news)
        alert_parked_probers(endpoint);
    bool has_new_index_entries = failures->last_age != endpoint->matcher.last_age;
    failures->last_age = endpoint->matcher.last_age;
    happened |= sweep_receives(endpoint, has_news || has_new_index_entries);
    if (has_news || endpoint->tokens.has_new) {
        endpoint->tokens.has_new = false;
        happened |= sweep_tokens(endpoint);
    }
    return happened || has_news;
}

static bool attend(struct endpoint *endpoint)
{
    /* Relaxed: the doorbell rings after each death, and the sweep reads it again. */
    bool all_is_well = atomic_load_explicit(&deaths_heard, memory_order_relaxed) == 0;
    return !(all_is_well && endpoint->failures->damages.count == 0) && sweep(endpoint);
}

void failure_sweep_open(void)
{
    failures_attend = attend;
    revocations_register_handler();
    consensus_register_handler();
}
