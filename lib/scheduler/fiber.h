/* A fiber is what a rank's thread has in user space: its stack, registers and thread pointer. It runs on its own thread
 * or on a runner, of which a process has one for each core.
 *
 *                    joins                    is taken
 *     own thread ------------> ready <======================> running ---> blocked ---+
 *         ^                     |  ^        polls                |                    |
 *         |     is recalled     |  +-----------------------------|---- is rung -------+
 *         +---------------------+--------------------------------+
 *                                    makes a system call, faults, runs long or is recalled
 *
 * All that the kernel keeps for a thread stays with the own thread, which sleeps meanwhile. */
#pragma once

#include "base/distance.h"
#include "base/list.h"
#include "base/runner_account.h"
#include "scheduler/cpu_state.h"
#include "scheduler/wakeup.h"

#include <sys/types.h>

/* Why a fiber left its runner. */
enum departure { DEPARTS_TO_BLOCK, DEPARTS_TO_POLL, DEPARTS_FOR_OWN_THREAD };

struct fiber {
    /* For whoever has it in hand: its own thread, a runner, or the holder of its queue's lock. */
    struct cpu_state cpu;
    struct list link;
    struct wakeup *wakeup;
    struct runner *volatile runner; /* that it is running on, or NULL; a signal can clear it unless it is pinned */
    struct runner *_Atomic home;    /* where its data is */
    enum departure departure;
    volatile bool is_pinned; /* it is in the scheduler's code, or has its system calls let through */
    ucontext_t *frame;       /* where a signal interrupted it on a runner, or NULL */
    bool has_run_long;
    struct runner_account *account; /* NULL unless it is a thread rank */
    uint64_t paid_until;            /* the start of this visit, plus what it has been charged since */

    _Atomic bool is_away;     /* from its own thread */
    _Atomic bool is_recalled; /* it must go back there */
    _Atomic uint64_t waits;   /* in which it has given way; only it writes */

    /* Its own thread's. */
    pid_t process_id;
    pid_t thread_id;
    uint64_t signal_mask;
    char *side_stack;
    uint64_t waits_at_join;
    uint64_t joins_again_at;
    uint64_t pause_between_joins;

    uint64_t waits_at_sweep; /* under the lock of the sweep */
    struct fiber *next;      /* among all that were ever made */
    _Atomic bool has_thread;
};

struct run_queue {
    struct list fibers;
    _Atomic unsigned length;
};

struct runner {
    /* Under the lock; the lengths may be read without. */
    alignas(2 * CACHE_LINE) _Atomic bool is_locked;
    struct run_queue ready;   /* those that were rung */
    struct run_queue polling; /* those that nobody will ring */

    /* Only the runner writes these. */
    alignas(2 * CACHE_LINE) struct fiber *volatile current; /* NULL while it is idle */
    struct fiber *leaving;                                  /* until its registers are saved */
    _Atomic uint64_t hand_overs;
    unsigned picks;
    unsigned polls_in_a_row;
    volatile bool sweep_is_due;
    volatile char syscall_gate; /* which the kernel reads */
    unsigned runs;              /* since the last sample of the grain */
    uint64_t run_began;         /* 0 unless this run is sampled */
    uint64_t excess;
    struct cpu_state idle;
    struct fiber *seen_by_tick;
    uint64_t waits_seen_by_tick;
    uint64_t seen_since;
    uint64_t charged_time;      /* its processor time at the last tick */
    struct distance *distances; /* to each other runner, sampled on its hand_overs before stealing from it */
    uint64_t next_look;         /* at those whose grain is fine */
    unsigned looks;

    /* These seldom change. */
    alignas(2 * CACHE_LINE) _Atomic bool has_fine_grain;
    int index;
    _Atomic pid_t process_id;
    char *stacks;
    char *signal_stack_end;
};

enum { GATE_OPEN, GATE_CLOSED }; /* as the kernel reads them */

static ALWAYS_INLINE void runner_let_syscalls_through(struct runner *runner, bool lets_through)
{
    runner->syscall_gate = lets_through ? GATE_OPEN : GATE_CLOSED;
}

struct scheduler {
    struct runner *runners;
    int runner_count;
    struct wakeup_queue *wakeups;
    _Atomic(struct fiber *) fibers;
    _Atomic int fiber_count;
    _Atomic int away_count;
    _Atomic bool is_stopping;
    _Atomic uint64_t paused_until; /* no fiber joins before this time */
};

extern struct scheduler scheduler;

/* NULL unless this thread's rank is scheduled. */
extern THREAD_LOCAL struct fiber *current_fiber;

/* Keeps the calling fiber where it is, and gives its runner or NULL. */
static ALWAYS_INLINE struct runner *fiber_pin(struct fiber *self)
{
    self->is_pinned = true;
    atomic_signal_fence(memory_order_seq_cst);
    return self->runner;
}

static ALWAYS_INLINE void fiber_unpin(struct fiber *self)
{
    atomic_signal_fence(memory_order_seq_cst);
    self->is_pinned = false;
}

/* Gives the calling thread a fiber. One outlives its thread and goes to a later one, so pointers to it stay good. */
struct fiber *fiber_for_this_thread(void);
