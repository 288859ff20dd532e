/* The few things Weft needs from the compiler beyond C11. */
#pragma once

#include <assert.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CACHE_LINE = 64, KIB = 1024, MIB = 1024 * 1024 };

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* For the functions that a small message passes through, and for those that it must be kept clear of. */
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define OUT_OF_LINE __attribute__((noinline))
#define UNUSED __attribute__((unused))
#define COLD __attribute__((cold, noinline))

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Reached with one load, where a shared library's default is a function call. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#define CONTAINER_OF(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

/* 2^64 over the golden ratio. Multiplying by it spreads neighbouring numbers over the high bits. */
#define HASH_MULTIPLIER UINT64_C(0x9e3779b97f4a7c15)

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

static inline size_t round_up(size_t value, size_t unit)
{
    return (value + unit - 1) / unit * unit;
}

/* For qsort(), on ints that are not negative. */
static inline int compare_ints(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

/* Tells the processor that this is a spin loop. */
static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb"); /* yield takes no time on most cores */
#endif
}

static inline void prefetch_for_write(const void *line)
{
#if defined(__x86_64__) /* the builtin asks only for a shared copy, unless the whole build targets newer processors */
    __asm__("prefetchw %0" : : "m"(*(const char *)line));
#else
    __builtin_prefetch(line, 1);
#endif
}

/* Adds to a figure that has one writer at a time and that others only sample, so it needs no locked instruction. */
static inline void counter_add(_Atomic uint64_t *counter, uint64_t amount)
{
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount, memory_order_relaxed);
}

static inline void counter_subtract(_Atomic uint64_t *counter, uint64_t amount)
{
    counter_add(counter, -amount);
}
