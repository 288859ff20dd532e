#include "scheduler/own_thread.h"

#include "base/direct_syscall.h"
#include "base/memory.h"
#include "scheduler/ready.h"

#include <signal.h>
#include <string.h>

/* A frame with every register of AVX-512 and AMX takes 11 KiB. */
enum { SIDE_STACK_BYTES = 4 * KIB, FRAME_ROOM = 16 * KIB, RETURN_SIGNAL = SIGSYS };

static uint64_t signal_bit(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

static void set_signal_mask(uint64_t mask, uint64_t *earlier)
{
    DIRECT_SYSCALL(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, (long)earlier, sizeof mask);
}

static long await_signal(uint64_t signals, siginfo_t *info)
{
    return DIRECT_SYSCALL(SYS_rt_sigtimedwait, (long)&signals, (long)info, 0, sizeof signals);
}

void fiber_recall(struct fiber *fiber)
{
    atomic_store(&fiber->is_recalled, true);
    if (!atomic_load(&fiber->is_away))
        return;
    wakeup_ring(fiber->wakeup, true);
    const struct runner *runner = fiber->runner;
    if (runner)
        DIRECT_SYSCALL(SYS_kill, atomic_load(&runner->process_id), TICK_SIGNAL);
}

/* A signal of the program's is queued again, for this thread. */
static void await_return(struct fiber *fiber)
{
    uint64_t signals = ~fiber->signal_mask | signal_bit(RETURN_SIGNAL);
    siginfo_t kept;
    long kept_signal = 0;
    for (;;) {
        siginfo_t info;
        long signal = await_signal(signals, &info);
        if (signal == RETURN_SIGNAL && !atomic_load(&fiber->is_away))
            break;
        if (signal > 0) {
            kept = info;
            kept_signal = signal;
            signals = signal_bit(RETURN_SIGNAL);
            fiber_recall(fiber);
        }
    }
    if (kept_signal > 0)
        DIRECT_SYSCALL(SYS_rt_tgsigqueueinfo, fiber->process_id, fiber->thread_id, kept_signal, (long)&kept);
}

/* On the side stack. The thread-local variables are the fiber's, and not to be touched. */
static void stand_by(void *argument)
{
    struct fiber *fiber = argument;
    ready_add(fiber, NULL);
    await_return(fiber);
    ucontext_t *frame = fiber->frame;
    if (!frame) {
        struct cpu_state abandoned;
        cpu_switch(&abandoned, &fiber->cpu);
        __builtin_unreachable();
    }
    fiber->frame = NULL;
    memcpy(&frame->uc_sigmask, &fiber->signal_mask, sizeof fiber->signal_mask);
    DIRECT_SYSCALL(SYS_sigaltstack, 0, (long)&frame->uc_stack);
    cpu_resume_frame(frame);
}

void own_thread_leave(struct fiber *self)
{
    if (!self->side_stack)
        self->side_stack = allocate(SIDE_STACK_BYTES + FRAME_ROOM);
    set_signal_mask(UINT64_MAX, &self->signal_mask);
    atomic_store(&self->is_recalled, false);
    atomic_store(&self->is_away, true);
    struct cpu_state standing_by = cpu_state_of_call(self->side_stack + SIDE_STACK_BYTES, stand_by, self, &self->cpu);
    cpu_switch(&self->cpu, &standing_by);
}

void own_thread_arrive(struct fiber *self)
{
    set_signal_mask(self->signal_mask, NULL);
}

void own_thread_keep_frame(struct fiber *fiber, const ucontext_t *frame, const char *end)
{
    fiber->frame = cpu_move_frame(frame, end, fiber->side_stack + SIDE_STACK_BYTES + FRAME_ROOM);
}

void own_thread_take_back(struct fiber *fiber)
{
    pid_t process = fiber->process_id;
    pid_t thread = fiber->thread_id;
    atomic_store(&fiber->is_away, false);
    DIRECT_SYSCALL(SYS_tgkill, process, thread, RETURN_SIGNAL);
    atomic_fetch_sub(&scheduler.away_count, 1);
}
