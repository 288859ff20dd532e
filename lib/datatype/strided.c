/* A call of memcpy costs more than a short run does, so short runs are copied by moves of a fixed width: one for the
 * common sizes, and two that overlap for the sizes between. */
#include "datatype/strided.h"

enum { WIDEST_MOVE = 64 };

struct strides {
    char *to;
    ptrdiff_t to_stride;
    const char *from;
    ptrdiff_t from_stride;
    ptrdiff_t count;
};

static ALWAYS_INLINE void copy_exactly(struct strides runs, size_t width)
{
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < runs.count; i++)
        memcpy(runs.to + i * runs.to_stride, runs.from + i * runs.from_stride, width);
}

static ALWAYS_INLINE void copy_both_ends(struct strides runs, size_t bytes, size_t width)
{
    for (ptrdiff_t i = 0; i < runs.count; i++)
        copy_ends(runs.to + i * runs.to_stride, runs.from + i * runs.from_stride, bytes, width);
}

/* Packing often writes lines that another core holds. With half the stores, twice the lines can be awaited at once. */
static ALWAYS_INLINE void gather_words(struct strides runs)
{
    typedef uint64_t two_words __attribute__((vector_size(2 * sizeof(uint64_t))));
    ptrdiff_t i = 0;
#pragma GCC unroll 4
    for (; i + 1 < runs.count; i += 2) {
        uint64_t first, second;
        memcpy(&first, runs.from + i * runs.from_stride, sizeof first);
        memcpy(&second, runs.from + (i + 1) * runs.from_stride, sizeof second);
        two_words both = {first, second};
        memcpy(runs.to + (size_t)i * sizeof first, &both, sizeof both);
    }
    if (i < runs.count)
        memcpy(runs.to + (size_t)i * sizeof(uint64_t), runs.from + i * runs.from_stride, sizeof(uint64_t));
}

void copy_strided(char *to, ptrdiff_t to_stride, const char *from, ptrdiff_t from_stride, size_t bytes, size_t count)
{
    struct strides runs = {to, to_stride, from, from_stride, (ptrdiff_t)count};
    if (bytes == 8 && to_stride == 8)
        gather_words(runs);
    else if (bytes == 8)
        copy_exactly(runs, 8);
    else if (bytes == 4)
        copy_exactly(runs, 4);
    else if (bytes == 16)
        copy_exactly(runs, 16);
    else if (bytes > 2 * WIDEST_MOVE)
        for (ptrdiff_t i = 0; i < runs.count; i++)
            copy_data(to + i * to_stride, from + i * from_stride, bytes);
    else if (bytes > WIDEST_MOVE)
        copy_both_ends(runs, bytes, WIDEST_MOVE);
    else if (bytes > 32)
        copy_both_ends(runs, bytes, 32);
    else if (bytes == 32)
        copy_exactly(runs, 32);
    else if (bytes > 16)
        copy_both_ends(runs, bytes, 16);
    else if (bytes > 8)
        copy_both_ends(runs, bytes, 8);
    else if (bytes > 4)
        copy_both_ends(runs, bytes, 4);
    else if (bytes == 3)
        copy_both_ends(runs, bytes, 2);
    else if (bytes == 2)
        copy_exactly(runs, 2);
    else
        copy_exactly(runs, 1);
}
