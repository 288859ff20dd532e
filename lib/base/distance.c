#include "base/distance.h"
#include "base/checkers.h"
#include "base/settings.h"

#include <string.h>

bool streaming_pays;

#if defined(__x86_64__)

#include <x86intrin.h>

enum { MOST_VOTES = 5, LOAD_TRIALS = 32, STREAM_TRIALS = 8, STREAMED_LINES = 256 };

/* A core that streams through its dozen line buffers gains nothing over plain stores, which use the same ones. */
enum { LINES_IN_FLIGHT_THAT_PAY = 20 };

static uint64_t far_ticks = UINT64_MAX;

static uint64_t time_load(const _Atomic uint64_t *word, uint64_t *value)
{
    _mm_lfence();
    uint64_t start = __rdtsc();
    _mm_lfence();
    *value = atomic_load_explicit(word, memory_order_relaxed); /* only its timing matters */
    _mm_lfence();
    return __rdtsc() - start;
}

/* Noise only adds to a time, so the quickest trial is the true one. */
static uint64_t time_load_from_memory(void)
{
    static _Atomic uint64_t probe = 1;
    uint64_t quickest = UINT64_MAX, value;
    for (int trial = 0; trial < LOAD_TRIALS; trial++) {
        _mm_clflush((const void *)&probe);
        _mm_mfence();
        quickest = min_size(quickest, time_load(&probe, &value));
    }
    return quickest;
}

static uint64_t time_streamed_lines(void)
{
    alignas(CACHE_LINE) char from[STREAMED_LINES * CACHE_LINE] = {0}, to[sizeof from];
    uint64_t quickest = UINT64_MAX;
    for (int trial = 0; trial < STREAM_TRIALS; trial++) {
        uint64_t start = __rdtsc();
        copy_by_way_of_memory(to, from, sizeof from, KEEP_REST_OF_LINE);
        __asm__ volatile("mfence; lfence" : : "r"(to) : "memory"); /* and the compiler may not drop the copy */
        quickest = min_size(quickest, __rdtsc() - start);
    }
    return quickest;
}

void distance_calibrate(void)
{
    uint64_t memory_ticks = time_load_from_memory();
    bool is_forced = settings.streaming_stores == STREAMING_ON;
    bool is_quick = memory_ticks * STREAMED_LINES >= time_streamed_lines() * LINES_IN_FLIGHT_THAT_PAY;
    far_ticks = is_forced ? 0 : memory_ticks - memory_ticks / 8;
    streaming_pays = !memory_is_checked && settings.streaming_stores != STREAMING_OFF && (is_forced || is_quick);
}

void distance_sample(struct distance *distance, const _Atomic uint64_t *word)
{
    uint64_t value, ticks = time_load(word, &value);
    if (value == distance->last_seen)
        return;
    distance->last_seen = value;
    if (ticks >= far_ticks && distance->far_votes < MOST_VOTES)
        distance->far_votes++;
    else if (ticks < far_ticks && distance->far_votes > 0)
        distance->far_votes--;
    distance->is_far = distance->far_votes > MOST_VOTES / 2;
}

static ALWAYS_INLINE void stream_line(char *to, const char *from)
{
#pragma GCC unroll 4
    for (size_t part = 0; part < CACHE_LINE; part += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(void *)(to + part), _mm_loadu_si128((const __m128i *)(const void *)(from + part)));
}

void copy_by_way_of_memory(char *to, const char *from, size_t bytes, enum last_line last_line)
{
    size_t head = min_size(bytes, -(uintptr_t)to % CACHE_LINE), done = head;
    for (; done + CACHE_LINE <= bytes; done += CACHE_LINE)
        stream_line(to + done, from + done);
    if (last_line == KEEP_REST_OF_LINE) {
        memcpy(to + done, from + done, bytes - done);
    } else if (done < bytes) {
        char last[CACHE_LINE] = {0};
        memcpy(last, from + done, bytes - done);
        stream_line(to + done, last);
    }
    memcpy(to, from, head);
    _mm_sfence();
}

#else

void distance_calibrate(void)
{
}

void distance_sample(struct distance *distance UNUSED, const _Atomic uint64_t *word UNUSED)
{
}

void copy_by_way_of_memory(char *to, const char *from, size_t bytes, enum last_line last_line UNUSED)
{
    memcpy(to, from, bytes);
}

#endif
