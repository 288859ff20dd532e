/* Turns a wait into the note that `weft why` reads. Every walk here is bounded, so a refresh costs little beside the
 * sleep that follows it, however many requests and messages the endpoint has. */
#include "base/clock.h"
#include "base/hooks.h"
#include "progress/wait.h"
#include "protocol/message.h"
#include "watch/source_line.h"

#include <sys/syscall.h>
#include <unistd.h>

enum {
    REQUESTS_SCANNED = 4096,
    OPERATIONS_VISITED = 256,
    MESSAGES_COMPARED = 64,
    UNRECORDED = WAIT_RECORDS, /* as a place: the sleeper is only counted */
};

static_assert(WAIT_NAME_BYTES == MPI_MAX_OBJECT_NAME, "a note holds a whole name");

struct draft {
    struct wait_note note;
    const struct wait_note *earlier; /* what the record held before */
    struct endpoint *endpoint;
    struct comm_core *comm; /* of the request being visited, or NULL */
    bool is_collective;     /* likewise */
    int route;              /* of what it waits for */
    unsigned visited;
    unsigned compared;
};

/* `weft` counts processes from rank 0 of the job, so a contact's lies past the job's size. */
static address_t within_job(address_t address)
{
    int process = (address_process(address) - job.first + MAX_PROCESSES) % MAX_PROCESSES;
    return address_of(process, address_index(address));
}

static struct wait_peer peer_named(const struct draft *draft, address_t address)
{
    const struct endpoint *endpoint = draft->route ? endpoint_at(0) : draft->endpoint;
    const struct comm_core *everyone = endpoint->everyone;
    int process = address_process(address), world_rank = job_includes(process) ? process - job.first : MPI_UNDEFINED;
    return (struct wait_peer){.address = within_job(address),
                              .rank = everyone ? roster_rank_of(everyone->local, address) : world_rank};
}

static uint16_t add_object(struct wait_note *note, const struct comm_core *comm)
{
    if (!comm)
        return WAIT_OBJECTS;
    uint16_t place = 0;
    while (place < note->object_count && note->objects[place].context != comm->context)
        place++;
    if (place == note->object_count && place < WAIT_OBJECTS) {
        struct wait_object *object = &note->objects[note->object_count++];
        object->context = comm->context;
        object->size = comm->is_inter ? comm->size + comm->remote_size : comm->size;
        object->is_window = comm->kind == OBJECT_WIN;
        memcpy(object->name, comm->name, strnlen(comm->name, sizeof object->name - 1));
    }
    return place;
}

/* False if the runs are used up. */
static bool add_member_row(struct wait_members *members, address_t first, uint32_t width)
{
    if (members->run_count > 0) {
        struct member_run *run = &members->runs[members->run_count - 1];
        if (run->width == width && run->rows == 1)
            run->stride = (int64_t)(first - run->first);
        if (run->width == width && first == run->first + run->rows * (address_t)run->stride) {
            run->rows++;
            return true;
        }
    }
    if (members->run_count == WAIT_MEMBER_RUNS)
        return false;
    members->runs[members->run_count++] = (struct member_run){.first = first, .width = width, .rows = 1};
    return true;
}

static void add_member_roster(struct wait_members *members, const struct roster *roster)
{
    members->count += roster->size;
    for (int rank = 0, end; rank < roster->size; rank = end) {
        end = rank + 1;
        while (end < roster->size && roster->addresses[end] == roster->addresses[end - 1] + 1)
            end++;
        if (!add_member_row(members, within_job(roster->addresses[rank]), (uint32_t)(end - rank)))
            return;
    }
}

/* This walk grows with the group, so the record keeps the result from one wait to the next. */
static void add_members(struct draft *draft, uint64_t context)
{
    const struct comm_core *comm = draft->comm;
    struct wait_members *members = &draft->note.members;
    bool both_sides = comm->is_inter && context % SPACE_LOCAL_SIDE != SPACE_ONE_GROUP_COLLECTIVES;
    if (both_sides)
        draft->note.flags |= WAIT_BETWEEN_GROUPS;
    members->identity = comm->local->hash + (both_sides ? comm->remote->hash : 0);
    if (draft->earlier->members.count > 0 && draft->earlier->members.identity == members->identity) {
        *members = draft->earlier->members;
        return;
    }
    add_member_roster(members, comm->local);
    if (both_sides)
        add_member_roster(members, comm->remote);
}

/* Once half the list is taken, operations that differ only in their tags share a place, to leave room for peers. */
static struct wait_operation *find_like(struct wait_note *note, const struct wait_operation *operation)
{
    bool tags_matter = note->operation_count < WAIT_OPERATIONS / 2 || operation->flags & OPERATION_COLLECTIVE;
    for (struct wait_operation *listed = note->operations; listed < note->operations + note->operation_count; listed++)
        if (listed->peer.address == operation->peer.address && listed->context == operation->context &&
            listed->flags == operation->flags && (listed->tag == operation->tag || !tags_matter))
            return listed;
    return NULL;
}

