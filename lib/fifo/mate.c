#include "fifo/mate.h"

#include "base/checkers.h"
#include "base/core_barrier.h"
#include "base/error.h"
#include "base/futex.h"
#include "base/memory.h"
#include "base/table.h"
#include "fifo/mailbox.h"
#include "runtime/job.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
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
};

/* The launcher is asked only about the first process of the host, in whose segment the others sign the register. */
struct signature {
    struct introduction introduction;
    _Atomic uint32_t is_written;
};

static struct introduction own_introduction;
static struct mate *mates; /* ascending by process */
static int mate_count;

/* Those of other jobs. One that is forgotten leaves zeroed pages, so that whatever still points there does no harm. */
static pthread_mutex_t guests_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table guests; /* by process */
static struct mate *forgotten;

static int by_process(const void *process, const void *mate)
{
    return *(const int *)process - ((const struct mate *)mate)->process;
}

struct mate *mate_of(int process)
{
    if (likely(job_includes(process)))
        return bsearch(&process, mates, (size_t)mate_count, sizeof *mates, by_process);
    pthread_mutex_lock(&guests_lock);
    struct mate *guest = table_get(&guests, table_key_of((uint64_t)process));
    pthread_mutex_unlock(&guests_lock);
    return guest;
}

typedef ssize_t copy_call(pid_t pid, const struct iovec *local, unsigned long local_count, const struct iovec *remote,
                          unsigned long remote_count, unsigned long flags);

static bool copy_across(copy_call *copy, struct mate *mate, char *local, uintptr_t remote, size_t bytes)
{
    for (size_t done = 0; done < bytes;) { /* one call moves less than 2 GiB */
        struct iovec here = {local + done, bytes - done}, there = {(void *)(remote + done), bytes - done};
        ssize_t moved = copy(mate->pid, &here, 1, &there, 1, 0);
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
    return round_up((size_t)job.host_size * sizeof(struct signature), SEGMENT_PAGE);
}

int mates_publish(const struct shared_memory *own, size_t register_offset)
{
    own_introduction = (struct introduction){shared_memory_key_of(own), mailbox.address, core_barrier_works(REACH_NODE),
                                             memory_is_checked,         job.location,    register_offset};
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

static int meet(struct mate *mate, struct introduction theirs)
{
    if (mate->process == job.process)
        return MPI_SUCCESS;
    mailbox_note(mate->process, &theirs.mailbox);
    TRY(borrow_and_map(theirs.segment, &mate->segment, &mate->pid));
    mate->header = (struct segment_header *)(void *)mate->segment.base;
    mate->reachable = !memory_is_checked && !theirs.is_checked && can_reach(mate);
    if (job_includes(mate->process))
        doorbell_ringers_fence |= !theirs.has_core_barrier;
    return MPI_SUCCESS;
}

static int meet_by_register(void)
{
    struct introduction first;
    TRY(fetch_introduction(mates[0].process, &first));
    TRY(meet(&mates[0], first));
    struct signature *signatures = (struct signature *)(void *)(mates[0].segment.base + first.register_offset);
    struct signature *own = &signatures[mate_of(job.process) - mates];
    own->introduction = own_introduction;
    atomic_store(&own->is_written, true);
    futex_wake_all(&own->is_written);
    for (int place = 0; place < mate_count; place++) {
        while (!atomic_load(&signatures[place].is_written))
            futex_wait(&signatures[place].is_written, false, SECONDS);
        if (place > 0)
            TRY(meet(&mates[place], signatures[place].introduction));
    }
    if (mate_count == job.size) {
        struct location *locations = allocate((size_t)job.size * sizeof *locations);
        for (int rank = 0; rank < job.size; rank++)
            locations[rank] = signatures[rank].introduction.location;
        job_set_locations(locations);
    }
    return MPI_SUCCESS;
}

int mates_meet(const struct shared_memory *own)
{
    bool apart = settings.transport == TRANSPORT_UCX;
    mate_count = apart ? 1 : job.host_size;
    mates = allocate_zeroed((size_t)mate_count, sizeof *mates);
    doorbell_ringers_fence = !core_barrier_works(REACH_NODE);
    for (int place = 0; place < mate_count; place++)
        mates[place].process = apart ? job.process : job.host_processes[place];
    struct mate *self = mate_of(job.process);
    self->segment = *own;
    self->header = (struct segment_header *)(void *)own->base;
    self->pid = getpid();
    self->reachable = true;
    TRY(meet_by_register());
    for (uint32_t loans; (loans = atomic_load(&mailbox.loans)) + 1 < (uint32_t)mate_count;)
        futex_wait(&mailbox.loans, loans, SECONDS);
    return MPI_SUCCESS;
}

int mate_meet_contact(int process)
{
    struct introduction theirs;
    TRY(fetch_introduction(process, &theirs));
    struct mate *guest = allocate_zeroed(1, sizeof *guest);
    guest->process = process;
    int error = meet(guest, theirs);
    if (error) {
        free(guest);
        return error;
    }
    pthread_mutex_lock(&guests_lock);
    table_set(&guests, table_key_of((uint64_t)process), guest);
    pthread_mutex_unlock(&guests_lock);
    return MPI_SUCCESS;
}

void mate_forget(struct mate *guest)
{
    pthread_mutex_lock(&guests_lock);
    table_remove(&guests, table_key_of((uint64_t)guest->process));
    guest->next_forgotten = forgotten;
    forgotten = guest;
    pthread_mutex_unlock(&guests_lock);
    atomic_store(&guest->reachable, false);
    if (mmap(guest->segment.base, guest->segment.bytes, PROT_READ | PROT_WRITE,
             MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) == MAP_FAILED)
        die("cannot release the shared memory of another job: %s", strerror(errno));
}

void mates_part(void)
{
    for (int place = 0; place < mate_count; place++)
        if (mates[place].process != job.process)
            shared_memory_unmap(&mates[place].segment);
    free(mates);
    mates = NULL;
    mate_count = 0;
    for (struct mate *guest; (guest = table_next(&guests, &(size_t){0}));)
        mate_forget(guest);
    table_clear(&guests);
    for (struct mate *guest; (guest = forgotten); free(guest)) {
        forgotten = guest->next_forgotten;
        shared_memory_unmap(&guest->segment);
    }
}

/* A ring has too little room to name its sleepers, so it notes only their processes, and those modulo 64. */
void mate_want_room(struct ring *ring, struct fifo_slot *own)
{
    atomic_store(&own->wants_room, true);
    atomic_fetch_or(&ring->blocked, UINT64_C(1) << job.process % BLOCKED_BITS);
}

static void offer_room(const struct mate *mate, uint64_t blocked)
{
    int endpoints = blocked >> mate->process % BLOCKED_BITS & 1 ? atomic_load(&mate->header->dealt_endpoints) : 0;
    for (int fifo = 0; fifo < endpoints; fifo++) {
        struct fifo_slot *slot = mate_slot(mate, fifo);
        if (atomic_load(&slot->wants_room) && atomic_exchange(&slot->wants_room, false))
            doorbell_wake(&slot->doorbell);
    }
}

void mates_offer_room(struct ring *ring)
{
    uint64_t blocked = atomic_exchange(&ring->blocked, 0);
    for (int place = 0; place < mate_count; place++)
        offer_room(&mates[place], blocked);
    size_t cursor = 0;
    pthread_mutex_lock(&guests_lock);
    for (const struct mate *guest; (guest = table_next(&guests, &cursor));)
        offer_room(guest, blocked);
    pthread_mutex_unlock(&guests_lock);
}
