/* What the kernel does for exec, within the address space that exists. None of this uses the C library, for it also
 * runs before that is set up, and on a task that has no thread-local variables yet. */
#pragma once

#include "loader/contract.h"
#include "loader/object.h"

/* Gives the kernel's result, which for a failure is a negated errno. */
static inline long bare_system_call(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
                     x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#endif
}

/* The same with up to six arguments, of any integer or pointer type. */
#define SYSTEM_CALL(...) SYSTEM_CALL_OF_SIX(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_OF_SIX(number, a, b, c, d, e, f, ...)                                                              \
    bare_system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

size_t bare_length(const char *text);
char *bare_copy(char *to, const char *text); /* gives the place of the final zero */

/* An ELF file in memory. */
struct image {
    uintptr_t base, entry;
    ElfW(Phdr) * segments;
    int segment_count;
};

/* The value of an entry, or 0. */
uintptr_t auxiliary_value(const ElfW(auxv_t) * auxiliary, uintptr_t type);

/* The program that the kernel mapped. It lacks an entry. */
struct image image_of_process(const ElfW(auxv_t) * auxiliary);

/* Maps a position-independent file, and gives 0 or an errno. */
int image_map(const char *path, size_t page, struct image *image);

/* Each gives NULL if there is none. */
ElfW(Phdr) * image_segment(const struct image *image, ElfW(Word) type);
void *image_contents(const struct image *image, ElfW(Word) type);

/* What a program finds on its stack at its start. */
struct start_frame {
    struct image program, linker;
    char *const *arguments;
    char *const *environment;
    const ElfW(auxv_t) * auxiliary; /* the kernel's; what it says of the two images is replaced */
    const void *contract;           /* the value of AT_WEFT */
};

size_t start_frame_bytes(const struct start_frame *frame);

/* Writes the frame, with copies of its strings, to that many bytes at `stack`, which is aligned to 16. */
void start_frame_write(const struct start_frame *frame, void *stack);

_Noreturn void image_run(const struct image *linker, void *stack);
