/* The whole of the commonest calls on the direct path: no lock, no allocation and no other function.
 * Each gives false, having done nothing, if the call is of any other kind or has anything wrong with it. */
#pragma once

#include "protocol/message.h"
#include "rma/access.h"
#include "rma/epoch.h"
#include "rma/visibility.h"

/* Where `bytes` of the target are in this process, or NULL. */
static ALWAYS_INLINE char *shortcut_place(struct given_target target, size_t bytes)
{
    const struct window *window = (const struct window *)target.win;
    if (unlikely(!window_is_valid(target.win) || (unsigned)target.rank >= (unsigned)window->size))
        return NULL;
    if (unlikely(window_epoch(window) < EPOCH_FENCE) && !window_is_last_locked(window, target.rank))
        return NULL;
    const struct site *site = &window->sites[target.rank];
    uint64_t offset;
    if (unlikely(__builtin_mul_overflow((uint64_t)target.disp, site->disp_unit, &offset) ||
                 offset >= site->mapped_bytes || bytes > site->mapped_bytes - offset))
        return NULL;
    return (char *)(site->base + offset);
}

/* The bytes that move if both sides are the same few elements of one contiguous predefined type, or else 0. */
static ALWAYS_INLINE size_t shortcut_bytes(struct given_buffer local, struct given_target target)
{
    uintptr_t slot = (uintptr_t)local.type - FIRST_PREDEFINED_TYPE;
    if (unlikely(local.type != target.type || local.count != target.count || (uint64_t)local.count > CACHE_LINE ||
                 slot >= PREDEFINED_TYPE_SLOTS || !predefined_types[slot].contiguous || !IS_PLAIN_ADDRESS(local.base)))
        return 0;
    size_t bytes = (size_t)(local.count * predefined_types[slot].size);
    return likely(bytes <= CACHE_LINE) ? bytes : 0;
}

static ALWAYS_INLINE bool shortcut_put(struct given_buffer origin, struct given_target target)
{
    size_t bytes = shortcut_bytes(origin, target);
    char *place = likely(bytes) ? shortcut_place(target, bytes) : NULL;
    if (unlikely(!place))
        return false;
    /* For ordered windows: keeps earlier accesses ahead of these stores. No instruction on x86. */
    if (((const struct window *)target.win)->ordered)
        atomic_thread_fence(memory_order_release);
    copy_small(place, origin.base, bytes);
    note_stores();
    return true;
}

static ALWAYS_INLINE bool shortcut_get(struct given_buffer result, struct given_target target)
{
    size_t bytes = shortcut_bytes(result, target);
    const char *place = likely(bytes) ? shortcut_place(target, bytes) : NULL;
    if (unlikely(!place))
        return false;
    if (((const struct window *)target.win)->ordered)
        publish_stores();
    copy_small((char *)result.base, place, bytes);
    return true;
}

static ALWAYS_INLINE bool shortcut_fetch_add(const void *origin, void *result, struct given_target target, MPI_Op op)
{
    size_t bytes = counter_bytes(target.type);
    if (unlikely(op != MPI_SUM || !bytes || !IS_PLAIN_ADDRESS(origin) || !IS_PLAIN_ADDRESS(result)))
        return false;
    const struct window *window = (const struct window *)target.win;
    char *place = shortcut_place(target, bytes);
    if (unlikely(!place || (uintptr_t)place & (bytes - 1) ||
                 !lock_free_enter(window, window->sites[target.rank].control)))
        return false;
    counter_fetch_add(place, bytes, origin, result);
    lock_free_leave(window);
    return true;
}

static ALWAYS_INLINE bool shortcut_add(struct given_buffer origin, struct given_target target, MPI_Op op)
{
    uint64_t previous;
    return origin.count == 1 && target.count == 1 && origin.type == target.type &&
           shortcut_fetch_add(origin.base, &previous, target, op);
}

/* Any flush of one rank, while no packets are outstanding. */
static ALWAYS_INLINE bool shortcut_flush(MPI_Win handle, int rank, enum completion completion)
{
    const struct window *window = (const struct window *)handle;
    const struct thread *self = current_thread;
    if (unlikely(!window_is_valid(handle) || (unsigned)rank >= (unsigned)window->size || !self || self->stepping))
        return false;
    if (unlikely(window_epoch(window) != EPOCH_LOCK_ALL) && !window_is_last_locked(window, rank))
        return false;
    /* Takes fetched data from the release in count_busy(). */
    if (unlikely(atomic_load_explicit(&window->busy_count, memory_order_acquire) || flushes_until_turn == 0))
        return false;
    flushes_until_turn--;
    if (completion == COMPLETE_AT_TARGET)
        publish_stores();
    else
        finish_loads();
    return true;
}
