#include "base/digest.h"
#include "base/memory.h"
#include "progress/turn.h"
#include "protocol/message.h"
#include "watch/source_line.h"
#include "watch/thread_profile.h"

#include <unistd.h>

enum { OWNERS_COMPARED = 1024 };

/* A request that owns its buffer. */
struct owner {
    struct list link;
    const struct request *request;
    const struct call_site *site;
    uint64_t digest; /* of a send's data */
};

static pthread_mutex_t owners_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table owners_by_request;
static struct list owners = {&owners, &owners}; /* newest first */

static const char *place_of(const struct call_site *site, char text[SOURCE_LINE_BYTES])
{
    return source_line(getpid(), site ? site->address : 0, text);
}

static bool is_run_of_bytes(const struct buffer *buffer)
{
    return buffer_bytes(buffer) > 0 && buffer_is_contiguous(buffer);
}

static int check_overlap(const struct endpoint *home, const struct buffer *buffer, bool is_send)
{
    int code = MPI_SUCCESS, compared = 0;
    char line[SOURCE_LINE_BYTES];
    pthread_mutex_lock(&owners_lock);
    LIST_FOR_EACH (link, &owners) {
        const struct owner *owner = CONTAINER_OF(link, struct owner, link);
        const struct request *other = owner->request;
        if (code != MPI_SUCCESS || ++compared > OWNERS_COMPARED)
            break;
        if (comm_core_home(other->comm) == home && !(is_send && other->class->is_send) &&
            is_run_of_bytes(&other->buffer) &&
            buffer_start(buffer) < buffer_start(&other->buffer) + buffer_bytes(&other->buffer) &&
            buffer_start(&other->buffer) < buffer_start(buffer) + buffer_bytes(buffer))
            code = fail(MPI_ERR_BUFFER,
                        "the buffer overlaps that of the %s started at %s, which no Wait or Test has completed",
                        other->class->is_send ? "send" : "receive", place_of(owner->site, line));
    }
    pthread_mutex_unlock(&owners_lock);
    return code;
}

static void note_departure(const struct comm_core *comm, size_t bytes, int rank, int tag)
{
    struct thread_profile *profile = thread_profile_of_call();
    if (profile)
        counter_add(&profile->sizes[bytes ? 64 - __builtin_clzll(bytes) : 0], 1);
    if (profile && profile->events)
        thread_profile_note_message((struct envelope){comm->context, comm->rank, tag}, rank, false);
}

int watch_transfer(const struct comm_core *comm, struct buffer buffer, int rank, int tag, bool is_send)
{
    struct thread_profile *profile = thread_profile_of_call();
    const char *call =
        profile ? atomic_load_explicit(&profile->current->call, memory_order_relaxed) : NULL; /* our own */
    if (!call || rank == MPI_PROC_NULL || ((profile->events || settings.checks) && strstr(call, "_init")))
        return MPI_SUCCESS;
    if (is_send)
        note_departure(comm, buffer_bytes(&buffer), rank, tag);
    return settings.checks && is_run_of_bytes(&buffer) ? check_overlap(comm_core_home(comm), &buffer, is_send)
                                                       : MPI_SUCCESS;
}

void watch_arrival(const struct comm_core *comm, struct outcome outcome)
{
    thread_profile_note_message((struct envelope){comm->context, outcome.source, outcome.tag}, comm->rank, true);
}

static uint64_t digest_of(const struct request *request)
{
    uint64_t digest = 0;
    for (size_t offset = 0; request->class->is_send && offset < buffer_bytes(&request->buffer); offset += KIB) {
        uint64_t words[KIB / sizeof(uint64_t)] = {0};
        size_t bytes = min_size(KIB, buffer_bytes(&request->buffer) - offset);
        buffer_pack(&request->buffer, offset, words, bytes);
        for (size_t word = 0; word * sizeof *words < bytes; word++)
            digest = digest_add(digest, words[word]);
    }
    return digest;
}

