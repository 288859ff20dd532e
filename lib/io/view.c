#include "io/view.h"

#include "base/memory.h"
#include "datatype/commit.h"

#include <inttypes.h>
#include <stdlib.h>

/* Where a loop's runs lie, from the start of the enclosing iteration. The places hold only if it never goes back. */
struct shape {
    MPI_Count first, last, end; /* where its first and last runs start, and where the last ends */
    MPI_Count runs;
    bool goes_back; /* a run starts before the one ahead of it does */
    bool overlaps;
};

static struct shape followed_by(struct shape a, struct shape b)
{
    return (struct shape){.first = a.first,
                          .last = b.last,
                          .end = b.end,
                          .runs = a.runs + b.runs,
                          .goes_back = a.goes_back || b.goes_back || b.first < a.last,
                          .overlaps = a.overlaps || b.overlaps || b.first < a.end};
}

static struct shape shape_of_body(const struct loop *loop, const struct shape shapes[])
{
    if (loop->inner_count == 0)
        return (struct shape){.end = (MPI_Count)loop->bytes, .runs = 1};
    struct shape body = shapes[loop->first_inner];
    for (uint32_t i = 1; i < loop->inner_count; i++)
        body = followed_by(body, shapes[loop->first_inner + i]);
    return body;
}

static struct shape shape_of_loop(const struct loop *loop, const struct shape shapes[])
{
    struct shape body = shape_of_body(loop, shapes);
    MPI_Count last_iteration = loop->offset + (MPI_Count)(loop->count - 1) * loop->stride;
    struct shape whole = body;
    whole.first = loop->offset + body.first;
    whole.last = last_iteration + body.last;
    whole.end = last_iteration + body.end;
    whole.runs = body.runs * (MPI_Count)loop->count;
    if (loop->count > 1) {
        MPI_Count second_first = body.first + loop->stride;
        whole.goes_back |= second_first < body.last;
        whole.overlaps |= second_first < body.end;
    }
    return whole;
}

static struct shape shape_of(const struct datatype *type)
{
    const struct layout *layout = &type->layout;
    if (type->contiguous || type->size == 0)
        return (struct shape){0};
    struct shape *shapes = allocate_zeroed(layout->length, sizeof *shapes);
    for (size_t i = 0; i < layout->length; i++) /* inner loops come first */
        shapes[i] = shape_of_loop(&layout->loops[i], shapes);
    struct shape whole = shapes[layout->length - 1];
    free(shapes);
    return whole;
}

static int check_tile(struct view *view, bool is_writable)
{
    struct shape shape = shape_of(view->tile);
    view->runs_per_tile = shape.runs;
    view->tile_ascends = !shape.overlaps;
    if (view->tile->size == 0)
        return MPI_SUCCESS;
    if (view->etype_bytes == 0 || view->tile->size % view->etype_bytes != 0)
        return fail(MPI_ERR_TYPE, "the filetype's %" PRId64 " bytes are not a whole number of etypes of %" PRId64,
                    view->tile->size, view->etype_bytes);
    if (view->tile->true_lb < 0)
        return fail(MPI_ERR_IO, "the filetype has data at the negative displacement %" PRId64, view->tile->true_lb);
    if (shape.goes_back)
        return fail(MPI_ERR_IO, "the filetype's displacements must not decrease; reorder the type in memory instead");
    if (shape.overlaps && is_writable)
        return fail(MPI_ERR_IO, "the filetype's blocks overlap, which is allowed only with MPI_MODE_RDONLY");
    return MPI_SUCCESS;
}

static int fill_view(MPI_Datatype etype_handle, MPI_Datatype filetype_handle, const char *datarep, bool is_writable,
                     struct view *view)
{
    struct datatype *etype, *filetype, *stored_etype;
    if (view->displacement < 0)
        return fail(MPI_ERR_ARG, "the displacement %" PRId64 " is negative", view->displacement);
    TRY(datatype_resolve_committed(etype_handle, &etype));
    TRY(datatype_resolve_committed(filetype_handle, &filetype));
    TRY(datarep_find(datarep, &view->datarep));
    view->etype = etype;
    view->filetype = filetype;
    datatype_retain(etype);
    datatype_retain(filetype);

