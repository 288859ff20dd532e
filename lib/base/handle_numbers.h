/* The integers of MPI_X_toint and MPI_X_fromint. An object gets one when first asked, and keeps it for life. */
#pragma once

#include "base/abi.h"
#include "base/compiler.h"

int handle_to_number(void *handle);
void *handle_from_number(int number); /* NULL if no live handle has it */

extern _Atomic size_t numbered_handles;
COLD void handle_drop_number(const void *handle);

/* Whoever frees an object that had a handle calls this. */
static inline void handle_forget(const void *handle)
{
    /* Relaxed: the program orders its own toint before its own free. */
    if (unlikely(atomic_load_explicit(&numbered_handles, memory_order_relaxed)))
        handle_drop_number(handle);
}
