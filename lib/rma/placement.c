/* Lays out a window's segment, and keeps one mapping of it in each process. */
#include "rma/placement.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"
#include "fifo/mate.h"
#include "runtime/job.h"
#include "runtime/machine.h"
#include "transfer/choice.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t placements_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table placements; /* by context */

/* More than any machine has, and small enough that sums and roundings of it do not overflow. */
#define TOO_MANY_BYTES ((size_t)1 << 60)

static bool provides_memory(const struct placement *placement)
{
    return placement->flavor == MPI_WIN_FLAVOR_ALLOCATE || placement->flavor == MPI_WIN_FLAVOR_SHARED;
}

/* Until the segment is mapped, each mate's base is its offset in it. */
static void place_memory(struct placement *placement, const struct window_terms terms[])
{
    for (int i = 0; i < placement->node_size; i++) {
        const struct window_terms *theirs = &terms[placement->node_ranks[i]];
        placement->contiguous |= placement->flavor == MPI_WIN_FLAVOR_SHARED && !theirs->noncontiguous;
        placement->alignment = max_size(placement->alignment, min_size(theirs->alignment, TOO_MANY_BYTES));
    }
    size_t end = round_up(placement->segment_bytes, placement->alignment);
    for (int i = 0; i < placement->node_size; i++) {
        const struct window_terms *theirs = &terms[placement->node_ranks[i]];
        /* Ranks share no pair of cache lines, and large parts no page, unless the standard has them adjacent. */
        size_t apart = theirs->bytes >= page_bytes() ? page_bytes() : 2 * CACHE_LINE;
        if (!placement->contiguous)
            end = round_up(end, max_size(apart, min_size(theirs->alignment, TOO_MANY_BYTES)));
        placement->sites[placement->node_ranks[i]].base = end;
        end = min_size(end + min_size(theirs->bytes, TOO_MANY_BYTES), TOO_MANY_BYTES);
    }
    placement->segment_bytes = end;
}

/* Of another process's part, if that is from MPI_Alloc_mem. */
static char *view_of_created(const struct window_terms *terms, int process)
{
    struct mate *mate = terms->is_in_heap && process != job.process ? mapped_mate_of(process) : NULL;
    return mate ? mate_view(mate, terms->base, terms->bytes) : NULL;
}

static struct placement *work_out(const struct window_terms terms[], const struct roster *roster, uint64_t context)
{
    struct placement *placement = allocate_lines(sizeof *placement + (size_t)roster->size * sizeof(struct site));
    placement->context = context;
    struct route_vote votes = {0};
    for (int rank = 0; rank < roster->size; rank++)
        votes = route_votes_merge(votes, terms[rank].route);
    placement->route = route_elected(votes);
    placement->flavor = terms[0].flavor;
    placement->alignment = page_bytes();
    placement->node_ranks = allocate_zeroed((size_t)roster->size, sizeof(int));
    for (int rank = 0; rank < roster->size; rank++) {
        int process = address_process(roster->addresses[rank]);
        bool on_node = mate_of(process) != NULL;
        char *view = view_of_created(&terms[rank], process);
        bool direct = process == job.process || (on_node && provides_memory(placement)) || view;
        /* After a death a rank may free the window alone, and then nobody must write to the program's memory. */
        bool takes_mapped_way = direct && ways_allow_mapped_windows() && (provides_memory(placement) || !job.survives);
        placement->sites[rank] = (struct site){.base = view ? (uintptr_t)view : terms[rank].base,
                                               .mapped_bytes = takes_mapped_way ? terms[rank].bytes : 0,
                                               .disp_unit = terms[rank].disp_unit,
                                               .bytes = terms[rank].bytes,
                                               .direct = direct,
                                               .takes_mapped_way = takes_mapped_way};
        if (on_node) {
            placement->node_ranks[placement->node_size++] = rank;
            placement->spans_processes |= process != job.process;
        }
    }
    placement->node_ranks = reallocate(placement->node_ranks, (size_t)placement->node_size, sizeof(int));
    placement->takes_rdma =
        !job.survives && placement->node_size < roster->size && placement->flavor != MPI_WIN_FLAVOR_DYNAMIC;
    for (int rank = 0; rank < roster->size; rank++)
        placement->takes_rdma &= terms[rank].takes_rdma;
    placement->segment_bytes = (size_t)placement->node_size * sizeof(struct control);
    if (provides_memory(placement))
        place_memory(placement, terms);
    /* One more, so that an empty last part lies inside too. */
    placement->segment_bytes = round_up(placement->segment_bytes + 1, page_bytes());
    return placement;
}

