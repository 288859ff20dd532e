/* Sizes and bounds, as the standard defines them on the type map.
 *
 * If any part has bound markers, the markers alone give the bounds. Otherwise the entries do, and the extent is padded
 * to the strictest alignment. A block of length zero adds nothing: no data, no markers and no alignment.
 *
 * MPICH has another rule, on which its binaries may rely: the bounds cover those of the parts, markers or not, and only
 * a struct of several types is padded. */
#include "datatype/derive.h"

#include "base/memory.h"
#include "base/settings.h"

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
    struct range parts; /* their bounds, for MPICH's rule */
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
    if (!range.used)
        return range;
    if (last < 0)
        range.low += last;
    else
        range.high += last;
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
    if (settings.extents != EXTENTS_STANDARD)
        cover_block(&totals->parts, block, part->lb, part->extent);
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
    if (!fits(range.high - range.low))
        return error_overflow("extent", range.high - range.low);
    return MPI_SUCCESS;
}

static int check_totals(const struct totals *totals)
{
    if (!fits(totals->size))
        return error_overflow("size", totals->size);
    TRY(check_range(totals->data));
    TRY(check_range(totals->parts));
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
    totals->parts = spread(totals->parts, definition->repeats, definition->stride);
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
    *kept = *given;
    kept->block_count = 0;
    kept->blocks = allocate(given->block_count * sizeof(struct block));
    for (size_t i = 0; i < given->block_count; i++) {
        struct datatype *part = given->blocks[i].type;
        if (given->blocks[i].length == 0 || part->size == 0)
            continue;
        if (kept->block_count == 0)
            type->basic = part->basic;
        else if (type->basic != part->basic)
            type->basic = NULL;
        if (part->alignment > type->alignment)
            type->alignment = part->alignment;
        if (part->depth >= type->depth)
            type->depth = part->depth + 1;
        datatype_retain(part);
        kept->blocks[kept->block_count++] = given->blocks[i];
    }
}

static struct range padded(struct range range, int alignment)
{
    wide excess = (range.high - range.low) % alignment;
    if (excess != 0)
        range.high += alignment - excess;
    return range;
}

static struct range bounds_by_standard(const struct datatype *type, const struct totals *totals)
{
    if (totals->markers.used)
        return totals->markers;
    return padded(totals->data, type->alignment);
}

static struct range bounds_by_open_mpi(const struct datatype *type, const struct totals *totals)
{
    if (totals->markers.used)
        return totals->markers;
    return padded(totals->parts, type->alignment);
}

static bool mixes_types(const struct definition *definition)
{
    for (size_t i = 1; i < definition->block_count; i++)
        if (definition->blocks[i].type != definition->blocks[0].type)
            return true;
    return false;
}

static struct range bounds_by_mpich(const struct datatype *type, const struct definition *definition,
                                    const struct totals *totals)
{
    if (type->size == 0)
        return (struct range){0};
    if (mixes_types(definition))
        return padded(totals->parts, type->alignment);
    return totals->parts;
}

static int set_bounds(struct datatype *type, const struct definition *definition, const struct totals *totals,
                      const struct bounds *bounds)
{
    type->fixed_bounds = bounds || totals->markers.used;

    struct range range;
    if (bounds)
        range = (struct range){true, bounds->lb, (wide)bounds->lb + bounds->extent};
    else if (settings.extents == EXTENTS_MPICH)
        range = bounds_by_mpich(type, definition, totals);
    else if (settings.extents == EXTENTS_OPENMPI)
        range = bounds_by_open_mpi(type, totals);
    else
        range = bounds_by_standard(type, totals);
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
    int code = set_bounds(type, &definition, &totals, bounds);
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
