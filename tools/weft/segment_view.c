#include "segment_view.h"

#include "base/clock.h"
#include "base/memory.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { READ_ATTEMPTS = 8 };

static bool read_exactly(int descriptor, void *to, size_t bytes, size_t offset)
{
    return pread(descriptor, to, bytes, (off_t)offset) == (ssize_t)bytes;
}

static bool is_within(int value, int least, int most)
{
    return value >= least && value <= most;
}

/* False, with the reason, if the field is out of range. */
static bool check_field(const char *field, int value, int least, int most, struct text *reason)
{
    if (!is_within(value, least, most))
        *reason = text_of("its segment is damaged: %s is %d, outside %d..%d", field, value, least, most);
    return is_within(value, least, most);
}

bool segment_read_header(int descriptor, struct segment_header *header, struct text *reason)
{
    bool readable = false;
    if (!read_exactly(descriptor, header, sizeof *header, 0))
        *reason = text_of("its segment is too short to hold a header");
    else if (header->magic == 0)
        *reason = text_of("its segment is half-written; it may be starting up, so try again");
    else if (header->magic != SEGMENT_MAGIC)
        *reason = text_of("its segment is damaged: it does not begin like one of Weft's");
    else if (header->version != SEGMENT_VERSION)
        *reason = text_of("its segment has layout version %" PRIu32 ", but this command reads version %d; use the weft "
                          "that came with the job's library",
                          header->version, SEGMENT_VERSION);
    else
        readable = true;
    header->job[sizeof header->job - 1] = '\0';
    return readable;
}

static bool check_header(const struct segment_header *header, struct text *reason)
{
    return check_field("the job's size", header->job_size, 1, MAX_PROCESSES, reason) &&
           check_field("the process's rank", header->process, 0, header->job_size - 1, reason) &&
           check_field("the number of FIFOs", header->fifo_count, 1, MAX_FIFOS, reason) &&
           check_field("the phase", (int)header->phase, PHASE_STARTING, PHASE_FINALIZING, reason) &&
           check_field("the number of endpoints", header->dealt_endpoints, 0, header->fifo_count, reason) &&
           check_field("the number of ranks", header->created_endpoints, 0, header->fifo_count, reason) &&
           check_field("the number of deaths", header->death_count, 0, INT_MAX, reason) &&
           check_field("the first rank", header->first_rank, 0, INT_MAX - MAX_FIFOS, reason);
}

static bool note_is_sound(const struct wait_note *note)
{
    return note->operation_count <= WAIT_OPERATIONS && note->object_count <= WAIT_OBJECTS &&
           note->members.run_count <= WAIT_MEMBER_RUNS && note->members.count >= 0 &&
           note->near_miss.differs <= MISS_TAG &&
           (note->near_miss.differs == MISS_NONE || note->near_miss.operation < note->operation_count);
}

/* Makes sure of a record that was copied from `offset`. False if its writer was caught in the middle every time. */
static bool settle_record(int descriptor, size_t offset, struct wait_record *record)
{
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        struct wait_record again;
        if (!read_exactly(descriptor, &again, sizeof again, offset))
            return false;
        if (again.version == record->version && again.version % 2 == 0 &&
            memcmp(&again.note, &record->note, sizeof again.note) == 0)
            return true;
        memcpy(record, &again, sizeof again);
    }
    return false;
}

static void take_waits(int descriptor, size_t offset, struct wait_records *waits, struct slot_view *view)
{
    for (size_t i = 0; i < LENGTH_OF(waits->entries); i++) {
        view->entries[i].context = waits->entries[i].context;
        view->entries[i].tag = waits->entries[i].tag;
    }
    view->unrecorded_waits = is_within(waits->unrecorded, 0, INT16_MAX) ? waits->unrecorded : 0;
    for (size_t i = 0; i < WAIT_RECORDS; i++) {
        struct wait_record *record = &waits->records[i];
        if (record->version % 2 == 0 && record->note.since == 0)
            continue;
        if (!settle_record(descriptor, offset + offsetof(struct wait_records, records) + i * sizeof *record, record) ||
            !note_is_sound(&record->note)) {
            view->unrecorded_waits++;
        } else if (record->note.since && (!(record->note.flags & WAIT_POLLS) ||
                                          clock_nanoseconds() - record->note.seen_at < POLL_BELIEVED_FOR)) {
            struct wait_note *note = &view->notes[view->note_count++];
            *note = record->note;
            note->call[WAIT_CALL_BYTES - 1] = '\0';
            for (int object = 0; object < WAIT_OBJECTS; object++)
                note->objects[object].name[WAIT_NAME_BYTES - 1] = '\0';
        }
    }
}

static struct traffic_view view_of_traffic(const struct traffic *traffic)
{
    return (struct traffic_view){(int64_t)(traffic->packets & INT64_MAX), (int64_t)(traffic->bytes & INT64_MAX)};
}

