#include "io/domain.h"

#include "base/memory.h"
#include "datatype/strided.h"

#include <string.h>

struct listing {
    struct run_list *list;
    MPI_Offset domain_offset;
    uint32_t bits;
};

static void add_runs(void *state, char *start, size_t bytes, size_t count, MPI_Count stride)
{
    struct listing *listing = state;
    struct run_list *list = listing->list;
    struct strided_runs runs = {.start = (uint32_t)((MPI_Offset)(uintptr_t)start - listing->domain_offset),
                                .bytes = (uint32_t)bytes,
                                .stride = count > 1 ? (uint32_t)stride : 0,
                                .count = (uint32_t)count};
    listing->bits |= runs.start | runs.bytes | runs.stride;
    if (list->count == list->capacity) {
        list->capacity = max_size(2 * list->capacity, 64);
        list->items = reallocate(list->items, list->capacity, sizeof runs);
    }
    list->items[list->count++] = runs;
}

uint32_t run_list_add(struct run_list *list, const struct view_range *range, size_t start, size_t end,
                      MPI_Offset offset)
{
    struct listing listing = {.list = list, .domain_offset = offset};
    buffer_visit_strides(&range->tiles, start, end - start, add_runs, &listing);
    return listing.bits;
}

bool domain_admits(const struct domain *domain, const struct strided_runs runs[], size_t count, size_t bytes)
{
    for (const struct strided_runs *item = runs; item < runs + count; item++) {
        uint64_t item_bytes = (uint64_t)item->bytes * item->count;
        if (item_bytes == 0 || item_bytes > bytes)
            return false;
        uint64_t end = item->start + (uint64_t)item->stride * (item->count - 1) + item->bytes;
        if (item->start < domain->low || end > domain->high)
            return false;
        bytes -= item_bytes;
    }
    return bytes == 0;
}

void domain_clear(struct domain *domain)
{
    size_t first = domain->low >> domain->block_shift, end = domain->high >> domain->block_shift;
    memset(domain->is_given + first, false, end - first);
}

static void mark_as_given(struct domain *domain, struct strided_runs runs)
{
    char *flags = domain->is_given + (runs.start >> domain->block_shift);
    size_t length = runs.bytes >> domain->block_shift, stride = runs.stride >> domain->block_shift;
    if (length == 1) {
        for (size_t i = 0; i < runs.count; i++)
            flags[i * stride] = true;
    } else {
        for (size_t i = 0; i < runs.count; i++)
            memset(flags + i * stride, true, length);
    }
}

void domain_unpack(struct domain *domain, const struct strided_runs runs[], size_t count, const char *packed)
{
    for (const struct strided_runs *item = runs; item < runs + count; item++) {
        copy_strided(domain->bytes + item->start, item->stride, packed, item->bytes, item->bytes, item->count);
        packed += (size_t)item->bytes * item->count;
        mark_as_given(domain, *item);
    }
}

void domain_pack(const struct domain *domain, const struct strided_runs runs[], size_t count, char *packed)
{
    for (const struct strided_runs *item = runs; item < runs + count; item++) {
        copy_strided(packed, item->bytes, domain->bytes + item->start, item->stride, item->bytes, item->count);
        packed += (size_t)item->bytes * item->count;
    }
}

/* The first block from `from` on whose flag is `is_given`, or else the end of the part in use. */
static size_t next_block(const struct domain *domain, size_t from, bool is_given)
{
    size_t end = domain->high >> domain->block_shift;
    const char *found = memchr(domain->is_given + from, is_given, end - from);
    return found ? (size_t)(found - domain->is_given) : end;
}

static int write_given_blocks(const struct domain *domain, const struct storage *storage)
{
    unsigned shift = domain->block_shift;
    size_t first = domain->low >> shift;
    while (first < domain->high >> shift) {
        size_t hole = next_block(domain, first, false);
        size_t start = first << shift;
        TRY(storage_write(storage, domain->bytes + start, (hole - first) << shift, domain->offset + (MPI_Offset)start));
        first = next_block(domain, hole, true);
    }
    return MPI_SUCCESS;
}

int domain_write(const struct domain *domain, struct storage *storage)
{
    struct file_span span = {domain->offset + domain->low, domain->offset + domain->high};
    TRY(storage_begin_writing(storage, span));
    int code = write_given_blocks(domain, storage);
    return first_error(code, storage_end_writing(storage, span));
}

int domain_read(struct domain *domain, const struct storage *storage)
{
    size_t bytes = domain->high - domain->low, got;
    int code = storage_read(storage, domain->bytes + domain->low, bytes, domain->offset + domain->low, &got);
    memset(domain->bytes + domain->low + got, 0, bytes - got);
    TRY(code);
    if (got < bytes)
        return fail(MPI_ERR_IO, "\"%s\" shrank while it was being read", storage->path);
    return MPI_SUCCESS;
}
