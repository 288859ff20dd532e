/* Partitioned requests. Matching happens once; after that the data names its receiver and its place.
 *
 *     made:        the sender's greeting (its token and size) is an ordinary message in SPACE_PARTITIONS
 *     each start:  the receiver, once greeted, says GO
 *                  the sender streams each PIECE that is ready, in the order marked, and flags the last
 *
 * A piece is a range of the message's bytes, so the two sides may partition differently, and adjacent partitions that
 * are marked in a row share a packet. Nothing is sent before GO, so no data ever waits at the receiver. A packet for a
 * request that has been freed is dropped.
 *
 * By the ways `mapped` and `kernel`, the thread that marks partitions copies them to their place itself, without the
 * lock, so that those of different threads leave in parallel. Their piece then only says so. */
#include "p2p/partitioned.h"

#include "base/clock.h"
#include "base/memory.h"
#include "endpoint/failures.h"
#include "progress/turn.h"
#include "progress/wait.h"
#include "protocol/message.h"
#include "transfer/packing.h"

#include <limits.h>

/* Between far cores a packet costs some tenths of a microsecond. Short partitions that follow each other more closely
 * than this wait for one another, though no longer than until the next turn. */
static const uint64_t quick_succession = 2 * MICROSECONDS;

enum mark { UNMARKED, MARKED, COPIED };

struct greeting {
    token_t sender;
    uint64_t bytes;
    uint64_t partitions;
};

struct go {
    token_t sender;
    token_t receiver;
    struct exposure destination; /* if the receive buffer holds the whole message */
};

struct piece {
    token_t receiver;
    uint64_t offset;
    uint64_t bytes_copied;     /* outside the packet */
    uint32_t empty_partitions; /* of a message without bytes: how many, from the one that `offset` names */
    uint32_t is_last;
};

/* request.peer is the other side, and request.envelope is the greeting's. */
struct partitioned {
    struct request request;
    struct list link; /* among the endpoint's */
    int partitions;
    size_t partition_bytes;
    struct request greeter; /* sends or receives `greeting` */
    struct greeting greeting;
    bool is_released; /* it stays until the greeter is done, or later pairs would be matched out of order */

    /* How a sender's partitions are marked. */
    const struct thread *last_marker;
    bool has_several_markers;
    bool is_marked_quickly; /* as it was in the last round */
    bool is_gathering;      /* `send_gathered` is deferred */
    uint64_t first_marked_at;
    struct task send_gathered;

    /* A sender's. The partitions order[0..sent) have left, and request.moved bytes of the next `run`. */
    bool may_go;
    bool is_flowing; /* request.outgoing is submitted */
    struct remote_memory destination;
    int marked;
    int sent;
    int run;
    int *order;

    size_t filled[]; /* for each partition: a receiver's bytes so far, or a sender's mark */
};

/* So that an endpoint's end frees those that are left. */
struct partitioned_list {
    struct extension extension;
    struct list all;
};

static const struct request_class partitioned_send_class, partitioned_receive_class;

static struct partitioned *partitioned_of(const struct request *request)
{
    return CONTAINER_OF(request, struct partitioned, request);
}

static void destroy_list(struct extension *extension)
{
    struct partitioned_list *list = CONTAINER_OF(extension, struct partitioned_list, extension);
    LIST_FOR_EACH (link, &list->all)
        free(CONTAINER_OF(link, struct partitioned, link));
    free(list);
}

static struct list *list_of(struct endpoint *endpoint)
{
    struct extension **extension = &endpoint->extensions[EXTENSION_PARTITIONS];
    if (!*extension) {
        struct partitioned_list *list = allocate_zeroed(1, sizeof *list);
        list->extension.destroy = destroy_list;
        list_init(&list->all);
        *extension = &list->extension;
    }
    return &CONTAINER_OF(*extension, struct partitioned_list, extension)->all;
}

static void forget(struct partitioned *side)
{
    token_retire(side->request.endpoint, &side->request.token);
    list_remove(&side->link);
    if (side->is_gathering)
        list_remove(&side->send_gathered.link);
    free(side);
}

static bool is_active(const struct partitioned *side)
{
    return request_state(&side->request) == REQUEST_ACTIVE;
}

static void clear_partitions(struct partitioned *side)
{
    memset(side->filled, 0, (size_t)side->partitions * sizeof side->filled[0]);
}

static int check_partition(const struct partitioned *side, long partition)
{
    if (partition < 0 || partition >= side->partitions)
        return fail(MPI_ERR_ARG, "partition %ld is outside 0..%d", partition, side->partitions - 1);
    return MPI_SUCCESS;
}

