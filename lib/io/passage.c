#include "io/passage.h"

#include "base/memory.h"

#include <stdlib.h>

enum {
    STAGING_BYTES = MIB,
    SIEVE_BYTES = 256 * KIB,      /* stays in the cache until it has been picked over */
    BYTES_WORTH_A_CALL = 4 * KIB, /* reading that much in vain costs about as much as one more system call */
};

/* Runs of the file, whose data is in one piece of memory. */
struct run_walk {
    const struct passage *passage;
    char *data;
    size_t moved;
    bool has_stopped;
    int error;
};

static void move_run(void *state, char *start, size_t bytes)
{
    struct run_walk *walk = state;
    const struct storage *storage = &walk->passage->file->storage;
    MPI_Offset offset = (MPI_Offset)(uintptr_t)start;
    size_t moved = bytes;
    if (walk->has_stopped)
        return;
    walk->error = walk->passage->direction == WRITING
                      ? storage_write(storage, walk->data + walk->moved, bytes, offset)
                      : storage_read(storage, walk->data + walk->moved, bytes, offset, &moved);
    walk->moved += walk->error == MPI_SUCCESS ? moved : 0;
    walk->has_stopped = walk->error != MPI_SUCCESS || moved < bytes;
}

/* This and the next move a part of the stream, and lower *bytes if the file ends first. */
static int move_by_runs(const struct passage *passage, size_t position, char *data, size_t *bytes)
{
    struct run_walk walk = {.passage = passage};
    walk.data = data;
    buffer_visit_runs(&passage->stretch.tiles, position, *bytes, move_run, &walk);
    *bytes = walk.moved;
    return walk.error;
}

static int read_through_sieve(const struct passage *passage, char *sieve, size_t position, char *data, size_t *bytes)
{
    struct stretch part = passage->stretch;
    part.end = position + *bytes;
    for (*bytes = 0; position < part.end;) {
        MPI_Offset low = stretch_offset_at(&part, position);
        size_t end =
            stretch_position_at(&part, position, low + (MPI_Offset)min_size(SIEVE_BYTES, (size_t)(INT64_MAX - low)));
        size_t span = (size_t)(stretch_offset_at(&part, end - 1) + 1 - low), got;
        TRY(storage_read(&passage->file->storage, sieve, span, low, &got));
        if (got < span)
            part.end = end = stretch_position_at(&part, position, low + (MPI_Offset)got);
        struct buffer tiles = part.tiles;
        tiles.base = address_plus(sieve, (MPI_Count)(uintptr_t)tiles.base - low);
        buffer_pack(&tiles, position, data + *bytes, end - position);
        *bytes += end - position;
        position = end;
    }
    return MPI_SUCCESS;
}

static bool sieving_pays(const struct passage *passage)
{
    MPI_Offset low, high;
    if (passage->direction == WRITING || passage->stretch.runs < 2 || !passage->stretch.ascends)
        return false;
    stretch_bounds(&passage->stretch, &low, &high);
    return (size_t)(high - low) / passage->stretch.runs <= BYTES_WORTH_A_CALL;
}

int passage_move(struct passage *passage)
{
    struct stretch *stretch = &passage->stretch;
    const struct buffer *memory = &passage->memory;
    if (stretch->start == stretch->end)
        return MPI_SUCCESS;
    char *staging =
        buffer_is_contiguous(memory) ? NULL : allocate(min_size(stretch->end - stretch->start, STAGING_BYTES));
    char *sieve = sieving_pays(passage) ? allocate(SIEVE_BYTES) : NULL;

    int code = MPI_SUCCESS;
    for (size_t position = stretch->start; position < stretch->end;) {
        size_t done = position - stretch->start;
        size_t wanted = min_size(stretch->end - position, staging ? STAGING_BYTES : SIZE_MAX), bytes = wanted;
        char *data = staging ? staging : buffer_start(memory) + done;
        if (staging && passage->direction == WRITING)
            buffer_pack(memory, done, staging, bytes);
        code = sieve ? read_through_sieve(passage, sieve, position, data, &bytes)
                     : move_by_runs(passage, position, data, &bytes);
        if (staging && passage->direction == READING)
            buffer_unpack(memory, done, staging, bytes);
        position += bytes;
        if (bytes < wanted)
            stretch->end = position;
    }
    free(staging);
    free(sieve);
    return code;
}
