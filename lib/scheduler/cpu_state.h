/* All that the scheduler knows of the processor. A suspended fiber's registers and floating-point mode lie on its
 * stack. Its thread pointer goes with it, and so do errno, malloc's caches and all thread-local variables. */
#pragma once

#include "base/compiler.h"

#include <ucontext.h>

struct cpu_state {
    void *stack_pointer;
    uintptr_t thread_pointer;
};

/* Whether this processor and kernel let a program change its stack and thread pointer. */
bool cpu_can_switch(void);

uintptr_t cpu_thread_pointer(void);

/* Returns when someone switches back to `from`. */
void cpu_switch(struct cpu_state *from, const struct cpu_state *to);

/* Makes a state that calls `run` on that stack, and must not return. A debugger shows `caller` as having called it. */
struct cpu_state cpu_state_of_call(char *stack_end, void (*run)(void *), void *argument,
                                   const struct cpu_state *caller);

/* For a signal's frame. */
uintptr_t cpu_stack_pointer(const ucontext_t *frame);
long cpu_syscall_argument(const ucontext_t *frame, int place);
void cpu_set_syscall_result(ucontext_t *frame, long result);
void cpu_repeat_syscall(ucontext_t *frame);
void cpu_repeat_breakpoint(ucontext_t *frame);

/* Copies a frame, which ends at `end`, to end at or before `new_end`. */
ucontext_t *cpu_move_frame(const ucontext_t *frame, const char *end, char *new_end);

/* Goes on where the frame was interrupted, with its signal mask. */
_Noreturn void cpu_resume_frame(ucontext_t *frame);

/* What a handler returns to, in the section of direct system calls. */
void cpu_return_from_signal(void);
