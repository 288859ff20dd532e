/* Lays out a window's segment, and keeps one mapping of it in each process. */
#include "rma/layout.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"
#include "fifo/neighbour.h"
#include "runtime/job.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static pthread_mutex_t layouts_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table layouts; /* by context */

/* More than any machine has, and small enough that sums and roundings of it do not overflow. */
#define TOO_MANY_BYTES ((size_t)1 << 60)

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static bool provides_memory(const struct layout *layout)
{
    return layout->flavor == MPI_WIN_FLAVOR_ALLOCATE || layout->flavor == MPI_WIN_FLAVOR_SHARED;
}

/* Until the segment is mapped, each neighbour's base is its offset in it. */
static void place_memory(struct layout *layout, const struct offer offers[])
{
    bool contiguous = false;
    for (int i = 0; i < layout->neighbour_count; i++) {
        const struct offer *offer = &offers[layout->neighbours[i]];
        contiguous |= layout->flavor == MPI_WIN_FLAVOR_SHARED && !offer->noncontiguous;
        layout->alignment = max_size(layout->alignment, min_size(offer->alignment, TOO_MANY_BYTES));
    }
    size_t end = round_up(layout->segment_bytes, layout->alignment);
    for (int i = 0; i < layout->neighbour_count; i++) {
        const struct offer *offer = &offers[layout->neighbours[i]];
        /* Ranks share no pair of cache lines, and large parts no page, unless the standard has them adjacent. */
        size_t apart = offer->bytes >= page_bytes() ? page_bytes() : 2 * CACHE_LINE;
        if (!contiguous)
            end = round_up(end, max_size(apart, min_size(offer->alignment, TOO_MANY_BYTES)));
        layout->sites[layout->neighbours[i]].base = end;
        end = min_size(end + min_size(offer->bytes, TOO_MANY_BYTES), TOO_MANY_BYTES);
    }
    layout->segment_bytes = end;
}

static struct layout *work_out(const struct offer offers[], const struct roster *roster, uint64_t context)
{
    struct layout *layout = allocate_lines(sizeof *layout + (size_t)roster->size * sizeof(struct site));
    layout->context = context;
    layout->flavor = offers[0].flavor;
    layout->alignment = page_bytes();
    layout->neighbours = allocate_zeroed((size_t)roster->size, sizeof(int));
    for (int rank = 0; rank < roster->size; rank++) {
        int process = address_process(roster->addresses[rank]);
        bool on_node = neighbour_of(process) != NULL;
        bool direct = process == job.process || (on_node && provides_memory(layout));
        layout->sites[rank] = (struct site){.base = offers[rank].base,
                                            .direct_bytes = direct ? offers[rank].bytes : 0,
                                            .disp_unit = offers[rank].disp_unit,
                                            .bytes = offers[rank].bytes,
                                            .direct = direct};
        if (on_node) {
            layout->neighbours[layout->neighbour_count++] = rank;
            layout->spans_processes |= process != job.process;
        }
    }
    layout->neighbours = reallocate(layout->neighbours, (size_t)layout->neighbour_count, sizeof(int));
    layout->segment_bytes = (size_t)layout->neighbour_count * sizeof(struct control);
    if (provides_memory(layout))
        place_memory(layout, offers);
    layout->segment_bytes = round_up(layout->segment_bytes + 1, page_bytes()); /* an empty last part lies inside too */
    return layout;
}

struct layout *layout_share(const struct offer offers[], const struct roster *roster, uint64_t context)
{
    pthread_mutex_lock(&layouts_lock);
    struct layout *layout = table_get(&layouts, table_key_of(context));
    if (!layout) {
        layout = work_out(offers, roster, context);
        table_set(&layouts, table_key_of(context), layout);
    }
    layout->references++;
    pthread_mutex_unlock(&layouts_lock);
    return layout;
}

void layout_release(struct layout *layout)
{
    pthread_mutex_lock(&layouts_lock);
    bool last = --layout->references == 0;
    if (last) {
        table_remove(&layouts, table_key_of(layout->context));
        if (layouts.count == 0)
            table_clear(&layouts);
    }
    pthread_mutex_unlock(&layouts_lock);
    if (!last)
        return;
    if (layout->segment.base)
        shared_memory_unmap(&layout->segment);
    free(layout->neighbours);
    free(layout);
}

static int map_private(size_t bytes, int protection, char **base)
{
    void *mapped = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return fail(MPI_ERR_NO_MEM, "cannot map %zu bytes for the window: %s", bytes, strerror(errno));
    *base = mapped;
    return MPI_SUCCESS;
}

int layout_make_segment(struct layout *layout, struct shared_memory_key *key)
{
    size_t bytes = layout->segment_bytes, installed = (size_t)sysconf(_SC_PHYS_PAGES) * page_bytes();
    if (bytes > installed)
        return fail(MPI_ERR_NO_MEM, "the ranks of this node ask for at least %zu bytes, and the node has %zu", bytes,
                    installed);
    if (!layout->spans_processes) {
        layout->segment = (struct shared_memory){.bytes = bytes, .descriptor = -1};
        TRY(map_private(bytes, PROT_READ | PROT_WRITE, &layout->segment.base));
        *key = (struct shared_memory_key){.bytes = bytes};
        return MPI_SUCCESS;
    }
    struct shared_memory segment;
    TRY(shared_memory_create("weft-window", bytes, &segment));
    layout->segment = segment;
    TRY(shared_memory_reserve(&segment, 0, bytes));
    *key = shared_memory_key_of(&segment);
    return MPI_SUCCESS;
}

/* Moves a mapping to an address that is aligned to more than a page. */
static int realign(struct shared_memory *segment, size_t alignment)
{
    char *room;
    TRY(map_private(segment->bytes + alignment, PROT_NONE, &room));
    size_t before = round_up((uintptr_t)room, alignment) - (uintptr_t)room;
    void *moved = mremap(segment->base, segment->bytes, segment->bytes, MREMAP_MAYMOVE | MREMAP_FIXED, room + before);
    if (moved == MAP_FAILED) {
        munmap(room, segment->bytes + alignment);
        return fail(MPI_ERR_NO_MEM, "cannot align the window's memory to %zu bytes", alignment);
    }
    if (before)
        munmap(room, before);
    munmap(room + before + segment->bytes, alignment - before);
    segment->base = moved;
    return MPI_SUCCESS;
}

static int map_once(struct layout *layout, struct shared_memory_key key)
{
    if (!layout->segment.base) {
        struct shared_memory segment;
        TRY(shared_memory_map(key, &segment));
        layout->segment = segment;
    }
    if ((uintptr_t)layout->segment.base % layout->alignment)
        TRY(realign(&layout->segment, layout->alignment));
    layout->controls = (struct control *)(void *)layout->segment.base;
    for (int i = 0; i < layout->neighbour_count; i++) {
        struct site *site = &layout->sites[layout->neighbours[i]];
        site->control = &layout->controls[i];
        if (provides_memory(layout))
            site->base += (uintptr_t)layout->segment.base;
    }
    return MPI_SUCCESS;
}

int layout_map_segment(struct layout *layout, struct shared_memory_key key)
{
    pthread_mutex_lock(&layouts_lock);
    int error = layout->controls ? MPI_SUCCESS : map_once(layout, key);
    pthread_mutex_unlock(&layouts_lock);
    return error;
}
