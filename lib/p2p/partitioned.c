/* Partitioned requests. Matching happens once; after that the data names its receiver and its place.
 *
 *     made:        the sender's greeting (its id and size) is an ordinary message in SPACE_PARTITIONS
 *     each start:  the receiver, once greeted, says GO
 *                  the sender streams each PIECE that is ready, in the order marked, and flags the last
 *
 * A piece is a range of the message's bytes, so the two sides may partition differently, and adjacent ones marked in a
 * row share a packet. Nothing is sent before GO, so no data ever waits at the receiver. Requests are named by ids,
 * which are never reused, so a packet for one that has been freed finds nothing.
 *
 * On a node, the thread that marks large partitions copies them to their place itself, without the lock, so that those
 * of different threads leave in parallel. Their piece then only says so. */
#include "p2p/partitioned.h"

#include "base/memory.h"
#include "progress/turn.h"
#include "progress/wait.h"
#include "protocol/message.h"

enum { WORTH_COPYING_APART = 8 * KIB };

enum mark { UNMARKED, MARKED, COPIED };

struct greeting {
    uint64_t sender;
    uint64_t bytes;
    uint64_t partitions;
};

struct go {
    uint64_t sender;
    uint64_t receiver;
    uint64_t start; /* of the receive buffer, if that is contiguous and holds the whole message; or else 0 */
};

struct piece {
    uint64_t receiver;
    uint64_t offset;
    uint64_t bytes_copied;     /* outside the packet */
    uint32_t empty_partitions; /* of a message without bytes: how many, from the one that `offset` names */
    uint32_t is_last;
};

/* request.peer and request.envelope are the other side and the greeting's envelope; request.partner is its id. */
struct partitioned {
    struct request request;
    uint64_t id;
    int partitions;
    size_t partition_bytes;
    struct request greeter; /* sends or receives `greeting` */
    struct greeting greeting;
    bool is_released; /* it stays until the greeter is done, or later pairs would be matched out of order */

    /* A sender's. Partitions order[0..sent) have left, and request.moved bytes of the `run` adjacent ones that follow.
     */
    bool may_go;
    uintptr_t destination; /* as GO gave it */
    bool is_flowing;       /* request.outgoing is submitted */
    int marked;
    int sent;
    int run;
    int *order;

    size_t filled[]; /* for each partition: a receiver's bytes so far, or a sender's mark */
};

/* An endpoint's partitioned requests. */
struct directory {
    struct extension extension;
    struct table by_id;
    uint64_t last_id;
};

static const struct request_class partitioned_send_class, partitioned_receive_class;

static struct partitioned *partitioned_of(const struct request *request)
{
    return CONTAINER_OF(request, struct partitioned, request);
}

static void directory_destroy(struct extension *extension)
{
    struct directory *directory = CONTAINER_OF(extension, struct directory, extension);
    size_t cursor = 0;
    for (void *left = table_next(&directory->by_id, &cursor); left; left = table_next(&directory->by_id, &cursor))
        free(left);
    table_clear(&directory->by_id);
    free(directory);
}

static struct directory *directory_of(struct endpoint *endpoint)
{
    struct extension **slot = &endpoint->extensions[EXTENSION_PARTITIONS];
    if (!*slot) {
        struct directory *directory = allocate_zeroed(1, sizeof *directory);
        directory->extension.destroy = directory_destroy;
        *slot = &directory->extension;
    }
    return CONTAINER_OF(*slot, struct directory, extension);
}

static struct partitioned *find(struct endpoint *endpoint, uint64_t id)
{
    return table_get(&directory_of(endpoint)->by_id, table_key_of(id));
}

static void forget(struct partitioned *transfer)
{
    table_remove(&directory_of(transfer->request.endpoint)->by_id, table_key_of(transfer->id));
    free(transfer);
}

static bool is_active(const struct partitioned *transfer)
{
    return request_state(&transfer->request) == REQUEST_ACTIVE;
}

static void clear_partitions(struct partitioned *transfer)
{
    memset(transfer->filled, 0, (size_t)transfer->partitions * sizeof transfer->filled[0]);
}

static int check_partition(const struct partitioned *transfer, long partition)
{
    if (partition < 0 || partition >= transfer->partitions)
        return fail(MPI_ERR_ARG, "partition %ld is outside 0..%d", partition, transfer->partitions - 1);
    return MPI_SUCCESS;
}

/* The sender */

/* How many of the partitions that are next to leave are adjacent. */
static int adjacent_ahead(const struct partitioned *send)
{
    const int *next = &send->order[send->sent];
    int count = 0;
    while (send->sent + count < send->marked && next[count] - count == next[0] &&
           send->filled[next[count]] == send->filled[next[0]])
        count++;
    return count;
}

static size_t copied_in_run(const struct partitioned *send)
{
    return send->run && send->filled[send->order[send->sent]] == COPIED ? (size_t)send->run * send->partition_bytes : 0;
}

