/* Accumulates on memory that this thread can reach. Direct origins and the target's packet handlers all come here.
 *
 * A rank's memory starts out lock-free: a few aligned words of up to 8 bytes change by the processor's atomics. The
 * first accumulate that is longer, wider, strided or misaligned ends that for good, and from then on every accumulate
 * holds the rank's guard and uses plain vector code. So a counter costs one locked instruction, and so does a chunk of
 * an array. The change of mode is paid for by the one who makes it:
 *
 *     lock-free:  set own `updating`; load `guarded_only`; atomic instruction; clear `updating`
 *     changing:   take the guard; set `guarded_only`; barrier on every core; wait until nobody is `updating`
 *
 * A rank has one `updating` flag, for the thread that made the window. Other threads always take the guard. */
#pragma once

#include "datatype/op.h"
#include "rma/window.h"

/* The largest predefined type, and so the largest operand of a compare-and-swap. */
enum { LARGEST_ELEMENT = 32 };

/* If this gives true, use the processor's atomics on the target's memory and then call lock_free_leave(). */
static ALWAYS_INLINE bool lock_free_enter(const struct window *window, const struct control *target)
{
    if (unlikely(thread_self() != window->lock_free_thread))
        return false;
    /* Relaxed, with only the compiler held back: the barrier in end_lock_free_mode() orders this store and load. */
    atomic_store_explicit(&window->control->updating, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (likely(!atomic_load_explicit(&target->guarded_only, memory_order_relaxed)))
        return true;
    atomic_store_explicit(&window->control->updating, false, memory_order_release);
    return false;
}

static ALWAYS_INLINE void lock_free_leave(const struct window *window)
{
    window_show_order(window);
    /* Hands the updated words to end_lock_free_mode(). */
    atomic_store_explicit(&window->control->updating, false, memory_order_release);
}

/* The width of the integer types that counters are made of, or else 0. */
static ALWAYS_INLINE size_t counter_bytes(MPI_Datatype type)
{
    if (type == MPI_LONG || type == MPI_UNSIGNED_LONG)
        return sizeof(long);
    if (type == MPI_INT64_T || type == MPI_UINT64_T || type == MPI_LONG_LONG || type == MPI_UNSIGNED_LONG_LONG)
        return sizeof(uint64_t);
    if (type == MPI_INT || type == MPI_UNSIGNED || type == MPI_INT32_T || type == MPI_UINT32_T)
        return sizeof(uint32_t);
    return 0;
}

/* Adds to an aligned integer of 4 or 8 bytes. Sequentially consistent, so that a flush has nothing left to do. */
static ALWAYS_INLINE void counter_fetch_add(void *counter, size_t bytes, const void *operand, void *previous)
{
    if (bytes == sizeof(uint64_t)) {
        uint64_t value;
        __builtin_memcpy(&value, operand, sizeof value);
        value = atomic_fetch_add_explicit((_Atomic uint64_t *)counter, value, memory_order_seq_cst);
        __builtin_memcpy(previous, &value, sizeof value);
    } else {
        uint32_t value;
        __builtin_memcpy(&value, operand, sizeof value);
        value = atomic_fetch_add_explicit((_Atomic uint32_t *)counter, value, memory_order_seq_cst);
        __builtin_memcpy(previous, &value, sizeof value);
    }
}

/* An accumulate at one rank. */
struct update {
    const struct window *window;
    struct control *control; /* the target's */
    struct buffer target;    /* its type has a `basic` */
    const struct op *op;
};

/* Applies the update to whole elements: `bytes` of the target's stream from `offset` on. The operand and the previous
 * values are packed. MPI_NO_OP needs no operand, and `previous` may be NULL. */
void update_part(const struct update *update, size_t offset, size_t bytes, const char *operand, char *previous);

/* The same from the start, between buffers of any layout. One that is not used has no type. */
void update_buffers(const struct update *update, size_t bytes, const struct buffer *operand,
                    const struct buffer *previous);

/* `operands` is the new value and then the one to compare with. The update's `op` is not used. */
void update_if_equal(const struct update *update, const char *operands, char *previous);