static uint16_t flags_of_operation(const struct draft *draft, const address_t *address, bool sending)
{
    uint16_t flags = sending ? OPERATION_SENDS : 0;
    if (!address)
        flags |= OPERATION_ANY_SOURCE;
    if (draft->is_collective)
        flags |= OPERATION_COLLECTIVE;
    else if (draft->comm && draft->comm->kind == OBJECT_WIN)
        flags |= OPERATION_ONE_SIDED;
    return flags;
}

/* `address` is NULL for a receive from any source. */
static void add_operation(struct draft *draft, const address_t *address, const struct envelope *envelope, bool sending)
{
    struct wait_note *note = &draft->note;
    struct comm_core *comm = draft->comm;
    draft->visited++;
    if (draft->visited > OPERATIONS_VISITED) {
        note->flags |= WAIT_HAS_MORE;
        return;
    }
    struct wait_operation operation = {
        .context = envelope->context & ~(uint64_t)SPACE_LOCAL_SIDE, /* one collective uses both */
        .peer = {.address = address ? within_job(*address) : 0, .rank = -1},
        .comm_rank = -1,
        .tag = tag_without_fingerprint(envelope),
        .count = 1,
        .flags = flags_of_operation(draft, address, sending),
    };
    struct wait_operation *like = find_like(note, &operation);
    if (like) {
        like->count++;
        return;
    }
    if (note->operation_count == WAIT_OPERATIONS) {
        note->flags |= WAIT_HAS_MORE;
        return;
    }
    if (address)
        operation.peer = peer_named(draft, *address);
    if (address && comm && !draft->is_collective)
        operation.comm_rank = roster_rank_of(comm->remote, *address);
    if (comm && draft->is_collective && note->members.count == 0)
        add_members(draft, envelope->context);
    operation.object = add_object(note, comm);
    note->operations[note->operation_count++] = operation;
}

static void visit_operation(void *state, const struct peer *peer, const struct envelope *envelope, bool sending)
{
    struct draft *draft = state;
    address_t address = peer ? peer->address - (address_t)draft->route : 0;
    if (sending && peer && peer->throttled)
        draft->note.flags |= WAIT_FOR_BUDGET;
    add_operation(draft, peer ? &address : NULL, envelope, sending);
}

static void add_request(struct draft *draft, const struct request *request)
{
    unsigned visited_before = draft->visited;
    /* Another endpoint's request is under a lock that we do not hold. */
    if (request->endpoint == draft->endpoint) {
        draft->comm = request->comm;
        draft->route = request->comm ? request->comm->route : 0;
        draft->is_collective = request->class->is_collective;
        add_object(&draft->note, request->comm);
        if (request->class->visit_awaited)
            request->class->visit_awaited(request, visit_operation, draft);
    }
    if (draft->visited == visited_before)
        draft->note.flags |= WAIT_HAS_OPAQUE;
}

static bool is_pending(MPI_Request handle)
{
    return !handle_is_predefined(handle) && request_state((const struct request *)handle) == REQUEST_ACTIVE;
}

static void add_requests(struct draft *draft, const struct awaited *awaited)
{
    struct wait_note *note = &draft->note;
    uint32_t count = (uint32_t)awaited->request_count, pending = 0;
    while (note->requests_passed < count && !is_pending(awaited->requests[note->requests_passed]))
        note->requests_passed++;
    for (uint32_t i = note->requests_passed; i < count; i++) {
        if (i - note->requests_passed == REQUESTS_SCANNED || draft->visited > OPERATIONS_VISITED) {
            note->flags |= WAIT_HAS_MORE;
            break;
        }
        if (is_pending(awaited->requests[i])) {
            add_request(draft, (const struct request *)awaited->requests[i]);
            pending++;
        }
    }
    if (awaited->any_will_do && (pending > 1 || note->flags & WAIT_HAS_MORE))
        note->flags |= WAIT_ANY_WILL_DO;
}

static void add_peer_of_comm(struct draft *draft, const struct awaited *awaited)
{
    struct comm_core *comm = awaited->comm;
    bool is_rank = awaited->peer >= 0 && awaited->peer < comm->remote_size;
    struct envelope pattern = {.context = comm->context, .source = awaited->peer, .tag = awaited->tag};
    draft->comm = comm;
    draft->route = comm->route;
    add_operation(draft, is_rank ? &comm->remote->addresses[awaited->peer] : NULL, &pattern, false);
}

