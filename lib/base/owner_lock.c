#include "base/owner_lock.h"

#include "base/core_barrier.h"

enum { FIRST_STREAK = 32, LONGEST_STREAK = 1 << 16, FIRST_BACKOFF = 64, LONGEST_BACKOFF = 512 };

void owner_lock_init(struct owner_lock *lock)
{
    *lock = (struct owner_lock){.streak_needed = FIRST_STREAK};
    pthread_mutex_init(&lock->mutex, NULL);
}

static bool is_held_by(const struct owner_lock *lock, const struct thread *owner)
{
    /* Takes the protected state from the release in owner_lock_leave(). */
    return atomic_load_explicit(&owner->holding, memory_order_acquire) == lock;
}

/* Needs the mutex. After the barrier, the owner has shown that it is inside or will see that the bias is gone. */
static void end_bias(struct owner_lock *lock, const struct thread *owner)
{
    atomic_store(&lock->owner, NULL);
    core_barrier(REACH_PROCESS);
    unsigned looks = 0;
    while (is_held_by(lock, owner))
        yield_to_holder(&looks);
}

/* A holder is out again within nanoseconds, and mostly back in just as soon. Keeping away for a while lets it work with
 * the lock's lines in its own cache, which gets more done than taking turns or sleeping. */
static void take_mutex(pthread_mutex_t *mutex)
{
    for (unsigned pauses = FIRST_BACKOFF; pauses <= LONGEST_BACKOFF; pauses *= 2) {
        if (pthread_mutex_trylock(mutex) == 0)
            return;
        for (unsigned pause = 0; pause < pauses; pause++)
            cpu_relax();
    }
    pthread_mutex_lock(mutex);
}

void owner_lock_enter_by_mutex(struct owner_lock *lock)
{
    struct thread *self = thread_self();
    take_mutex(&lock->mutex);
    const struct thread *owner = atomic_load_explicit(&lock->owner, memory_order_relaxed); /* under the mutex */
    if (owner) {
        end_bias(lock, owner);
        if (lock->streak_needed < LONGEST_STREAK)
            lock->streak_needed *= 2;
    }
    lock->streak = lock->last_holder == self ? lock->streak + 1 : 0;
    lock->last_holder = self;
    if (lock->streak >= lock->streak_needed && core_barrier_works(REACH_PROCESS))
        atomic_store(&lock->owner, self);
}

bool owner_lock_try_visit(struct owner_lock *lock)
{
    thread_self(); /* owner_lock_leave() reads the record */
    if (pthread_mutex_trylock(&lock->mutex) != 0)
        return false;
    const struct thread *owner = atomic_load_explicit(&lock->owner, memory_order_relaxed); /* under the mutex */
    if (owner && is_held_by(lock, owner)) {
        pthread_mutex_unlock(&lock->mutex);
        return false;
    }
    if (owner)
        end_bias(lock, owner);
    lock->last_holder = NULL;
    return true;
}