/* The sender */

/* How many of the partitions that are next to leave are adjacent, and marked alike. */
static int next_run(const struct partitioned *send)
{
    const int *next = &send->order[send->sent];
    int count = 0;
    while (send->sent + count < send->marked && next[count] - count == next[0] &&
           send->filled[next[count]] == send->filled[next[0]])
        count++;
    return count;
}

static bool run_is_copied(const struct partitioned *send)
{
    return send->run > 0 && send->filled[send->order[send->sent]] == COPIED;
}

static size_t run_bytes(const struct partitioned *send)
{
    return (size_t)send->run * send->partition_bytes;
}

static size_t run_bytes_in_packets(const struct partitioned *send)
{
    return run_is_copied(send) ? 0 : run_bytes(send);
}

static void fill_piece(void *state, void *body, size_t offset, size_t bytes)
{
    const struct partitioned *send = state;
    size_t first = send->run > 0 ? (size_t)send->order[send->sent] : 0;
    bool is_last_run = send->sent + send->run == send->partitions;
    struct piece *head = body;
    struct piece piece = {.receiver = send->request.partner,
                          .offset = first * send->partition_bytes + offset,
                          .is_last = is_last_run && offset + bytes == run_bytes_in_packets(send)};
    if (send->partition_bytes == 0) {
        piece.offset = first;
        piece.empty_partitions = (uint32_t)send->run;
    } else if (run_is_copied(send)) {
        piece.bytes_copied = run_bytes(send);
    } else {
        piece_pack(send->request.peer, &send->request.buffer, piece.offset, (char *)(head + 1), bytes);
    }
    *head = piece; /* last, since the reader is polling its line */
}

static bool push_pieces(struct outgoing *outgoing, struct peer *peer)
{
    struct partitioned *send = CONTAINER_OF(outgoing, struct partitioned, request.outgoing);
    do {
        if (send->request.moved == 0)
            send->run = next_run(send);
        struct packet_stream stream = {.kind = PACKET_PARTITION_DATA,
                                       .head_bytes = sizeof(struct piece),
                                       .piece_bytes = long_piece_bytes(peer, &send->request.buffer),
                                       .bytes = run_bytes_in_packets(send),
                                       .fill = fill_piece};
        if (!packets_stream(peer, stream, &send->request.moved, send))
            return false;
        send->sent += send->run;
        send->request.moved = 0;
    } while (send->sent < send->marked);
    send->is_flowing = false;
    if (send->sent == send->partitions) {
        send->may_go = false;
        request_complete(&send->request);
    }
    return true;
}

/* A message of no partitions is still one piece, the last. */
static void flow(struct partitioned *send)
{
    bool is_all_marked = send->marked == send->partitions;
    if (!send->request.peer) {
        if (is_all_marked)
            request_complete(&send->request);
    } else if (send->may_go && !send->is_flowing && (send->sent < send->marked || is_all_marked)) {
        send->is_flowing = true;
        outgoing_submit(send->request.peer, &send->request.outgoing);
    }
}

static void on_go(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct go *go = body;
    struct partitioned *send = token_find(from, TOKEN_PARTITIONED_SEND, go->sender);
    if (!send || send->is_released)
        return;
    send->request.partner = go->receiver;
    send->destination = remote_memory_of(from, go->destination, buffer_bytes(&send->request.buffer));
    send->may_go = true;
    if (is_active(send))
        flow(send);
}

static int start_send(struct request *request)
{
    struct partitioned *send = partitioned_of(request);
    clear_partitions(send);
    send->marked = 0;
    send->sent = 0;
    request->moved = 0;
    flow(send);
    return MPI_SUCCESS;
}

static long chosen(struct partition_choice choice, long place)
{
    return choice.list ? choice.list[place] : choice.first + place;
}

static int mark_one(struct partitioned *send, long partition, enum mark mark)
{
    TRY(check_partition(send, partition));
    if (send->filled[partition] != UNMARKED)
        return fail(MPI_ERR_ARG, "partition %ld is already marked ready", partition);
    send->filled[partition] = mark;
    send->order[send->marked++] = (int)partition;
    return MPI_SUCCESS;
}

