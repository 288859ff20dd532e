/* The integers of MPI_X_toint and MPI_X_fromint, which are also Fortran's handles. An object gets one when first asked,
 * and keeps it for life. None of these takes a lock, except now and then to trade a batch of spare numbers. */
#pragma once

#include "base/abi.h"
#include "base/compiler.h"

/* The first member of whatever a handle points to. It starts as zero. */
struct handle_number {
    _Atomic int value;
};

int handle_to_number(void *handle);
void *handle_from_number(int number); /* NULL if no live handle has it */

/* For requests: spares them a locked instruction, which would wait for the sends before it. Should two threads ask for
 * one's first number at once, both numbers are good. */
int unshared_handle_to_number(void *handle);

OUT_OF_LINE void handle_drop_number(struct handle_number *number);

/* Whoever frees an object that had a handle calls this. */
static ALWAYS_INLINE void handle_forget(struct handle_number *number)
{
    /* Relaxed: the program orders its own toint before its own free. */
    if (unlikely(atomic_load_explicit(&number->value, memory_order_relaxed)))
        handle_drop_number(number);
}