struct placement *placement_share(const struct window_terms terms[], const struct roster *roster, uint64_t context)
{
    pthread_mutex_lock(&placements_lock);
    struct placement *placement = table_get(&placements, table_key_of(context));
    if (!placement) {
        placement = work_out(terms, roster, context);
        table_set(&placements, table_key_of(context), placement);
    }
    placement->references++;
    pthread_mutex_unlock(&placements_lock);
    return placement;
}

void placement_release(struct placement *placement)
{
    pthread_mutex_lock(&placements_lock);
    bool last = --placement->references == 0;
    if (last) {
        table_remove(&placements, table_key_of(placement->context));
        if (placements.count == 0)
            table_clear(&placements);
    }
    pthread_mutex_unlock(&placements_lock);
    if (!last)
        return;
    shared_memory_unmap(&placement->segment);
    free(placement->node_ranks);
    free(placement);
}

static int map_private(size_t bytes, int protection, char **base)
{
    void *mapped = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return error_cannot_map(bytes);
    *base = mapped;
    return MPI_SUCCESS;
}

int placement_make_segment(struct placement *placement, struct shared_memory_key *key)
{
    size_t bytes = placement->segment_bytes, installed = (size_t)sysconf(_SC_PHYS_PAGES) * page_bytes();
    if (bytes > installed)
        return fail(MPI_ERR_NO_MEM, "the ranks of this node ask for at least %zu bytes, and the node has %zu", bytes,
                    installed);
    if (!placement->spans_processes) {
        placement->segment = (struct shared_memory){.bytes = bytes, .descriptor = -1};
        TRY(map_private(bytes, PROT_READ | PROT_WRITE, &placement->segment.base));
        *key = (struct shared_memory_key){.bytes = bytes};
        return MPI_SUCCESS;
    }
    struct shared_memory segment;
    TRY(shared_memory_create("weft-window", bytes, &segment));
    placement->segment = segment;
    /* Where it matters, a page goes next to the thread that first touches it. */
    TRY(shared_memory_reserve(&segment, 0, machine_has_far_memory() ? 0 : bytes));
    *key = shared_memory_key_of(&segment);
    return MPI_SUCCESS;
}

/* Moves a mapping to an address that is aligned to more than a page. */
static int realign(struct shared_memory *segment, size_t alignment)
{
    char *room = NULL;
    TRY(map_private(segment->bytes + alignment, PROT_NONE, &room));
    size_t before = round_up((uintptr_t)room, alignment) - (uintptr_t)room;
    /* Not mremap(), which UCX replaces with a version that drops the last argument. */
    if (syscall(SYS_mremap, segment->base, segment->bytes, segment->bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                room + before) == -1) {
        munmap(room, segment->bytes + alignment);
        return fail(MPI_ERR_NO_MEM, "cannot align the window's memory to %zu bytes", alignment);
    }
    if (before)
        munmap(room, before);
    munmap(room + before + segment->bytes, alignment - before);
    segment->base = room + before;
    return MPI_SUCCESS;
}

static int map_once(struct placement *placement, struct shared_memory_key key)
{
    if (!placement->segment.base) {
        struct shared_memory segment;
        TRY(mate_map(key, &segment));
        placement->segment = segment;
    }
    if ((uintptr_t)placement->segment.base % placement->alignment)
        TRY(realign(&placement->segment, placement->alignment));
    placement->controls = (struct control *)(void *)placement->segment.base;
    for (int i = 0; i < placement->node_size; i++) {
        struct site *site = &placement->sites[placement->node_ranks[i]];
        site->control = &placement->controls[i];
        if (provides_memory(placement))
            site->base += (uintptr_t)placement->segment.base;
    }
    return MPI_SUCCESS;
}

int placement_map_segment(struct placement *placement, struct shared_memory_key key)
{
    pthread_mutex_lock(&placements_lock);
    int error = placement->controls ? MPI_SUCCESS : map_once(placement, key);
    pthread_mutex_unlock(&placements_lock);
    return error;
}
