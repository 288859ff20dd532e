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
    int32_t pid, parent;    /* as the process itself sees them */
    uint64_t device, inode; /* of the segment */
};

/* A segment's register has one of these for each process of the job on the host. */
struct register_entry {
    _Atomic bool has_met_owner;
    _Atomic bool is_awaited; /* the owner wants a ring for that */
    _Atomic bool is_signed;
    struct introduction introduction; /* once signed */
};

static pthread_mutex_t meeting_lock = PTHREAD_MUTEX_INITIALIZER;
static struct introduction own_introduction;
static struct mate *mates; /* ascending by process */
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

struct mate *mate_of(int process)
{
    if (likely(job_includes(process))) {
        struct mate *mate = find_in_job(process);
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
    return round_up((size_t)job.host_size * sizeof(struct register_entry), SEGMENT_PAGE);
}

/* Siblings will not come to the mailbox, so they are admitted here. */
static void introduce_to_siblings(int descriptor)
{
    struct stat segment;
    if (mate_count == 1 || fstat(descriptor, &segment) != 0)
        return;
    own_introduction.pid = getpid();
    own_introduction.parent = getppid();
    own_introduction.device = segment.st_dev;
    own_introduction.inode = segment.st_ino;
    if (settings.direct_copy == SWITCH_ON)
        kin_admit(own_introduction.parent);
}

int mates_open(const struct shared_memory *own, size_t register_offset)
{
    bool is_apart = settings.transport == TRANSPORT_UCX;
    mate_count = is_apart ? 1 : job.host_size;
    mates = allocate_zeroed((size_t)mate_count, sizeof *mates);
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
                                              .is_met = true};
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

/* Gives a descriptor, or -1. The inode shows that the pid means the same process to us. */
static int open_siblings_segment(int process, const struct introduction *theirs)
{
    char path[64];
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", theirs->pid, theirs->segment.descriptor);
    bool is_sibling = job_includes(process) && theirs->parent == own_introduction.parent &&
                      theirs->location.node == job.location.node;
    if (!is_sibling || stat(path, &file) != 0 || file.st_dev != theirs->device || file.st_ino != theirs->inode)
        return -1;
    return descriptor_raise(open(path, O_RDWR | O_CLOEXEC));
}

/* Every pair on a host does this at the start, and the way through the mailbox costs two switches of context. */
static int map_segment(struct mate *mate, const struct introduction *theirs)
{
    int descriptor = open_siblings_segment(mate->process, theirs);
    if (descriptor < 0)
        return borrow_and_map(theirs->segment, &mate->segment, &mate->pid);
    mate->pid = theirs->pid;
    int error = shared_memory_map(descriptor, theirs->segment.bytes, &mate->segment);
    close(descriptor);
    return error;
}

static int meet(struct mate *mate, struct introduction theirs)
{
    mailbox_note(mate->process, &theirs.mailbox);
    TRY(map_segment(mate, &theirs));
    mate->header = (struct segment_header *)(void *)mate->segment.base;
    mate->register_offset = theirs.register_offset;
    mate->reachable = !memory_is_checked && !theirs.is_checked && can_reach(mate);
    if (!theirs.has_core_barrier && !doorbell_ringers_fence)
        doorbell_ringers_fence = true;
    atomic_store(&mate->is_met, true);
    return MPI_SUCCESS;
}

static struct register_entry *entry_in(const struct mate *owner, int process)
{
    struct register_entry *entries = (void *)(owner->segment.base + owner->register_offset);
    return &entries[find_in_job(process) - mates];
}

void mates_sign_register(void)
{
    struct register_entry *own = entry_in(&mates[0], job.process);
    own->introduction = own_introduction;
    atomic_store(&own->is_signed, true);
}

bool mate_has_signed(int process)
{
    return atomic_load(&mates[0].is_met) && atomic_load(&entry_in(&mates[0], process)->is_signed);
}

bool mate_has_met_us(int process)
{
    struct register_entry *entry = entry_in(find_in_job(job.process), process);
    atomic_store(&entry->is_awaited, true); /* either meet_in_job() sees this, or we see what it has stored */
    return process == job.process || atomic_load(&entry->has_met_owner);
}

static int meet_in_job(struct mate *mate)
{
    struct introduction theirs;
    if (mate_has_signed(mate->process))
        theirs = entry_in(&mates[0], mate->process)->introduction;
    else
        TRY(fetch_introduction(mate->process, &theirs));
    job_note_location(mate->process, theirs.location);
    TRY(meet(mate, theirs));
    struct register_entry *own = entry_in(mate, job.process);
    atomic_store(&own->has_met_owner, true);
    if (atomic_load(&own->is_awaited))
        doorbell_wake(&mate_slot(mate, 0)->doorbell);
    return MPI_SUCCESS;
}

int mate_meet(int process)
{
    struct mate *mate = find_in_job(process);
    pthread_mutex_lock(&meeting_lock);
    int error = atomic_load(&mate->is_met) ? MPI_SUCCESS : meet_in_job(mate);
    pthread_mutex_unlock(&meeting_lock);
    return error;
}

int mate_meet_contact(int process)
{
    struct introduction theirs;
    TRY(fetch_introduction(process, &theirs));
    struct mate *contact = allocate_zeroed(1, sizeof *contact);
    contact->process = process;
    int error = meet(contact, theirs);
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
    shared_memory_unmap(&contact->segment);
    free(contact);
}

void mates_close(void)
{
    for (int place = 0; place < mate_count; place++)
        if (mates[place].process != job.process)
            shared_memory_unmap(&mates[place].segment);
    free(mates);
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

static void wake_blocked(const struct mate *mate, uint64_t blocked)
{
    if (!(blocked & UINT64_C(1) << mate->process % BLOCKED_BITS))
        return;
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
        if (atomic_load(&mates[place].is_met))
            wake_blocked(&mates[place], blocked);
    size_t cursor = 0;
    pthread_mutex_lock(&contact_mates_lock);
    for (const struct mate *contact = table_next(&contact_mates, &cursor); contact;
         contact = table_next(&contact_mates, &cursor))
        wake_blocked(contact, blocked);
    pthread_mutex_unlock(&contact_mates_lock);
}
