#include "fifo/mate.h"

#include "base/checkers.h"
#include "base/core_barrier.h"
#include "base/descriptors.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"
#include "fifo/mailbox.h"
#include "runtime/job.h"
#include "runtime/kin.h"
#include "scheduler/scheduler.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BLOCKED_BITS = 64 };

struct introduction {
    struct shared_memory_key segment;
    struct mailbox_address mailbox;
    uint32_t has_core_barrier;
    uint32_t is_checked;
    struct location location;
    uint64_t register_offset;
    int32_t pid, parent;   /* as the process itself sees them */
    struct open_file file; /* the segment */
};

/* A segment's register has one of these for each process of the job on the host. */
struct register_entry {
    _Atomic bool has_met_owner;
    _Atomic bool is_awaited; /* the owner wants a ring for that */
    _Atomic bool is_signed;
    struct introduction introduction; /* once signed */
};

struct host_register {
    _Atomic int signatures;
    struct register_entry entries[];
};

static pthread_mutex_t meeting_lock = PTHREAD_MUTEX_INITIALIZER;
static struct introduction own_introduction;
static struct mate *mates;                 /* ascending by process */
static struct introduction *introductions; /* of each, once it is met */
static int mate_count;

/* Those of other jobs. */
static pthread_mutex_t contact_mates_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table contact_mates; /* by process */

static int by_process(const void *process, const void *mate)
{
    return *(const int *)process - ((const struct mate *)mate)->process;
}

static struct mate *find_in_job(int process)
{
    return bsearch(&process, mates, (size_t)mate_count, sizeof *mates, by_process);
}

static struct host_register *register_of(const struct mate *owner)
{
    return (struct host_register *)(void *)(owner->segment.base + owner->register_offset);
}

static struct register_entry *entry_in(const struct mate *owner, int process)
{
    return &register_of(owner)->entries[find_in_job(process) - mates];
}

bool mate_has_signed(int process)
{
    return atomic_load(&mates[0].is_mapped) && atomic_load(&entry_in(&mates[0], process)->is_signed);
}

bool mates_have_all_signed(void)
{
    return atomic_load(&mates[0].is_mapped) && atomic_load(&register_of(&mates[0])->signatures) == mate_count;
}

static void take_introduction(struct mate *mate, const struct introduction *theirs)
{
    mailbox_note(mate->process, &theirs->mailbox);
    mate->register_offset = theirs->register_offset;
    if (!theirs->has_core_barrier && !doorbell_ringers_fence)
        doorbell_ringers_fence = true;
    atomic_store(&mate->is_met, true);
}

static void introduce_in_job(struct mate *mate, const struct introduction *theirs)
{
    pthread_mutex_lock(&meeting_lock);
    if (!atomic_load(&mate->is_met)) {
        introductions[mate - mates] = *theirs;
        job_note_location(mate->process, theirs->location);
        take_introduction(mate, theirs);
    }
    pthread_mutex_unlock(&meeting_lock);
}

/* A packet may come from one that has read the register before we have. */
struct mate *mate_of(int process)
{
    if (likely(job_includes(process))) {
        struct mate *mate = find_in_job(process);
        if (mate && !atomic_load(&mate->is_met) && mate_has_signed(process))
            introduce_in_job(mate, &entry_in(&mates[0], process)->introduction);
        return mate && atomic_load(&mate->is_met) ? mate : NULL;
    }
    pthread_mutex_lock(&contact_mates_lock);
    struct mate *contact = table_get(&contact_mates, table_key_of((uint64_t)process));
    pthread_mutex_unlock(&contact_mates_lock);
    return contact;
}

typedef ssize_t copy_call(pid_t pid, const struct iovec *local, unsigned long local_count, const struct iovec *remote,
                          unsigned long remote_count, unsigned long flags);

static bool copy_across(copy_call *copy, struct mate *mate, char *local, uintptr_t remote, size_t bytes)
{
    for (size_t done = 0; done < bytes;) { /* one call moves less than 2 GiB */
        struct iovec here = {local + done, bytes - done}, there = {(void *)(remote + done), bytes - done};
        bool were_allowed = scheduler_allow_syscalls();
        ssize_t moved = copy(mate->pid, &here, 1, &there, 1, 0);
        scheduler_trap_syscalls(were_allowed);
        if (moved < 0 && errno == EPERM)
            atomic_store(&mate->reachable, false);
        if (moved <= 0)
            return false;
        done += (size_t)moved;
    }
    return true;
}

