/* Buffered sends. A message that can go at once does; any other is copied, and sent by a request of its own.
 *
 * A buffer has a mutex, which is taken after an endpoint's lock. Its messages are numbered, and a flush waits until
 * none is left below a number. The last of them may belong to another endpoint than the flush, whose lock it cannot
 * take, so a flush completes under the buffer's mutex alone. */
#include "p2p/buffered.h"

#include "base/hooks.h"
#include "base/memory.h"
#include "progress/array_wait.h"
#include "protocol/message.h"

enum { MAX_RETRIES = 64 };

struct send_buffer {
    struct extension extension;
    pthread_mutex_t mutex;
    bool is_attached;
    void *memory;
    size_t size;
    size_t used;
    uint64_t next_serial;
    struct list messages; /* oldest first */
    struct list flushes;  /* likewise */
    long references;      /* the slot's, and one for each message and each flush request */
};

struct buffered_message {
    struct request request;
    struct send_buffer *buffer;
    struct list link;
    uint64_t serial;
    size_t charge;
    char data[];
};

struct flush {
    struct request request;
    struct send_buffer *buffer; /* NULL if it had nothing to wait for */
    struct list link;
    uint64_t end_serial;
};

struct persistent_send {
    struct request request;
    struct extension **session_slot;
};

/* Buffers */

/* A slot is filled once, and other endpoints read it without a lock. */
static struct send_buffer *buffer_in(struct extension **slot)
{
    /* Takes the new buffer from the release in buffer_made_in(). */
    return (struct send_buffer *)__atomic_load_n(slot, __ATOMIC_ACQUIRE);
}

static void unlock_and_release(struct send_buffer *buffer)
{
    bool was_last = --buffer->references == 0;
    pthread_mutex_unlock(&buffer->mutex);
    if (was_last) {
        pthread_mutex_destroy(&buffer->mutex);
        free(buffer);
    }
}

static void leave_slot(struct extension *extension)
{
    struct send_buffer *buffer = CONTAINER_OF(extension, struct send_buffer, extension);
    pthread_mutex_lock(&buffer->mutex);
    unlock_and_release(buffer);
}