static void take_buffer(const struct request *request)
{
    if (!settings.checks ||
        (request->class->is_send ? !request->peer : request->posted.pattern.source == MPI_PROC_NULL))
        return;
    struct owner *owner = allocate(sizeof *owner);
    *owner = (struct owner){.request = request,
                            .site = thread_profile_of_call() ? thread_profile_of_call()->current : NULL,
                            .digest = digest_of(request)};
    pthread_mutex_lock(&owners_lock);
    table_set(&owners_by_request, table_key_of((uintptr_t)request), owner);
    list_append(owners.next, &owner->link);
    pthread_mutex_unlock(&owners_lock);
}

/* The caller frees what it gets. */
static struct owner *give_buffer_back(const struct request *request)
{
    pthread_mutex_lock(&owners_lock);
    struct owner *owner = table_get(&owners_by_request, table_key_of((uintptr_t)request));
    if (owner) {
        table_remove(&owners_by_request, table_key_of((uintptr_t)request));
        list_remove(&owner->link);
    }
    pthread_mutex_unlock(&owners_lock);
    return owner;
}

static int start(struct request *request)
{
    take_buffer(request);
    if (request->class->is_send && request->peer)
        note_departure(request->comm, buffer_bytes(&request->buffer),
                       roster_rank_of(request->comm->remote, request->peer->address - (address_t)request->comm->route),
                       request->envelope.tag);
    return (request->class->is_send ? send_class : receive_class).start(request);
}

static int retire(struct request *request)
{
    char line[SOURCE_LINE_BYTES];
    struct owner *owner = give_buffer_back(request);
    int code =
        owner && owner->digest != digest_of(request)
            ? fail(MPI_ERR_BUFFER, "the buffer of the send started at %s was changed before the send was complete",
                   place_of(owner->site, line))
            : MPI_SUCCESS;
    free(owner);
    if (!request->class->is_send)
        watch_arrival(request->comm, request->outcome);
    return code;
}

/* The program cannot know when a request that it has freed is done with its buffer, and nor can a check. */
static int give_up(struct request *request)
{
    struct endpoint *endpoint = request->endpoint;
    free(give_buffer_back(request));
    endpoint_lock(endpoint);
    request->class = request->class->is_send ? &send_class : &receive_class;
    request_release(request);
    endpoint_unlock(endpoint);
    return MPI_SUCCESS;
}

static struct request_class classes[2];

static void derive_classes(void)
{
    for (int is_send = false; is_send <= true; is_send++) {
        classes[is_send] = is_send ? send_class : receive_class;
        classes[is_send].start = start;
        classes[is_send].retire = retire;
        classes[is_send].free = give_up;
    }
}

void watch_request(struct request *request)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!settings.checks && !*settings.trace)
        return;
    pthread_once(&once, derive_classes);
    request->class = &classes[request->class->is_send];
    if (!request->persistent)
        take_buffer(request);
}

static bool note_message_left(struct unexpected *message, void *code)
{
    if (message->envelope.context % SPACE_COUNT == SPACE_MESSAGES)
        *(int *)code = fail(MPI_ERR_PENDING, "a message from rank %d with tag %d was never received",
                            message->envelope.source, message->envelope.tag);
    return *(int *)code == MPI_SUCCESS;
}

int check_nothing_is_left(struct endpoint *home)
{
    int code = MPI_SUCCESS;
    char line[SOURCE_LINE_BYTES];
    pthread_mutex_lock(&owners_lock);
    LIST_FOR_EACH (link, &owners) {
        const struct owner *owner = CONTAINER_OF(link, struct owner, link);
        if (code == MPI_SUCCESS && (!home || owner->request->endpoint == home))
            code = fail(MPI_ERR_PENDING, "the request of the %s started at %s was never completed or freed",
                        owner->request->class->is_send ? "send" : "receive", place_of(owner->site, line));
    }
    pthread_mutex_unlock(&owners_lock);
    for (int index = 0; code == MPI_SUCCESS && index < MAX_FIFOS && endpoint_at(index); index++) {
        struct endpoint *endpoint = endpoint_at(index);
        endpoint_lock(endpoint);
        if (!home || endpoint == home) {
            progress_turn(endpoint);
            matcher_visit_unexpected(&endpoint->matcher, note_message_left, &code);
        }
        endpoint_unlock(endpoint);
    }
    return code;
}
