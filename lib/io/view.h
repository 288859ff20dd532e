/* A view tiles a file with a type, and so makes one stream of the bytes that a rank sees. A position counts bytes of
 * that stream, and an offset bytes of the file. */
#pragma once

#include "io/datarep.h"
#include "io/storage.h"

struct view {
    MPI_Offset displacement;
    struct datatype *etype, *filetype; /* as the user gave them */
    const struct datarep *datarep;

    /* In the file's representation. */
    MPI_Count etype_bytes;
    struct datatype *tile;
    MPI_Count runs_per_tile; /* 0 if the whole stream is one run */
    bool tile_ascends;       /* within a tile, each byte lies above the one before */
};

int view_make(MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype, const char *datarep, bool is_writable,
              struct view *view);
void view_release(struct view *view); /* a zeroed one too */

/* A part of a view's stream. Its tiles are a buffer whose addresses are offsets. */
struct view_range {
    struct buffer tiles;
    size_t start, end; /* positions */
    bool ascends;
    size_t runs; /* about how many there are */
};

/* Refuses one that reaches outside the offsets that a file can have. */
int view_find_range(const struct view *view, MPI_Offset etypes, size_t bytes, struct view_range *range);

/* The first etype that starts at or above `offset`. */
int view_etypes_below(const struct view *view, MPI_Offset offset, MPI_Offset *etypes);

MPI_Offset range_offset_at(const struct view_range *range, size_t position);

/* For one that ascends: the first position from `from` on whose byte is not below `offset`, or else its end. */
size_t range_position_at(const struct view_range *range, size_t from, MPI_Offset offset);

/* The offsets that hold all of one that is not empty. */
struct file_span range_span(const struct view_range *range);

static inline size_t range_bytes(const struct view_range *range)
{
    return range->end - range->start;
}