bool mate_read(struct mate *mate, void *to, uintptr_t from, size_t bytes)
{
    return copy_across(process_vm_readv, mate, to, from, bytes);
}

bool mate_write(struct mate *mate, uintptr_t to, const void *from, size_t bytes)
{
    return copy_across(process_vm_writev, mate, (char *)from, to, bytes);
}

/* Tried for real in both directions, since either call may be denied alone. The write puts back what it read. */
static bool can_reach(struct mate *mate)
{
    uintptr_t magic_there = mate->header->own_address + offsetof(struct segment_header, magic);
    uint64_t magic = 0;
    return settings.direct_copy == SWITCH_ON && mate->pid > 0 && mate_read(mate, &magic, magic_there, sizeof magic) &&
           magic == SEGMENT_MAGIC && mate_write(mate, magic_there, &magic, sizeof magic);
}

struct shared_memory_key shared_memory_key_of(const struct shared_memory *memory)
{
    return (struct shared_memory_key){job.process, memory->descriptor, memory->bytes};
}

static int borrow_and_map(struct shared_memory_key key, struct shared_memory *memory, pid_t *pid)
{
    int descriptor;
    TRY(mailbox_borrow(key.process, key.descriptor, &descriptor, pid));
    int error = shared_memory_map(descriptor, key.bytes, memory);
    close(descriptor);
    return error;
}

int mate_map(struct shared_memory_key key, struct shared_memory *memory)
{
    pid_t pid;
    return borrow_and_map(key, memory, &pid);
}

size_t mates_register_bytes(void)
{
    return round_up(sizeof(struct host_register) + (size_t)job.host_size * sizeof(struct register_entry), SEGMENT_PAGE);
}

/* Siblings will not come to the mailbox, so they are admitted here. */
static void introduce_to_siblings(int descriptor)
{
    struct stat segment;
    if (mate_count == 1 || fstat(descriptor, &segment) != 0)
        return;
    own_introduction.pid = getpid();
    own_introduction.parent = getppid();
    own_introduction.file = (struct open_file){descriptor, segment.st_dev, segment.st_ino};
    if (settings.direct_copy == SWITCH_ON)
        kin_admit(own_introduction.parent);
}

int mates_open(const struct shared_memory *own, size_t register_offset)
{
    bool is_apart = settings.transport == TRANSPORT_UCX;
    mate_count = is_apart ? 1 : job.host_size;
    mates = allocate_zeroed((size_t)mate_count, sizeof *mates);
    introductions = allocate_zeroed((size_t)mate_count, sizeof *introductions);
    for (int place = 0; place < mate_count; place++)
        mates[place].process = is_apart ? job.process : job.host_processes[place];
    doorbell_ringers_fence = !core_barrier_works(REACH_NODE);
    job_note_location(job.process, job.location);

    *find_in_job(job.process) = (struct mate){.process = job.process,
                                              .segment = *own,
                                              .header = (struct segment_header *)(void *)own->base,
                                              .register_offset = register_offset,
                                              .pid = getpid(),
                                              .reachable = true,
                                              .is_met = true,
                                              .is_mapped = true};
    own_introduction = (struct introduction){.segment = shared_memory_key_of(own),
                                             .mailbox = mailbox.address,
                                             .has_core_barrier = core_barrier_works(REACH_NODE),
                                             .is_checked = memory_is_checked,
                                             .location = job.location,
                                             .register_offset = register_offset};
    introduce_to_siblings(own->descriptor);
    return job_publish("segment", &own_introduction, sizeof own_introduction);
}

static int fetch_introduction(int process, struct introduction *theirs)
{
    void *published;
    size_t bytes;
    TRY(job_fetch(process, "segment", &published, &bytes));
    *theirs = *(struct introduction *)published;
    free(published);
    return MPI_SUCCESS;
}

int fetch_location(int process, struct location *location)
{
    struct introduction theirs;
    TRY(fetch_introduction(process, &theirs));
    *location = theirs.location;
    return MPI_SUCCESS;
}

/* Gives a descriptor, or -1. */
static int open_file_of(pid_t pid, struct open_file wanted)
{
    char path[64];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)pid, wanted.descriptor);
    if (stat(path, &file) != 0 || file.st_dev != wanted.device || file.st_ino != wanted.inode)
        return -1;
    return descriptor_raise(open(path, O_RDWR | O_CLOEXEC));
}

