/* Operations stream from the user's buffers into packets as room comes free, and answers stream back into them.
 *
 * A target applies and answers in order, so four counters say all there is to know. An operation is complete locally
 * once it is sent and, if it asked, answered; it is complete at the target once it or any later one is answered. So a
 * flush costs a round trip of its own only if the last operation asked for nothing. */
#include "rma/origin.h"

#include "base/clock.h"
#include "base/memory.h"
#include "progress/wait.h"
#include "rma/attachments.h"
#include "rma/rdma.h"
#include "rma/rma_peer.h"
#include "transfer/packing.h"

#include <string.h>

/* An operation that is not yet complete locally. */
struct packet_operation {
    struct departure departure;
    struct target *target;
    uint64_t number;
    struct operation_head head;
    struct buffer origin; /* each holds a reference to its type, if it has one */
    struct buffer result;
    struct request *request; /* or NULL */
    size_t element;          /* packets end on multiples of this */
    size_t data_sent;
    size_t received;
    size_t type_sent;
    size_t type_bytes;
    alignas(8) char own[]; /* the encoded target type, or the operands of a swap */
};

static void finish(struct packet_operation *operation)
{
    if (operation->origin.type)
        datatype_release(operation->origin.type);
    if (operation->result.type)
        datatype_release(operation->result.type);
    token_retire(operation->target->window->core.endpoint, &operation->head.token);
    if (operation->request)
        request_complete(operation->request);
    free(operation);
}

static COLD void finish_as_lost(struct packet_operation *operation)
{
    target_note_error(operation->target, MPIX_ERR_PROC_FAILED);
    if (operation->request)
        operation->request->outcome.error = MPIX_ERR_PROC_FAILED;
    finish(operation);
}

static void fill_with_type(void *state, void *body, size_t offset, size_t bytes)
{
    memcpy(body, ((const struct packet_operation *)state)->own + offset, bytes);
}

static void fill_with_data(void *state, void *body, size_t offset, size_t bytes)
{
    const struct packet_operation *operation = state;
    if (bytes)
        piece_pack(operation->target->rma_peer->peer, &operation->origin, offset, body, bytes);
}

static void fill_with_head_and_data(void *state, void *body, size_t offset, size_t bytes)
{
    struct operation_head *head = body;
    *head = ((const struct packet_operation *)state)->head;
    fill_with_data(state, head + 1, offset, bytes);
}

static bool push_type(struct packet_operation *operation, struct peer *peer)
{
    struct packet_stream type = {.kind = PACKET_RMA_TYPE,
                                 .piece_bytes = data_limit(peer, 1),
                                 .bytes = operation->type_bytes,
                                 .fill = fill_with_type};
    if (operation->type_sent == type.bytes)
        return true;
    return packets_stream(peer, type, &operation->type_sent, operation);
}

static bool push_data(struct packet_operation *operation, struct peer *peer)
{
    size_t total = operation->origin.type ? buffer_bytes(&operation->origin) : 0;
    size_t piece = total <= data_limit(peer, 1) ? total : data_limit(peer, operation->element);
    struct packet_stream first = {.kind = PACKET_RMA_OPERATION,
                                  .head_bytes = sizeof operation->head,
                                  .piece_bytes = piece,
                                  .bytes = piece,
                                  .fill = fill_with_head_and_data};
    struct packet_stream rest = {.kind = PACKET_RMA_MORE, .piece_bytes = piece, .bytes = total, .fill = fill_with_data};
    if (operation->data_sent == 0 && !packets_stream(peer, first, &operation->data_sent, operation))
        return false;
    if (operation->data_sent == total)
        return true;
    if (sizeof(uint64_t) % operation->element == 0) /* the end of a lap may cut a long piece at any word */
        rest.piece_bytes = long_piece_bytes(peer, &operation->origin);
    return packets_stream(peer, rest, &operation->data_sent, operation);
}

static bool push_operation(struct outgoing *outgoing, struct peer *peer)
{
    struct packet_operation *operation = CONTAINER_OF(outgoing, struct packet_operation, departure.outgoing);
    if (!push_type(operation, peer) || !push_data(operation, peer))
        return false;
    /* Hands the origin buffer back to the acquire in is_reached(). */
    atomic_store_explicit(&operation->target->sent, operation->number, memory_order_release);
    if (!operation->head.token)
        finish(operation);
    else if (unlikely(operation->target->is_lost))
        peer->endpoint->tokens.has_new = true; /* so that the next sweep ends it */
    return true;
}

static struct packet_operation *new_operation(struct target *target, enum action action, size_t own_bytes)
{
    struct packet_operation *operation = allocate(sizeof *operation + own_bytes);
    *operation =
        (struct packet_operation){.departure = {.outgoing.push = push_operation, .holds_up = action == ACTION_LOCK},
                                  .target = target,
                                  .head = {.context = target->window->core.context, .action = (uint8_t)action},
                                  .element = 1};
    return operation;
}

/* What asks for nothing stays for the write of a later flush or get. What asks leaves at once, unless an answer is
 * already on its way: then the caller is issuing a batch. */
