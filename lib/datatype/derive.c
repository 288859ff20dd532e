/* Sizes and bounds, as the standard defines them on the type map.
 *
 * If any part has bound markers, the markers alone give the bounds. Otherwise the parts do, each with its own padding,
 * so that none reaches past the whole. The extent is then padded to the strictest alignment. A block of length zero
 * adds nothing: no data, no markers and no alignment. */
#include "datatype/derive.h"

#include "base/memory.h"

#include <inttypes.h>

/* Wide enough for any product of two counts, so that overflow is checked on results instead of at each step. */
typedef __int128 wide;

struct range {
    bool used;
    wide low;
    wide high;
};

struct totals {
    wide size;
    wide elements;
    wide external_size;
    struct range data;
    struct range extents; /* of the parts that have data */
    struct range markers;
};

static bool fits(wide value)
{
    return value >= INT64_MIN && value <= INT64_MAX;
}

/* What `count` copies cover, `stride` apart. */
static struct range spread(struct range range, MPI_Count count, MPI_Count stride)
{
    wide last = (wide)(count - 1) * stride;
    if (range.used)
        *(last < 0 ? &range.low : &range.high) += last;
    return range;
}

static void cover_block(struct range *range, const struct block *block, MPI_Count lb, MPI_Count extent)
{
    wide start = (wide)block->displacement + lb;
    struct range more = spread((struct range){true, start, start + extent}, block->length, block->type->extent);
    if (!range->used || more.low < range->low)
        range->low = more.low;
    if (!range->used || more.high > range->high)
        range->high = more.high;
    range->used = true;
}

static void add_block(struct totals *totals, const struct block *block)
{
    const struct datatype *part = block->type;
    if (part->fixed_bounds)
        cover_block(&totals->markers, block, part->lb, part->extent);
    if (part->size > 0)
        cover_block(&totals->data, block, part->true_lb, part->true_extent);
    if (part->size > 0 && !part->fixed_bounds)
        cover_block(&totals->extents, block, part->lb, part->extent);
    totals->size += (wide)block->length * part->size;
    totals->elements += (wide)block->length * part->elements; /* this and the next never exceed the size */
    totals->external_size += (wide)block->length * part->external_size;
}

static int error_overflow(const char *what, wide value)
{
    return fail(MPI_ERR_ARG, "the datatype's %s of %.0Lf bytes overflows the limit of %" PRId64, what,
                (long double)value, INT64_MAX);
}

static int check_range(struct range range)
{
    if (!fits(range.low))
        return error_overflow("lower bound", range.low);
    if (!fits(range.high))
        return error_overflow("upper bound", range.high);
    return fits(range.high - range.low) ? MPI_SUCCESS : error_overflow("extent", range.high - range.low);
}

static int check_totals(const struct totals *totals)
{
    if (!fits(totals->size))
        return error_overflow("size", totals->size);
    TRY(check_range(totals->data));
    TRY(check_range(totals->extents));
    return check_range(totals->markers);
}

static int add_up(const struct definition *definition, struct totals *totals)
{
    *totals = (struct totals){0};
    if (definition->repeats == 0)
        return MPI_SUCCESS;
    for (size_t i = 0; i < definition->block_count; i++) {
        if (definition->blocks[i].length > 0)
            add_block(totals, &definition->blocks[i]);
        TRY(check_totals(totals));
    }
    totals->size *= definition->repeats;
    totals->elements *= definition->repeats;
    totals->external_size *= definition->repeats;
    totals->data = spread(totals->data, definition->repeats, definition->stride);
    totals->extents = spread(totals->extents, definition->repeats, definition->stride);
    totals->markers = spread(totals->markers, definition->repeats, definition->stride);
    return check_totals(totals);
}

/* Keeps the blocks that hold data, and what follows from their types. */
static void adopt_blocks(struct datatype *type, const struct definition *given)
{
    struct definition *kept = &type->definition;
    type->basic = datatype_predefined(MPI_BYTE);
    if (type->size == 0) {
        if (given->block_count > 0 && given->blocks[0].type->basic)
            type->basic = given->blocks[0].type->basic;
        return;
    }
    *kept = (struct definition){given->repeats, given->stride, 0, allocate(given->block_count * sizeof(struct block))};
    for (size_t i = 0; i < given->block_count; i++) {
        struct datatype *part = given->blocks[i].type;
        if (given->blocks[i].length == 0 || part->size == 0)
            continue;
        type->basic = kept->block_count == 0 || type->basic == part->basic ? part->basic : NULL;
        if (part->alignment > type->alignment)
            type->alignment = part->alignment;
        if (part->depth >= type->depth)
            type->depth = part->depth + 1;
        datatype_retain(part);
        kept->blocks[kept->block_count++] = given->blocks[i];
    }
}

static int set_bounds(struct datatype *type, const struct totals *totals, const struct bounds *bounds)
{
    struct range range = totals->markers;
    if (bounds)
        range = (struct range){true, bounds->lb, (wide)bounds->lb + bounds->extent};
    type->fixed_bounds = range.used;
    if (!range.used) {
        range = totals->extents;
        range.high += -(uint64_t)(range.high - range.low) % (uint64_t)type->alignment;
    }
    TRY(check_range(range));
    type->lb = (MPI_Count)range.low;
    type->extent = (MPI_Count)(range.high - range.low);
    return MPI_SUCCESS;
}

int datatype_derive(struct definition definition, const struct bounds *bounds, struct datatype **made)
{
    struct totals totals;
    TRY(add_up(&definition, &totals));
    struct datatype *type = datatype_new();
    type->size = (MPI_Count)totals.size;
    type->elements = (MPI_Count)totals.elements;
    type->external_size = (MPI_Count)totals.external_size;
    type->true_lb = (MPI_Count)totals.data.low;
    type->true_extent = (MPI_Count)(totals.data.high - totals.data.low);
    adopt_blocks(type, &definition);
    int code = set_bounds(type, &totals, bounds);
    if (code == MPI_SUCCESS && type->depth > MAX_DATATYPE_DEPTH)
        code = fail(MPI_ERR_TYPE, "the datatype would be nested %d deep, but the limit is %d", type->depth,
                    MAX_DATATYPE_DEPTH);
    if (code != MPI_SUCCESS) {
        datatype_destroy(type);
        return code;
    }
    *made = type;
    return MPI_SUCCESS;
}

int datatype_derive_block(struct block block, const struct bounds *bounds, struct datatype **made)
{
    return datatype_derive((struct definition){.repeats = 1, .block_count = 1, .blocks = &block}, bounds, made);
}

int datatype_scale(const struct datatype *type, MPI_Count elements, const char *role, MPI_Count *bytes)
{
    if (__builtin_mul_overflow(elements, type->extent, bytes))
        return fail(MPI_ERR_ARG,
                    "the %s %" PRId64 " times the extent %" PRId64 " overflows the limit of %" PRId64 " bytes", role,
                    elements, type->extent, INT64_MAX);
    return MPI_SUCCESS;
}
