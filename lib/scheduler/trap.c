#include "scheduler/trap.h"

#include "base/clock.h"
#include "base/direct_syscall.h"
#include "scheduler/hand_over.h"
#include "scheduler/own_thread.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

/* Linux's, which older headers lack. */
enum { SET_SYSCALL_USER_DISPATCH = 59, DISPATCH_ON = 1, CAUSED_BY_DISPATCH = 2, HAS_RESTORER = 0x04000000 };

enum { TICK_MICROSECONDS = 4000 };

static const uint64_t longest_run = 20 * MILLISECONDS;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for the ends of a section
extern const char __start_weft_direct_syscalls[] __attribute__((weak));
extern const char __stop_weft_direct_syscalls[] __attribute__((weak));
// NOLINTEND(bugprone-reserved-identifier)

struct kernel_sigaction {
    void (*handler)(int signal, siginfo_t *info, void *frame);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* The runner's address is the first word of its signal stack. */
static struct runner *runner_of(const ucontext_t *frame)
{
    return *(struct runner **)frame->uc_stack.ss_sp;
}

static bool is_in_scheduler(const struct runner *runner)
{
    return !runner->current || (runner->current->is_pinned && runner->syscall_gate != GATE_OPEN);
}

static _Noreturn void send_back(struct runner *runner, const ucontext_t *frame)
{
    runner_let_syscalls_through(runner, false);
    own_thread_keep_frame(runner->current, frame, runner->signal_stack_end);
    hand_over_from_signal(runner);
}

static bool acts_only_on_address_space(long number, struct syscall_arguments arguments)
{
    switch (number) {
    case SYS_mmap:
        return arguments.of[3] & MAP_ANONYMOUS;
    case SYS_futex:
        return (arguments.of[1] & FUTEX_CMD_MASK) == FUTEX_WAKE;
    case SYS_brk:
    case SYS_madvise:
    case SYS_mprotect:
    case SYS_mremap:
    case SYS_munmap:
        return true;
    default:
        return false;
    }
}

static void on_syscall(int signal UNUSED, siginfo_t *info, void *interrupted)
{
    ucontext_t *frame = interrupted;
    struct runner *runner = runner_of(frame);
    if (info->si_code <= 0) /* somebody has sent it */
        return;
    struct syscall_arguments arguments;
    for (int place = 0; place < (int)LENGTH_OF(arguments.of); place++)
        arguments.of[place] = cpu_syscall_argument(frame, place);
    bool is_schedulers_own = is_in_scheduler(runner); /* as where the clock needs a call */
    if (info->si_code == CAUSED_BY_DISPATCH &&
        (is_schedulers_own || acts_only_on_address_space(info->si_syscall, arguments))) {
        cpu_set_syscall_result(frame, direct_syscall(info->si_syscall, arguments));
        return;
    }
    cpu_repeat_syscall(frame);
    send_back(runner, frame);
}

static void on_fault(int signal, siginfo_t *info, void *interrupted)
{
    struct runner *runner = runner_of(interrupted);
    if (info->si_code <= 0)
        return;
    if (is_in_scheduler(runner)) /* as on a stack that is full */
        DIRECT_SYSCALL(SYS_exit, 128 + signal);
    if (signal == SIGTRAP && info->si_code == SI_KERNEL)
        cpu_repeat_breakpoint(interrupted);
    send_back(runner, interrupted);
}

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    DIRECT_SYSCALL(SYS_clock_gettime, clock, (long)&now);
    return (uint64_t)now.tv_sec * SECONDS + (uint64_t)now.tv_nsec;
}

/* Whoever runs at a tick pays for the time since the last, so that a hand-over need not read a clock. A runner that
 * yields much can miss many ticks, so a fiber pays no more than its visit has lasted, and the rest is left for others.
 */
static void charge(struct runner *runner, struct fiber *fiber)
{
    uint64_t unpaid = read_clock(CLOCK_THREAD_CPUTIME_ID) - runner->charged_time;
    if (fiber && fiber->account) {
        unpaid = min_size(unpaid, read_clock(CLOCK_MONOTONIC) - fiber->paid_until);
        fiber->paid_until += unpaid;
        atomic_fetch_add(&fiber->account->nanoseconds, unpaid);
    }
    runner->charged_time += unpaid;
}

static bool has_run_long(struct runner *runner, struct fiber *fiber)
{
    uint64_t nanoseconds = read_clock(CLOCK_MONOTONIC);
    uint64_t waits = atomic_load(&fiber->waits);
    if (fiber != runner->seen_by_tick || waits != runner->waits_seen_by_tick) {
        runner->seen_by_tick = fiber;
        runner->waits_seen_by_tick = waits;
        runner->seen_since = nanoseconds;
    }
    return nanoseconds - runner->seen_since >= longest_run;
}

static bool is_on_signal_stack(const ucontext_t *frame)
{
    const struct runner *runner = runner_of(frame);
    uintptr_t interrupted = cpu_stack_pointer(frame);
    return interrupted >= (uintptr_t)frame->uc_stack.ss_sp && interrupted <= (uintptr_t)runner->signal_stack_end;
}

static void on_tick(int signal UNUSED, siginfo_t *info UNUSED, void *interrupted)
{
    struct runner *runner = runner_of(interrupted);
    struct fiber *fiber = runner->current;
    runner->sweep_is_due = true;
    if (is_on_signal_stack(interrupted))
        return;
    charge(runner, fiber);
    if (!fiber || fiber->is_pinned)
        return;
    fiber->has_run_long = has_run_long(runner, fiber);
    if (fiber->has_run_long || atomic_load(&fiber->is_recalled))
        send_back(runner, interrupted);
}

/* A handler may never return, so it must leave the mask as it is. */
static bool handle(int signal, void (*handler)(int signal, siginfo_t *info, void *frame))
{
    struct kernel_sigaction action = {.handler = handler,
                                      .flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART | HAS_RESTORER,
                                      .restorer = cpu_return_from_signal};
    uint64_t bit = UINT64_C(1) << (signal - 1);
    return DIRECT_SYSCALL(SYS_rt_sigaction, signal, (long)&action, 0, sizeof action.mask) == 0 &&
           DIRECT_SYSCALL(SYS_rt_sigprocmask, SIG_UNBLOCK, (long)&bit, 0, sizeof bit) == 0;
}

bool traps_install(struct runner *runner, char *signal_stack, size_t bytes)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    *(struct runner **)(void *)signal_stack = runner;
    runner->signal_stack_end = signal_stack + bytes;
    stack_t stack = {.ss_sp = signal_stack, .ss_size = bytes};
    bool works = DIRECT_SYSCALL(SYS_sigaltstack, (long)&stack) == 0;
    for (size_t place = 0; place < LENGTH_OF(faults); place++)
        works = works && handle(faults[place], on_fault);
    works = works && handle(SIGSYS, on_syscall) && handle(TICK_SIGNAL, on_tick);

    /* The timer counts the time that the runner spends running, so one that sleeps has no ticks. */
    struct itimerval ticks = {.it_interval.tv_usec = TICK_MICROSECONDS, .it_value.tv_usec = TICK_MICROSECONDS};
    works = works && DIRECT_SYSCALL(SYS_setitimer, ITIMER_VIRTUAL, (long)&ticks) == 0;
    runner_let_syscalls_through(runner, false);
    long direct = (long)__start_weft_direct_syscalls;
    return works && DIRECT_SYSCALL(SYS_prctl, SET_SYSCALL_USER_DISPATCH, DISPATCH_ON, direct,
                                   (long)__stop_weft_direct_syscalls - direct, (long)&runner->syscall_gate) == 0;
}