static void issue(struct packet_operation *operation, bool asks)
{
    struct target *target = operation->target;
    if (unlikely(target->is_lost)) {
        finish_as_lost(operation);
        return;
    }
    bool is_urgent = asks && target->asked <= atomic_load_explicit(&target->answered, memory_order_relaxed);
    operation->number = ++target->issued;
    if (operation->head.action == ACTION_ACCUMULATE)
        target->accumulated = operation->number;
    if (asks) {
        operation->head.token = token_issue(target_peer(target), TOKEN_WINDOW_OPERATION, operation);
        target->asked = operation->number;
    }
    target_submit(target, &operation->departure);
    if (is_urgent)
        peer_flush(target->rma_peer->peer);
}

/* A contiguous target needs no description beyond its elements. */
static struct buffer simplest_target(const struct access *access)
{
    const struct buffer *target = &access->target;
    struct datatype *element = access->op ? target->type->basic : datatype_predefined(MPI_BYTE);
    if (target->type->predefined || !buffer_is_contiguous(target) || !element->contiguous)
        return *target;
    return (struct buffer){buffer_start(target), (MPI_Count)buffer_bytes(target) / element->size, element};
}

void origin_send(struct target *target, const struct access *access, MPI_Request *request)
{
    struct buffer there = simplest_target(access);
    size_t type_bytes = there.type->predefined ? 0 : datatype_encoded_bytes(there.type);
    bool is_swap = access->action == ACTION_SWAP;
    struct packet_operation *operation =
        new_operation(target, access->action, is_swap ? 2 * access->bytes : type_bytes);
    operation->head.offset = (uintptr_t)there.base;
    operation->head.bytes = access->bytes;
    operation->head.count = there.count;
    operation->type_bytes = type_bytes;
    if (type_bytes)
        datatype_encode(there.type, operation->own);
    else
        operation->head.type = (uint16_t)(uintptr_t)there.type->handle;
    if (access->op) {
        operation->head.op = (uint8_t)(uintptr_t)access->op->handle;
        operation->head.float_mode = float_mode_get();
        operation->element = (size_t)there.type->basic->size;
    }
    operation->origin = access->origin;
    operation->result = access->result;
    if (is_swap)
        operation->origin.base = memcpy(operation->own, access->origin.base, 2 * access->bytes);
    if (access->origin.type)
        datatype_retain(access->origin.type);
    if (access->result.type)
        datatype_retain(access->result.type);
    if (request)
        operation->request = target_new_request(target, request);
    issue(operation, access->result.type != NULL);
}

void origin_ask_for_lock(struct target *target, enum lock_kind kind)
{
    struct packet_operation *operation = new_operation(target, ACTION_LOCK, 0);
    operation->head.op = (uint8_t)kind;
    issue(operation, true);
    target->awaits_lock = !target->is_lost;
}

static void note_refusal(struct packet_operation *operation)
{
    int error = error_not_attached(operation->target->rank, operation->head.offset, operation->head.bytes);
    if (operation->request && operation->request->references > 0)
        operation->request->outcome.error = error;
    else
        target_note_error(operation->target, error);
}

void origin_take_answer(struct peer *from, const void *body, size_t body_bytes)
{
    const struct answer_head *head = body;
    if (unlikely(job.survives) && !token_find(from, TOKEN_WINDOW_OPERATION, head->token)) /* we have lost its sender */
        return;
    struct packet_operation *operation = token_object(from, TOKEN_WINDOW_OPERATION, head->token);
    struct target *target = operation->target;
    size_t bytes = body_bytes - sizeof *head;
    if (unlikely(bytes > operation->head.bytes - operation->received))
        packet_reject(from, "brings more than was asked for");
    if (bytes > 0)
        buffer_unpack(&operation->result, operation->received, head + 1, bytes);
    operation->received += bytes;
    if (head->verdict != VERDICT_REFUSED && operation->received < operation->head.bytes)
        return;
    if (unlikely(operation->number > atomic_load_explicit(&target->sent, memory_order_relaxed))) /* our own */
        packet_reject(from, "answers an operation that has not left");
    if (head->verdict == VERDICT_REFUSED)
        note_refusal(operation);
    if (from->path == PATH_PROCESS && target->accumulated > atomic_load(&target->answered))
        target->accumulate_answered_at = clock_nanoseconds();
    /* Hands the fetched data to the acquire in is_reached(). */
    atomic_store_explicit(&target->answered, operation->number, memory_order_release);
    if (operation->head.action == ACTION_LOCK) {
        target->overtook |= head->verdict == VERDICT_OVERTOOK;
        target->awaits_lock = false;
        target_release(target);
    }
    target_leave_busy_list(target);
    finish(operation);
}

/* Those that were to follow a lock never leave. */
static void drop_held_back(struct target *target)
{
    for (struct list *link; (link = list_pop(&target->held_back));)
        finish_as_lost(CONTAINER_OF(link, struct packet_operation, departure.outgoing.link));
    target->is_held_up = false;
    target->awaits_lock = false;
    atomic_store(&target->sent, target->issued);
}

