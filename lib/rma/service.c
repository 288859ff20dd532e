/* Applies operations that came as packets, in the order they came.
 *
 * Data goes between the packets and the window with no copy in between. So the answer to a long get reads the window
 * later, as room comes free, while the same origin's next operations are already being applied. If one of those would
 * overwrite it, the answer first saves what it has yet to send. That keeps program order without holding anyone up. */
#include "rma/service.h"

#include "base/copy.h"
#include "base/memory.h"
#include "rma/attachments.h"
#include "rma/deadlock.h"
#include "rma/failure.h"
#include "rma/lock.h"
#include "rma/origin.h"
#include "rma/rma_peer.h"
#include "rma/validation.h"

#include <string.h>

struct answer {
    struct outgoing outgoing;
    struct list link; /* in its rma_peer, until it is saved */
    token_t token;
    struct update source; /* has an `op` if elements must be read atomically */
    size_t bytes;
    size_t sent;
    char *saved; /* the stream from `saved_from` on, or NULL */
    size_t saved_from;
};

static void read_source(const struct answer *answer, char *packed, size_t bytes)
{
    if (answer->saved)
        copy_data(packed, answer->saved + (answer->sent - answer->saved_from), bytes);
    else if (answer->source.op)
        update_part(&answer->source, answer->sent, bytes, NULL, packed);
    else
        buffer_pack(&answer->source.target, answer->sent, packed, bytes);
}

static void fill_answer(void *state, void *body, size_t offset UNUSED, size_t bytes)
{
    const struct answer *answer = state;
    struct answer_head *head = body;
    *head = (struct answer_head){answer->token, VERDICT_DONE};
    read_source(answer, (char *)(head + 1), bytes);
    window_show_order(answer->source.window);
}

static bool send_what_fits(struct answer *answer, struct peer *origin)
{
    size_t limit = data_limit(origin, answer->source.op ? (size_t)answer->source.target.type->basic->size : 1);
    struct packet_stream stream = {.kind = PACKET_RMA_ANSWER,
                                   .head_bytes = sizeof(struct answer_head),
                                   .piece_bytes = limit,
                                   .bytes = answer->bytes,
                                   .fill = fill_answer};
    return packets_stream(origin, stream, &answer->sent, answer);
}

static bool push_answer(struct outgoing *outgoing, struct peer *origin)
{
    struct answer *answer = CONTAINER_OF(outgoing, struct answer, outgoing);
    if (!send_what_fits(answer, origin))
        return false;
    if (!answer->saved)
        list_remove(&answer->link);
    datatype_release(answer->source.target.type);
    free(answer->saved);
    free(answer);
    return true;
}

static void start_answer(struct rma_peer *rma_peer)
{
    struct answer now = {.token = rma_peer->head.token, .source = rma_peer->update, .bytes = rma_peer->head.bytes};
    if (!peer_has_backlog(rma_peer->peer) && send_what_fits(&now, rma_peer->peer))
        return;
    struct answer *later = allocate(sizeof *later);
    *later = now;
    later->outgoing.push = push_answer;
    datatype_retain(later->source.target.type);
    list_append(&rma_peer->answers, &later->link);
    outgoing_submit(rma_peer->peer, &later->outgoing);
    endpoint_call_helper(rma_peer->peer->endpoint);
}

static bool spans_overlap(const struct buffer *first, const struct buffer *second)
{
    MPI_Count first_lowest, second_lowest;
    size_t first_bytes, second_bytes;
    buffer_span(first, &first_lowest, &first_bytes);
    buffer_span(second, &second_lowest, &second_bytes);
    uintptr_t first_start = (uintptr_t)address_plus(first->base, first_lowest);
    uintptr_t second_start = (uintptr_t)address_plus(second->base, second_lowest);
    return first_start < second_start + second_bytes && second_start < first_start + first_bytes;
}

/* Only the answers whose order against this write is promised: all on an ordered window or a node, else the atomic
 * ones. */
static void save_answers_from_write(struct rma_peer *rma_peer)
{
    const struct update *write = &rma_peer->update;
    bool keeps_order = write->window->ordered || rma_peer->peer->path != PATH_NETWORK;
    if (!keeps_order && rma_peer->head.action == ACTION_PUT)
        return;
    LIST_FOR_EACH (link, &rma_peer->answers) {
        struct answer *answer = CONTAINER_OF(link, struct answer, link);
        if ((keeps_order || answer->source.op) && spans_overlap(&answer->source.target, &write->target)) {
            char *rest = allocate(answer->bytes - answer->sent);
            read_source(answer, rest, answer->bytes - answer->sent);
            answer->saved = rest;
            answer->saved_from = answer->sent;
            list_remove(link);
        }
    }
}

