/* A thread's floating-point mode: rounding, flushing to zero and traps. Work that one thread does for another, such as
 * the helper's for a rank, must use the other's mode, or the bits would depend on who happened to do it. */
#pragma once

#include "base/compiler.h"

#include <fenv.h>
#include <stdint.h>

typedef uint32_t float_mode;

#if defined(__x86_64__)

enum { SSE_EXCEPTION_FLAGS = 0x3f };

/* SSE's control bits, and above them those of the x87, which serves long double. */
static ALWAYS_INLINE float_mode float_mode_get(void)
{
    uint16_t x87;
    __asm__ volatile("fnstcw %0" : "=m"(x87));
    return (uint32_t)x87 << 16 | (__builtin_ia32_stmxcsr() & 0xffff & ~(uint32_t)SSE_EXCEPTION_FLAGS);
}

static inline void float_mode_set(float_mode mode)
{
    uint16_t x87 = (uint16_t)(mode >> 16);
    __asm__ volatile("fldcw %0" : : "m"(x87) : "memory");
    __builtin_ia32_ldmxcsr((__builtin_ia32_stmxcsr() & SSE_EXCEPTION_FLAGS) | (mode & 0xffff));
}

#elif defined(__aarch64__)

static ALWAYS_INLINE float_mode float_mode_get(void)
{
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    return (float_mode)control;
}

static inline void float_mode_set(float_mode mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode) : "memory");
}

#else

static inline float_mode float_mode_get(void)
{
    return (float_mode)fegetround();
}

static inline void float_mode_set(float_mode mode)
{
    fesetround((int)mode);
}

#endif

/* Returns the mode that the thread had, to switch back to. */
static ALWAYS_INLINE float_mode float_mode_switch(float_mode mode)
{
    float_mode before = float_mode_get();
    if (unlikely(before != mode))
        float_mode_set(mode);
    return before;
}

/* Reading the mode again would take 5 ns. */
static ALWAYS_INLINE void float_mode_switch_back(float_mode before, float_mode mode)
{
    if (unlikely(before != mode))
        float_mode_set(before);
}
