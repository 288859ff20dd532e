#include "base/direct_syscall.h"

#if defined(__x86_64__)

DIRECT_SYSCALL_SECTION long direct_syscall(long number, struct syscall_arguments arguments)
{
    register long fourth __asm__("r10") = arguments.of[3];
    register long fifth __asm__("r8") = arguments.of[4];
    register long sixth __asm__("r9") = arguments.of[5];
    long result = number;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(arguments.of[0]), "S"(arguments.of[1]), "d"(arguments.of[2]), "r"(fourth), "r"(fifth),
                       "r"(sixth)
                     : "rcx", "r11", "memory");
    return result;
}

#else /* There is no scheduler, and so nothing to get past. */

#include <errno.h>
#include <unistd.h>

long direct_syscall(long number, struct syscall_arguments arguments)
{
    const long *of = arguments.of;
    long result = syscall(number, of[0], of[1], of[2], of[3], of[4], of[5]);
    return result == -1 ? -errno : result;
}

#endif
