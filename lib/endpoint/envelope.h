/* What a message is matched by. */
#pragma once

#include <stdint.h>

/* A context's low bits are zero. Adding one of these gives a matching space that no other traffic enters. */
enum space {
    SPACE_MESSAGES,
    SPACE_COLLECTIVES,
    SPACE_PERSISTENT_COLLECTIVES,
    SPACE_SCHEDULES,
    SPACE_PARTITIONS,
    SPACE_CONSTRUCTION,   /* communicators made by only some of the ranks */
    SPACE_LOCAL_SIDE = 8, /* added to another: traffic within one group of an intercommunicator */
    SPACE_COUNT = 16,
};

struct envelope {
    uint64_t context;
    int32_t source; /* the sender's rank; in a receive it may be MPI_ANY_SOURCE */
    int32_t tag;    /* 0 to INT_MAX; in a receive it may be MPI_ANY_TAG */
};

/* Contexts that every process knows without being told. Minted ones are all higher. */
enum { CONTEXT_WORLD = 0, CONTEXT_BOOTSTRAP = SPACE_COUNT, FIRST_MINTED_CONTEXT = 2 * SPACE_COUNT };

/* A context that nobody in the job has had or will get. Any thread may call. */
uint64_t context_mint(void);