static int mark_all_or_none(struct partitioned *send, struct partition_choice choice, enum mark mark)
{
    if (request_state(&send->request) == REQUEST_INACTIVE)
        return fail(MPI_ERR_REQUEST, "the request is not active; call MPI_Start first");
    int before = send->marked;
    int error = MPI_SUCCESS;
    for (long place = 0; place < choice.count && !error; place++)
        error = mark_one(send, chosen(choice, place), mark);
    while (error && send->marked > before) {
        send->marked--;
        send->filled[send->order[send->marked]] = UNMARKED;
    }
    return error;
}

static bool are_unmarked(const struct partitioned *send, struct partition_choice choice)
{
    for (long place = 0; place < choice.count; place++) {
        long partition = chosen(choice, place);
        if (partition < 0 || partition >= send->partitions || send->filled[partition] != UNMARKED)
            return false;
    }
    return true;
}

static enum way way_for_partitions(const struct partitioned *send, struct partition_choice choice)
{
    if (!send->may_go || !is_active(send) || send->partition_bytes == 0 || !are_unmarked(send, choice))
        return WAY_PACKETS;
    return way_choose(&(struct transfer){.use = USE_PARTITIONS,
                                         .reach = send->destination.reach,
                                         .bytes = send->partition_bytes,
                                         .here = &send->request.buffer,
                                         .peer = send->request.peer,
                                         .has_several_threads = send->has_several_markers});
}

/* Without the lock. The request cannot complete meanwhile, since these partitions are not marked yet. */
static bool copy_directly(const struct partitioned *send, struct partition_choice choice)
{
    for (long place = 0; place < choice.count; place++) {
        size_t offset = (size_t)chosen(choice, place) * send->partition_bytes;
        const char *from = buffer_start(&send->request.buffer) + offset;
        if (!remote_write(&send->destination, offset, from, send->partition_bytes))
            return false;
    }
    return true;
}

/* GO may have come, or room for more. */
static void turn_if_held_up(const struct partitioned *send)
{
    if (!send->may_go || send->is_flowing)
        progress_turn(send->request.endpoint);
}

static void note_marking(struct partitioned *send, long count)
{
    send->has_several_markers |= send->last_marker && send->last_marker != current_thread;
    send->last_marker = current_thread;
    if (send->partition_bytes >= SMALLEST_COPIED_PARTITION || count == send->partitions || !send->request.peer)
        return;
    if (send->marked == count)
        send->first_marked_at = clock_nanoseconds();
    else if (send->marked == send->partitions)
        send->is_marked_quickly =
            clock_nanoseconds() - send->first_marked_at < (uint64_t)(send->partitions - 1) * quick_succession;
}

static void send_gathered(struct task *task)
{
    struct partitioned *send = CONTAINER_OF(task, struct partitioned, send_gathered);
    send->is_gathering = false;
    if (is_active(send))
        flow(send);
}

static void gather_or_flow(struct partitioned *send)
{
    size_t gathered = (size_t)(send->marked - send->sent) * send->partition_bytes;
    if (send->marked == send->partitions || gathered >= LARGEST_PIECE) {
        flow(send);
        if (is_active(send))
            turn_if_held_up(send);
    } else if (!send->is_gathering) {
        send->is_gathering = true;
        send->send_gathered.run = send_gathered;
        endpoint_defer(send->request.endpoint, &send->send_gathered);
    }
}

int partitioned_mark_ready(struct request *request, struct partition_choice choice)
{
    if (request->class != &partitioned_send_class)
        return fail(MPI_ERR_REQUEST, "the request does not come from MPI_Psend_init");
    struct partitioned *send = partitioned_of(request);
    struct endpoint *endpoint = request->endpoint;
    struct peer *peer = request->peer;
    endpoint_lock(endpoint);
    bool gathers = send->is_marked_quickly;
    if (!gathers)
        turn_if_held_up(send);
    enum way way = way_for_partitions(send, choice);
    if (way != WAY_PACKETS) {
        peer_note_bulk(peer, send->partition_bytes);
        endpoint_unlock(endpoint);
        if (!copy_directly(send, choice))
            way = WAY_PACKETS;
        endpoint_lock(endpoint);
    }
    int error = mark_all_or_none(send, choice, way == WAY_PACKETS ? MARKED : COPIED);
    if (!error && choice.count > 0) {
        note_marking(send, choice.count);
        if (gathers)
            gather_or_flow(send);
        else
            flow(send);
    }
    if (!error && peer) {
        way_count(endpoint, way);
        peer_flush(peer);
    }
    endpoint_unlock(endpoint);
    endpoint_wake(endpoint);
    return error;
}

/* The receiver */

