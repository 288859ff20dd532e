#include "io/frame.h"

#include "base/memory.h"
#include "datatype/strided.h"

#include <string.h>

struct combing {
    struct combs *combs;
    MPI_Offset offset;
    uint32_t bits;
};

static void add_comb(void *state, char *start, size_t bytes, size_t count, MPI_Count stride)
{
    struct combing *combing = state;
    struct combs *combs = combing->combs;
    struct comb comb = {(uint32_t)((MPI_Offset)(uintptr_t)start - combing->offset), (uint32_t)bytes,
                        count > 1 ? (uint32_t)stride : 0, (uint32_t)count};
    combing->bits |= comb.start | comb.bytes | comb.stride;
    if (combs->count == combs->capacity) {
        combs->capacity = max_size(2 * combs->capacity, 64);
        combs->items = reallocate(combs->items, combs->capacity, sizeof comb);
    }
    combs->items[combs->count++] = comb;
}

uint32_t combs_add(struct combs *combs, const struct stretch *stretch, size_t start, size_t end, MPI_Offset offset)
{
    struct combing combing = {.combs = combs, .offset = offset};
    buffer_visit_strides(&stretch->tiles, start, end - start, add_comb, &combing);
    return combing.bits;
}

void frame_clear(struct frame *frame)
{
    memset(frame->given + (frame->low >> frame->grain_shift), 0, (frame->high - frame->low) >> frame->grain_shift);
}

static void mark(struct frame *frame, struct comb comb)
{
    char *flags = frame->given + (comb.start >> frame->grain_shift);
    size_t length = comb.bytes >> frame->grain_shift, stride = comb.stride >> frame->grain_shift;
    if (length == 1)
        for (size_t i = 0; i < comb.count; i++)
            flags[i * stride] = 1;
    else
        for (size_t i = 0; i < comb.count; i++)
            memset(flags + i * stride, 1, length);
}

void frame_fill(struct frame *frame, const struct comb combs[], size_t count, const char *packed)
{
    for (const struct comb *comb = combs; comb < combs + count; comb++) {
        copy_strided(frame->bytes + comb->start, comb->stride, packed, comb->bytes, comb->bytes, comb->count);
        packed += (size_t)comb->bytes * comb->count;
        mark(frame, *comb);
    }
}

void frame_pick(const struct frame *frame, const struct comb combs[], size_t count, char *packed)
{
    for (const struct comb *comb = combs; comb < combs + count; comb++) {
        copy_strided(packed, comb->bytes, frame->bytes + comb->start, comb->stride, comb->bytes, comb->count);
        packed += (size_t)comb->bytes * comb->count;
    }
}

int frame_write(struct frame *frame, const struct storage *storage)
{
    unsigned shift = frame->grain_shift;
    char *first = frame->given + (frame->low >> shift), *end = frame->given + (frame->high >> shift);
    int code = MPI_SUCCESS;
    for (char *run = first; run && code == MPI_SUCCESS;) {
        char *hole = memchr(run, 0, (size_t)(end - run));
        size_t start = (size_t)(run - frame->given) << shift, bytes = (size_t)((hole ? hole : end) - run) << shift;
        code = storage_write(storage, frame->bytes + start, bytes, frame->offset + (MPI_Offset)start);
        run = hole ? memchr(hole, 1, (size_t)(end - hole)) : NULL;
    }

    return code;
}

int frame_read(struct frame *frame, const struct storage *storage)
{
    size_t bytes = frame->high - frame->low, got;
    int code = storage_read(storage, frame->bytes + frame->low, bytes, frame->offset + frame->low, &got);
    memset(frame->bytes + frame->low + got, 0, bytes - got);
    TRY(code);
    return got == bytes ? MPI_SUCCESS : fail(MPI_ERR_IO, "\"%s\" shrank while it was being read", storage->path);
}
