/* The layout of a process's shared segment, which its peers on the node map and which `weft` reads.
 *
 *     | header | slot of FIFO 0 | slot of FIFO 1 | ... | inbox 0 | inbox 1 | ... | register | lanes, made on demand |
 *
 * Only the pages in use take memory. */
#pragma once

#include "fifo/doorbell.h"
#include "fifo/ring.h"
#include "fifo/wait_record.h"

#define SEGMENT_LABEL "weft-fifos" /* /proc/PID/fd shows it as "/memfd:weft-fifos (deleted)" */
#define SEGMENT_MAGIC UINT64_C(0x736f666974666577)

enum {
    SEGMENT_VERSION = 12, /* rises with every change of layout */
    SEGMENT_PAGE = 4 * KIB,
    MOST_FIFOS_WITH_LARGE_INBOXES = 512,
    COPY_CLAIMS = 32,
    COUNTED_WAYS = 8,
    COUNTED_ALGORITHMS = 39,
    SERVED_SHOWN = 4,
    CARRIERS_SHOWN = 96,
    DEATHS_SHOWN = 64,
    HEAP_CHUNKS = 20,
    NO_CHUNK = -1,
};

enum phase { PHASE_STARTING, PHASE_ONE, PHASE_TWO, PHASE_FINALIZING };

/* A file that a process has open. Another that finds the inode under that pid knows that it has the right process. */
struct open_file {
    int32_t descriptor;
    uint64_t device, inode;
};

/* See fifo/heap.h. */
struct heap_chunk {
    uint64_t address, bytes; /* in its owner */
    struct open_file file;
};

struct segment_header {
    _Atomic uint64_t magic; /* written last */
    uint32_t version;
    int32_t pid;
    int32_t process;
    int32_t job_size;
    int32_t fifo_count;

    uint64_t own_address; /* where the owner has this header, for others to test cross-process copies on */
    uint64_t started_at;  /* by clock_nanoseconds() */
    char job[256];
    char cpus[256]; /* in hwloc's list syntax */
    _Atomic uint32_t phase;
    _Atomic int32_t dealt_endpoints;   /* the highest endpoint in use, plus one */
    _Atomic int32_t created_endpoints; /* our ranks in MPIX_COMM_ENDPOINTS; 0 while there is none */
    uint64_t mailbox_name;
    /* `weft top` changes the first, and wakes the helper. That then puts a profile into a file that it keeps open, and
     * copies the number. */
    _Atomic uint32_t profile_asked, profile_given;
    _Atomic int32_t profile_descriptor;
    _Atomic bool asks_for_threads; /* MPI_THREAD_MULTIPLE */
    _Atomic bool has_awaited_another_job;
    _Atomic int32_t first_rank; /* endpoint 0's rank in it */
    /* Of a job that survives: the first of the dead, each by its number less that of this job's rank 0. */
    _Atomic int32_t death_count;
    int32_t deaths[DEATHS_SHOWN];

    _Atomic int32_t chunk_count; /* only rises */
    struct heap_chunk chunks[HEAP_CHUNKS];

    struct wakeup_queue wakeups;
};

/* The chunk that holds all of a range of its owner's addresses, or NO_CHUNK. */
static inline int heap_chunk_of(const struct segment_header *header, uint64_t address, size_t bytes)
{
    for (int chunk = atomic_load(&header->chunk_count) - 1; chunk >= 0; chunk--) {
        uint64_t offset = address - header->chunks[chunk].address, room = header->chunks[chunk].bytes;
        if (offset < room && bytes <= room - offset)
            return chunk;
    }
    return NO_CHUNK;
}

/* Packets and their bodies, and the bytes of large messages however they moved. */
struct traffic {
    _Atomic uint64_t packets;
    _Atomic uint64_t bytes;
};

static ALWAYS_INLINE void traffic_add(struct traffic *traffic, size_t packets, size_t bytes)
{
    counter_add(&traffic->packets, packets);
    counter_add(&traffic->bytes, bytes);
}

static ALWAYS_INLINE void traffic_add_packet(struct traffic *traffic, size_t bytes)
{
    traffic_add(traffic, 1, bytes);
}

struct fifo_slot {
    /* Senders read this line for every packet, and it is rarely written. */
    alignas(2 * CACHE_LINE) struct doorbell doorbell;
    _Atomic uint32_t lanes_granted;
    _Atomic bool crowded;    /* past its budget of unexpected bytes: senders keep their payloads */
    _Atomic bool wants_room; /* its endpoint sleeps until a ring it writes to drains */

    /* Only the endpoint that owns the FIFO writes these. */
    alignas(2 * CACHE_LINE) struct traffic sent;
    struct traffic received;

    /* Of the endpoint whose inbox this is; see watch/counters.c. Only its sleepers and its lock's holder write them. */
    _Atomic uint64_t posted_receives, unexpected_messages, unexpected_bytes, unexpected_arrivals, sleeps, sleep_time,
        collisions, times_given_way, shared_writes, shuttled_packets;
    _Atomic uint64_t transfers[COUNTED_WAYS];   /* by each way of transfer/ways.h */
    _Atomic uint64_t plans[COUNTED_ALGORITHMS]; /* by each algorithm of coll/choices.h */

    /* For `weft`. All but `owner` describe the endpoint whose inbox this is. */
    alignas(2 * CACHE_LINE) _Atomic int32_t owner;
    _Atomic int32_t attached_threads;
    _Atomic bool ever_attached;    /* since the latest Create */
    char carriers[CARRIERS_SHOWN]; /* of the FIFO's first connection, as "transport/device,..." */
    struct wait_records waits;

    /* The communicators and windows of endpoint 0's rank that have their route here, and the first few by name. */
    _Atomic bool is_route;
    _Atomic int32_t routed;
    struct served {
        uint64_t core; /* 0 in a free place */
        char name[40];
    } served[SERVED_SHOWN];

    /* Both sides of a large message that this endpoint sends take their pieces from one of these. */
    alignas(2 * CACHE_LINE) _Atomic uint64_t copy_claims[COPY_CLAIMS];
};

static inline size_t segment_slot_offset(int fifo)
{
    return round_up(sizeof(struct segment_header), SEGMENT_PAGE) + (size_t)fifo * sizeof(struct fifo_slot);
}

/* The ranks of a large pool share cores, and their inboxes the caches. */
static inline size_t segment_inbox_capacity(int fifo_count)
{
    return fifo_count <= MOST_FIFOS_WITH_LARGE_INBOXES ? 64 * KIB : 16 * KIB;
}

static inline size_t segment_inbox_bytes(int fifo_count)
{
    return round_up(ring_bytes(segment_inbox_capacity(fifo_count)), SEGMENT_PAGE);
}

static inline size_t segment_inbox_offset(int fifo_count, int fifo)
{
    return round_up(segment_slot_offset(fifo_count), SEGMENT_PAGE) + (size_t)fifo * segment_inbox_bytes(fifo_count);
}
