/* What happens to a message that reaches its endpoint. Inline, since it is the whole receive side of a small one. */
#pragma once

#include "base/checkers.h"
#include "protocol/announcement.h"
#include "transfer/choice.h"

#include <string.h>

/* memcpy for up to 64 bytes, without a call. */
static ALWAYS_INLINE void copy_small(char *to, const char *from, size_t bytes)
{
    if (likely(bytes >= 8)) {
        if (unlikely(bytes > 16)) {
            if (bytes > 32) {
                memcpy(to, from, 32);
                memcpy(to + bytes - 32, from + bytes - 32, 32);
            } else {
                memcpy(to, from, 16);
                memcpy(to + bytes - 16, from + bytes - 16, 16);
            }
            return;
        }
        memcpy(to, from, 8);
        memcpy(to + bytes - 8, from + bytes - 8, 8);
    } else if (bytes >= 4) {
        memcpy(to, from, 4);
        memcpy(to + bytes - 4, from + bytes - 4, 4);
    } else if (bytes) {
        to[0] = from[0];
        to[bytes / 2] = from[bytes / 2];
        to[bytes - 1] = from[bytes - 1];
    }
}

enum { ONE_LINE_MESSAGE = ONE_LINE_BODY - sizeof(struct envelope) };

static ALWAYS_INLINE void unpack_message(const struct buffer *buffer, const char *data, size_t bytes)
{
    if (likely(bytes <= ONE_LINE_MESSAGE && buffer_is_contiguous(buffer) && !memory_is_checked)) {
        copy_small(buffer_start(buffer), data, bytes);
    } else {
        struct buffer copy = *buffer; /* so that the caller's can stay in registers */
        buffer_unpack(&copy, 0, data, bytes);
    }
}

/* Under WEFT_CHECK, the program's messages wait for their receives, and tell their types. */
static inline bool is_checked(const struct envelope *envelope)
{
    return unlikely(settings.checks) && envelope->context % SPACE_COUNT == SPACE_MESSAGES;
}

/* A message that came before its receive. */
struct arrival {
    struct unexpected unexpected; /* holds the envelope */
    struct peer *from;
    struct comm_core *comm; /* for whoever takes it out of the queue to keep it as an MPI_Message */
    size_t bytes;           /* of the message */
    size_t body_bytes;
    struct borrowed *payload;    /* that an announcement has brought over the network, or NULL */
    struct handle_number number; /* an MPI_Message points here */
    bool announced;
    alignas(8) char body[]; /* the data, or else the announcement */
};

static inline const struct announcement *arrival_announcement(const struct arrival *arrival)
{
    return (const void *)arrival->body;
}

/* The oldest message that fits, left in the queue, or NULL. */
static ALWAYS_INLINE struct arrival *arrival_find(struct endpoint *endpoint, const struct envelope *pattern)
{
    return (struct arrival *)(void *)matcher_find_unexpected(&endpoint->matcher, pattern);
}

void arrival_take(struct endpoint *endpoint, struct arrival *arrival);

/* The queued announcement of that send, or NULL. */
struct arrival *arrival_announced_by(const struct peer *from, token_t send);

/* Drops those of a contact that is in no communicator here. */
void arrivals_forget(struct endpoint *endpoint, int process);

/* Drops those in that context that would be dropped if they came now. */
void arrivals_queue_again(struct endpoint *endpoint, uint64_t context);

/* For a communicator's end: drops the messages that nobody can receive any more, now and when they come. */
void arrivals_close_context(struct endpoint *endpoint, uint64_t context);

static inline struct request *request_of_posted(struct posted *posted)
{
    return CONTAINER_OF(posted, struct request, posted);
}

/* Refuses a message that is too long, or that ends inside a basic element of the buffer. */
OUT_OF_LINE int check_fit(const struct request *request, size_t bytes);

/* Records the match in the outcome, and gives the bytes that fit. */
static ALWAYS_INLINE size_t receive_accept(struct request *request, const struct envelope *envelope, size_t bytes)
{
    size_t capacity = buffer_bytes(&request->buffer);
    request->outcome = (struct outcome){.source = envelope->source, .tag = envelope->tag, .bytes = bytes};
    if (likely(bytes == capacity) || (bytes < capacity && buffer_is_contiguous(&request->buffer)))
        return bytes;
    request->outcome.error = check_fit(request, bytes);
    request->outcome.bytes = min_size(bytes, capacity);
    return request->outcome.bytes;
}

static ALWAYS_INLINE void receive_data(struct request *request, const struct envelope *envelope, const char *data,
                                       size_t bytes)
{
    unpack_message(&request->buffer, data, receive_accept(request, envelope, bytes));
    request_complete(request);
}

/* A receive whose message comes in parts, by any way. Until it finishes, its peer may name it by its token. */
void receive_begin_moving(struct request *receive, struct peer *from, const struct envelope *envelope, size_t bytes);
token_t receive_token(struct request *receive);
void receive_take_part(struct request *receive, size_t offset, const void *data, size_t bytes);
void receive_finish_moving(struct request *receive);

/* An arrival with room for a body, charged to the endpoint's budget but not yet in its queue. */
__attribute__((returns_nonnull)) struct arrival *arrival_create(struct peer *from, const struct envelope *envelope,
                                                                size_t bytes, size_t body_bytes);

void arrival_queue(struct arrival *arrival);

/* Both at once, for a whole message that no receive wants yet. */
void arrival_keep(struct peer *from, const struct envelope *envelope, const void *data, size_t bytes);

void arrival_free(struct arrival *arrival);

/* Handles PACKET_MESSAGE. Returns whether a receive was waiting for it. */
static ALWAYS_INLINE bool message_deliver(struct endpoint *endpoint, struct peer *from, const void *body,
                                          size_t body_bytes)
{
    const struct envelope *envelope = body;
    const char *data = (const char *)(envelope + 1);
    size_t bytes = body_bytes - sizeof *envelope;
    struct posted *posted = matcher_take_posted(&endpoint->matcher, envelope);
    if (likely(posted))
        receive_data(request_of_posted(posted), envelope, data, bytes);
    else
        arrival_keep(from, envelope, data, bytes);
    return posted != NULL;
}