static bool is_sibling(int process, const struct introduction *theirs)
{
    return job_includes(process) && theirs->parent == own_introduction.parent &&
           theirs->location.node == job.location.node;
}

/* Not through the mailbox, since two helpers that asked each other would both wait. */
static char *map_chunk(const struct mate *mate, const struct heap_chunk *chunk)
{
    struct shared_memory view = {.base = MAP_FAILED};
    int descriptor = open_file_of(mate->pid, chunk->file);
    if (descriptor < 0)
        return MAP_FAILED;
    if (shared_memory_map(descriptor, chunk->bytes, &view) == MPI_SUCCESS)
        madvise(view.base, view.bytes, MADV_DONTDUMP); /* or a core file would fill all its holes */
    close(descriptor);
    return view.base;
}

char *mate_view(struct mate *mate, uintptr_t address, size_t bytes)
{
    int place = heap_chunk_of(mate->header, address, bytes);
    if (place == NO_CHUNK || settings.direct_copy != SWITCH_ON || memory_is_checked)
        return NULL;
    const struct heap_chunk *chunk = &mate->header->chunks[place];
    if (unlikely(!atomic_load(&mate->views[place]))) {
        char *view = map_chunk(mate, chunk);
        if (!atomic_compare_exchange_strong(&mate->views[place], &(char *){NULL}, view) && view != MAP_FAILED)
            munmap(view, chunk->bytes);
    }
    char *view = atomic_load(&mate->views[place]);
    return view == MAP_FAILED ? NULL : view + (address - chunk->address);
}

static void unmap_all_of(struct mate *mate)
{
    for (int place = 0; place < HEAP_CHUNKS; place++)
        if (mate->views[place] && mate->views[place] != MAP_FAILED)
            munmap(mate->views[place], mate->header->chunks[place].bytes);
    shared_memory_unmap(&mate->segment);
}

/* The way through the mailbox costs two switches of context. */
static int open_and_map(struct mate *mate, const struct introduction *theirs)
{
    int descriptor = is_sibling(mate->process, theirs) ? open_file_of(theirs->pid, theirs->file) : -1;
    if (descriptor < 0)
        return borrow_and_map(theirs->segment, &mate->segment, &mate->pid);
    mate->pid = theirs->pid;
    int error = shared_memory_map(descriptor, theirs->segment.bytes, &mate->segment);
    close(descriptor);
    return error;
}

/* It may wait for the mate, and so holds no lock meanwhile. If several threads come at once, the first to finish
 * counts. */
static int map_segment(struct mate *mate, const struct introduction *theirs)
{
    if (likely(atomic_load(&mate->is_mapped)))
        return MPI_SUCCESS;
    struct mate found = {.process = mate->process};
    TRY(open_and_map(&found, theirs));
    found.header = (struct segment_header *)(void *)found.segment.base;
    bool is_reachable = !memory_is_checked && !theirs->is_checked && can_reach(&found);
    pthread_mutex_lock(&meeting_lock);
    if (atomic_load(&mate->is_mapped)) {
        shared_memory_unmap(&found.segment);
    } else {
        mate->segment = found.segment;
        mate->header = found.header;
        mate->pid = found.pid;
        atomic_store(&mate->reachable, is_reachable);
        atomic_store(&mate->is_mapped, true);
    }
    pthread_mutex_unlock(&meeting_lock);
    return MPI_SUCCESS;
}

struct mate *mapped_mate_of(int process)
{
    struct mate *mate = mate_of(process);
    if (!mate || likely(atomic_load(&mate->is_mapped)))
        return mate;
    int error = map_segment(mate, &introductions[mate - mates]);
    if (error == MPI_SUCCESS)
        return mate;
    if (!mailbox_wake_helper(process))
        return NULL;
    char cause[MPI_MAX_ERROR_STRING];
    error_describe(error, cause);
    die("cannot reach process %d: %s", job_rank_of(process), cause);
}

void mates_map_all(void)
{
    for (int place = 0; place < mate_count; place++)
        mapped_mate_of(mates[place].process);
}

void mates_sign_register(void)
{
    struct register_entry *own = entry_in(&mates[0], job.process);
    if (atomic_load(&own->is_signed))
        return;
    own->introduction = own_introduction;
    atomic_store(&own->is_signed, true);
    if (atomic_fetch_add(&register_of(&mates[0])->signatures, 1) + 1 < mate_count)
        return;
    for (int place = 0; place < mate_count; place++) {
        const struct mate *mate = mapped_mate_of(mates[place].process);
        if (mate)
            doorbell_wake(&mate_slot(mate, 0)->doorbell);
    }
}

