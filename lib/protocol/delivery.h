/* What happens to a message that reaches its endpoint. Inline, since it is the whole receive side of a small one. */
#pragma once

#include "protocol/message.h"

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
    return request->outcome.bytes = min_size(bytes, capacity);
}

static ALWAYS_INLINE void receive_data(struct request *request, const struct envelope *envelope, const char *data,
                                       size_t bytes)
{
    unpack_message(&request->buffer, data, receive_accept(request, envelope, bytes));
    request_complete(request);
}

/* An arrival with room for a body, charged to the endpoint's budget but not yet in its queue. */
__attribute__((returns_nonnull)) struct arrival *arrival_create(struct peer *from, const struct envelope *envelope,
                                                                size_t bytes, size_t body_bytes);

/* Queues a message, or its announcement, that no receive wants yet. */
void arrival_keep(struct peer *from, const struct envelope *envelope, size_t bytes, bool announced, const void *body,
                  size_t body_bytes);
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
        arrival_keep(from, envelope, bytes, false, data, bytes);
    return posted != NULL;
}
