#include "fifo/mate.h"

#include "base/core_barrier.h"
#include "base/error.h"
#include "base/memory.h"
#include "runtime/job.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

enum { BLOCKED_BITS = 64 };

struct introduction {
    struct shared_memory_key segment;
    uint64_t has_core_barrier;
};

static struct mate *mates; /* ascending by process */
static int mate_count;
static int own_place;

static int by_process(const void *process, const void *mate)
{
    return *(const int *)process - ((const struct mate *)mate)->process;
}

struct mate *mate_of(int process)
{
    return bsearch(&process, mates, (size_t)mate_count, sizeof *mates, by_process);
}

typedef ssize_t copy_call(pid_t pid, const struct iovec *local, unsigned long local_count, const struct iovec *remote,
                          unsigned long remote_count, unsigned long flags);

static bool copy_across(copy_call *copy, const struct mate *mate, char *local, uintptr_t remote, size_t bytes)
{
    for (size_t done = 0; done < bytes;) { /* one call moves less than 2 GiB */
        struct iovec here = {local + done, bytes - done}, there = {(void *)(remote + done), bytes - done};
        ssize_t moved = copy(mate->header->pid, &here, 1, &there, 1, 0);
        if (moved <= 0)
            return false;
        done += (size_t)moved;
    }
    return true;
}

bool mate_read(const struct mate *mate, void *to, uintptr_t from, size_t bytes)
{
    return copy_across(process_vm_readv, mate, to, from, bytes);
}

bool mate_write(const struct mate *mate, uintptr_t to, const void *from, size_t bytes)
{
    return copy_across(process_vm_writev, mate, (char *)from, to, bytes);
}

/* Tried for real in both directions, since either call may be denied alone. The write puts back what it read. */
static bool can_reach(const struct mate *mate)
{
    uintptr_t magic_there = mate->header->own_address + offsetof(struct segment_header, magic);
    uint64_t magic = 0;
    return settings.direct_copy == SWITCH_ON && mate_read(mate, &magic, magic_there, sizeof magic) &&
           magic == SEGMENT_MAGIC && mate_write(mate, magic_there, &magic, sizeof magic);
}

int mates_publish(const struct shared_memory *own)
{
    if (job.host_size > 1 && settings.direct_copy == SWITCH_ON && settings.transport != TRANSPORT_UCX)
        prctl(PR_SET_PTRACER, getppid(), 0, 0, 0); /* under Yama, admits the launcher's other children */
    struct introduction ours = {shared_memory_key_of(own), core_barrier_works(REACH_NODE)};
    return job_publish("segment", &ours, sizeof ours);
}

static int meet(struct mate *mate)
{
    void *published;
    size_t bytes;
    TRY(job_fetch(mate->process, "segment", &published, &bytes));
    struct introduction theirs = *(struct introduction *)published;
    free(published);
    TRY(shared_memory_map(theirs.segment, &mate->segment));
    mate->header = (struct segment_header *)(void *)mate->segment.base;
    if (atomic_load(&mate->header->magic) != SEGMENT_MAGIC || mate->header->process != mate->process)
        return fail(
            MPI_ERR_OTHER,
            "pid %d is not process %d here; the processes of a node need one pid namespace, or else WEFT_TRANSPORT=ucx",
            theirs.segment.pid, mate->process);
    mate->reachable = can_reach(mate);
    doorbell_ringers_fence |= !theirs.has_core_barrier;
    return MPI_SUCCESS;
}

int mates_meet(const struct shared_memory *own)
{
    bool apart = settings.transport == TRANSPORT_UCX;
    mate_count = apart ? 1 : job.host_size;
    mates = allocate_zeroed((size_t)mate_count, sizeof *mates);
    doorbell_ringers_fence = !core_barrier_works(REACH_NODE);
    for (int place = 0; place < mate_count; place++) {
        struct mate *mate = &mates[place];
        mate->process = apart ? job.process : job.host_processes[place];
        mate->helper_pipe = -1;
        if (mate->process != job.process) {
            TRY(meet(mate));
            continue;
        }
        own_place = place;
        mate->segment = *own;
        mate->header = (struct segment_header *)(void *)own->base;
        mate->helper_pipe = mate->header->helper_pipe;
        mate->reachable = true;
    }
    return MPI_SUCCESS;
}

void mates_part(void)
{
    for (int place = 0; place < mate_count; place++) {
        if (place == own_place)
            continue;
        shared_memory_unmap(&mates[place].segment);
        if (mates[place].helper_pipe >= 0)
            close(mates[place].helper_pipe);
    }
    free(mates);
    mates = NULL;
    mate_count = 0;
}

/* A wake-up that cannot be sent, for want of a descriptor or of the process, is left to the safety net. */
void mate_wake_helper(struct mate *mate)
{
    int known = atomic_load(&mate->helper_pipe);
    if (known < 0) {
        /* For reading too, so that a write never brings SIGPIPE. */
        int opened = descriptor_open_from(mate->header->pid, mate->header->helper_pipe, O_RDWR | O_NONBLOCK);
        if (opened < 0)
            return;
        if (atomic_compare_exchange_strong(&mate->helper_pipe, &known, opened))
            known = opened;
        else
            close(opened);
    }
    while (write(known, "", 1) < 0 && errno == EINTR) {
    }
}

/* A ring has too little room to name its sleepers, so it notes only their processes, and those modulo 64. */
void mate_want_room(struct ring *ring, struct fifo_slot *own)
{
    atomic_store(&own->wants_room, true);
    atomic_fetch_or(&ring->blocked, UINT64_C(1) << own_place % BLOCKED_BITS);
}

void mates_offer_room(struct ring *ring)
{
    uint64_t blocked = atomic_exchange(&ring->blocked, 0);
    for (int place = 0; place < mate_count; place++) {
        if (!(blocked >> place % BLOCKED_BITS & 1))
            continue;
        int endpoints = atomic_load(&mates[place].header->dealt_endpoints);
        for (int fifo = 0; fifo < endpoints; fifo++) {
            struct fifo_slot *slot = mate_slot(&mates[place], fifo);
            if (atomic_load(&slot->wants_room) && atomic_exchange(&slot->wants_room, false))
                doorbell_wake(&slot->doorbell);
        }
    }
}