bool origin_end_lost_operations(struct endpoint *endpoint)
{
    bool happened = false;
    uint32_t cursor = 0;
    for (struct packet_operation *operation; (operation = tokens_next(endpoint, TOKEN_WINDOW_OPERATION, &cursor));) {
        struct target *target = operation->target;
        target->is_lost |= target->rma_peer->peer->is_diverted;
        if (!target->is_lost || operation->number > atomic_load(&target->sent))
            continue;
        if (operation->head.action == ACTION_LOCK)
            drop_held_back(target);
        uint64_t answered = atomic_load(&target->sent);
        finish_as_lost(operation);
        atomic_store(&target->answered, answered);
        happened = true;
    }
    return happened;
}

/* How far a target must get. */
struct goal {
    struct target *target;
    uint64_t sent;
    uint64_t answered;
    uint64_t drained;
};

void origin_greet(struct target *target)
{
    issue(new_operation(target, ACTION_FLUSH, 0), true);
}

static void ask_for_proof(struct target *target)
{
    if (target->asked < target->issued)
        origin_greet(target);
}

static struct goal set_goal(struct target *target, enum completion completion)
{
    if (completion == COMPLETE_AT_TARGET)
        ask_for_proof(target);
    if (target->rma_peer && target->asked > atomic_load_explicit(&target->answered, memory_order_relaxed))
        peer_flush(target->rma_peer->peer);
    bool drains = completion != COMPLETE_LOCALLY || target->moving > 0;
    if (drains)
        rdma_drain(target);
    return (struct goal){target, target->issued, target->asked, drains ? target->moved : 0};
}

static bool is_reached(struct goal goal)
{
    return atomic_load_explicit(&goal.target->answered, memory_order_acquire) >= goal.answered &&
           atomic_load_explicit(&goal.target->sent, memory_order_acquire) >= goal.sent &&
           atomic_load_explicit(&goal.target->drained, memory_order_acquire) >= goal.drained;
}

static int await_goal(struct goal goal)
{
    struct target *target = goal.target;
    struct comm_core *core = &target->window->core;
    struct awaited awaited = {.comm = core, .peer = target->rank, .tag = MPI_ANY_TAG};
    struct wait wait = wait_on(core->endpoint, &awaited);
    while (!is_reached(goal))
        wait_turn(&wait);
    wait_end(&wait);
    if (target->window->own.flavor != MPI_WIN_FLAVOR_DYNAMIC && likely(!job.survives))
        return MPI_SUCCESS;
    endpoint_lock(core->endpoint);
    int error = target->error;
    target->error = MPI_SUCCESS;
    target_leave_busy_list(target);
    endpoint_unlock(core->endpoint);
    return error;
}

int origin_complete(struct target *target, enum completion completion)
{
    struct endpoint *endpoint = target->window->core.endpoint;
    endpoint_lock(endpoint);
    struct goal goal = set_goal(target, completion);
    endpoint_unlock(endpoint);
    return await_goal(goal);
}

/* All targets are asked before any is waited for, so their round trips overlap. */
int origin_complete_all(struct window *window, enum completion completion)
{
    if (atomic_load_explicit(&window->busy_count, memory_order_acquire) == 0) /* pairs with count_busy() */
        return MPI_SUCCESS;
    endpoint_lock(window->core.endpoint);
    size_t count = 0;
    size_t capacity = (size_t)atomic_load_explicit(&window->busy_count, memory_order_relaxed);
    struct goal *goals = allocate(capacity * sizeof *goals);
    LIST_FOR_EACH (link, &window->busy)
        goals[count++] = set_goal(CONTAINER_OF(link, struct target, busy_link), completion);
    endpoint_unlock(window->core.endpoint);
    int error = MPI_SUCCESS;
    for (size_t i = 0; i < count; i++)
        error = first_error(error, await_goal(goals[i]));
    free(goals);
    return error;
}

void origin_unlock(struct target *target)
{
    if (target->is_lost) { /* it may have refused the lock */
        target_note_error(target, MPIX_ERR_PROC_FAILED);
        return;
    }
    struct rma_peer *rma_peer = target->rma_peer;
    struct notice notice = {.context = target->window->core.context,
                            .sender = target->window->core.rank,
                            .kind = NOTICE_UNLOCK,
                            .lock_kind = (uint16_t)target->lock_kind};
    rma_peer_gather(rma_peer);
    packet_send(rma_peer->peer, PACKET_RMA_NOTICE, &notice, sizeof notice, NULL, 0);
    ask_for_proof(target);
    peer_flush(rma_peer->peer);
}

int origin_call_on_few(struct window *window, void (*ask)(struct target *target))
{
    enum { FEW = 32 };
    if (!window->keys || window->size - window->placement->node_size > FEW)
        return MPI_SUCCESS;
    endpoint_lock(window->core.endpoint);
    for (int rank = 0; rank < window->size; rank++)
        if (!window->sites[rank].control)
            ask(target_at(window, rank));
    endpoint_unlock(window->core.endpoint);
    return origin_complete_all(window, COMPLETE_LOCALLY);
}
