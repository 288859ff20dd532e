/* The packets of one-sided communication. They rely on a peer's packets being handled in the order sent.
 *
 *     origin                                               target
 *       [TYPE ...] OPERATION + data [MORE ...]   ---->     applies each piece as it comes
 *                                                <----     [ANSWER + data ...], if the operation has a token
 *
 * Answers come back in the order of their operations, so one of them proves that all before it have been applied. */
#pragma once

#include "base/float_mode.h"
#include "endpoint/packet.h"
#include "endpoint/token.h"

enum action {
    ACTION_PUT,
    ACTION_GET,
    ACTION_ACCUMULATE, /* with a token, it fetches */
    ACTION_READ,       /* a get that is atomic for each element */
    ACTION_SWAP,       /* its data is the new value and the one to compare with */
    ACTION_FLUSH,
    ACTION_LOCK, /* its `op` is a lock_kind */
};

enum lock_kind {
    LOCK_SHARED,
    LOCK_EXCLUSIVE,
    LOCK_OVERTAKING, /* the shared lock that MPI_Win_lock_all takes late, on another node */
};

struct operation_head {
    uint64_t context;
    token_t token;   /* to be quoted in the answer; NO_TOKEN asks for none */
    uint64_t offset; /* from the window's base */
    uint64_t bytes;  /* of the target's stream */
    int64_t count;
    uint16_t type; /* a predefined handle, or 0 for the type sent ahead */
    uint8_t op;
    uint8_t action;
    float_mode float_mode; /* the origin's, so that an accumulate gives the same bits on every path */
};

static_assert(sizeof(struct operation_head) + 8 <= ONE_LINE_BODY, "a one-word operation is one cache line");

/* The most data in one packet, beside any of the heads here: whole elements of that size. */
static inline size_t data_limit(const struct peer *peer, size_t element)
{
    size_t limit = packet_data_limit(peer);
    return limit - limit % element;
}

enum verdict {
    VERDICT_DONE,
    VERDICT_OVERTOOK, /* the shared lock got in ahead of an exclusive request */
    VERDICT_REFUSED,  /* the memory is not attached */
};

struct answer_head {
    token_t token;
    uint64_t verdict;
};

/* What gets no answer. One that finds its window freed is dropped. */
enum notice_kind {
    NOTICE_POST,
    NOTICE_COMPLETE,
    NOTICE_UNLOCK,
    NOTICE_LOCK_CHANGED, /* by a rank of its node, while origins on other nodes wait for it */
    NOTICE_IMPATIENT,    /* the shared request has waited long enough behind exclusive ones */
    NOTICE_LOST,         /* see failure.h */
    NOTICE_REFUSED,      /* like VERDICT_REFUSED, for an operation without a token */
    NOTICE_HELD,         /* these two are a search for a deadlock */
    NOTICE_YOU_WAIT,
};

struct search {
    uint64_t first_rank;
    uint64_t number; /* among that rank's, from 1 */
};

struct notice {
    uint64_t context;
    int32_t sender;
    uint16_t kind;
    uint16_t lock_kind;
    union {
        struct {
            uint64_t address;
            uint64_t bytes;
        } refused;
        struct search search;
    };
};
