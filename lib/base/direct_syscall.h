/* System calls that the scheduler lets through (scheduler/trap.h), for those that mean the same on any task of the
 * address space, and never wait for another rank. They use no thread-local variable, errno included. */
#pragma once

#include "base/compiler.h"

#include <sys/syscall.h>

#define DIRECT_SYSCALL_SECTION __attribute__((section("weft_direct_syscalls"), noinline))

struct syscall_arguments {
    long of[6];
};

/* Returns the call's result, or its error negated. */
long direct_syscall(long number, struct syscall_arguments arguments);

#define DIRECT_SYSCALL(number, ...) direct_syscall(number, (struct syscall_arguments){{__VA_ARGS__}})
