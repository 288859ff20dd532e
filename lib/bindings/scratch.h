/* An array for the length of a call, on the stack if it is short. */
#pragma once

#include "base/compiler.h"
#include "base/memory.h"

struct scratch {
    size_t count;
    void *on_heap;
    alignas(void *) char on_stack[KIB];
};

/* A negative count gives no elements, and is left for the call to complain of. */
static ALWAYS_INLINE void *scratch_open(struct scratch *scratch, int64_t count, size_t element_bytes)
{
    scratch->count = count > 0 ? (size_t)count : 0;
    if (likely(scratch->count <= sizeof scratch->on_stack / element_bytes)) {
        scratch->on_heap = NULL;
        return scratch->on_stack;
    }
    scratch->on_heap = allocate_zeroed(scratch->count, element_bytes);
    return scratch->on_heap;
}

/* In place of scratch_open(), for an argument that needs no array. */
static ALWAYS_INLINE void scratch_leave_empty(struct scratch *scratch)
{
    scratch->count = 0;
    scratch->on_heap = NULL;
}

static ALWAYS_INLINE void scratch_close(struct scratch *scratch)
{
    if (unlikely(scratch->on_heap))
        free(scratch->on_heap);
}
