/* A committed type as bytes: a predefined one is its handle, and any other a summary followed by its layout. */
#include "base/memory.h"
#include "datatype/datatype.h"

#include <string.h>

struct summary {
    MPI_Count size;
    MPI_Count lb;
    MPI_Count extent;
    MPI_Count true_lb;
    MPI_Count true_extent;
    uint32_t basic; /* its handle, or 0 */
    uint32_t contiguous;
};

size_t datatype_encoded_bytes(const struct datatype *type)
{
    return type->predefined ? sizeof type->handle : sizeof(struct summary) + type->layout.length * sizeof(struct loop);
}

void datatype_encode(const struct datatype *type, void *encoded)
{
    if (type->predefined) {
        memcpy(encoded, &type->handle, sizeof type->handle);
        return;
    }
    struct summary summary = {.size = type->size,
                              .lb = type->lb,
                              .extent = type->extent,
                              .true_lb = type->true_lb,
                              .true_extent = type->true_extent,
                              .basic = type->basic ? (uint32_t)(uintptr_t)type->basic->handle : 0,
                              .contiguous = type->contiguous};
    memcpy(encoded, &summary, sizeof summary);
    memcpy((char *)encoded + sizeof summary, type->layout.loops, type->layout.length * sizeof(struct loop));
}

/* The addresses that a loop touches, from the start of the enclosing iteration. Like an offset, `low` may wrap around.
 */
struct footprint {
    uint64_t low;
    MPI_Count bytes;
    int depth;
};

/* Each level of a type's nest adds at most a list and a loop on either side of it. */
enum { MAX_LOOP_DEPTH = 3 * MAX_DATATYPE_DEPTH + 2 };

typedef __int128 wide;

/* Grows it to cover the addresses from `low` to `high`, which count from its own lowest. False if that overflows. */
static bool widen(struct footprint *footprint, wide low, wide high)
{
    if (low > 0)
        low = 0;
    if (high < footprint->bytes)
        high = footprint->bytes;
    footprint->low += (uint64_t)low;
    footprint->bytes = (MPI_Count)(high - low);
    return high - low <= INT64_MAX;
}

/* The inner loops must come before it, and add up to its bytes. */
static bool measure_list(const struct loop loops[], size_t index, const struct footprint footprints[],
                         struct footprint *list)
{
    const struct loop *loop = &loops[index];
    size_t end = (size_t)loop->first_inner + loop->inner_count;
    if (end > index)
        return false;
    *list = footprints[loop->first_inner];
    wide bytes = 0;
    for (size_t inner = loop->first_inner; inner < end; inner++) {
        wide low = (int64_t)(footprints[inner].low - list->low);
        if (loops[inner].before != bytes || !widen(list, low, low + footprints[inner].bytes))
            return false;
        if (footprints[inner].depth > list->depth)
            list->depth = footprints[inner].depth;
        bytes += (wide)loops[inner].count * loops[inner].bytes;
    }
    list->depth++;
    return bytes == loop->bytes && list->depth <= MAX_LOOP_DEPTH;
}

static bool measure_loop(const struct loop loops[], size_t index, struct footprint footprints[])
{
    const struct loop *loop = &loops[index];
    if (loop->count == 0 || loop->bytes == 0 || loop->count > INT64_MAX / loop->bytes)
        return false;
    struct footprint *footprint = &footprints[index];
    *footprint = (struct footprint){.bytes = (MPI_Count)loop->bytes};
    if (loop->inner_count > 0 && !measure_list(loops, index, footprints, footprint))
        return false;
    footprint->low += (uint64_t)loop->offset;
    wide last_iteration = (wide)(loop->count - 1) * loop->stride;
    return widen(footprint, last_iteration, last_iteration + footprint->bytes);
}

/* Whether walking the layout moves the type's size, between its true bounds. */
static bool layout_is_sound(const struct datatype *type)
{
    const struct layout *layout = &type->layout;
    struct footprint *footprints = allocate_zeroed(layout->length, sizeof *footprints);
    size_t measured = 0;
    while (measured < layout->length && measure_loop(layout->loops, measured, footprints))
        measured++;
    struct footprint whole = footprints[layout->length - 1];
    free(footprints);
    const struct loop *outermost = layout_outermost(layout);
    return measured == layout->length && outermost->before == 0 &&
           outermost->count * outermost->bytes == (size_t)type->size && whole.low == (uint64_t)type->true_lb &&
           whole.bytes == type->true_extent;
}

static bool is_sound(const struct datatype *type)
{
    if (type->size < 0 || type->true_extent < 0 || type->true_lb > INT64_MAX - type->true_extent)
        return false;
    if (type->basic && type->size % type->basic->size != 0)
        return false;
    if (type->size == 0)
        return type->contiguous;
    bool is_one_run = loop_is_one_run(layout_outermost(&type->layout)) && type->extent == type->size;
    return type->contiguous == is_one_run && layout_is_sound(type);
}

static struct datatype *decode_derived(const char *encoded, size_t bytes)
{
    struct summary summary;
    if (bytes <= sizeof summary || (bytes - sizeof summary) % sizeof(struct loop) != 0)
        return NULL;
    memcpy(&summary, encoded, sizeof summary);
    struct datatype *basic = datatype_predefined_or_null((MPI_Datatype)(uintptr_t)summary.basic);
    if (summary.basic != 0 && !basic)
        return NULL;

    size_t layout_bytes = bytes - sizeof summary;
    struct datatype *type = datatype_new();
    type->size = summary.size;
    type->lb = summary.lb;
    type->extent = summary.extent;
    type->true_lb = summary.true_lb;
    type->true_extent = summary.true_extent;
    type->basic = basic;
    type->contiguous = summary.contiguous != 0;
    type->committed = true;
    type->layout.loops = memcpy(allocate(layout_bytes), encoded + sizeof summary, layout_bytes);
    type->layout.length = layout_bytes / sizeof(struct loop);
    if (is_sound(type))
        return type;
    datatype_release(type);
    return NULL;
}

struct datatype *datatype_decode(const void *encoded, size_t bytes)
{
    MPI_Datatype handle;
    if (bytes != sizeof handle)
        return decode_derived(encoded, bytes);
    memcpy(&handle, encoded, sizeof handle);
    return datatype_predefined_or_null(handle);
}
