/* What a thread that has gone to sleep in MPI waits for, as `weft why` reads it from the segment.
 *
 * Only the holder of the endpoint's lock writes here, and the library never acts on it. The reader is another process
 * that takes no lock: it copies a record twice, and believes it if the copies are equal and the version is even. */
#pragma once

#include "base/clock.h"
#include "fifo/address.h"
#include "fifo/doorbell.h"

enum { CALL_FRAMES = 14 };

/* Return addresses, innermost first, and zero past the last. */
struct call_stack {
    uint64_t frames[CALL_FRAMES];
};

enum {
    WAIT_RECORDS = 4, /* sleepers of one endpoint; more are only counted */
    WAIT_OPERATIONS = 16,
    WAIT_OBJECTS = 2,
    WAIT_MEMBER_RUNS = 12,
    WAIT_CALL_BYTES = 48,
    WAIT_NAME_BYTES = 128,
    ENTRY_NOTE_BITS = 5,

};

/* An endpoint, and its rank in MPIX_COMM_ENDPOINTS while that exists, or else its process's in MPI_COMM_WORLD. */
struct wait_peer {
    address_t address;
    int32_t rank; /* negative if it has none */
    uint32_t unused;
};

#define POLL_BELIEVED_FOR (1500 * MILLISECONDS)

enum operation_flag {
    OPERATION_SENDS = 1,
    OPERATION_ANY_SOURCE = 2, /* `peer` means nothing */
    OPERATION_COLLECTIVE = 4, /* the context and the tag then tell which collective */
    OPERATION_ONE_SIDED = 8,
};

/* A transfer that has not finished, or several like it. */
struct wait_operation {
    uint64_t context;
    struct wait_peer peer;
    int32_t comm_rank; /* the peer's in the communicator; negative if not known */
    int32_t tag;       /* negative for any */
    uint32_t count;
    uint16_t flags;
    uint16_t object; /* its place in `objects`, or WAIT_OBJECTS */
};

/* A communicator or a window. */
struct wait_object {
    uint64_t context;
    int32_t size;
    uint32_t is_window;
    char name[WAIT_NAME_BYTES];
};

/* `rows` rows of `width` consecutive addresses, `stride` apart. One run holds a job of equal processes. */
struct member_run {
    address_t first;
    uint32_t width;
    uint32_t rows;
    int64_t stride;
};

/* Who takes part in the first collective among the operations. */
struct wait_members {
    uint64_t identity; /* equal for all of them, and differs for disjoint groups that share a context */
    int32_t count;     /* more than the runs hold, if those ran out */
    uint32_t run_count;
    struct member_run runs[WAIT_MEMBER_RUNS];
};

/* From the least telling to the most. */
enum miss { MISS_NONE, MISS_SOURCE, MISS_COMMUNICATOR, MISS_TAG };

/* A queued message that differs from an awaited one in one respect. */
struct near_miss {
    uint32_t differs; /* an enum miss */
    uint32_t operation;
    struct wait_peer from;
    int32_t tag;
    uint32_t unused;
};

enum wait_flag {
    WAIT_ANY_WILL_DO = 1,    /* one of several requests ends it */
    WAIT_HAS_OPAQUE = 2,     /* it awaits something that names no peer, such as a generalized request */
    WAIT_HAS_MORE = 4,       /* not all operations are listed */
    WAIT_BETWEEN_GROUPS = 8, /* its members are both groups of an intercommunicator */
    WAIT_POLLS = 32,         /* it tests or probes again and again; believe it only while `seen_at` is recent */
    WAIT_FOR_BUDGET = 64,    /* a send of its is held back, since the receiver has too many unreceived messages */
    WAIT_ON_ROUTE = 16,      /* the waiter is of endpoint 0's rank */
};

struct wait_note {
    uint64_t since; /* by clock_nanoseconds(); 0 in a record that is free */
    int32_t thread; /* the kernel's id */
    uint32_t flags;
    uint32_t operation_count;
    uint32_t object_count;
    uint32_t requests_passed; /* at the start of the array, and no longer active */
    uint32_t rings;           /* of the doorbell so far; if there are more, the sleeper has news */
    uint64_t seen_at;
    struct call_stack stack;
    char call[WAIT_CALL_BYTES];
    struct near_miss near_miss;
    struct wait_operation operations[WAIT_OPERATIONS];
    struct wait_object objects[WAIT_OBJECTS];
    struct wait_members members;
};

struct wait_record {
    _Atomic uint64_t version; /* odd while the note changes */
    struct wait_note note;
};

/* The latest collective that the endpoint entered in a context. It tells a rank that has yet to come from one that has
 * been and gone, even while neither is in MPI. Contexts that hash alike push one another out. */
struct entry_note {
    _Atomic uint64_t context; /* 0 if there never was one */
    _Atomic int32_t tag;
};

struct wait_records {
    struct entry_note entries[1 << ENTRY_NOTE_BITS];
    _Atomic int32_t unrecorded; /* sleepers that found no record free */
    struct wait_record records[WAIT_RECORDS];
};

static inline uint32_t wait_note_rings(const struct doorbell *bell)
{
    return atomic_load_explicit(&bell->word, memory_order_relaxed) & ~(uint32_t)ANY_LISTENER; /* only a sample */
}

static ALWAYS_INLINE size_t entry_note_place(uint64_t context)
{
    return (size_t)(context * HASH_MULTIPLIER >> (64 - ENTRY_NOTE_BITS));
}

/* For each collective that takes the next tag of its context, with the context and tag that its transfers carry. */
static ALWAYS_INLINE void wait_records_note_entry(struct wait_records *waits, uint64_t context, int tag)
{
    /* Relaxed: `weft` only samples them. */
    struct entry_note *entry = &waits->entries[entry_note_place(context)];
    atomic_store_explicit(&entry->context, context, memory_order_relaxed);
    atomic_store_explicit(&entry->tag, tag, memory_order_relaxed);
}