static void fill_piece(void *state, void *body, size_t offset, size_t bytes)
{
    const struct partitioned *send = state;
    size_t unit = send->partition_bytes, first = send->run ? (size_t)send->order[send->sent] : 0;
    struct piece *piece = body;
    *piece = (struct piece){.receiver = send->request.partner,
                            .offset = unit ? first * unit + offset : first,
                            .bytes_copied = copied_in_run(send),
                            .empty_partitions = unit ? 0 : (uint32_t)send->run,
                            .is_last = send->sent + send->run == send->partitions &&
                                       offset + bytes + copied_in_run(send) == (size_t)send->run * unit};
    if (bytes)
        buffer_pack(&send->request.buffer, piece->offset, piece + 1, bytes);
}

static bool push_pieces(struct outgoing *outgoing, struct peer *peer)
{
    struct partitioned *send = CONTAINER_OF(outgoing, struct partitioned, request.outgoing);
    do {
        if (send->request.moved == 0)
            send->run = adjacent_ahead(send);
        struct packet_stream stream = {PACKET_PARTITION_DATA, sizeof(struct piece),
                                       peer->body_limit - sizeof(struct piece),
                                       (size_t)send->run * send->partition_bytes - copied_in_run(send), fill_piece};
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
    struct partitioned *send = find(from->endpoint, go->sender);
    if (!send)
        return;
    send->request.partner = go->receiver;
    send->destination = go->start;
    send->may_go = true;
    if (is_active(send))
        flow(send);
}

static int start_send(struct request *request)
{
    struct partitioned *send = partitioned_of(request);
    clear_partitions(send);
    send->marked = send->sent = 0;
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
    if (send->filled[partition])
        return fail(MPI_ERR_ARG, "partition %ld is already marked ready", partition);
    send->filled[partition] = mark;
    send->order[send->marked++] = (int)partition;
    return MPI_SUCCESS;
}

static int mark_and_send(struct partitioned *send, struct partition_choice choice, enum mark mark)
{
    if (request_state(&send->request) == REQUEST_INACTIVE)
        return fail(MPI_ERR_REQUEST, "the request is not active; call MPI_Start first");
    int before = send->marked;
    for (long i = 0; i < choice.count; i++) {
        int code = mark_one(send, chosen(choice, i), mark);
        if (code != MPI_SUCCESS) {
            while (send->marked > before)
                send->filled[send->order[--send->marked]] = UNMARKED;
            return code;
        }
    }
    struct peer *peer = send->request.peer;
    if (choice.count > 0)
        flow(send);
    if (peer)
        peer_flush(peer);
    return MPI_SUCCESS;
}

static bool may_copy_apart(const struct partitioned *send, struct partition_choice choice)
{
    bool may = send->may_go && is_active(send) && send->destination && send->partition_bytes >= WORTH_COPYING_APART &&
               send->request.peer->mate && send->request.peer->mate->reachable &&
               buffer_is_contiguous(&send->request.buffer);
    for (long i = 0; may && i < choice.count; i++)
        may = chosen(choice, i) >= 0 && chosen(choice, i) < send->partitions && !send->filled[chosen(choice, i)];
    return may;
}

/* Without the lock. The request cannot complete meanwhile, since these partitions are not marked yet. */
static enum mark copy_apart(const struct partitioned *send, struct partition_choice choice)
{
    const struct peer *peer = send->request.peer;
    for (long i = 0; i < choice.count; i++) {
        size_t offset = (size_t)chosen(choice, i) * send->partition_bytes;
        const char *from = buffer_start(&send->request.buffer) + offset;
        if (peer->path == PATH_THREAD)
            memcpy((char *)send->destination + offset, from, send->partition_bytes);
        else if (!mate_write(peer->mate, send->destination + offset, from, send->partition_bytes))
            return MARKED;
    }
    return COPIED;
}

int partitioned_mark_ready(struct request *request, struct partition_choice choice)
{
    if (request->class != &partitioned_send_class)
        return fail(MPI_ERR_REQUEST, "the request does not come from MPI_Psend_init");
    struct partitioned *send = partitioned_of(request);
    struct endpoint *endpoint = request->endpoint;
    endpoint_lock(endpoint);
    if (!send->may_go || send->is_flowing)
        progress_turn(endpoint); /* GO may have come, or room for more */
    enum mark mark = MARKED;
    if (may_copy_apart(send, choice)) {
        endpoint_unlock(endpoint);
        mark = copy_apart(send, choice);
        endpoint_lock(endpoint);
    }
    int code = mark_and_send(send, choice, mark);
    endpoint_unlock(endpoint);
    endpoint_wake(endpoint);
    return code;
}

/* The receiver */

static void say_go(struct partitioned *receive)
{
    const struct buffer *buffer = &receive->request.buffer;
    bool takes_copies = buffer_is_contiguous(buffer) && buffer_bytes(buffer) >= receive->greeting.bytes;
    struct go go = {receive->greeting.sender, receive->id, takes_copies ? (uintptr_t)buffer_start(buffer) : 0};
    packet_send(receive->request.peer, PACKET_PARTITION_GO, &go, sizeof go, NULL, 0);
    peer_flush(receive->request.peer);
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
    for (size_t end = offset + amount, part; offset < end; offset += part) {
        part = min_size(end - offset, unit - offset % unit);
        receive->filled[offset / unit] += part;
    }
}

static void on_piece(struct peer *from, const void *body, size_t bytes)
{
    const struct piece *piece = body;
    struct partitioned *receive = find(from->endpoint, piece->receiver);
    if (!receive || !is_active(receive))
        return;
    struct request *request = &receive->request;
    size_t room = buffer_bytes(&request->buffer), offered = receive->greeting.bytes;
    if (piece->bytes_copied) {
        note_filled(receive, piece->offset, piece->bytes_copied);
    } else if (piece->offset < room && bytes > sizeof *piece) {
        size_t fitting = min_size(bytes - sizeof *piece, room - piece->offset);
        buffer_unpack(&request->buffer, piece->offset, piece + 1, fitting);
        note_filled(receive, piece->offset, fitting);
    } else if (room == 0 && piece->empty_partitions) {
        size_t scale = (size_t)receive->partitions;
        note_filled(receive, piece->offset * scale, piece->empty_partitions * scale);
    }
    if (!piece->is_last)
        return;
    request->outcome = (struct outcome){
        .source = request->envelope.source, .tag = request->envelope.tag, .bytes = min_size(offered, room)};
    if (offered > room)
        request->outcome.error =
            fail(MPI_ERR_TRUNCATE, "the partitions from rank %d hold %zu bytes, but the receive has room for %zu",
                 request->envelope.source, offered, room);
    request_complete(request);
}

static bool has_arrived(const struct partitioned *receive, int partition)
{
    struct endpoint *endpoint = receive->request.endpoint;
    endpoint_lock(endpoint);
    bool arrived =
        !is_active(receive) || (receive->filled[partition] > 0 && receive->filled[partition] == quota(receive));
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
    struct partitioned *transfer = CONTAINER_OF(greeter, struct partitioned, greeter);
    if (transfer->is_released)
        forget(transfer);
    else if (transfer->request.class == &partitioned_receive_class && is_active(transfer))
        say_go(transfer);
}

static void destroy(struct request *request)
{
    struct partitioned *transfer = partitioned_of(request);
    transfer->is_released = true;
    if (request_state(&transfer->greeter) != REQUEST_ACTIVE)
        forget(transfer);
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

static void greet(struct partitioned *transfer, bool sending)
{
    struct request *request = &transfer->request, *greeter = &transfer->greeter;
    struct buffer greeting = buffer_of_bytes(&transfer->greeting, sizeof transfer->greeting);
    request_init(greeter, request->endpoint, NULL, sending ? &send_class : &receive_class);
    greeter->on_complete = greeter_completed;
    if (sending) {
        transfer->greeting =
            (struct greeting){transfer->id, buffer_bytes(&request->buffer), (uint64_t)transfer->partitions};
        send_aim(greeter, request->peer, request->envelope, &greeting);
        send_start(greeter);
        peer_flush(request->peer);
    } else {
        receive_aim(greeter, request->envelope, &greeting);
        receive_start(greeter);
    }
}

int partitioned_prepare(struct comm_core *comm, int rank, int tag, const struct buffer *whole, int partitions,
                        bool sending, struct request **made)
{
    /* A packet only ever answers a request of this process's, so it is not too late. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);

    size_t bytes = sizeof(struct partitioned) + (size_t)partitions * (sizeof(size_t) + sizeof(int));
    void *memory;
    TRY(try_allocate(bytes, "the state of each partition", &memory));
    struct partitioned *transfer = memset(memory, 0, sizeof *transfer);
    struct directory *directory = directory_of(comm->endpoint);
    transfer->id = ++directory->last_id;
    table_set(&directory->by_id, table_key_of(transfer->id), transfer);
    transfer->partitions = partitions;
    transfer->partition_bytes = partitions ? buffer_bytes(whole) / (size_t)partitions : 0;
    transfer->order = (int *)&transfer->filled[partitions];

    struct request *request = *made = &transfer->request;
    request_init_counted(request, comm->endpoint, comm, sending ? &partitioned_send_class : &partitioned_receive_class);
    request->persistent = true;
    request->buffer = *whole;
    datatype_retain(whole->type);
    request->outgoing.push = push_pieces;
    request->envelope = (struct envelope){comm->context + SPACE_PARTITIONS, sending ? comm->rank : rank, tag};
    if (rank != MPI_PROC_NULL) {
        request->peer = comm_core_peer(comm, rank);
        greet(transfer, sending);
    }
    return MPI_SUCCESS;
}
