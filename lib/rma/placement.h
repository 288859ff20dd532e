/* Where the ranks of a window have their memory. A process has one placement for each window, shared by its endpoints,
 * and a node has one segment:
 *
 *     | control of each rank on the node | memory of each, if the window is allocated or shared | */
#pragma once

#include "base/abi.h"
#include "base/shared_memory.h"
#include "comm/routes.h"
#include "endpoint/roster.h"
#include "fifo/mate.h"
#include "rma/control.h"

/* What each rank tells the others at creation. */
struct window_terms {
    uint64_t context; /* rank 0's counts */
    uint64_t base;
    uint64_t bytes;
    uint64_t disp_unit;
    uint64_t alignment;
    int32_t error_class;
    int16_t flavor;
    bool ordered;
    bool noncontiguous;
    bool takes_rdma;
    bool is_in_heap;
    struct route_vote route;
};

/* One rank, as this process sees it. */
struct site {
    uintptr_t base;        /* in this process if `direct`, else in its own */
    uint64_t mapped_bytes; /* `bytes` if it takes the mapped way, else 0 */
    uint64_t disp_unit;
    struct control *control; /* NULL on another node */
    uint64_t bytes;
    bool direct;           /* loads and stores reach its memory */
    bool takes_mapped_way; /* and WEFT_WAYS lets operations use them */
};

struct placement {
    int route;
    uint64_t context;
    int flavor;
    int references; /* under the lock of the table of placements */
    int node_size;
    int *node_ranks; /* the ranks on this node, ascending; the first makes the segment */
    bool spans_processes;
    bool takes_rdma; /* all ranks can, and some are on other nodes */
    bool contiguous; /* each part of a shared window starts where the one before ends */
    size_t segment_bytes;
    size_t alignment;
    struct shared_memory segment;
    struct control *controls; /* one for each of `node_ranks` */
    struct site sites[];
};

/* Gives a reference to the placement of the window that the terms describe, which the first caller works out. */
struct placement *placement_share(const struct window_terms terms[], const struct roster *roster, uint64_t context);
void placement_release(struct placement *placement);

/* The node's first rank makes the segment, and then every rank of the node maps it. */
int placement_make_segment(struct placement *placement, struct shared_memory_key *key);
int placement_map_segment(struct placement *placement, struct shared_memory_key key);
