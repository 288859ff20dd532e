#include "scheduler/cpu_state.h"

#include "base/direct_syscall.h"

#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)

#include <sys/auxv.h>

#define NAKED __attribute__((naked, noinline, no_instrument_function))

enum { HAS_FSGSBASE = 1 << 1, FRAME_ALIGNMENT = 64, SYSCALL_INSTRUCTION_BYTES = 2, BREAKPOINT_BYTES = 1 };

/* What cpu_switch() leaves at the stack pointer. */
struct saved_registers {
    uint32_t sse_mode;
    uint16_t x87_mode;
    uint64_t r15, r14, r13, r12, rbx, rbp;
    void (*resume)(void);
};

static bool has_shadow_stack(void)
{
    uint64_t pointer = 0;
    __asm__ volatile(".byte 0xf3, 0x48, 0x0f, 0x1e, 0xc8" : "+a"(pointer)); /* rdsspq, which else does nothing */
    return pointer != 0;
}

bool cpu_can_switch(void)
{
    return (getauxval(AT_HWCAP2) & HAS_FSGSBASE) && !has_shadow_stack();
}

uintptr_t cpu_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

/* The x87's exception flags move into SSE's, where fetestexcept() finds them too and which are cheap to restore. */
NAKED void cpu_switch(struct cpu_state *from UNUSED, const struct cpu_state *to UNUSED)
{
    __asm__("    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
            "    sub $8, %rsp\n"
            "    stmxcsr (%rsp)\n"
            "    fnstcw 4(%rsp)\n"
            "    mov (%rsp), %ecx\n"
            "    movzwl 4(%rsp), %edx\n"
            "    fnstsw %ax\n"
            "    and $0x3f, %eax\n"
            "    jz 1f\n"
            "    or %eax, (%rsp)\n"
            "    fnclex\n"
            "1:  mov %rsp, (%rdi)\n"
            "    mov (%rsi), %rsp\n"
            "    mov 8(%rsi), %rax\n"
            "    wrfsbase %rax\n"
            "    cmp (%rsp), %ecx\n"
            "    je 2f\n"
            "    ldmxcsr (%rsp)\n"
            "2:  cmp 4(%rsp), %dx\n"
            "    je 3f\n"
            "    fldcw 4(%rsp)\n"
            "3:  add $8, %rsp\n"
            "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
            "    ret\n");
}

/* The unwind rules say that the caller's frame is the saved_registers to which *rbx points. */
static NAKED void begin_call(void)
{
    __asm__("    .cfi_escape 0x0f, 5, 0x73, 0, 0x06, 0x23, 64\n" /* the frame's address is *rbx + 64 */
            "    .cfi_offset %rbp, -16\n"
            "    .cfi_offset %rbx, -24\n"
            "    .cfi_offset %r12, -32\n"
            "    .cfi_offset %r13, -40\n"
            "    .cfi_offset %r14, -48\n"
            "    .cfi_offset %r15, -56\n"
            "    mov %r13, %rdi\n"
            "    call *%r12\n"
            "    ud2\n");
}

struct cpu_state cpu_state_of_call(char *stack_end, void (*run)(void *), void *argument, const struct cpu_state *caller)
{
    enum { USUAL_SSE_MODE = 0x1f80, USUAL_X87_MODE = 0x37f };
    static_assert(sizeof(struct saved_registers) == 64, "begin_call() says so");
    struct saved_registers *saved = (struct saved_registers *)((uintptr_t)stack_end & ~(uintptr_t)15) - 1;
    *saved = (struct saved_registers){.sse_mode = USUAL_SSE_MODE,
                                      .x87_mode = USUAL_X87_MODE,
                                      .r12 = (uintptr_t)run,
                                      .r13 = (uintptr_t)argument,
                                      .rbx = (uintptr_t)&caller->stack_pointer,
                                      .resume = begin_call};
    return (struct cpu_state){saved, cpu_thread_pointer()};
}

uintptr_t cpu_stack_pointer(const ucontext_t *frame)
{
    return (uintptr_t)frame->uc_mcontext.gregs[REG_RSP];
}

long cpu_syscall_argument(const ucontext_t *frame, int place)
{
    static const int registers[] = {REG_RDI, REG_RSI, REG_RDX, REG_R10, REG_R8, REG_R9};
    return frame->uc_mcontext.gregs[registers[place]];
}

void cpu_set_syscall_result(ucontext_t *frame, long result)
{
    frame->uc_mcontext.gregs[REG_RAX] = result;
}

void cpu_repeat_syscall(ucontext_t *frame)
{
    frame->uc_mcontext.gregs[REG_RIP] -= SYSCALL_INSTRUCTION_BYTES;
}

void cpu_repeat_breakpoint(ucontext_t *frame)
{
    frame->uc_mcontext.gregs[REG_RIP] -= BREAKPOINT_BYTES;
}

ucontext_t *cpu_move_frame(const ucontext_t *frame, const char *end, char *new_end)
{
    uintptr_t shift = ((uintptr_t)new_end - (uintptr_t)end) & ~(uintptr_t)(FRAME_ALIGNMENT - 1);
    ucontext_t *moved = memcpy((void *)((uintptr_t)frame + shift), frame, (size_t)(end - (const char *)frame));
    moved->uc_mcontext.fpregs = (void *)((uintptr_t)frame->uc_mcontext.fpregs + shift);
    return moved;
}

NAKED void cpu_resume_frame(ucontext_t *frame UNUSED)
{
    __asm__("mov %rdi, %rsp; mov $15, %eax; syscall"); /* rt_sigreturn */
}

/* Debuggers know a signal's frame by just these two instructions. */
NAKED DIRECT_SYSCALL_SECTION void cpu_return_from_signal(void)
{
    __asm__("mov $15, %rax; syscall; ud2");
}

#else /* Linux traps a thread's system calls on request only on x86-64, so the kernel schedules all ranks. */

bool cpu_can_switch(void)
{
    return false;
}

uintptr_t cpu_thread_pointer(void)
{
    abort();
}

void cpu_switch(struct cpu_state *from UNUSED, const struct cpu_state *to UNUSED)
{
    abort();
}

struct cpu_state cpu_state_of_call(char *stack_end UNUSED, void (*run)(void *) UNUSED, void *argument UNUSED,
                                   const struct cpu_state *caller UNUSED)
{
    abort();
}

uintptr_t cpu_stack_pointer(const ucontext_t *frame UNUSED)
{
    abort();
}

long cpu_syscall_argument(const ucontext_t *frame UNUSED, int place UNUSED)
{
    abort();
}

void cpu_set_syscall_result(ucontext_t *frame UNUSED, long result UNUSED)
{
    abort();
}

void cpu_repeat_syscall(ucontext_t *frame UNUSED)
{
    abort();
}

void cpu_repeat_breakpoint(ucontext_t *frame UNUSED)
{
    abort();
}

ucontext_t *cpu_move_frame(const ucontext_t *frame UNUSED, const char *end UNUSED, char *new_end UNUSED)
{
    abort();
}

void cpu_resume_frame(ucontext_t *frame UNUSED)
{
    abort();
}

void cpu_return_from_signal(void)
{
    abort();
}

#endif
