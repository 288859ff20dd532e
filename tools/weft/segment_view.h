/* A checked copy of one process's segment. It is read with pread, so a segment that shrinks cannot fault.
 *
 * A segment is untrusted. What leaves here has its counts and indexes in range and its strings terminated, but the
 * strings may hold any bytes. */
#pragma once

#include "text.h"

#include "fifo/segment.h"
#include "watch/counters.h"

enum { NOTES_SHOWN = 2 * WAIT_RECORDS };

struct traffic_view {
    int64_t packets;
    int64_t bytes;
};

/* A FIFO, and the endpoint whose inbox it is. */
struct slot_view {
    int owner;
    struct traffic_view sent;
    struct traffic_view received;
    int64_t counters[COUNTERS];

    int attached_threads;
    bool ever_attached;
    uint32_t rings;
    struct {
        uint64_t context;
        int tag;
    } entries[1 << ENTRY_NOTE_BITS];
    int unrecorded_waits; /* those without a record, and those whose record cannot be believed */
    int note_count;
    struct wait_note notes[NOTES_SHOWN]; /* endpoint 0 also gets those of its routes */

    bool is_only_route; /* it is no rank */
    int routed;
    char carriers[CARRIERS_SHOWN];
    int served_count;
    struct served served[SERVED_SHOWN];
};

struct process_view {
    int pid;
    int parent;
    int descriptor; /* of its segment, in that process */
    bool stopped;
    char program[64];

    int rank;
    enum phase phase;
    char cpus[sizeof((struct segment_header *)NULL)->cpus];
    uint64_t started_at;
    uint64_t read_at;
    int created_endpoints;
    int first_rank;
    int death_count, deaths[DEATHS_SHOWN]; /* as in the header, which shows only the first */
    int endpoint_count;
    int fifo_count;
    struct slot_view *slots;
};

/* Each gives false and a reason if the segment is of no use. The first makes sure of the layout. The second fills the
 * view from `rank` on, renewing the header if that changes meanwhile. The caller frees the slots. */
bool segment_read_header(int descriptor, struct segment_header *header, struct text *reason);
bool segment_read_process(int descriptor, struct segment_header *header, struct process_view *process,
                          struct text *reason);

/* The rank by which the commands know an endpoint, or -1 if MPIX_COMM_ENDPOINTS exists without it. */
int process_endpoint_rank(const struct process_view *process, int endpoint);

const char *phase_name(enum phase phase);
