#include "transfer/reach.h"

#include "base/copy.h"
#include "fifo/heap.h"
#include "runtime/machine.h"

enum reach reach_of_peer(const struct peer *peer)
{
    if (peer->path == PATH_THREAD)
        return REACH_MAPPED;
    if (peer->path == PATH_NETWORK) /* UCX could not be made to let go of a buffer when its peer dies */
        return job.survives ? REACH_NONE : REACH_UCX;
    return peer->mate->reachable ? REACH_KERNEL : REACH_NONE;
}

enum reach reach_of_buffer(const struct peer *peer, const struct buffer *buffer)
{
    if (!buffer_is_contiguous(buffer))
        return REACH_NONE;
    if (peer->path == PATH_PROCESS && pool_holds(buffer_start(buffer)))
        return REACH_STAGED;
    if (peer->path == PATH_PROCESS && heap_holds(buffer_start(buffer), buffer_bytes(buffer)))
        return REACH_MAPPED;
    return reach_of_peer(peer);
}

struct exposure expose_buffer(const struct buffer *buffer, enum reach reach)
{
    struct exposure exposure = {.reach = reach};
    if (reach == REACH_MAPPED || reach == REACH_KERNEL)
        exposure.address = (uintptr_t)buffer_start(buffer);
    else if (reach == REACH_STAGED)
        exposure.segment_offset = (uint64_t)(buffer_start(buffer) - pool.segment.base);
    return exposure;
}

/* The path decides what counts, so nothing that came over the network is ever taken for an address. */
struct remote_memory remote_memory_of(const struct peer *owner, struct exposure exposure, size_t bytes)
{
    struct remote_memory memory = {.reach = REACH_NONE, .bytes = bytes, .mate = owner->mate};
    if (owner->path == PATH_PROCESS && !owner->mate->segment.base) /* it ended before we had mapped it */
        return memory;
    if (exposure.reach == REACH_STAGED && owner->path == PATH_PROCESS) {
        memory.reach = REACH_STAGED;
        memory.start = (uintptr_t)owner->mate->segment.base + exposure.segment_offset;
    } else if (exposure.reach == REACH_MAPPED && owner->path == PATH_PROCESS) {
        char *view = mate_view(owner->mate, exposure.address, bytes);
        memory.reach = view ? REACH_MAPPED : reach_of_peer(owner);
        memory.start = view ? (uintptr_t)view : exposure.address;
    } else if (exposure.reach == reach_of_peer(owner)) {
        memory.reach = (enum reach)exposure.reach;
        memory.start = exposure.address;
    }
    return memory;
}

bool outgrows_caches(size_t bytes)
{
    return bytes >= machine.last_cache_bytes / 2;
}

static void copy_mapped(const struct remote_memory *memory, void *to, const void *from, size_t bytes)
{
    if (streaming_pays && outgrows_caches(memory->bytes))
        copy_by_way_of_memory(to, from, bytes, KEEP_REST_OF_LINE);
    else
        copy_data(to, from, bytes);
}

bool remote_read(const struct remote_memory *memory, size_t offset, void *to, size_t bytes)
{
    if (memory->reach == REACH_KERNEL)
        return mate_read(memory->mate, to, memory->start + offset, bytes);
    copy_mapped(memory, to, (const void *)(memory->start + offset), bytes);
    return true;
}

bool remote_write(const struct remote_memory *memory, size_t offset, const void *from, size_t bytes)
{
    if (memory->reach == REACH_KERNEL)
        return mate_write(memory->mate, memory->start + offset, from, bytes);
    copy_mapped(memory, (void *)(memory->start + offset), from, bytes);
    return true;
}