static bool read_slot(int descriptor, int fifo, int fifo_count, struct slot_view *view, struct text *reason)
{
    struct fifo_slot slot;
    size_t offset = segment_slot_offset(fifo);
    if (!read_exactly(descriptor, &slot, sizeof slot, offset)) {
        *reason = text_of("its segment is cut short: it ends at FIFO %d of %d", fifo, fifo_count);
        return false;
    }
    unsigned char ever_attached; /* the byte need not be a valid bool */
    memcpy(&ever_attached, &slot.ever_attached, sizeof ever_attached);
    view->ever_attached = ever_attached != 0;
    view->rings = wait_note_rings(&slot.doorbell);
    view->owner = slot.owner;
    view->routed = slot.routed;
    snprintf(view->carriers, sizeof view->carriers, "%.*s", CARRIERS_SHOWN - 1, slot.carriers);
    view->is_only_route = *(const unsigned char *)&slot.is_route && !ever_attached;
    for (size_t i = 0; i < SERVED_SHOWN; i++) {
        slot.served[i].name[sizeof slot.served[i].name - 1] = '\0';
        if (slot.served[i].core)
            view->served[view->served_count++] = slot.served[i];
    }
    view->attached_threads = slot.attached_threads;
    view->sent = view_of_traffic(&slot.sent);
    view->received = view_of_traffic(&slot.received);
    for (size_t i = 0; i < COUNTERS; i++)
        view->counters[i] = (int64_t)(counter_read(&counter_table[i], &slot) & INT64_MAX);
    take_waits(descriptor, offset + offsetof(struct fifo_slot, waits), &slot.waits, view);
    return check_field("a FIFO's owner", view->owner, 0, fifo_count - 1, reason) &&
           check_field("a count of threads", view->attached_threads, 0, INT_MAX, reason);
}

/* What happens on a route is the doing of endpoint 0's rank. */
static void bring_home(struct slot_view *home, struct slot_view *route)
{
    int kept = 0;
    for (const struct wait_note *note = route->notes; note < route->notes + route->note_count; note++) {
        if (!(note->flags & WAIT_ON_ROUTE)) {
            route->notes[kept++] = *note;
        } else if (home->note_count < NOTES_SHOWN) {
            home->notes[home->note_count] = *note;
            home->notes[home->note_count++].rings += home->rings - route->rings;
        } else {
            home->unrecorded_waits++;
        }
    }
    route->note_count = kept;
    route->is_only_route &= kept == 0;
    for (size_t i = 0; route->is_only_route && i < LENGTH_OF(home->entries); i++)
        if (route->entries[i].context && !home->entries[i].context)
            home->entries[i] = route->entries[i];
}

static bool read_process_once(int descriptor, const struct segment_header *header, struct process_view *process,
                              struct text *reason)
{
    if (!check_header(header, reason))
        return false;
    process->rank = header->process;
    process->phase = header->phase;
    process->started_at = header->started_at;
    process->created_endpoints = header->created_endpoints;
    process->first_rank = header->first_rank;
    process->death_count = header->death_count;
    memcpy(process->deaths, header->deaths, sizeof process->deaths);
    process->fifo_count = header->fifo_count;
    process->endpoint_count = (int)max_size((size_t)header->dealt_endpoints, (size_t)header->created_endpoints);
    memcpy(process->cpus, header->cpus, sizeof process->cpus - 1);
    process->slots = allocate_zeroed((size_t)process->fifo_count, sizeof *process->slots);
    for (int fifo = 0; fifo < process->fifo_count; fifo++) {
        struct slot_view *slot = &process->slots[fifo];
        if (!read_slot(descriptor, fifo, process->fifo_count, slot, reason)) {
            free(process->slots);
            return false;
        }
        slot->is_only_route &= fifo > 0 && fifo >= process->created_endpoints;
        if (fifo > 0)
            bring_home(&process->slots[0], slot);
        if (slot->owner >= process->endpoint_count) /* the process is dealing just now */
            process->endpoint_count = slot->owner + 1;
    }
    for (int i = 0; i < process->slots[0].note_count; i++) /* it changes phase only once the others have come */
        if (strcmp(process->slots[0].notes[i].call, "MPI_Finalize") == 0)
            process->phase = PHASE_FINALIZING;
    process->read_at = clock_nanoseconds();
    return true;
}

static bool deal_alike(const struct segment_header *one, const struct segment_header *other)
{
    return one->phase == other->phase && one->dealt_endpoints == other->dealt_endpoints &&
           one->created_endpoints == other->created_endpoints && one->first_rank == other->first_rank;
}

/* The process runs on meanwhile, so the slots fit a header only if it is still the same after them. */
bool segment_read_process(int descriptor, struct segment_header *header, struct process_view *process,
                          struct text *reason)
{
    for (int attempt = 1; read_process_once(descriptor, header, process, reason); attempt++) {
        struct segment_header after;
        if (attempt == READ_ATTEMPTS || !segment_read_header(descriptor, &after, reason) || deal_alike(header, &after))
            return true;
        free(process->slots);
        memcpy(header, &after, sizeof after);
    }
    return false;
}

int process_endpoint_rank(const struct process_view *process, int endpoint)
{
    if (process->created_endpoints == 0)
        return process->rank;
    return endpoint < process->created_endpoints ? process->first_rank + endpoint : -1;
}

const char *phase_name(enum phase phase)
{
    static const char *const names[] = {"starting", "one", "two", "finalizing"};
    return names[phase];
}
