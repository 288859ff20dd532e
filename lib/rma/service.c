/* Applies operations that came as packets, in the order they came.
 *
 * Data goes between the packets and the window with no copy in between. So the answer to a long get reads the window
 * later, as room comes free, while the same origin's next operations are already being applied. If one of those would
 * overwrite it, the answer first saves what it has yet to send. That keeps program order without holding anyone up. */
#include "rma/service.h"

#include "base/memory.h"
#include "rma/conduit.h"
#include "rma/lock.h"
#include "rma/regions.h"

#include <string.h>

struct answer {
    struct outgoing outgoing;
    struct list link; /* in its conduit, until it is saved */
    uint64_t token;
    struct update source; /* has an `op` if elements must be read atomically */
    size_t bytes;
    size_t sent;
    char *saved; /* the stream from `saved_from` on, or NULL */
    size_t saved_from;
};

void answer_send(struct peer *origin, uint64_t token, enum verdict verdict)
{
    struct answer_head head = {token, verdict};
    packet_send(origin, PACKET_RMA_ANSWER, &head, sizeof head, NULL, 0);
}

static void read_source(const struct answer *answer, char *packed, size_t bytes)
{
    if (answer->saved)
        memcpy(packed, answer->saved + (answer->sent - answer->saved_from), bytes);
    else if (answer->source.op)
        update_part(&answer->source, answer->sent, bytes, NULL, packed);
    else
        buffer_pack(&answer->source.target, answer->sent, packed, bytes);
}