static void accumulate_and_answer(struct rma_peer *rma_peer, const char *operand, size_t bytes)
{
    struct answer_head head = {rma_peer->head.token, VERDICT_DONE};
    char few[LARGEST_ELEMENT];
    char *previous = bytes <= sizeof few ? few : allocate(bytes);
    if (rma_peer->head.action == ACTION_SWAP) {
        update_if_equal(&rma_peer->update, operand, previous);
        bytes = rma_peer->head.bytes;
    } else {
        update_part(&rma_peer->update, rma_peer->served, bytes, operand, previous);
    }
    window_show_order(rma_peer->update.window);
    size_t limit = packet_data_limit(rma_peer->peer); /* the origin's may be higher */
    for (size_t sent = 0; sent < bytes; sent += limit)
        packet_send(rma_peer->peer, PACKET_RMA_ANSWER, &head, sizeof head, previous + sent,
                    min_size(bytes - sent, limit));
    if (previous != few)
        free(previous);
}

static void finish_operation(struct rma_peer *rma_peer, struct window *window)
{
    const struct operation_head *head = &rma_peer->head;
    if (rma_peer->refused && head->token)
        answer_send(rma_peer->peer, head->token, VERDICT_REFUSED);
    else if (rma_peer->refused)
        notice_send(window, rma_peer->peer,
                    (struct notice){.kind = NOTICE_REFUSED, .refused = {head->offset, head->bytes}});
    datatype_release(rma_peer->update.target.type);
}

static void write_piece(struct rma_peer *rma_peer, const char *data, size_t bytes)
{
    const struct operation_head *head = &rma_peer->head;
    if (head->action == ACTION_PUT) {
        buffer_unpack(&rma_peer->update.target, rma_peer->served, data, bytes);
        return;
    }
    float_mode own = float_mode_switch(head->action == ACTION_ACCUMULATE ? head->float_mode : float_mode_get());
    if (head->token)
        accumulate_and_answer(rma_peer, data, bytes);
    else
        update_part(&rma_peer->update, rma_peer->served, bytes, data, NULL);
    float_mode_switch(own);
}

/* A refused operation's data is counted and dropped. */
static void take_piece(struct rma_peer *rma_peer, struct window *window, const char *data, size_t bytes)
{
    if (!rma_peer->refused)
        write_piece(rma_peer, data, bytes);
    window_show_order(rma_peer->update.window);
    rma_peer->served += bytes;
    rma_peer->awaits_more = rma_peer->served < rma_peer->head.bytes;
    if (!rma_peer->awaits_more)
        finish_operation(rma_peer, window);
}

/* NULL, in a job that survives, if it is not there. */
static struct window *window_for_operation(struct peer *from, uint64_t context)
{
    struct window *window = window_of_context(from->endpoint, context);
    if (likely(window))
        return window;
    if (!job.survives)
        die("process %d accessed a window that has been freed here", job_rank_of(address_process(from->address)));
    origin_turn_away(from, context);
    return NULL;
}

/* The rest of its packets are dropped as they come. */
static COLD void drop_operation(struct rma_peer *rma_peer)
{
    if (rma_peer->awaits_more)
        datatype_release(rma_peer->update.target.type);
    rma_peer->awaits_more = false;
    free(rma_peer->encoded_type);
    rma_peer->encoded_type = NULL;
    rma_peer->encoded_bytes = 0;
}

static void serve_more(struct peer *from, const void *body, size_t bytes)
{
    struct rma_peer *rma_peer = rma_peer_of(from);
    if (unlikely(job.survives) && !(rma_peer->awaits_more && window_for_operation(from, rma_peer->head.context))) {
        drop_operation(rma_peer);
        return;
    }
    if (unlikely(!rma_peer->awaits_more ||
                 !data_fits_operation(&rma_peer->head, &rma_peer->update, rma_peer->served, bytes)))
        packet_reject(from, "lies outside its one-sided operation");
    take_piece(rma_peer, window_for_operation(from, rma_peer->head.context), body, bytes);
}

static void serve_type(struct peer *from, const void *body, size_t bytes)
{
    struct rma_peer *rma_peer = rma_peer_of(from);
    rma_peer->encoded_type = reallocate(rma_peer->encoded_type, rma_peer->encoded_bytes + bytes, 1);
    memcpy(rma_peer->encoded_type + rma_peer->encoded_bytes, body, bytes);
    rma_peer->encoded_bytes += bytes;
}

/* NULL if it is malformed. */
static struct datatype *take_type(struct rma_peer *rma_peer)
{
    if (rma_peer->head.type)
        return datatype_predefined_or_null((MPI_Datatype)(uintptr_t)rma_peer->head.type);
    if (!rma_peer->encoded_type)
        return NULL;
    struct datatype *type = datatype_decode(rma_peer->encoded_type, rma_peer->encoded_bytes);
    free(rma_peer->encoded_type);
    rma_peer->encoded_type = NULL;
    rma_peer->encoded_bytes = 0;
    return type;
}

