/* How a sleeper is woken, at no cost to senders while nobody sleeps.
 *
 *     sleeper: arm; barrier on every core; look for work; sleep       sender: publish; load the word; ring if armed
 *
 * The sleeper's barrier stands in for the fence that the sender leaves out. Where the kernel has none, both fence. */
#pragma once

#include "base/clock.h"
#include "base/compiler.h"
#include "scheduler/wakeup.h"

/* How long a listener makes do with naps, before it runs the barrier. */
#define DOORBELL_PATIENCE (50 * MILLISECONDS)

enum listener {
    LISTENER_WAITER = 1, /* a thread inside an MPI call, asleep on the word */
    LISTENER_HELPER = 2, /* the process's helper, asleep at its mailbox */
    LISTENER_FIBER = 4,  /* a rank under the scheduler; no ring disarms it, and each one fences */
    ANY_LISTENER = 7,
};

/* Why an endpoint may need the helper, which ignores it until then. */
enum call_for_help {
    CALL_FOR_REQUEST = 1, /* it has one that may outlast the MPI call */
    CALL_FOR_TURN = 2,    /* a packet or a task waits that no request stands for */
    HELPER_WATCHES = 4,   /* it has taken the calls, and needs no waking for more */
};

struct doorbell {
    _Atomic uint32_t word; /* the listeners, below a count of rings */
    _Atomic uint32_t calls;
    int32_t process;
    struct wakeup wakeup;
};

extern bool doorbell_ringers_fence;

COLD void doorbell_fence(void);
void doorbell_wake(struct doorbell *bell);

/* The ringer's half of doorbell_barrier(): keeps a look at the sleeper's flags behind what was published. */
static ALWAYS_INLINE void doorbell_order(void)
{
    if (unlikely(doorbell_ringers_fence))
        doorbell_fence();
    atomic_signal_fence(memory_order_seq_cst);
}

/* Call after making visible whatever the other side may be waiting for. */
static ALWAYS_INLINE void doorbell_ring(struct doorbell *bell)
{
    doorbell_order();
    /* Relaxed: doorbell_barrier() orders it after what was published. */
    if (unlikely(atomic_load_explicit(&bell->word, memory_order_relaxed) & ANY_LISTENER))
        doorbell_wake(bell);
}

COLD void doorbell_note_call(struct doorbell *bell, enum call_for_help call);

/* Call after making the reason visible. The helper runs the barrier before it stops watching. */
static ALWAYS_INLINE void doorbell_call_helper(struct doorbell *bell, enum call_for_help call)
{
    doorbell_order();
    if (unlikely(!(atomic_load_explicit(&bell->calls, memory_order_relaxed) & call)))
        doorbell_note_call(bell, call);
}

/* Returns the ticket for doorbell_sleep(). Run doorbell_barrier() next, and then look for work once more. */
uint32_t doorbell_arm(struct doorbell *bell, enum listener listener);
void doorbell_barrier(void);
void doorbell_disarm(struct doorbell *bell, enum listener listener);
bool doorbell_is_armed(const struct doorbell *bell, enum listener listener);

bool doorbell_has_rung(const struct doorbell *bell, uint32_t ticket);

/* Returns at once if the bell has rung since the ticket. False if the time ran out, which leaves it armed. */
bool doorbell_sleep(struct doorbell *bell, uint32_t ticket, uint64_t nanoseconds);