static bool send_what_fits(struct answer *answer, struct peer *origin)
{
    size_t limit = data_limit(origin, answer->source.op ? (size_t)answer->source.target.type->basic->size : 1);
    while (answer->sent < answer->bytes) {
        size_t bytes = min_size(answer->bytes - answer->sent, limit);
        struct answer_head *head = packet_reserve(origin, sizeof *head + bytes);
        if (!head)
            return false;
        *head = (struct answer_head){answer->token, VERDICT_DONE};
        read_source(answer, (char *)(head + 1), bytes);
        window_show_order(answer->source.window);
        packet_publish(origin, PACKET_RMA_ANSWER, sizeof *head + bytes);
        answer->sent += bytes;
    }
    return true;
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

static void start_answer(struct conduit *conduit)
{
    struct answer now = {.token = conduit->head.token, .source = conduit->update, .bytes = conduit->head.bytes};
    if (!peer_has_backlog(conduit->peer) && send_what_fits(&now, conduit->peer))
        return;
    struct answer *later = allocate(sizeof *later);
    *later = now;
    later->outgoing.push = push_answer;
    datatype_retain(later->source.target.type);
    list_append(&conduit->answers, &later->link);
    outgoing_submit(conduit->peer, &later->outgoing);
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

/* Only the answers whose order against this write is promised: all on an ordered window, else the atomic ones. */
static void save_answers_from_write(struct conduit *conduit)
{
    const struct update *write = &conduit->update;
    if (!write->window->ordered && conduit->head.action == ACTION_PUT)
        return;
    LIST_FOR_EACH (link, &conduit->answers) {
        struct answer *answer = CONTAINER_OF(link, struct answer, link);
        if ((write->window->ordered || answer->source.op) && spans_overlap(&answer->source.target, &write->target)) {
            char *rest = allocate(answer->bytes - answer->sent);
            read_source(answer, rest, answer->bytes - answer->sent);
            answer->saved = rest;
            answer->saved_from = answer->sent;
            list_remove(link);
        }
    }
}

static void accumulate_and_answer(struct conduit *conduit, const char *operand, size_t bytes)
{
    struct answer_head head = {conduit->head.token, VERDICT_DONE};
    char few[LARGEST_ELEMENT], *previous = bytes <= sizeof few ? few : allocate(bytes);
    if (conduit->head.action == ACTION_SWAP) {
        update_if_equal(&conduit->update, operand, previous);
        bytes = conduit->head.bytes;
    } else {
        update_part(&conduit->update, conduit->served, bytes, operand, previous);
    }
    window_show_order(conduit->update.window);
    packet_send(conduit->peer, PACKET_RMA_ANSWER, &head, sizeof head, previous, bytes);
    if (previous != few)
        free(previous);
}

static void finish_operation(struct conduit *conduit, struct window *window)
{
    const struct operation_head *head = &conduit->head;
    if (conduit->refused && head->token)
        answer_send(conduit->peer, head->token, VERDICT_REFUSED);
    else if (conduit->refused)
        notice_send(window, conduit->peer,
                    (struct notice){.kind = NOTICE_REFUSED, .address = head->offset, .bytes = head->bytes});
    datatype_release(conduit->update.target.type);
}

static void write_piece(struct conduit *conduit, const char *data, size_t bytes)
{
    if (conduit->head.action == ACTION_PUT)
        buffer_unpack(&conduit->update.target, conduit->served, data, bytes);
    else if (conduit->head.token)
        accumulate_and_answer(conduit, data, bytes);
    else
        update_part(&conduit->update, conduit->served, bytes, data, NULL);
}

/* A refused operation's data is counted and dropped. */
static void take_piece(struct conduit *conduit, const char *data, size_t bytes)
{
    if (!conduit->refused)
        write_piece(conduit, data, bytes);
    window_show_order(conduit->update.window);
    conduit->served += bytes;
    if (conduit->served >= conduit->head.bytes)
        finish_operation(conduit, switchboard_find(conduit->peer->endpoint, conduit->head.context));
}

void serve_more(struct peer *from, const void *body, size_t bytes)
{
    take_piece(conduit_to(from), body, bytes);
}

void serve_type(struct peer *from, const void *body, size_t bytes)
{
    struct conduit *conduit = conduit_to(from);
    conduit->encoded_type = reallocate(conduit->encoded_type, conduit->encoded_bytes + bytes, 1);
    memcpy(conduit->encoded_type + conduit->encoded_bytes, body, bytes);
    conduit->encoded_bytes += bytes;
}

static struct datatype *take_type(struct conduit *conduit)
{
    if (conduit->head.type)
        return datatype_predefined((MPI_Datatype)(uintptr_t)conduit->head.type);
    struct datatype *type = datatype_decode(conduit->encoded_type, conduit->encoded_bytes);
    free(conduit->encoded_type);
    conduit->encoded_type = NULL;
    conduit->encoded_bytes = 0;
    return type;
}

/* The origin has checked the range, unless the window is dynamic. */
static void begin_operation(struct conduit *conduit, const struct window *window, const struct operation_head *head)
{
    window_show_order(window);
    conduit->head = *head;
    conduit->served = 0;
    conduit->update = (struct update){
        .window = window,
        .control = window->control,
        .target = {address_plus(window->own.base, (MPI_Count)head->offset), head->count, take_type(conduit)},
        .op = head->op ? op_predefined((MPI_Op)(uintptr_t)head->op) : NULL};
    conduit->refused =
        window->own.flavor == MPI_WIN_FLAVOR_DYNAMIC && !regions_cover(window->control, &conduit->update.target);
}

void serve_operation(struct peer *from, const void *body, size_t bytes)
{
    const struct operation_head *head = body;
    if (head->action == ACTION_FLUSH) {
        /* What we have stored is ordered before our later loads too, as a direct origin's flush would have it. */
        atomic_thread_fence(memory_order_seq_cst);
        answer_send(from, head->token, VERDICT_DONE);
        return;
    }
    struct window *window = switchboard_find(from->endpoint, head->context);
    if (unlikely(!window))
        die("process %d accessed a window that has been freed here", address_process(from->address));
    if (head->action == ACTION_LOCK) {
        lock_queue_stranger(window, from, head->token, head->op);
        return;
    }
    struct conduit *conduit = conduit_to(from);
    begin_operation(conduit, window, head);
    if (head->action == ACTION_GET || head->action == ACTION_READ) {
        if (!conduit->refused)
            start_answer(conduit);
        finish_operation(conduit, window);
        return;
    }
    if (!conduit->refused)
        save_answers_from_write(conduit);
    take_piece(conduit, (const char *)(head + 1), bytes - sizeof *head);
}
