/* Attached regions, as an array sorted by address. They never overlap, but an empty one may lie anywhere. */
#include "rma/regions.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

struct region {
    uintptr_t start;
    uintptr_t end;
};

struct regions {
    size_t count;
    size_t capacity;
    struct region *sorted;
};

/* How many regions start at or below `address`. */
static size_t count_up_to(const struct regions *regions, uintptr_t address)
{
    size_t low = 0, high = regions ? regions->count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (regions->sorted[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last region that is not empty and starts at or below `address`, or NULL. */
static const struct region *last_up_to(const struct regions *regions, uintptr_t address)
{
    for (size_t place = count_up_to(regions, address); place > 0; place--)
        if (regions->sorted[place - 1].end > regions->sorted[place - 1].start)
            return &regions->sorted[place - 1];
    return NULL;
}

static int insert(struct regions *regions, struct region region)
{
    const struct region *other = region.end > region.start ? last_up_to(regions, region.end - 1) : NULL;
    if (other && other->end > region.start)
        return fail(MPI_ERR_RMA_ATTACH, "the %zu bytes at %#zx overlap the %zu bytes that are attached at %#zx",
                    region.end - region.start, region.start, other->end - other->start, other->start);
    if (regions->count == regions->capacity) {
        regions->capacity = max_size(8, 2 * regions->capacity);
        regions->sorted = reallocate(regions->sorted, regions->capacity, sizeof region);
    }
    size_t place = count_up_to(regions, region.start);
    memmove(&regions->sorted[place + 1], &regions->sorted[place], (regions->count - place) * sizeof region);
    regions->sorted[place] = region;
    regions->count++;
    return MPI_SUCCESS;
}

int regions_attach(struct control *control, uintptr_t start, size_t bytes)
{
    if (start + bytes < start)
        return fail(MPI_ERR_RMA_ATTACH, "%zu bytes at %#zx pass the end of the address space", bytes, start);
    guard_take(control);
    if (!control->regions)
        control->regions = allocate_zeroed(1, sizeof *control->regions);
    int error = insert(control->regions, (struct region){start, start + bytes});
    guard_drop(control);
    return error;
}

int regions_detach(struct control *control, uintptr_t start)
{
    guard_take(control);
    struct regions *regions = control->regions;
    size_t after = count_up_to(regions, start);
    bool found = after > 0 && regions->sorted[after - 1].start == start;
    if (found) {
        memmove(&regions->sorted[after - 1], &regions->sorted[after], (regions->count - after) * sizeof(struct region));
        regions->count--;
    }
    guard_drop(control);
    return found ? MPI_SUCCESS : fail(MPI_ERR_RMA_ATTACH, "no attached region starts at %#zx", start);
}

void regions_clear(struct control *control)
{
    if (control->regions)
        free(control->regions->sorted);
    free(control->regions);
    control->regions = NULL;
}

/* The run may pass from one region into an adjacent one. */
static bool covers_run(const struct regions *regions, uintptr_t start, size_t bytes)
{
    for (uintptr_t end = start + bytes; start != end;) {
        const struct region *region = last_up_to(regions, start);
        if (end < start || !region || region->end <= start)
            return false;
        start = min_size(region->end, end);
    }
    return true;
}

struct coverage {
    const struct regions *regions;
    bool complete;
};

static void check_run(void *state, char *start, size_t bytes)
{
    struct coverage *coverage = state;
    coverage->complete = coverage->complete && covers_run(coverage->regions, (uintptr_t)start, bytes);
}

bool regions_cover(struct control *control, const struct buffer *buffer)
{
    MPI_Count lowest;
    size_t span;
    buffer_span(buffer, &lowest, &span);
    guard_take(control);
    struct coverage coverage = {control->regions, true};
    if (!covers_run(coverage.regions, (uintptr_t)address_plus(buffer->base, lowest), span))
        buffer_visit_runs(buffer, 0, buffer_bytes(buffer), check_run, &coverage);
    guard_drop(control);
    return coverage.complete;
}

int error_not_attached(int rank, uint64_t address, size_t bytes)
{
    return fail(MPI_ERR_RMA_RANGE, "an access of %zu bytes at %#" PRIx64 " leaves the memory that rank %d has attached",
                bytes, address, rank);
}
