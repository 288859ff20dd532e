#include "io/view.h"

#include "base/memory.h"
#include "datatype/commit.h"

#include <inttypes.h>
#include <stdlib.h>

/* Where a loop's runs lie, from the start of the enclosing turn. The places hold only if it never goes back. */
struct shape {
    MPI_Count first, last, end; /* where its first and last runs start, and where the last ends */
    MPI_Count runs;
    bool goes_back; /* a run starts before the one ahead of it does */
    bool overlaps;
};

static struct shape followed_by(struct shape a, struct shape b)
{
    return (struct shape){a.first,
                          b.last,
                          b.end,
                          a.runs + b.runs,
                          a.goes_back || b.goes_back || b.first < a.last,
                          a.overlaps || b.overlaps || b.first < a.end};
}

static struct shape shape_of_loop(const struct loop *loop, const struct shape shapes[])
{
    struct shape turn =
        loop->inner_count ? shapes[loop->first_inner] : (struct shape){.end = (MPI_Count)loop->bytes, .runs = 1};
    for (uint32_t i = 1; i < loop->inner_count; i++)
        turn = followed_by(turn, shapes[loop->first_inner + i]);
    MPI_Count last_turn = loop->offset + (MPI_Count)(loop->count - 1) * loop->stride;
    return (struct shape){loop->offset + turn.first,
                          last_turn + turn.last,
                          last_turn + turn.end,
                          turn.runs * (MPI_Count)loop->count,
                          turn.goes_back || (loop->count > 1 && turn.first + loop->stride < turn.last),
                          turn.overlaps || (loop->count > 1 && turn.first + loop->stride < turn.end)};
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
    datatype_retain(view->etype = etype);
    datatype_retain(view->filetype = filetype);

    TRY(datarep_translate(view->datarep, etype, &stored_etype));
    view->etype_bytes = stored_etype->size;
    datatype_release(stored_etype);
    TRY(datarep_translate(view->datarep, filetype, &view->tile));
    datatype_commit(view->tile);

    TRY(check_tile(view, is_writable));
    view->etype_bytes += view->etype_bytes == 0; /* a rank with nothing to write may have an empty etype too */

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

int view_stretch(const struct view *view, MPI_Offset etypes, size_t bytes, struct stretch *stretch)
{
    const struct datatype *tile = view->tile;
    if (etypes < 0)
        return fail(MPI_ERR_ARG, "the offset %" PRId64 " is negative", etypes);
    *stretch = (struct stretch){.tiles = {address_plus(NULL, view->displacement), 0, view->tile}, .ascends = true};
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
    stretch->tiles.count = (MPI_Count)last_tile + 1;
    stretch->start = (size_t)start;
    stretch->end = (size_t)end;
    stretch->ascends = view->tile_ascends && (start / tile->size == last_tile || tile->true_extent <= tile->extent);
    stretch->runs = max_size((size_t)((__int128)bytes * view->runs_per_tile / tile->size), 1);
    return MPI_SUCCESS;
}

int view_etypes_below(const struct view *view, MPI_Offset offset, MPI_Offset *etypes)
{
    const struct datatype *tile = view->tile;
    MPI_Offset reach = offset - view->displacement - tile->true_lb;
    struct stretch all;
    TRY(view_stretch(view, 0,
                     reach <= 0 ? 0 : (size_t)(tile->extent > 0 ? reach / tile->extent + 1 : 1) * (size_t)tile->size,
                     &all));
    *etypes = ((MPI_Offset)stretch_position_at(&all, 0, offset) + view->etype_bytes - 1) / view->etype_bytes;
    return MPI_SUCCESS;
}

static void note_offset(void *offset, char *start, size_t bytes UNUSED)
{
    *(MPI_Offset *)offset = (MPI_Offset)(uintptr_t)start;
}

MPI_Offset stretch_offset_at(const struct stretch *stretch, size_t position)
{
    MPI_Offset offset = 0;
    buffer_visit_runs(&stretch->tiles, position, 1, note_offset, &offset);
    return offset;
}

size_t stretch_position_at(const struct stretch *stretch, size_t from, MPI_Offset offset)
{
    size_t low = from, high = stretch->end;
    if (low < high && stretch_offset_at(stretch, high - 1) < offset)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (stretch_offset_at(stretch, middle) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void stretch_bounds(const struct stretch *stretch, MPI_Offset *low, MPI_Offset *high)
{
    *low = stretch->ascends ? stretch_offset_at(stretch, stretch->start) : 0;
    *high = stretch->ascends ? stretch_offset_at(stretch, stretch->end - 1) + 1 : INT64_MAX;
}
