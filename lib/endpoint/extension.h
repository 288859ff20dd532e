/* State that an upper folder hangs on an endpoint or a communicator, which destroys it without knowing what it is. */
#pragma once

#include <stdbool.h>

struct endpoint;
struct peer;

struct extension {
    /* Runs no code of the user's and takes no endpoint's lock, for one may be held. */
    void (*destroy)(struct extension *extension);

    /* Of an endpoint's, with its lock, or NULL: the peer is about to be freed. */
    void (*forget_peer)(struct extension *extension, const struct peer *peer);

    /* Likewise: there are deaths to heed, or new tokens since. Returns whether anything happened. */
    bool (*heed_failures)(struct extension *extension, struct endpoint *endpoint);
};

enum extension_kind {
    EXTENSION_COLLECTIVES,
    EXTENSION_SEND_BUFFER,
    EXTENSION_PARTITIONS,
    EXTENSION_WINDOWS,
    EXTENSION_FILES,
    EXTENSION_CONSENSUS,
    EXTENSION_KINDS
};

static inline void extensions_destroy(struct extension *extensions[EXTENSION_KINDS])
{
    for (int kind = 0; kind < EXTENSION_KINDS; kind++)
        if (extensions[kind])
            extensions[kind]->destroy(extensions[kind]);
}
