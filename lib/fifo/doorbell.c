/* Every operation on the word here is sequentially consistent: none of them is on a message's way. */
#include "fifo/doorbell.h"

#include "base/core_barrier.h"
#include "base/futex.h"
#include "fifo/mailbox.h"
#include "runtime/job.h"
#include "scheduler/ready.h"

enum { ONE_RING = ANY_LISTENER + 1, SLEEPERS = LISTENER_WAITER | LISTENER_HELPER };

bool doorbell_ringers_fence;

void doorbell_fence(void)
{
    static _Atomic int anything;
#if defined(__SANITIZE_THREAD__)
    atomic_fetch_add(&anything, 1); /* the sanitizer knows no fences */
#else
    (void)anything;
    atomic_thread_fence(memory_order_seq_cst);
#endif
}

static COLD void wake_sleepers(struct doorbell *bell)
{
    uint32_t word = atomic_load(&bell->word);
    while (word & SLEEPERS)
        if (atomic_compare_exchange_weak(&bell->word, &word, (word & ~(uint32_t)SLEEPERS) + ONE_RING))
            break;
    if (word & LISTENER_WAITER)
        futex_wake_all(&bell->word);
    if (word & LISTENER_HELPER)
        mailbox_wake_helper(bell->process);
}

/* A fiber need not ring itself, since it looks for work again after doing any. */
OUT_OF_LINE void doorbell_wake(struct doorbell *bell)
{
    uint32_t word = atomic_load(&bell->word);
    bool is_here = bell->process == job.process;
    if ((word & LISTENER_FIBER) && !(is_here && bell->wakeup.fiber == current_fiber))
        wakeup_ring(&bell->wakeup, is_here);
    if (word & SLEEPERS)
        wake_sleepers(bell);
}

void doorbell_note_call(struct doorbell *bell, enum call_for_help call)
{
    if (atomic_fetch_or(&bell->calls, call) == 0)
        mailbox_wake_helper(bell->process);
}

uint32_t doorbell_arm(struct doorbell *bell, enum listener listener)
{
    return atomic_fetch_or(&bell->word, listener) | listener;
}

void doorbell_barrier(void)
{
    if (doorbell_ringers_fence)
        doorbell_fence();
    if (core_barrier_works(REACH_NODE)) /* a mate that has not met the one without it does not fence */
        core_barrier(REACH_NODE);
}

void doorbell_disarm(struct doorbell *bell, enum listener listener)
{
    atomic_fetch_and(&bell->word, ~(uint32_t)listener);
}

bool doorbell_is_armed(const struct doorbell *bell, enum listener listener)
{
    return atomic_load(&bell->word) & listener;
}

static bool has_rung_since(uint32_t word, uint32_t ticket)
{
    return word / ONE_RING != ticket / ONE_RING;
}

bool doorbell_has_rung(const struct doorbell *bell, uint32_t ticket)
{
    return has_rung_since(atomic_load(&bell->word), ticket);
}

bool doorbell_sleep(struct doorbell *bell, uint32_t ticket, uint64_t nanoseconds)
{
    uint32_t word = atomic_load(&bell->word); /* the helper's bit may have changed, which is no ring */

    if (!has_rung_since(word, ticket))
        futex_wait(&bell->word, word, nanoseconds);
    return doorbell_has_rung(bell, ticket);
}