static void say_go(struct partitioned *receive)
{
    struct request *request = &receive->request;
    struct go go = {.sender = receive->greeting.sender, .receiver = request->token};
    if (buffer_bytes(&request->buffer) >= receive->greeting.bytes)
        go.destination = expose_buffer(&request->buffer, reach_of_buffer(request->peer, &request->buffer));
    packet_send(request->peer, PACKET_PARTITION_GO, &go, sizeof go, NULL, 0);
    peer_flush(request->peer);
}

static int start_receive(struct request *request)
{
    struct partitioned *receive = partitioned_of(request);
    clear_partitions(receive);
    if (!request->peer) {
        request->outcome = OUTCOME_FROM_NOBODY;
        request_complete(request);
    } else if (request_is_done(&receive->greeter)) {
        say_go(receive);
    }
    return MPI_SUCCESS;
}

/* What fills a receiver's partition. Where neither side has bytes, each of the sender's partitions counts as much as
 * the receiver has partitions, and the reverse. */
static size_t quota(const struct partitioned *receive)
{
    return receive->partition_bytes ? receive->partition_bytes : receive->greeting.partitions;
}

static void note_filled(struct partitioned *receive, size_t offset, size_t amount)
{
    size_t unit = quota(receive);
    size_t end = offset + amount;
    while (offset < end) {
        size_t part = min_size(end - offset, unit - offset % unit);
        receive->filled[offset / unit] += part;
        offset += part;
    }
}

static void take_copied_piece(struct partitioned *receive, const struct piece *piece)
{
    size_t room = buffer_bytes(&receive->request.buffer);
    if (unlikely(piece->offset > room || piece->bytes_copied > room - piece->offset))
        packet_reject(receive->request.peer, "lies outside its partitioned receive");
    note_filled(receive, piece->offset, piece->bytes_copied);
}

static void take_empty_piece(struct partitioned *receive, const struct piece *piece)
{
    uint64_t theirs = receive->greeting.partitions;
    if (unlikely(theirs > INT_MAX || piece->offset > theirs || piece->empty_partitions > theirs - piece->offset))
        packet_reject(receive->request.peer, "names partitions that its send does not have");
    size_t ours = (size_t)receive->partitions;
    if (buffer_bytes(&receive->request.buffer) == 0)
        note_filled(receive, piece->offset * ours, piece->empty_partitions * ours);
}

/* What lies beyond a truncated receive is dropped. */
static void take_data(struct partitioned *receive, size_t offset, const void *data, size_t bytes)
{
    size_t room = buffer_bytes(&receive->request.buffer);
    if (offset >= room || bytes == 0)
        return;
    size_t fitting = min_size(bytes, room - offset);
    buffer_unpack(&receive->request.buffer, offset, data, fitting);
    note_filled(receive, offset, fitting);
}

static void complete_receive(struct partitioned *receive)
{
    struct request *request = &receive->request;
    size_t room = buffer_bytes(&request->buffer);
    size_t sent = receive->greeting.bytes;
    request->outcome = (struct outcome){
        .source = request->envelope.source, .tag = request->envelope.tag, .bytes = min_size(sent, room)};
    if (sent > room)
        request->outcome.error =
            fail(MPI_ERR_TRUNCATE, "the partitions from rank %d hold %zu bytes, but the receive has room for %zu",
                 request->envelope.source, sent, room);
    request_complete(request);
}

static void on_piece(struct peer *from, const void *body, size_t bytes)
{
    const struct piece *piece = body;
    struct partitioned *receive = token_find(from, TOKEN_PARTITIONED_RECEIVE, piece->receiver);
    if (!receive || !is_active(receive))
        return;
    if (piece->bytes_copied > 0)
        take_copied_piece(receive, piece);
    else if (piece->empty_partitions > 0)
        take_empty_piece(receive, piece);
    else
        take_data(receive, piece->offset, piece + 1, bytes - sizeof *piece);
    if (piece->is_last)
        complete_receive(receive);
}

static bool has_arrived(const struct partitioned *receive, int partition)
{
    struct endpoint *endpoint = receive->request.endpoint;
    endpoint_lock(endpoint);
    size_t filled = is_active(receive) ? receive->filled[partition] : 0;
    bool arrived = !is_active(receive) || (filled > 0 && filled == quota(receive));
    endpoint_unlock(endpoint);
    return arrived;
}

int partitioned_has_arrived(struct request *request, int partition, bool *arrived)
{
    if (request->class != &partitioned_receive_class)
        return fail(MPI_ERR_REQUEST, "the request does not come from MPI_Precv_init");
    const struct partitioned *receive = partitioned_of(request);
    TRY(check_partition(receive, partition));
    bool progressed = progress(request->endpoint);
    *arrived = has_arrived(receive, partition);
    if (!*arrived && !progressed)
        progress_found_nothing();
    return MPI_SUCCESS;
}

