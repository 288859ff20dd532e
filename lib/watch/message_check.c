#include "watch/message_check.h"

#include "base/digest.h"
#include "base/memory.h"
#include "progress/turn.h"
#include "protocol/message.h"
#include "watch/source_line.h"
#include "watch/thread_profile.h"

#include <stdio.h>
#include <unistd.h>

enum { OWNERS_COMPARED = 1024 };

/* A request that owns its buffer. */
struct owner {
    struct list link;
    const struct request *request;
    uintptr_t started_at; /* the address in the program, or 0 */
    uint64_t digest;      /* of a send's data */
};

static pthread_mutex_t owners_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table owners_by_request;
static struct list owners = {&owners, &owners}; /* newest first */

/* As in "the send started at solver.c:88". */
struct description {
    char text[sizeof "the receive started at " + SOURCE_LINE_BYTES];
};

static struct description describe(const struct owner *owner)
{
    struct description description;
    char line[SOURCE_LINE_BYTES];
    snprintf(description.text, sizeof description.text, "the %s started at %s",
             owner->request->class->is_send ? "send" : "receive", source_line(getpid(), owner->started_at, line));
    return description;
}

static bool is_run_of_bytes(const struct buffer *buffer)
{
    return buffer_bytes(buffer) > 0 && buffer_is_contiguous(buffer);
}

static bool overlap(const struct buffer *first, const struct buffer *second)
{
    return is_run_of_bytes(first) && is_run_of_bytes(second) &&
           buffer_start(first) < buffer_start(second) + buffer_bytes(second) &&
           buffer_start(second) < buffer_start(first) + buffer_bytes(first);
}

/* Needs the lock. Thread ranks may well share a buffer, so only the rank's own requests count. */
static const struct owner *find_rival(const struct endpoint *home, const struct buffer *buffer, bool is_send)
{
    int compared = 0;
    for (struct list *link = owners.next; link != &owners && compared < OWNERS_COMPARED; link = link->next) {
        const struct owner *owner = CONTAINER_OF(link, struct owner, link);
        const struct request *other = owner->request;
        bool both_only_read = is_send && other->class->is_send;
        if (comm_core_home(other->comm) == home && !both_only_read && overlap(buffer, &other->buffer))
            return owner;
        compared++;
    }
    return NULL;
}

int check_overlap(const struct comm_core *comm, const struct buffer *buffer, bool is_send)
{
    int code = MPI_SUCCESS;
    pthread_mutex_lock(&owners_lock);
    const struct owner *rival = find_rival(comm_core_home(comm), buffer, is_send);
    if (rival)
        code = fail(MPI_ERR_BUFFER, "the buffer overlaps that of %s, which no Wait or Test has completed",
                    describe(rival).text);
    pthread_mutex_unlock(&owners_lock);
    return code;
}

static uint64_t digest_of(const struct buffer *buffer)
{
    uint64_t digest = 0;
    for (size_t offset = 0; offset < buffer_bytes(buffer); offset += KIB) {
        uint64_t words[KIB / sizeof(uint64_t)] = {0};
        size_t bytes = min_size(KIB, buffer_bytes(buffer) - offset);
        buffer_pack(buffer, offset, words, bytes);
        for (size_t word = 0; word * sizeof *words < bytes; word++)
            digest = digest_add(digest, words[word]);
    }
    return digest;
}

static bool has_no_peer(const struct request *request)
{
    return request->class->is_send ? !request->peer : request->posted.pattern.source == MPI_PROC_NULL;
}

void check_take_buffer(const struct request *request)
{
    if (has_no_peer(request))
        return;
    struct owner *owner = allocate_zeroed(1, sizeof *owner);
    owner->request = request;
    const struct thread_profile *profile = thread_profile_of_call();
    if (profile)
        owner->started_at = current_site(profile)->address;
    if (request->class->is_send)
        owner->digest = digest_of(&request->buffer);

    pthread_mutex_lock(&owners_lock);
    table_set(&owners_by_request, table_key_of((uintptr_t)request), owner);
    list_append(owners.next, &owner->link);
    pthread_mutex_unlock(&owners_lock);
}

/* The caller frees what it gets, which may be NULL. */
static struct owner *remove_owner(const struct request *request)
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

void check_forget_buffer(const struct request *request)
{
    free(remove_owner(request));
}

int check_give_back_buffer(const struct request *request)
{
    int code = MPI_SUCCESS;
    struct owner *owner = remove_owner(request);
    if (owner && request->class->is_send && owner->digest != digest_of(&request->buffer))
        code = fail(MPI_ERR_BUFFER, "the buffer of %s was changed before the send was complete", describe(owner).text);
    free(owner);
    return code;
}

static int check_no_request_is_left(const struct endpoint *home)
{
    int code = MPI_SUCCESS;
    pthread_mutex_lock(&owners_lock);
    LIST_FOR_EACH (link, &owners) {
        const struct owner *owner = CONTAINER_OF(link, struct owner, link);
        if (code == MPI_SUCCESS && (!home || owner->request->endpoint == home))
            code = fail(MPI_ERR_PENDING, "the request of %s was never completed or freed", describe(owner).text);
    }
    pthread_mutex_unlock(&owners_lock);
    return code;
}

/* Returns whether to look on. */
static bool refuse_programs_message(struct unexpected *message, void *code)
{
    if (message->envelope.context % SPACE_COUNT != SPACE_MESSAGES)
        return true;
    *(int *)code = fail(MPI_ERR_PENDING, "a message from rank %d with tag %d was never received",
                        message->envelope.source, message->envelope.tag);
    return false;
}

static int check_no_message_is_left(struct endpoint *endpoint)
{
    int code = MPI_SUCCESS;
    endpoint_lock(endpoint);
    progress_turn(endpoint);
    matcher_visit_unexpected(&endpoint->matcher, refuse_programs_message, &code);
    endpoint_unlock(endpoint);
    return code;
}

/* MPI_Finalize raises its errors on MPI_COMM_SELF. */
int check_nothing_is_left(struct endpoint *home)
{
    const struct comm_core *self = (home ? home : endpoint_at(0))->self;
    TRY(check_finding(self, check_no_request_is_left(home)));
    if (home)
        return check_finding(self, check_no_message_is_left(home));
    for (int index = 0; index < MAX_FIFOS && endpoint_at(index); index++)
        TRY(check_finding(self, check_no_message_is_left(endpoint_at(index))));
    return MPI_SUCCESS;
}
