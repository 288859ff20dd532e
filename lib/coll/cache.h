/* What a communicator remembers of its collectives: how many there were, and the schedules of the latest few.
 *
 * A call that repeats one of those, perhaps with other buffers, is neither checked nor planned again. All of this is
 * under the endpoint's lock. */
#pragma once

#include "coll/check.h"
#include "coll/fingerprint.h"

enum {
    CACHED_PER_COMM = 8,
    REMEMBERED_TAGS = 16,
    FIRST_PLAIN_PERSISTENT_TAG = 1 << 30, /* in SPACE_SCHEDULES, above the users' own */
};

/* What a v form gave for one of its buffers, as far as this rank looked at it. */
struct kept_lists {
    int length;
    MPI_Count *counts;
    MPI_Count *displacements; /* NULL in a reduce-scatter, which has none */
};

/* The schedule of a blocking or nonblocking call. */
struct cached {
    struct schedule schedule;
    bool lent;        /* a call is using it */
    struct call call; /* what it was made for; its bases are not kept up to date */
    int fingerprint;
    uintptr_t aliasing_distance;
    struct history *kept_in; /* NULL if it is used only once */
    struct list age_link;    /* among the endpoint's kept ones, or else among its communicator's `unkept` */

    /* While it is kept. */
    struct datatype *send_type, *receive_type; /* held, as is `op`, so that no other object can get their handles */
    struct op *op;
    struct kept_lists send_lists, receive_lists;
};

struct history {
    struct extension extension;
    bool blocked; /* a thread is in a blocking collective */
    bool has_warned;
    const struct thread *last_caller;     /* of a blocking one */
    uint32_t started[SPACE_LOCAL_SIDE];   /* by matching space */
    int tags[REMEMBERED_TAGS];            /* of the latest blocking ones, by number */
    struct cached *kept[CACHED_PER_COMM]; /* the latest first, and then NULLs */
    struct list unkept;                   /* the other schedules that are in use, the oldest first */
    struct spare_memory spare;
    unsigned new_calls[2];       /* by how many the planned outnumber those found: of plain forms, and of v forms */
    uint32_t numbers_free_until; /* of nonblocking collectives: those before it have a tag that no active one has */
};

COLD __attribute__((returns_nonnull)) struct history *history_create(struct comm_core *comm);

static ALWAYS_INLINE struct history *history_of(struct comm_core *comm)
{
    struct extension *extension = comm->extensions[EXTENSION_COLLECTIVES];
    return likely(extension) ? (struct history *)extension : history_create(comm);
}

/* Makes a schedule the communicator's next collective in that space. Each form is counted apart, since blocking and
 * nonblocking collectives never match each other. */
static ALWAYS_INLINE void history_enter(struct history *history, struct schedule *schedule, enum space space,
                                        int fingerprint)
{
    uint32_t number = history->started[space]++;
    schedule->envelope.context = schedule->request.comm->context + space;
    schedule->envelope.tag = collective_tag(number, fingerprint);
    if (space == SPACE_BLOCKING_COLLECTIVES)
        history->tags[number % REMEMBERED_TAGS] = schedule->envelope.tag;
    if (space != SPACE_ONE_GROUP_COLLECTIVES)
        wait_records_note_entry(&schedule->request.endpoint->slot->waits, schedule->envelope.context,
                                (int)(number % COLLECTIVE_NUMBERS));
}

static ALWAYS_INLINE bool cached_serves(const struct cached *cached, const struct call *call)
{
    const struct call *own = &cached->call;
    /* `kind` and `root` are apart, or else they are read as one word, which must wait for two stores to retire. */
    return own->kind == call->kind && own->op == call->op && own->root == call->root &&
           own->send.count == call->send.count && own->send.type == call->send.type &&
           own->receive.count == call->receive.count && own->receive.type == call->receive.type && !cached->lent;
}

struct cached *cache_search(struct history *history, const struct call *call);

/* A kept schedule that is ready for this call, or NULL. */
static ALWAYS_INLINE struct cached *cache_find(struct history *history, const struct call *call)
{
    struct cached *latest = history->kept[0];
    if (likely(latest && cached_serves(latest, call) && !(call->kind & VARYING) &&
               latest->schedule.areas[AREA_SEND] == call->send.base &&
               latest->schedule.areas[AREA_RECEIVE] == call->receive.base))
        return latest;
    return cache_search(history, call);
}

COLD int history_find_free_numbers(struct history *history);

/* Refuses a nonblocking collective whose tag would be that of one that is still active. */
static ALWAYS_INLINE int history_check_next_number(struct history *history)
{
    if (likely((int32_t)(history->numbers_free_until - history->started[SPACE_NONBLOCKING_COLLECTIVES]) > 0))
        return MPI_SUCCESS;
    return history_find_free_numbers(history);
}

/* Sets `kept_in`, and keeps the new schedule if there is room or room can be made. */
void cache_admit(struct history *history, struct cached *cached, const struct call *call,
                 const struct collective *coll);

/* For one that is not kept, once its call is over. */
void cache_discard(struct cached *cached);