static struct send_buffer *buffer_made_in(struct extension **slot)
{
    struct send_buffer *buffer = buffer_in(slot);
    if (buffer)
        return buffer;
    buffer = allocate(sizeof *buffer);
    *buffer = (struct send_buffer){.extension.destroy = leave_slot, .references = 1};
    pthread_mutex_init(&buffer->mutex, NULL);
    list_init(&buffer->messages);
    list_init(&buffer->flushes);
    struct extension *empty = NULL;
    /* Hands it to the acquire in buffer_in(). */
    if (!__atomic_compare_exchange_n(slot, &empty, &buffer->extension, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        leave_slot(&buffer->extension);
    return buffer_in(slot);
}

/* Returns with the mutex, or gives NULL if nothing is attached. */
static struct send_buffer *lock_if_attached(struct extension **slot)
{
    struct send_buffer *buffer = slot ? buffer_in(slot) : NULL;
    if (!buffer)
        return NULL;
    pthread_mutex_lock(&buffer->mutex);
    if (buffer->is_attached)
        return buffer;
    pthread_mutex_unlock(&buffer->mutex);
    return NULL;
}

int send_buffer_attach(struct extension **slot, void *memory, MPI_Count size)
{
    bool is_automatic = memory == MPI_BUFFER_AUTOMATIC;
    if (!is_automatic && size < 0)
        return fail(MPI_ERR_ARG, "the buffer's size is %lld, but cannot be negative", (long long)size);
    if (!memory && size > 0)
        return fail(MPI_ERR_BUFFER, "the buffer of %lld bytes is NULL", (long long)size);
    struct send_buffer *buffer = buffer_made_in(slot);
    int code = MPI_SUCCESS;
    pthread_mutex_lock(&buffer->mutex);
    if (buffer->is_attached) {
        code = fail(MPI_ERR_BUFFER, "a buffer is already attached; detach it first");
    } else {
        buffer->is_attached = true;
        buffer->memory = memory;
        buffer->size = is_automatic ? 0 : (size_t)size;
    }
    pthread_mutex_unlock(&buffer->mutex);
    return code;
}

int send_buffer_detach(struct extension **slot, struct endpoint *caller, MPI_Count size_limit, void **memory,
                       MPI_Count *size)
{
    *memory = NULL;
    *size = 0;
    struct send_buffer *buffer = lock_if_attached(slot);
    if (!buffer)
        return MPI_SUCCESS;
    *memory = buffer->memory;
    *size = (MPI_Count)buffer->size;
    buffer->is_attached = *size > size_limit;
    pthread_mutex_unlock(&buffer->mutex);
    if (*size > size_limit)
        return fail(MPI_ERR_VALUE_TOO_LARGE, "the buffer's size, %lld, is above %lld; use the call's _c form",
                    (long long)*size, (long long)size_limit);
    send_buffer_flush(slot, caller);
    return MPI_SUCCESS;
}

/* Flushes */

/* With the mutex. */
static struct buffered_message *oldest_message(const struct send_buffer *buffer)
{
    return list_is_empty(&buffer->messages) ? NULL : CONTAINER_OF(buffer->messages.next, struct buffered_message, link);
}

/* With the mutex, which destroy_flush() takes too, so the request outlives this. */
static void end_flush(struct flush *flush)
{
    list_remove(&flush->link);
    request_set_state(&flush->request, REQUEST_DONE);
    endpoint_wake(flush->request.endpoint);
}

static void end_flushes_that_are_due(struct send_buffer *buffer)
{
    const struct buffered_message *oldest = oldest_message(buffer);
    LIST_FOR_EACH (link, &buffer->flushes) {
        struct flush *flush = CONTAINER_OF(link, struct flush, link);
        if (oldest && oldest->serial < flush->end_serial)
            break;
        end_flush(flush);
    }
}

static void destroy_flush(struct request *request)
{
    struct flush *flush = CONTAINER_OF(request, struct flush, request);
    if (flush->buffer) {
        pthread_mutex_lock(&flush->buffer->mutex);
        unlock_and_release(flush->buffer);
    }
    free(flush);
}

/* Nobody is left to tell, so it need not go on. */
static int abandon_flush(struct request *request)
{
    struct flush *flush = CONTAINER_OF(request, struct flush, request);
    if (flush->buffer) {
        pthread_mutex_lock(&flush->buffer->mutex);
        if (!request_is_done(request))
            end_flush(flush);
        pthread_mutex_unlock(&flush->buffer->mutex);
    }
    struct endpoint *endpoint = request->endpoint;
    endpoint_lock(endpoint);
    request_release(request);
    endpoint_unlock(endpoint);
    return MPI_SUCCESS;
}

static void visit_flushed(const struct request *request, awaited_visitor *visit, void *state)
{
    const struct flush *flush = CONTAINER_OF(request, struct flush, request);
    if (!flush->buffer)
        return;
    pthread_mutex_lock(&flush->buffer->mutex);
    LIST_FOR_EACH (link, &flush->buffer->messages) {
        const struct buffered_message *message = CONTAINER_OF(link, struct buffered_message, link);
        if (message->serial < flush->end_serial && message->request.endpoint == request->endpoint) {
            visit(state, message->request.peer, &message->request.envelope, true);
            break;
        }
    }
    pthread_mutex_unlock(&flush->buffer->mutex);
}

static const struct request_class flush_class = {
    .destroy = destroy_flush, .visit_awaited = visit_flushed, .free = abandon_flush, .completes_without_lock = true};

struct request *send_buffer_start_flush(struct extension **slot, struct endpoint *caller, struct comm_core *comm)
{
    struct flush *flush = allocate_zeroed(1, sizeof *flush);
    endpoint_lock(caller);
    request_init_counted(&flush->request, caller, comm, &flush_class);
    endpoint_unlock(caller);
    request_set_state(&flush->request, REQUEST_DONE);

    struct send_buffer *buffer = buffer_in(slot);
    if (!buffer)
        return &flush->request;
    pthread_mutex_lock(&buffer->mutex);
    if (oldest_message(buffer)) {
        flush->buffer = buffer;
        flush->end_serial = buffer->next_serial;
        buffer->references++;
        request_set_state(&flush->request, REQUEST_ACTIVE);
        list_append(&buffer->flushes, &flush->link);
    }
    pthread_mutex_unlock(&buffer->mutex);
    return &flush->request;
}

static struct endpoint *sender_of_oldest(struct send_buffer *buffer)
{
    pthread_mutex_lock(&buffer->mutex);
    const struct buffered_message *oldest = oldest_message(buffer);
    struct endpoint *sender = oldest ? oldest->request.endpoint : NULL;
    pthread_mutex_unlock(&buffer->mutex);
    return sender;
}

void send_buffer_flush(struct extension **slot, struct endpoint *caller)
{
    struct request *request = send_buffer_start_flush(slot, caller, NULL);
    MPI_Request handle = request_handle(request);
    struct awaited awaited = {.requests = &handle, .request_count = 1};
    struct wait wait = wait_on(caller, &awaited);
    while (!request_is_done(request)) {
        struct endpoint *sender = sender_of_oldest(buffer_in(slot));
        bool progressed = progress(caller);
        if (sender && sender != caller) {
            wait.naps = true;
            progressed |= progress(sender);
        }
        wait_pause(&wait, progressed);
    }
    wait_end(&wait);
    abandon_flush(request);
}

/* Sending */

static void message_left(struct request *request)
{
    struct buffered_message *message = CONTAINER_OF(request, struct buffered_message, request);
    struct send_buffer *buffer = message->buffer;
    struct comm_core *comm = request->comm;
    pthread_mutex_lock(&buffer->mutex);
    buffer->used -= message->charge;
    list_remove(&message->link);
    end_flushes_that_are_due(buffer);
    unlock_and_release(buffer);
    free(message);
    comm_core_count_unwatched_send(comm, -1);
    request_close_on(comm);
}

/* Takes room for a message, and a reference to the buffer that it is in. */
static int reserve(struct comm_core *comm, struct extension **session_slot, size_t bytes, struct send_buffer **chosen)
{
    struct extension **slots[] = {&comm->extensions[EXTENSION_SEND_BUFFER], session_slot,
                                  &comm_core_home(comm)->extensions[EXTENSION_SEND_BUFFER],
                                  &endpoint_at(0)->extensions[EXTENSION_SEND_BUFFER]};
    struct send_buffer *buffer = NULL;
    for (size_t i = 0; i < LENGTH_OF(slots) && !buffer; i++)
        buffer = lock_if_attached(slots[i]);
    size_t charge = bytes + (size_t)settings.bsend_overhead;
    if (!buffer)
        return fail(MPI_ERR_BUFFER, "no buffer is attached; a message of %zu bytes needs %zu from MPI_Buffer_attach",
                    bytes, charge);

    int code = MPI_SUCCESS;
    if (buffer->memory != MPI_BUFFER_AUTOMATIC && buffer->used + charge > buffer->size) {
        code = fail(MPI_ERR_BUFFER,
                    "a message of %zu bytes needs %zu with MPI_BSEND_OVERHEAD, but the attached buffer has %zu, of "
                    "which %zu are in use; attach a larger one, or MPI_BUFFER_AUTOMATIC",
                    bytes, charge, buffer->size, buffer->used);
    } else {
        buffer->used += charge;
        buffer->references++;
        *chosen = buffer;
    }
    pthread_mutex_unlock(&buffer->mutex);
    return code;
}

/* The reservation passes to the message. */
static int send_a_copy(struct send_buffer *buffer, struct comm_core *comm, struct peer *peer, struct envelope envelope,
                       const struct buffer *data)
{
    size_t bytes = buffer_bytes(data);
    void *memory;
    TRY(try_allocate(sizeof(struct buffered_message) + bytes, "a buffered message", &memory));
    struct buffered_message *message = memory;
    buffer_pack(data, 0, message->data, bytes);
    struct buffer copy = buffer_of_bytes(message->data, bytes);
    request_init_counted(&message->request, comm->endpoint, comm, &send_class);
    send_aim(&message->request, peer, envelope, &copy);
    message->request.on_complete = message_left;
    message->buffer = buffer;
    message->charge = bytes + (size_t)settings.bsend_overhead;

    pthread_mutex_lock(&buffer->mutex);
    message->serial = buffer->next_serial++;
    list_append(&buffer->messages, &message->link);
    pthread_mutex_unlock(&buffer->mutex);
    comm_core_count_unwatched_send(comm, 1);
    send_start(&message->request);
    return MPI_SUCCESS;
}

int buffered_send(struct comm_core *comm, struct extension **session_slot, struct peer *peer, int tag,
                  const struct buffer *data)
{
    if (!peer)
        return MPI_SUCCESS;
    struct send_buffer *buffer = NULL;
    TRY(reserve(comm, session_slot, buffer_bytes(data), &buffer));
    struct envelope envelope = {comm->context, comm->rank, tag};
    bool went = send_now(peer, envelope, data);
    int code = went ? MPI_SUCCESS : send_a_copy(buffer, comm, peer, envelope, data);
    if (went || code != MPI_SUCCESS) {
        pthread_mutex_lock(&buffer->mutex);
        buffer->used -= buffer_bytes(data) + (size_t)settings.bsend_overhead;
        unlock_and_release(buffer);
    }
    peer_flush(peer);
    return code;
}

bool buffered_may_retry(struct endpoint *endpoint, int code, int *attempts)
{
    if (code == MPI_SUCCESS || error_class_of(code) != MPI_ERR_BUFFER || ++*attempts > MAX_RETRIES)
        return false;
    /* Even an idle turn earns one more try, since another thread may have made room. */
    return progress(endpoint) || *attempts == 1;
}

static int start_persistent(struct request *request)
{
    struct extension **session_slot = CONTAINER_OF(request, struct persistent_send, request)->session_slot;
    TRY(buffered_send(request->comm, session_slot, request->peer, request->envelope.tag, &request->buffer));
    if (watching())
        watch_persistent_send(request);
    request_complete(request);
    return MPI_SUCCESS;
}

static void destroy_persistent(struct request *request)
{
    free(CONTAINER_OF(request, struct persistent_send, request));
}

static const struct request_class persistent_class = {.start = start_persistent, .destroy = destroy_persistent};

struct request *buffered_prepare(struct comm_core *comm, struct extension **session_slot, struct peer *peer, int tag,
                                 const struct buffer *data)
{
    struct persistent_send *send = allocate(sizeof *send);
    request_init_counted(&send->request, comm->endpoint, comm, &persistent_class);
    send_aim(&send->request, peer, (struct envelope){comm->context, comm->rank, tag}, data);
    datatype_retain(data->type);
    send->request.persistent = true;
    send->session_slot = session_slot;
    return &send->request;
}