static enum miss how_it_misses(const struct wait_operation *receive, const struct arrival *arrival, address_t from)
{
    const struct envelope *envelope = &arrival->unexpected.envelope;
    if (receive->flags & ~OPERATION_ANY_SOURCE || receive->context % SPACE_COUNT != SPACE_MESSAGES ||
        envelope->context % SPACE_COUNT != SPACE_MESSAGES)
        return MISS_NONE;
    bool comm_fits = receive->context == envelope->context;
    bool source_fits = receive->flags & OPERATION_ANY_SOURCE || receive->peer.address == within_job(from);
    bool tag_fits = receive->tag < 0 || receive->tag == envelope->tag;
    if (comm_fits + source_fits + tag_fits != 2)
        return MISS_NONE;
    if (!tag_fits)
        return MISS_TAG;
    return comm_fits ? MISS_SOURCE : MISS_COMMUNICATOR;
}

static bool compare_message(struct unexpected *message, void *state)
{
    struct draft *draft = state;
    struct wait_note *note = &draft->note;
    const struct arrival *arrival = CONTAINER_OF(message, struct arrival, unexpected);
    address_t from = arrival->from->address - (address_t)draft->route;
    for (uint32_t i = 0; i < note->operation_count; i++) {
        enum miss miss = how_it_misses(&note->operations[i], arrival, from);
        if (miss > note->near_miss.differs)
            note->near_miss = (struct near_miss){
                .differs = miss, .operation = i, .from = peer_named(draft, from), .tag = message->envelope.tag};
    }
    draft->compared++;
    return note->near_miss.differs != MISS_TAG && draft->compared < MESSAGES_COMPARED;
}

/* Called on both sides of a change. Acquire and release keep the change between the two, for `weft`, which reads the
 * version with each of its copies. */
static void step_version(struct wait_record *record)
{
    atomic_fetch_add_explicit(&record->version, 1, memory_order_acq_rel);
}

static void count_unrecorded(struct wait_records *waits, int change)
{
    atomic_fetch_add_explicit(&waits->unrecorded, change, memory_order_relaxed); /* `weft` only samples it */
}

/* A sleeper that had none tries again, since a record may have come free. */
static bool take_record(int *held, struct wait_records *waits)
{
    int place = 0;
    while (place < WAIT_RECORDS && waits->records[place].note.since)
        place++;
    count_unrecorded(waits, (place == UNRECORDED) - (*held == UNRECORDED));
    *held = place;
    return place != UNRECORDED;
}

static int32_t own_thread_id(void)
{
    static THREAD_LOCAL int32_t id;
    if (!id)
        id = (int32_t)syscall(SYS_gettid);
    return id;
}

void wait_report(struct endpoint *endpoint, const struct awaited *awaited, int *place)
{
    struct wait_records *waits = &endpoint->slot->waits;
    bool is_new = *place < 0 || *place == UNRECORDED;
    if (is_new && !take_record(place, waits))
        return;

    struct wait_record *record = &waits->records[*place];
    struct draft draft = {.earlier = &record->note, .endpoint = endpoint};
    struct wait_note *note = &draft.note;
    note->since = is_new ? clock_nanoseconds() : record->note.since;
    note->requests_passed = is_new || record->note.flags & WAIT_POLLS ? 0 : record->note.requests_passed;
    note->rings = wait_note_rings(&endpoint->slot->doorbell);
    note->thread = own_thread_id();
    bool polls = awaited && awaited->polling_call;
    const char *call = polls ? awaited->polling_call : thread_self()->call;
    note->stack = is_new || polls ? call_stack_here() : record->note.stack;
    if (polls) {
        note->flags |= WAIT_POLLS;
        note->since = current_thread->polling_since;
        note->seen_at = clock_nanoseconds();
    }
    if (call)
        memcpy(note->call, call, strnlen(call, sizeof note->call - 1));

    if (awaited && awaited->request_count > 0)
        add_requests(&draft, awaited);
    else if (awaited && awaited->comm)
        add_peer_of_comm(&draft, awaited);
    if (draft.route)
        note->flags |= WAIT_ON_ROUTE;
    if (note->operation_count > 0)
        matcher_visit_unexpected(&endpoint->matcher, compare_message, &draft);
    if (note->members.count == 0)
        note->members = record->note.members; /* for the next collective */

    /* Mostly nothing has changed, and then a process that is stopped just now leaves no half-written note. */
    if (memcmp(note, &record->note, sizeof *note) != 0) {
        step_version(record);
        record->note = *note;
        step_version(record);
    }
}

void wait_report_withdraw(struct endpoint *endpoint, int *place)
{
    struct wait_records *waits = &endpoint->slot->waits;
    if (*place == UNRECORDED) {
        count_unrecorded(waits, -1);
    } else if (*place >= 0) {
        struct wait_record *record = &waits->records[*place];
        step_version(record);
        record->note.since = 0;
        step_version(record);
    }
    *place = -1;
}
