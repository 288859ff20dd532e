/* Choosing a way for bulk data. Whoever has some to move describes it, asks here, and carries out the answer.
 *
 * A message is asked about twice. Its sender decides whether to go eagerly, and whether to expose its buffer; the
 * receiver, who knows both buffers, has the last word. */
#pragma once

#include "endpoint/request.h"
#include "transfer/reach.h"
#include "transfer/ways.h"

/* The most data that goes without asking. An adapter soon makes up for the question, by copying nothing. */
enum { EAGER_LIMIT = 192 * KIB, RDMA_EAGER_LIMIT = 64 * KIB };

/* The least that a block of RDMA should have, on average: packing beats an operation for each shorter one. */
enum { SMALLEST_RDMA_BLOCK = 512 };

/* From this size on, the thread that marks a partition copies it, so that those of several threads leave at once. */
enum { SMALLEST_COPIED_PARTITION = 8 * KIB };

enum transfer_use { USE_SEND, USE_RECEIVE, USE_PARTITIONS, USE_WINDOW };

struct transfer {
    enum transfer_use use;
    enum reach reach; /* of the other side's buffer; but for a send, of ours by its receiver */
    size_t bytes;
    const struct buffer *here;
    const struct buffer *there; /* in a window, where it may have gaps; else NULL */
    struct request *request;    /* a send or a receive; else NULL */
    struct peer *peer;          /* NULL in a window, unless the kernel can reach it */

    bool may_precede_receive; /* a send that is neither synchronous nor throttled */
    bool is_blocking;         /* a send */
    bool has_payload;         /* a receive whose sender has made all that it wants fetchable */
    bool target_attends;      /* in a window: it will soon see packets, which cost less than the kernel */
    bool is_put;
    bool has_several_threads; /* that mark the partitions */
};

/* Takes in WEFT_WAYS. */
int ways_configure(void);

/* With the endpoint's lock. */
enum way way_choose(const struct transfer *transfer);

/* Whether a collective should copy contiguous data onto its stage before it sends that to other processes of the node.
 * It knows best whether that pays, but WEFT_WAYS overrules it. */
bool ways_choose_staging(size_t bytes, bool pays);

/* False if WEFT_WAYS sends by packets even what loads and stores could reach in a window. */
bool ways_allow_mapped_windows(void);

/* For whoever has had the last word. Threads that count at once, without the lock, may lose a count: a locked
 * instruction would cost a put more than its copy. */
static inline void way_count(const struct endpoint *endpoint, enum way way)
{
    counter_add(&endpoint->slot->transfers[way], 1);
}
