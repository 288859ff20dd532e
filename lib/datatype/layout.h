/* A layout says where a committed type's bytes lie, as nested loops. It has no pointers, so it can be sent as it is.
 *
 * A loop's body is either one run of bytes or a list of inner loops. Lists are shared, so a layout is as small as the
 * type's definition, whatever its counts. A 4 x 3 corner of a plane of 10 x 10 doubles is one loop:
 *
 *     {.count = 4, .stride = 80, .bytes = 24}
 */
#pragma once

#include "base/abi.h"

struct loop {
    MPI_Count offset; /* of the first iteration, from the start of the enclosing loop's iteration */
    MPI_Count stride;
    size_t count;
    size_t bytes;         /* of data in one iteration */
    size_t before;        /* bytes of data in the earlier loops of its list, by which a seek bisects the list */
    uint32_t first_inner; /* index in the layout */
    uint32_t inner_count; /* 0 if the body is a run */
};

/* The last loop is the outermost. */
struct layout {
    const struct loop *loops;
    size_t length;
};

static inline const struct loop *layout_outermost(const struct layout *layout)
{
    return &layout->loops[layout->length - 1];
}

static inline bool loop_is_one_run(const struct loop *loop)
{
    return loop->count == 1 && loop->inner_count == 0;
}

/* Makes `loop` stand for `count` copies of itself, `stride` apart, if that needs no further loop around it. */
static inline bool loop_absorb(struct loop *loop, size_t count, MPI_Count stride)
{
    MPI_Count reach;
    if (count == 1)
        return true;
    if (loop_is_one_run(loop) && stride == (MPI_Count)loop->bytes) {
        loop->bytes *= count;
        return true;
    }
    if (loop->count == 1)
        loop->stride = stride;
    else if (__builtin_mul_overflow(loop->stride, loop->count, &reach) || reach != stride)
        return false;
    loop->count *= count;
    return true;
}
