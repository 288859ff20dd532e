/* What a message is matched by. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A context's low bits are zero. Adding one of these gives a matching space that no other traffic enters. */
enum space {
    SPACE_MESSAGES,
    SPACE_SCHEDULES,
    SPACE_PARTITIONS,
    SPACE_CONSTRUCTION, /* communicators made by only some of the ranks */

    /* Tags have fingerprints in these four. */
    SPACE_BLOCKING_COLLECTIVES,
    SPACE_NONBLOCKING_COLLECTIVES,
    SPACE_PERSISTENT_COLLECTIVES,
    SPACE_ONE_GROUP_COLLECTIVES, /* which one group of an intercommunicator runs by itself */

    SPACE_LOCAL_SIDE = 8, /* added to another: traffic within one group of an intercommunicator */
    SPACE_COUNT = 16,
};

struct envelope {
    uint64_t context;
    int32_t source; /* the sender's rank; in a receive it may be MPI_ANY_SOURCE */
    int32_t tag;    /* 0 to INT_MAX; in a receive it may be MPI_ANY_TAG */
};

/* The tag of a collective is its number, above a fingerprint that says what the sender called. Matching ignores the
 * fingerprint, so that ranks which disagree meet, and can say so. */
enum { FINGERPRINT_BITS = 12, COLLECTIVE_NUMBERS = 1 << (31 - FINGERPRINT_BITS) };

static inline bool tags_have_fingerprints(uint64_t context)
{
    return context & SPACE_BLOCKING_COLLECTIVES;
}

static inline int32_t tag_without_fingerprint(const struct envelope *envelope)
{
    return tags_have_fingerprints(envelope->context) && envelope->tag >= 0 ? envelope->tag >> FINGERPRINT_BITS
                                                                           : envelope->tag;
}

/* Contexts that every process knows without being told. Minted ones are all higher. */
enum { CONTEXT_WORLD = 0, CONTEXT_BOOTSTRAP = SPACE_COUNT, FIRST_MINTED_CONTEXT = 2 * SPACE_COUNT };

/* A context that nobody in the job has had or will get. Any thread may call. */
uint64_t context_mint(void);

/* Minted contexts, as runs of consecutive ones. It forgets the run that grew longest ago when it has too many. */
struct context_set {
    struct context_run *runs; /* ascending */
    size_t count;
    uint64_t additions;
};

void context_set_add(struct context_set *set, uint64_t context);
/* False for a context with a space added. */
bool context_set_has(const struct context_set *set, uint64_t context);