    TRY(datarep_translate(view->datarep, etype, &stored_etype));
    view->etype_bytes = stored_etype->size;
    datatype_release(stored_etype);
    TRY(datarep_translate(view->datarep, filetype, &view->tile));
    datatype_commit(view->tile);

    TRY(check_tile(view, is_writable));
    if (view->etype_bytes == 0) /* a rank with nothing to write may have an empty etype too */
        view->etype_bytes = 1;
    return MPI_SUCCESS;
}

int view_make(MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype, const char *datarep, bool is_writable,
              struct view *view)
{
    *view = (struct view){.displacement = displacement};
    int code = fill_view(etype, filetype, datarep, is_writable, view);
    if (code != MPI_SUCCESS)
        view_release(view);
    return code;
}

void view_release(struct view *view)
{
    struct datatype *types[] = {view->etype, view->filetype, view->tile};
    for (size_t i = 0; i < LENGTH_OF(types); i++)
        if (types[i])
            datatype_release(types[i]);
    *view = (struct view){0};
}

int view_find_range(const struct view *view, MPI_Offset etypes, size_t bytes, struct view_range *range)
{
    const struct datatype *tile = view->tile;
    if (etypes < 0)
        return fail(MPI_ERR_ARG, "the offset %" PRId64 " is negative", etypes);
    *range = (struct view_range){.tiles = {address_plus(NULL, view->displacement), 0, view->tile}, .ascends = true};
    if (bytes == 0)
        return MPI_SUCCESS;
    if (tile->size == 0)
        return fail(MPI_ERR_TYPE, "the view's filetype is empty, so it has no room for %zu bytes", bytes);

    __int128 start = (__int128)etypes * view->etype_bytes, end = start + bytes;
    __int128 last_tile = end <= INT64_MAX ? (end - 1) / tile->size : 0;
    __int128 last_low = last_tile * tile->extent + view->displacement + tile->true_lb;
    if (end > INT64_MAX - tile->size || last_low < 0 || last_low + tile->true_extent > INT64_MAX)
        return fail(MPI_ERR_ARG, "%zu bytes at the offset %" PRId64 " reach outside the 0..%" PRId64 " bytes of a file",
                    bytes, etypes, INT64_MAX);
    range->tiles.count = (MPI_Count)last_tile + 1;
    range->start = (size_t)start;
    range->end = (size_t)end;
    range->ascends = view->tile_ascends && (start / tile->size == last_tile || tile->true_extent <= tile->extent);
    range->runs = max_size((size_t)((__int128)bytes * view->runs_per_tile / tile->size), 1);
    return MPI_SUCCESS;
}

int view_etypes_below(const struct view *view, MPI_Offset offset, MPI_Offset *etypes)
{
    const struct datatype *tile = view->tile;
    MPI_Offset reach = offset - view->displacement - tile->true_lb;
    size_t tiles = 0; /* that start below the offset */
    if (reach > 0)
        tiles = tile->extent > 0 ? (size_t)(reach / tile->extent + 1) : 1;
    struct view_range all;
    TRY(view_find_range(view, 0, tiles * (size_t)tile->size, &all));
    *etypes = ((MPI_Offset)range_position_at(&all, 0, offset) + view->etype_bytes - 1) / view->etype_bytes;
    return MPI_SUCCESS;
}

static void note_offset(void *offset, char *start, size_t bytes UNUSED)
{
    *(MPI_Offset *)offset = (MPI_Offset)(uintptr_t)start;
}

MPI_Offset range_offset_at(const struct view_range *range, size_t position)
{
    MPI_Offset offset = 0;
    buffer_visit_runs(&range->tiles, position, 1, note_offset, &offset);
    return offset;
}

size_t range_position_at(const struct view_range *range, size_t from, MPI_Offset offset)
{
    size_t low = from, high = range->end;
    if (low < high && range_offset_at(range, high - 1) < offset)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (range_offset_at(range, middle) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct file_span range_span(const struct view_range *range)
{
    if (!range->ascends)
        return WHOLE_FILE;
    return (struct file_span){range_offset_at(range, range->start), range_offset_at(range, range->end - 1) + 1};
}
