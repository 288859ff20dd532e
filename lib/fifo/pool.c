#include "fifo/pool.h"

#include "base/clock.h"
#include "base/distance.h"
#include "base/error.h"
#include "fifo/dealing.h"
#include "fifo/mailbox.h"
#include "runtime/job.h"
#include "runtime/machine.h"

#include <stdio.h>
#include <unistd.h>

/* These bound a process's lanes. The wide ones do not grow with the pool, or 512 ranks would take gigabytes. */
enum { NARROW_LANES_PER_FIFO = 32, WIDE_LANES_PER_PROCESS = 32, SHUTTLES_PER_PROCESS = 256, USUAL_PARTNERS = 4 };
enum { NARROW_LANES_OF_LARGE_POOL = 1024 }; /* its ranks share cores, and more lanes would only crowd the caches */

struct pool pool;

static _Atomic size_t lanes_end;
static _Atomic long narrow_lanes_left, wide_lanes_left, shuttles_left;

static size_t lane_bytes(size_t capacity)
{
    return round_up(ring_bytes(capacity), SEGMENT_PAGE);
}

static int choose_size(void)
{
    if (settings.fifos != SETTING_AUTO)
        return settings.fifos;
    return default_pool_size(machine_hardware_threads(), job.host_size, machine_openmp_team());
}

static void write_header(void)
{
    struct segment_header *header = pool.header = (struct segment_header *)(void *)pool.segment.base;
    header->version = SEGMENT_VERSION;
    header->pid = getpid();
    header->process = job.rank;
    header->job_size = job.size;
    header->fifo_count = pool.size;

    header->own_address = (uintptr_t)header;
    header->mailbox_name = mailbox.address.name;
    header->started_at = clock_nanoseconds();
    snprintf(header->job, sizeof header->job, "%s", job.name);
    hwloc_bitmap_list_snprintf(header->cpus, sizeof header->cpus, machine.cpus);
    atomic_store(&header->dealt_endpoints, 1);
    for (int fifo = 0; fifo < pool.size; fifo++)
        pool_slot(fifo)->doorbell.process = job.process;
    atomic_store(&header->magic, SEGMENT_MAGIC);
}

int pool_open(void)
{
    pool.size = choose_size();
    pool.uses_network = job.size > (settings.transport == TRANSPORT_UCX ? 1 : job.host_size);
    TRY(mailbox_open());

    size_t register_offset = segment_inbox_offset(pool.size, pool.size);
    lanes_end = register_offset + mates_register_bytes();
    bool is_large = pool.size > MOST_FIFOS_WITH_LARGE_INBOXES;
    narrow_lanes_left = is_large ? NARROW_LANES_OF_LARGE_POOL : (long)pool.size * NARROW_LANES_PER_FIFO;
    wide_lanes_left = WIDE_LANES_PER_PROCESS;
    shuttles_left = SHUTTLES_PER_PROCESS;
    size_t bytes = lanes_end + (size_t)shuttles_left * SHUTTLE_BYTES +
                   (size_t)narrow_lanes_left * lane_bytes(NARROW_LANE) +
                   (size_t)wide_lanes_left * lane_bytes(WIDEST_LANE);
    TRY(shared_memory_create(SEGMENT_LABEL, bytes, &pool.segment));
    TRY(shared_memory_reserve(&pool.segment, 0, segment_inbox_offset(pool.size, 0)));
    TRY(pool_reserve_inbox(0)); /* others may write to it as soon as they have met us */
    TRY(shared_memory_reserve(&pool.segment, register_offset, mates_register_bytes()));
    write_header();
    return mates_open(&pool.segment, register_offset);
}

void pool_close(void)
{
    mates_close();
    shared_memory_unmap(&pool.segment);
    mailbox_close();
    pool = (struct pool){0};
}

int pool_reserve_inbox(int fifo)
{
    return shared_memory_reserve(&pool.segment, segment_inbox_offset(pool.size, fifo), segment_inbox_bytes(pool.size));
}

void pool_place_inbox(int fifo)
{
    machine_place_near_thread(pool.segment.base + segment_inbox_offset(pool.size, fifo),
                              segment_inbox_bytes(pool.size));
}

/* A lane that goes through the caches must leave room there for the program's data, and so must all those of the
 * node together, if the other processes have as many, or each rank has its usual partners. */
size_t pool_wide_lane(void)
{
    size_t ranks = (size_t)job.host_size * (size_t)atomic_load(&pool.header->dealt_endpoints), capacity = WIDEST_LANE;
    size_t lanes =
        max_size(ranks * min_size(ranks - 1, USUAL_PARTNERS),
                 (size_t)(WIDE_LANES_PER_PROCESS + 1 - atomic_load(&wide_lanes_left)) * (size_t)job.host_size);
    while (capacity > 4 * NARROW_LANE && ((!streaming_pays && capacity > machine.private_cache_bytes / 4) ||
                                          lanes * capacity > machine.last_cache_bytes / 4))
        capacity /= 2;
    return capacity;
}

static size_t take_room(_Atomic long *left, size_t bytes)
{
    if (atomic_load(left) <= 0 || atomic_fetch_sub(left, 1) <= 0) /* those who ask again and again only read */
        return 0;
    return atomic_fetch_add(&lanes_end, bytes);
}

static size_t take_and_reserve(_Atomic long *left, size_t bytes)
{
    size_t offset = take_room(left, bytes);
    return offset && shared_memory_reserve(&pool.segment, offset, bytes) == MPI_SUCCESS ? offset : 0;
}

size_t pool_take_lane(size_t capacity)
{
    return take_and_reserve(capacity == NARROW_LANE ? &narrow_lanes_left : &wide_lanes_left, lane_bytes(capacity));
}

size_t pool_take_shuttle(void)
{
    return take_and_reserve(&shuttles_left, SHUTTLE_BYTES);
}

void *pool_provide_stage(struct stage *stage, size_t bytes)
{
    stage->offset = stage->offset ? stage->offset : take_room(&wide_lanes_left, lane_bytes(STAGE_BYTES));
    if (!stage->offset || (bytes > stage->reserved && shared_memory_reserve(&pool.segment, stage->offset, bytes)))
        return NULL;
    stage->reserved = max_size(stage->reserved, bytes);
    return pool.segment.base + stage->offset;
}
