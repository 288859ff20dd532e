/* A lock that costs its usual holder two plain stores, and makes the rare visitor pay.
 *
 * A thread that takes the mutex many times in a row becomes the owner, and from then on only notes the lock in its own
 * record. A visitor takes the mutex, ends the bias, runs a barrier on every core and waits for that note to go. Each
 * visit lengthens the streak needed, so a lock that threads really share stays a plain mutex.
 * A thread holds one such lock at a time. */
#pragma once

#include "base/thread.h"

#include <pthread.h>

struct owner_lock {
    _Atomic(struct thread *) owner; /* changes only under the mutex */
    pthread_mutex_t mutex;
    struct thread *last_holder;
    unsigned streak;
    unsigned streak_needed;
};

void owner_lock_init(struct owner_lock *lock);

static ALWAYS_INLINE bool owner_lock_enter_by_bias(struct owner_lock *lock)
{
    struct thread *self = thread_self();
    /* Relaxed, with only the compiler held back: the barrier in end_bias() orders this store and load for us. */
    atomic_store_explicit(&self->holding, lock, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (likely(atomic_load_explicit(&lock->owner, memory_order_acquire) == self))
        return true;
    atomic_store_explicit(&self->holding, NULL, memory_order_release);
    return false;
}

void owner_lock_enter_by_mutex(struct owner_lock *lock);

/* For helpers: gives up if the lock is held, and never earns the bias. */
bool owner_lock_try_visit(struct owner_lock *lock);

static ALWAYS_INLINE void owner_lock_leave(struct owner_lock *lock)
{
    struct thread *self = current_thread;
    if (likely(atomic_load_explicit(&self->holding, memory_order_relaxed)))
        /* Hands the protected state to a visitor, whose acquire is in end_bias(). */
        atomic_store_explicit(&self->holding, NULL, memory_order_release);
    else
        pthread_mutex_unlock(&lock->mutex);
}