/* A stranger admits us to its memory as it lends us its segment, so that cannot wait for the first message. */
int mates_read_register(void)
{
    for (int place = 0; place < mate_count; place++) {
        struct mate *mate = mate_of(mates[place].process);
        if (mate->process != job.process && !is_sibling(mate->process, &introductions[place]))
            TRY(map_segment(mate, &introductions[place]));
    }
    return MPI_SUCCESS;
}

bool mate_knows_us(int process)
{
    struct register_entry *entry = entry_in(find_in_job(job.process), process);
    atomic_store(&entry->is_awaited, true); /* either mate_meet() sees this, or we see what it has stored */
    return process == job.process || atomic_load(&entry->has_met_owner) || (!job.survives && mates_have_all_signed());
}

int mate_meet(int process)
{
    struct mate *mate = find_in_job(process);
    if (!mate_of(process)) {
        struct introduction theirs;
        TRY(fetch_introduction(process, &theirs));
        introduce_in_job(mate, &theirs);
    }
    TRY(map_segment(mate, &introductions[mate - mates]));
    struct register_entry *own = entry_in(mate, job.process);
    atomic_store(&own->has_met_owner, true);
    if (atomic_load(&own->is_awaited))
        doorbell_wake(&mate_slot(mate, 0)->doorbell);
    return MPI_SUCCESS;
}

int mate_meet_contact(int process)
{
    struct introduction theirs;
    TRY(fetch_introduction(process, &theirs));
    struct mate *contact = allocate_zeroed(1, sizeof *contact);
    contact->process = process;
    take_introduction(contact, &theirs);
    int error = map_segment(contact, &theirs);
    if (error) {
        free(contact);
        return error;
    }
    pthread_mutex_lock(&contact_mates_lock);
    table_set(&contact_mates, table_key_of((uint64_t)process), contact);
    pthread_mutex_unlock(&contact_mates_lock);
    return MPI_SUCCESS;
}

void mate_forget(struct mate *contact)
{
    pthread_mutex_lock(&contact_mates_lock);
    table_remove(&contact_mates, table_key_of((uint64_t)contact->process));
    pthread_mutex_unlock(&contact_mates_lock);
    mailbox_forget(contact->process);
    unmap_all_of(contact);
    free(contact);
}

void mates_close(void)
{
    for (int place = 0; place < mate_count; place++)
        if (mates[place].process != job.process)
            unmap_all_of(&mates[place]);
    free(mates);
    free(introductions);
    mates = NULL;
    mate_count = 0;
    while (contact_mates.count > 0)
        mate_forget(table_next(&contact_mates, &(size_t){0}));
    table_clear(&contact_mates);
}

/* A ring has too little room to name its sleepers, so it notes only their processes, and those modulo 64. */
void mate_want_room(struct ring *ring, struct fifo_slot *own)
{
    atomic_store(&own->wants_room, true);
    atomic_fetch_or(&ring->blocked, UINT64_C(1) << job.process % BLOCKED_BITS);
}

static bool may_be_among(uint64_t blocked, int process)
{
    return blocked & UINT64_C(1) << process % BLOCKED_BITS;
}

static void wake_blocked(const struct mate *mate)
{
    int endpoints = atomic_load(&mate->header->dealt_endpoints);
    for (int fifo = 0; fifo < endpoints; fifo++) {
        struct fifo_slot *slot = mate_slot(mate, fifo);
        if (atomic_load(&slot->wants_room) && atomic_exchange(&slot->wants_room, false))
            doorbell_wake(&slot->doorbell);
    }
}

void mates_wake_blocked(struct ring *ring)
{
    uint64_t blocked = atomic_exchange(&ring->blocked, 0);
    for (int place = 0; place < mate_count; place++)
        if (may_be_among(blocked, mates[place].process) && mapped_mate_of(mates[place].process))
            wake_blocked(&mates[place]);
    size_t cursor = 0;
    pthread_mutex_lock(&contact_mates_lock);
    for (const struct mate *contact = table_next(&contact_mates, &cursor); contact;
         contact = table_next(&contact_mates, &cursor))
        if (may_be_among(blocked, contact->process))
            wake_blocked(contact);
    pthread_mutex_unlock(&contact_mates_lock);
}