/* The origin has checked the range, unless the window is dynamic. What came over the network is checked again. */
static void begin_operation(struct rma_peer *rma_peer, const struct window *window, const struct operation_head *head,
                            size_t data_bytes)
{
    window_show_order(window);
    rma_peer->head = *head;
    rma_peer->served = 0;
    struct datatype *type = take_type(rma_peer);
    if (rma_peer->peer->path == PATH_NETWORK &&
        unlikely(rma_peer->awaits_more || !operation_is_valid(window, head, type, data_bytes)))
        packet_reject(rma_peer->peer, "is no valid operation on its window");
    rma_peer->update =
        (struct update){.window = window,
                        .control = window->control,
                        .target = {address_plus(window->own.base, (MPI_Count)head->offset), head->count, type},
                        .op = head->op ? op_predefined((MPI_Op)(uintptr_t)head->op) : NULL};
    rma_peer->refused =
        window->own.flavor == MPI_WIN_FLAVOR_DYNAMIC && !attachments_cover(window->control, &rma_peer->update.target);
}

static void serve_operation(struct peer *from, const void *body, size_t bytes)
{
    const struct operation_head *head = body;
    if (head->action == ACTION_FLUSH) {
        /* What we have stored is ordered before our later loads too, as a direct origin's flush would have it. */
        atomic_thread_fence(memory_order_seq_cst);
        answer_send(from, head->token, VERDICT_DONE);
        return;
    }
    struct window *window = window_for_operation(from, head->context);
    if (unlikely(!window)) {
        drop_operation(rma_peer_of(from));
        return;
    }
    if (head->action == ACTION_LOCK) {
        if (unlikely(head->op > LOCK_OVERTAKING))
            packet_reject(from, "asks for a lock of no known kind");
        lock_queue_remote_waiter(window, from, head->token, head->op);
        return;
    }
    struct rma_peer *rma_peer = rma_peer_of(from);
    begin_operation(rma_peer, window, head, bytes - sizeof *head);
    if (head->action == ACTION_GET || head->action == ACTION_READ) {
        if (!rma_peer->refused)
            start_answer(rma_peer);
        finish_operation(rma_peer, window);
        return;
    }
    if (!rma_peer->refused)
        save_answers_from_write(rma_peer);
    take_piece(rma_peer, window, (const char *)(head + 1), bytes - sizeof *head);
}

static COLD void lose_target(struct window *window, const struct peer *from)
{
    int rank = roster_rank_of(window->core.local, from->address);
    if (!job.survives || rank == MPI_UNDEFINED)
        packet_reject(from, "turns this rank away for no reason");
    struct target *target = target_at(window, rank);
    target->is_lost = true;
    window->was_turned_away = true;
    target_note_error(target, MPIX_ERR_PROC_FAILED);
    origin_end_lost_operations(from->endpoint);
}

static void handle_notice(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct notice *notice = body;
    struct window *window = window_of_context(from->endpoint, notice->context);
    if (!window)
        return;
    if (unlikely(notice->sender < 0 || notice->sender >= window->size))
        packet_reject(from, "comes from no rank of its window");
    switch ((enum notice_kind)notice->kind) {
    case NOTICE_POST:
        /* Hands the target's earlier stores to the acquire in epoch_start(). */
        atomic_fetch_add_explicit(&target_at(window, notice->sender)->posts, 1, memory_order_release);
        break;
    case NOTICE_COMPLETE:
        /* Hands the origin's updates to the acquire in exposure_is_complete(). */
        atomic_fetch_add_explicit(&window->completions, 1, memory_order_release);
        break;
    case NOTICE_UNLOCK:
        lock_release_on_node(window, window->core.rank, notice->lock_kind);
        break;
    case NOTICE_LOCK_CHANGED:
        lock_serve_remote_waiters(window);
        break;
    case NOTICE_IMPATIENT:
        lock_let_overtake(window, from);
        break;
    case NOTICE_LOST:
        lose_target(window, from);
        break;
    case NOTICE_REFUSED:
        target_note_error(target_at(window, notice->sender),
                          error_not_attached(notice->sender, notice->refused.address, notice->refused.bytes));
        break;
    case NOTICE_HELD:
        deadlock_tell_waiters(window, notice);
        break;
    case NOTICE_YOU_WAIT:
        deadlock_pass_on(window, notice);
        break;
    }
}

void service_register_handlers(void)
{
    packet_register(PACKET_RMA_TYPE, serve_type, 0);
    packet_register(PACKET_RMA_OPERATION, serve_operation, sizeof(struct operation_head));
    packet_register(PACKET_RMA_MORE, serve_more, 0);
    packet_register(PACKET_RMA_ANSWER, origin_take_answer, sizeof(struct answer_head));
    packet_register(PACKET_RMA_NOTICE, handle_notice, sizeof(struct notice));
}
