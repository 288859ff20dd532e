#include "io/independent.h"

#include "base/memory.h"
#include "io/coordinator.h"

#include <stdlib.h>

enum {
    BOUNCE_BYTES = MIB,
    SIEVE_BYTES = 256 * KIB,      /* stays in the cache until it has been picked over */
    BYTES_WORTH_A_CALL = 4 * KIB, /* reading that much in vain costs about as much as one more system call */
};

/* Runs of the file, whose data is in one piece of memory. */
struct run_walk {
    const struct file_transfer *transfer;
    char *data;
    size_t moved;
    bool has_stopped;
    int error;
};

static void move_run(void *state, char *start, size_t bytes)
{
    struct run_walk *walk = state;
    if (walk->has_stopped)
        return;
    const struct storage *storage = &walk->transfer->file->storage;
    MPI_Offset offset = (MPI_Offset)(uintptr_t)start;
    size_t moved = bytes;
    if (walk->transfer->direction == WRITING)
        walk->error = storage_write(storage, walk->data + walk->moved, bytes, offset);
    else
        walk->error = storage_read(storage, walk->data + walk->moved, bytes, offset, &moved);
    if (walk->error != MPI_SUCCESS)
        moved = 0;
    walk->moved += moved;
    walk->has_stopped = moved < bytes;
}

/* This and the next move a part of the range, and lower *bytes if the file ends first. */
static int move_by_runs(const struct file_transfer *transfer, size_t position, void *data, size_t *bytes)
{
    struct run_walk walk = {.transfer = transfer, .data = data};
    buffer_visit_runs(&transfer->range.tiles, position, *bytes, move_run, &walk);
    *bytes = walk.moved;
    return walk.error;
}

/* Data sieving: reads the gaps too, and picks the runs out. */
static int read_through_sieve(const struct file_transfer *transfer, char *sieve, size_t position, char *data,
                              size_t *bytes)
{
    struct view_range part = transfer->range;
    part.end = position + *bytes;
    *bytes = 0;
    while (position < part.end) {
        MPI_Offset low = range_offset_at(&part, position);
        MPI_Offset limit = low + (MPI_Offset)min_size(SIEVE_BYTES, (size_t)(INT64_MAX - low));
        size_t end = range_position_at(&part, position, limit);
        size_t span = (size_t)(range_offset_at(&part, end - 1) + 1 - low);
        size_t got;
        TRY(storage_read(&transfer->file->storage, sieve, span, low, &got));
        if (got < span) {
            end = range_position_at(&part, position, low + (MPI_Offset)got);
            part.end = end;
        }
        struct buffer tiles_in_sieve = part.tiles;
        tiles_in_sieve.base = address_plus(sieve, (MPI_Count)(uintptr_t)part.tiles.base - low);
        buffer_pack(&tiles_in_sieve, position, data + *bytes, end - position);
        *bytes += end - position;
        position = end;
    }
    return MPI_SUCCESS;
}

static bool sieving_pays(const struct file_transfer *transfer)
{
    const struct view_range *range = &transfer->range;
    if (transfer->direction == WRITING || range->runs < 2 || !range->ascends)
        return false;
    struct file_span span = range_span(range);
    return (size_t)(span.high - span.low) / range->runs <= BYTES_WORTH_A_CALL;
}

size_t independent_cost(const struct file_transfer *transfer)
{
    const struct view_range *range = &transfer->range;
    if (sieving_pays(transfer)) {
        struct file_span span = range_span(range);
        return (size_t)(span.high - span.low);
    }
    __int128 cost = (__int128)range->runs * BYTES_WORTH_A_CALL + range_bytes(range);
    return cost < INT64_MAX ? (size_t)cost : INT64_MAX;
}

static int move_part(const struct file_transfer *transfer, char *sieve, size_t position, char *data, size_t *bytes)
{
    if (sieve)
        return read_through_sieve(transfer, sieve, position, data, bytes);
    return move_by_runs(transfer, position, data, bytes);
}

static int move_contiguous_memory(struct file_transfer *transfer, char *sieve)
{
    struct view_range *range = &transfer->range;
    size_t bytes = range_bytes(range);
    int code = move_part(transfer, sieve, range->start, buffer_start(&transfer->memory), &bytes);
    range->end = range->start + bytes;
    return code;
}

static int move_scattered_memory(struct file_transfer *transfer, char *sieve)
{
    struct view_range *range = &transfer->range;
    char *bounce = allocate(min_size(range_bytes(range), BOUNCE_BYTES));
    int code = MPI_SUCCESS;
    for (size_t done = 0; done < range_bytes(range);) {
        size_t wanted = min_size(range_bytes(range) - done, BOUNCE_BYTES);
        size_t bytes = wanted;
        if (transfer->direction == WRITING)
            buffer_pack(&transfer->memory, done, bounce, bytes);
        code = move_part(transfer, sieve, range->start + done, bounce, &bytes);
        if (transfer->direction == READING)
            buffer_unpack(&transfer->memory, done, bounce, bytes);
        done += bytes;
        if (bytes < wanted)
            range->end = range->start + done;
    }
    free(bounce);
    return code;
}

static int move(struct file_transfer *transfer)
{
    char *sieve = sieving_pays(transfer) ? allocate(SIEVE_BYTES) : NULL;
    int code;
    if (buffer_is_contiguous(&transfer->memory))
        code = move_contiguous_memory(transfer, sieve);
    else
        code = move_scattered_memory(transfer, sieve);
    free(sieve);
    return code;
}

static int move_with_system_lock(struct file_transfer *transfer)
{
    struct storage *storage = &transfer->file->storage;
    if (transfer->direction == READING || !storage->is_on_nfs)
        return move(transfer);
    struct file_span span = range_span(&transfer->range);
    TRY(storage_begin_writing(storage, span));
    int code = move(transfer);
    return first_error(code, storage_end_writing(storage, span));
}

int transfer_independently(struct file_transfer *transfer)
{
    struct file *file = transfer->file;
    if (range_bytes(&transfer->range) == 0)
        return MPI_SUCCESS;
    if (!file->is_atomic && !file->storage.is_pipe)
        return move_with_system_lock(transfer);

    token_t lock;
    if (file->storage.is_pipe)
        TRY(range_lock(file, LOCK_EXCLUSIVE, WHOLE_FILE, &lock));
    else
        TRY(range_lock(file, transfer->direction == WRITING ? LOCK_EXCLUSIVE : LOCK_SHARED,
                       range_span(&transfer->range), &lock));
    if (transfer->direction == READING)
        storage_refresh(&file->storage);
    int code = move_with_system_lock(transfer);
    return first_error(code, range_unlock(file, lock));
}