/* Both */

static void greeter_completed(struct request *greeter)
{
    struct partitioned *side = CONTAINER_OF(greeter, struct partitioned, greeter);
    if (side->is_released)
        forget(side);
    else if (side->request.class == &partitioned_receive_class && is_active(side))
        say_go(side);
}

static void destroy(struct request *request)
{
    struct partitioned *side = partitioned_of(request);
    side->is_released = true;
    if (request_state(&side->greeter) != REQUEST_ACTIVE)
        forget(side);
}

static void visit_awaited(const struct request *request, awaited_visitor *visit, void *state)
{
    bool sending = request->class == &partitioned_send_class;
    if (request->peer && !(sending && partitioned_of(request)->may_go)) /* after GO, a sender waits for its own */
        visit(state, request->peer, &request->envelope, sending);
}

static int refuse_cancel(struct request *request UNUSED)
{
    return fail(MPI_ERR_REQUEST, "a partitioned request cannot be cancelled");
}

static const struct request_class partitioned_send_class = {
    .start = start_send, .destroy = destroy, .visit_awaited = visit_awaited, .cancel = refuse_cancel};

static const struct request_class partitioned_receive_class = {
    .start = start_receive, .destroy = destroy, .visit_awaited = visit_awaited, .cancel = refuse_cancel};

static void register_handlers(void)
{
    packet_register(PACKET_PARTITION_GO, on_go, sizeof(struct go));
    packet_register(PACKET_PARTITION_DATA, on_piece, sizeof(struct piece));
}

static void send_greeting(struct partitioned *send)
{
    struct request *request = &send->request;
    request->token = token_issue(request->peer, TOKEN_PARTITIONED_SEND, send);
    send->greeting = (struct greeting){request->token, buffer_bytes(&request->buffer), (uint64_t)send->partitions};
    struct buffer greeting = buffer_of_bytes(&send->greeting, sizeof send->greeting);
    request_init(&send->greeter, request->endpoint, NULL, &send_class);
    send->greeter.on_complete = greeter_completed;
    send_aim(&send->greeter, request->peer, request->envelope, &greeting);
    send_start(&send->greeter);
    peer_flush(request->peer);
}

static void expect_greeting(struct partitioned *receive)
{
    struct request *request = &receive->request;
    request->token = token_issue(request->peer, TOKEN_PARTITIONED_RECEIVE, receive);
    struct buffer greeting = buffer_of_bytes(&receive->greeting, sizeof receive->greeting);
    request_init(&receive->greeter, request->endpoint, NULL, &receive_class);
    receive->greeter.on_complete = greeter_completed;
    receive_aim(&receive->greeter, request->envelope, &greeting);
    receive_start(&receive->greeter);
}

int partitioned_prepare(struct comm_core *comm, int rank, int tag, const struct buffer *whole, int partitions,
                        bool sending, struct request **made)
{
    if (job.survives)
        return fail(MPI_ERR_UNSUPPORTED_OPERATION, "a job under -survive cannot have partitioned messages");
    if (context_is_revoked(comm->endpoint, comm->context))
        return MPIX_ERR_REVOKED;
    /* A packet only ever answers a request of this process's, so it is not too late. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);

    size_t bytes = sizeof(struct partitioned) + (size_t)partitions * (sizeof(size_t) + sizeof(int));
    void *memory;
    TRY(try_allocate(bytes, "the state of each partition", &memory));
    struct partitioned *side = memset(memory, 0, sizeof *side);
    list_append(list_of(comm->endpoint), &side->link);
    side->partitions = partitions;
    side->partition_bytes = partitions ? buffer_bytes(whole) / (size_t)partitions : 0;
    side->order = (int *)&side->filled[partitions];

    struct request *request = &side->request;
    request_init_counted(request, comm->endpoint, comm, sending ? &partitioned_send_class : &partitioned_receive_class);
    request->persistent = true;
    request->buffer = *whole;
    datatype_retain(whole->type);
    request->outgoing.push = push_pieces;
    request->envelope = (struct envelope){comm->context + SPACE_PARTITIONS, sending ? comm->rank : rank, tag};
    *made = request;
    if (rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    request->peer = comm_core_peer(comm, rank);
    if (sending)
        send_greeting(side);
    else
        expect_greeting(side);
    return MPI_SUCCESS;
}
