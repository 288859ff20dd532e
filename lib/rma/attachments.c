/* Attached regions. Those with bytes never overlap, and form a tree. An empty one may lie anywhere, and many times. */
#include "rma/attachments.h"

#include "base/memory.h"
#include "base/table.h"

#include <inttypes.h>
#include <search.h>

struct attachment {
    uintptr_t start;
    uintptr_t end;
};

struct attachments {
    void *tree;         /* of tsearch() */
    struct table empty; /* by address: how many, in place of a pointer */
};

/* Regions that overlap are equal. */
static int compare(const void *first, const void *second)
{
    const struct attachment *one = first, *other = second;
    return (one->start >= other->end) - (one->end <= other->start);
}

static struct attachment *overlapping(const struct attachments *attachments, struct attachment region)
{
    struct attachment **node = attachments ? tfind(&region, &attachments->tree, compare) : NULL;
    return node ? *node : NULL;
}

static struct attachment *holding(const struct attachments *attachments, uintptr_t address)
{
    return address == UINTPTR_MAX ? NULL : overlapping(attachments, (struct attachment){address, address + 1});
}

/* False if there is none to take away. */
static bool count_empty(struct attachments *attachments, uintptr_t start, intptr_t change)
{
    intptr_t count = (intptr_t)table_get(&attachments->empty, table_key_of(start)) + change;
    if (count > 0)
        table_set(&attachments->empty, table_key_of(start), (void *)count);
    else if (count == 0)
        table_remove(&attachments->empty, table_key_of(start));
    return count >= 0;
}

static int insert(struct attachments *attachments, struct attachment region)
{
    if (region.start == region.end) {
        count_empty(attachments, region.start, 1);
        return MPI_SUCCESS;
    }
    const struct attachment *other = overlapping(attachments, region);
    if (other)
        return fail(MPI_ERR_RMA_ATTACH, "the %zu bytes at %#zx overlap the %zu bytes that are attached at %#zx",
                    region.end - region.start, region.start, other->end - other->start, other->start);
    struct attachment *kept = allocate(sizeof *kept);
    *kept = region;
    if (tsearch(kept, &attachments->tree, compare))
        return MPI_SUCCESS;
    free(kept);
    return fail(MPI_ERR_NO_MEM, "there is no memory to note one more region");
}

int attachments_attach(struct control *control, uintptr_t start, size_t bytes)
{
    if (start + bytes < start)
        return fail(MPI_ERR_RMA_ATTACH, "%zu bytes at %#zx pass the end of the address space", bytes, start);
    guard_take(control);
    if (!control->attachments)
        control->attachments = allocate_zeroed(1, sizeof *control->attachments);
    int error = insert(control->attachments, (struct attachment){start, start + bytes});
    guard_drop(control);
    return error;
}

static bool take_out(struct attachments *attachments, uintptr_t start)
{
    if (count_empty(attachments, start, -1))
        return true;
    struct attachment *region = holding(attachments, start);
    if (!region || region->start != start)
        return false;
    tdelete(region, &attachments->tree, compare);
    free(region);
    return true;
}

int attachments_detach(struct control *control, uintptr_t start)
{
    guard_take(control);
    bool found = control->attachments && take_out(control->attachments, start);
    guard_drop(control);
    return found ? MPI_SUCCESS : fail(MPI_ERR_RMA_ATTACH, "no attached region starts at %#zx", start);
}

void attachments_clear(struct control *control)
{
    if (!control->attachments)
        return;
    tdestroy(control->attachments->tree, free);
    table_clear(&control->attachments->empty);
    free(control->attachments);
    control->attachments = NULL;
}

/* The run may pass from one region into an adjacent one. */
static bool covers_run(const struct attachments *attachments, uintptr_t start, size_t bytes)
{
    for (uintptr_t end = start + bytes; start != end;) {
        const struct attachment *region = holding(attachments, start);
        if (end < start || !region)
            return false;
        start = min_size(region->end, end);
    }
    return true;
}

struct coverage {
    const struct attachments *attachments;
    bool complete;
};

static void check_run(void *state, char *start, size_t bytes)
{
    struct coverage *coverage = state;
    coverage->complete = coverage->complete && covers_run(coverage->attachments, (uintptr_t)start, bytes);
}

bool attachments_cover(struct control *control, const struct buffer *buffer)
{
    MPI_Count lowest;
    size_t span;
    buffer_span(buffer, &lowest, &span);
    guard_take(control);
    struct coverage coverage = {control->attachments, true};
    if (!covers_run(coverage.attachments, (uintptr_t)address_plus(buffer->base, lowest), span))
        buffer_visit_runs(buffer, 0, buffer_bytes(buffer), check_run, &coverage);
    guard_drop(control);
    return coverage.complete;
}

int error_not_attached(int rank, uint64_t address, size_t bytes)
{
    return fail(MPI_ERR_RMA_RANGE, "an access of %zu bytes at %#" PRIx64 " leaves the memory that rank %d has attached",
                bytes, address, rank);
}
