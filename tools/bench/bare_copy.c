/* The ping-pong of "latency" with no MPI in it, in buffers that both ranks can reach: what the processor allows.
 * Each case is one way to copy, and the quickest of them is the limit for a size. */
#include "bare_line.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#if defined(__x86_64__)
#include <emmintrin.h>
#endif

enum { PAGE = 4096, PIECE = 8192, RING = 1 << 20 };

enum way { PULLED, SHARED, STAGED, STREAMED };

/* What one rank writes. Its buffers follow: out, in and a ring. */
struct side {
    _Alignas(PAGE) _Atomic uint64_t offered; /* counts of bytes or of messages, by the way */
    _Alignas(2 * LINE) _Atomic uint64_t taken;
};

struct sides {
    struct side *own, *other;
    size_t buffer_bytes;
    uint64_t sent, received;
};

static size_t side_bytes(const struct sides *sides)
{
    return sizeof(struct side) + 2 * sides->buffer_bytes + RING;
}

static char *buffer_of(const struct sides *sides, struct side *side, size_t index)
{
    return (char *)(side + 1) + index * sides->buffer_bytes;
}

static void open_sides(struct run *run)
{
    struct sides *sides = run->scratch = new_buffer(sizeof *sides);
    sides->buffer_bytes = (run->bytes / PAGE + 1) * PAGE;
    char *memory = run->size == 2 ? map_together(run->comm, 2 * side_bytes(sides)) : NULL;
    if (!memory)
        bench_fail("a bare copy needs just 2 ranks, on one machine");
    sides->own = (struct side *)(void *)(memory + (size_t)run->rank * side_bytes(sides));
    sides->other = (struct side *)(void *)(memory + (size_t)run->partner * side_bytes(sides));
}

static void close_sides(struct run *run)
{
    struct sides *sides = run->scratch;
    munmap(run->leads ? sides->own : sides->other, 2 * side_bytes(sides));
    free(sides);
}

static void await(_Atomic uint64_t *word, uint64_t least)
{
    while (atomic_load_explicit(word, memory_order_acquire) < least) {
    }
}

static void copy_past_caches(char *to, const char *from, size_t bytes)
{
#if defined(__x86_64__)
    for (size_t at = 0; at < bytes; at += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(void *)(to + at), _mm_load_si128((const __m128i *)(const void *)(from + at)));
    _mm_sfence();
#else
    memcpy(to, from, bytes);
#endif
}

static void send_bare(struct sides *sides, size_t bytes, enum way way)
{
    const char *out = buffer_of(sides, sides->own, 0);
    if (way == PULLED || way == SHARED)
        atomic_store_explicit(&sides->own->offered, sides->sent += 2, memory_order_release);
    if (way == SHARED) {
        memcpy(buffer_of(sides, sides->other, 1) + bytes / 2, out + bytes / 2, bytes - bytes / 2);
        atomic_store_explicit(&sides->own->offered, sides->sent + 1, memory_order_release);
    }
    for (size_t at = 0; way >= STAGED && at < bytes; at += PIECE, sides->sent += PIECE) {
        char *place = buffer_of(sides, sides->own, 2) + sides->sent % RING;
        size_t part = bytes - at < PIECE ? bytes - at : PIECE;
        if (bytes > RING && sides->sent >= RING && sides->sent % (RING / 4) == 0)
            await(&sides->other->taken, sides->sent - 3 * RING / 4);
        if (way == STREAMED)
            copy_past_caches(place, out + at, part);
        else
            memcpy(place, out + at, part);
        atomic_store_explicit(&sides->own->offered, sides->sent + PIECE, memory_order_release);
    }
}

static void receive_bare(struct sides *sides, size_t bytes, enum way way)
{
    char *in = buffer_of(sides, sides->own, 1);
    if (way == PULLED || way == SHARED) {
        await(&sides->other->offered, sides->received += 2);
        memcpy(in, buffer_of(sides, sides->other, 0), way == SHARED ? bytes / 2 : bytes);
        await(&sides->other->offered, sides->received + (way == SHARED));
    }
    for (size_t at = 0; way >= STAGED && at < bytes; at += PIECE) {
        await(&sides->other->offered, sides->received + PIECE);
        memcpy(in + at, buffer_of(sides, sides->other, 2) + sides->received % RING,
               bytes - at < PIECE ? bytes - at : PIECE);
        atomic_store_explicit(&sides->own->taken, sides->received += PIECE, memory_order_release);
    }
}

static inline void ping_pong(struct run *run, long iterations, enum way way)
{
    struct sides *sides = run->scratch;
    for (long i = 0; i < 2 * iterations; i++) {
        if (++run->round % 2 == (uint64_t)run->rank) {
            write_lines(buffer_of(sides, sides->own, 0), run->bytes, run->round);
            send_bare(sides, run->bytes, way);
        } else {
            receive_bare(sides, run->bytes, way);
            check_lines(buffer_of(sides, sides->own, 1), run->bytes, run->round);
        }
    }
}

#define BARE_CASE(way, text)                                                                                           \
    {                                                                                                                  \
        .name = "bare-" #way, .meaning = "latency without MPI: " text, .default_bytes = 1 << 20, .has_sizes = true,    \
        .operations = 2, .prepare = open_sides, .iterate = (way), .finish = close_sides                                \
    }

static void pulled(struct run *run, long iterations)
{
    ping_pong(run, iterations, PULLED);
}

static void shared(struct run *run, long iterations)
{
    ping_pong(run, iterations, SHARED);
}

static void staged(struct run *run, long iterations)
{
    ping_pong(run, iterations, STAGED);
}

static void streamed(struct run *run, long iterations)
{
    ping_pong(run, iterations, STREAMED);
}

const struct bench_case bare_cases[] = {
    BARE_CASE(pulled, "the receiver copies"),
    BARE_CASE(shared, "each side copies half"),
    BARE_CASE(staged, "through a ring"),
    BARE_CASE(streamed, "through a ring, by streaming stores"),
    {0},
};
