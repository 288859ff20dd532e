#include "floor.h"

#include "bare_line.h"
#include "bare_socket.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <emmintrin.h>
#endif

enum { PAGE = 4096, PIECE = 8192, SLOTS = 64, TRIALS = 2, TRIAL_BYTES = 1 << 20, MOST_TRIAL_STEPS = 256 };

enum way {
    PULLED,   /* the receiver copies */
    SHARED,   /* each rank copies half */
    STAGED,   /* through a ring, each of whose slots starts with a stamp */
    STREAMED, /* the same by streaming stores */
    WAYS_IN_MEMORY,
    BY_SOCKET = WAYS_IN_MEMORY,
};

/* What one rank writes. Each word is the number of a step, or for `slots_read` a count. Its buffers follow. */
struct side {
    _Alignas(PAGE) _Atomic uint64_t ready;
    _Alignas(2 * LINE) _Atomic uint64_t copied;
    _Alignas(2 * LINE) _Atomic uint64_t slots_read;
};

enum buffer { OUT, IN, OWN_OUT, OWN_IN, RING };

struct floor {
    struct traffic traffic;
    enum way way;
    struct side *own, *other;
    size_t bytes; /* that one rank sends in a step */
    size_t span;  /* over which they lie */
    size_t buffer_bytes;
    int socket;
    uint64_t step, last_lent, slots_written, slots_read, slots_free;
};

static size_t side_bytes(const struct floor *floor)
{
    return sizeof(struct side) + RING * floor->buffer_bytes + (size_t)SLOTS * (PIECE + LINE);
}

static char *buffer_of(const struct floor *floor, struct side *side, enum buffer buffer)
{
    return (char *)(side + 1) + buffer * floor->buffer_bytes;
}

static void await(_Atomic uint64_t *word, uint64_t least)
{
    while (atomic_load_explicit(word, memory_order_acquire) < least) {
    }
}

static void announce(_Atomic uint64_t *word, uint64_t value)
{
    atomic_store_explicit(word, value, memory_order_release);
}

/* Moving bytes */

static void copy_past_caches(char *to, const char *from, size_t bytes)
{
    size_t at = 0;
#if defined(__x86_64__)
    for (; bytes > LINE && at + sizeof(__m128i) <= bytes; at += sizeof(__m128i))
        _mm_stream_si128((__m128i *)(void *)(to + at), _mm_loadu_si128((const __m128i *)(const void *)(from + at)));
    _mm_sfence();
#endif
    memcpy(to + at, from + at, bytes - at);
}

/* Whole numbers cost what doubles do, and can be checked like any other data. */
#if defined(__x86_64__)
__attribute__((target_clones("avx2", "default")))
#endif
static void
add_words(void *sums, const void *first, const void *second, size_t bytes)
{
#pragma omp simd
    for (size_t word = 0; word < bytes / sizeof(uint64_t); word++)
        ((uint64_t *)sums)[word] = ((const uint64_t *)first)[word] + ((const uint64_t *)second)[word];
}

/* A spread of 2 is a gap as long as the row after each row, and a spread of 1 is none. */
static void copy_rows(size_t row, char *to, size_t to_spread, const char *from, size_t from_spread, size_t bytes)
{
    for (size_t at = 0; row == sizeof(double) && at < bytes; at += sizeof(double))
        memcpy(to + at * to_spread, from + at * from_spread, sizeof(double));
    for (size_t at = 0; row != sizeof(double) && at < bytes; at += row)
        memcpy(to + at * to_spread, from + at * from_spread, bytes - at < row ? bytes - at : row);
}

static enum buffer own_source(const struct floor *floor)
{
    return floor->traffic.own_block == A_FURTHER_BLOCK ? OWN_OUT : OUT;
}

/* `from` holds the message's bytes from `at` on, with their gaps unless it `is_packed`. */
static void deliver(const struct floor *floor, struct side *to, size_t at, const char *from, size_t bytes,
                    bool is_packed)
{
    char *in = buffer_of(floor, to, IN);
    if (floor->traffic.row_bytes)
        copy_rows(floor->traffic.row_bytes, in + 2 * at, 2, from, is_packed ? 1 : 2, bytes);
    else if (floor->traffic.adds)
        add_words(in + at, buffer_of(floor, to, own_source(floor)) + at, from, bytes);
    else
        memcpy(in + at, from, bytes);
}

static const char *sent_from(const struct floor *floor, struct side *side, size_t at)
{
    return buffer_of(floor, side, OUT) + (floor->traffic.row_bytes ? 2 * at : at);
}

static size_t piece_at(size_t at, size_t end)
{
    return end - at < PIECE ? end - at : PIECE;
}

static void keep_own_block(const struct floor *floor)
{
    memcpy(buffer_of(floor, floor->own, OWN_IN), buffer_of(floor, floor->own, own_source(floor)), floor->bytes);
}

/* The ways */

static void pull(struct floor *floor, bool sends, bool receives)
{
    if (sends) {
        announce(&floor->own->ready, floor->step);
        floor->last_lent = floor->step;
    }
    if (receives) {
        await(&floor->other->ready, floor->step);
        deliver(floor, floor->own, 0, sent_from(floor, floor->other, 0), floor->bytes, false);
        announce(&floor->own->copied, floor->step);
    }
}

static void share(struct floor *floor, bool sends, bool receives)
{
    size_t unit = floor->traffic.row_bytes > LINE ? floor->traffic.row_bytes : LINE;
    size_t middle = floor->bytes / 2 / unit * unit;
    size_t start = 0, end = floor->bytes;
    if (floor->own < floor->other)
        end = middle;
    else
        start = middle;
    announce(&floor->own->ready, floor->step);
    await(&floor->other->ready, floor->step);
    for (size_t at = start; at < end; at += PIECE) {
        if (receives)
            deliver(floor, floor->own, at, sent_from(floor, floor->other, at), piece_at(at, end), false);
        if (sends)
            deliver(floor, floor->other, at, sent_from(floor, floor->own, at), piece_at(at, end), false);
    }
    announce(&floor->own->copied, floor->step);
    await(&floor->other->copied, floor->step);
}

/* What fits lies on the stamp's line. */
static size_t stamp_bytes(const struct floor *floor)
{
    return floor->bytes <= LINE - sizeof(uint64_t) ? sizeof(uint64_t) : LINE;
}

static char *slot_of(const struct floor *floor, struct side *side, uint64_t number)
{
    size_t bytes = (stamp_bytes(floor) + piece_at(0, floor->bytes) + LINE - 1) / LINE * LINE;
    return buffer_of(floor, side, RING) + number % SLOTS * bytes;
}

/* Each of these two returns the bytes that it has moved. */
static size_t fill_slot(struct floor *floor, size_t at)
{
    if (floor->slots_written == floor->slots_free)
        floor->slots_free = atomic_load_explicit(&floor->other->slots_read, memory_order_acquire) + SLOTS;
    if (floor->slots_written == floor->slots_free)
        return 0;
    char *slot = slot_of(floor, floor->own, floor->slots_written), *data = slot + stamp_bytes(floor);
    size_t bytes = piece_at(at, floor->bytes);
    if (floor->traffic.row_bytes)
        copy_rows(floor->traffic.row_bytes, data, 1, sent_from(floor, floor->own, at), 2, bytes);
    else if (floor->way == STREAMED)
        copy_past_caches(data, sent_from(floor, floor->own, at), bytes);
    else
        memcpy(data, sent_from(floor, floor->own, at), bytes);
    announce((_Atomic uint64_t *)(void *)slot, ++floor->slots_written);
    return bytes;
}

static size_t empty_slot(struct floor *floor, size_t at)
{
    char *slot = slot_of(floor, floor->other, floor->slots_read);
    if (atomic_load_explicit((_Atomic uint64_t *)(void *)slot, memory_order_acquire) <= floor->slots_read)
        return 0;
    size_t bytes = piece_at(at, floor->bytes);
    deliver(floor, floor->own, at, slot + stamp_bytes(floor), bytes, true);
    if (++floor->slots_read % (SLOTS / 4) == 0)
        announce(&floor->own->slots_read, floor->slots_read);
    return bytes;
}

static void stage(struct floor *floor, bool sends, bool receives)
{
    size_t out_bytes = sends ? floor->bytes : 0;
    size_t in_bytes = receives ? floor->bytes : 0;
    for (size_t sent = 0, received = 0; sent < out_bytes || received < in_bytes;) {
        if (sent < out_bytes)
            sent += fill_slot(floor, sent);
        if (received < in_bytes)
            received += empty_slot(floor, received);
    }
}

/* What has gaps or must be added goes by way of the two spare buffers. */
static void use_socket(struct floor *floor, bool sends, bool receives)
{
    size_t row = floor->traffic.row_bytes;
    bool lands_in_place = !row && !floor->traffic.adds;
    char *out = buffer_of(floor, floor->own, row ? OWN_OUT : OUT);
    char *in = buffer_of(floor, floor->own, lands_in_place ? IN : OWN_IN);
    if (sends && row)
        copy_rows(row, out, 1, sent_from(floor, floor->own, 0), 2, floor->bytes);
    size_t out_bytes = sends ? floor->bytes : 0;
    size_t in_bytes = receives ? floor->bytes : 0;
    bare_socket_swap(floor->socket, out, out_bytes, in, in_bytes);
    if (receives && !lands_in_place)
        deliver(floor, floor->own, 0, in, floor->bytes, true);
}

/* Steps */

static void write_data(const struct floor *floor, enum buffer buffer, uint64_t value)
{
    if (floor->traffic.row_bytes > LINE)
        write_rows(buffer_of(floor, floor->own, buffer), floor->bytes, floor->traffic.row_bytes, value);
    else
        write_lines(buffer_of(floor, floor->own, buffer), floor->span, value);
}

static void check_data(const struct floor *floor)
{
    const char *in = buffer_of(floor, floor->own, IN);
    if (floor->traffic.row_bytes > LINE)
        check_rows(in, floor->bytes, floor->traffic.row_bytes, floor->step);
    else
        check_summed_lines(in, floor->span, floor->traffic.adds ? 2 : 1, floor->step);
}

static void take_step(struct floor *floor, bool sends, bool receives)
{
    const struct traffic *traffic = &floor->traffic;
    bool keeps = traffic->own_block != NO_OWN_BLOCK && (traffic->direction == TO_EACH_IN_TURN ? receives : sends);
    await(&floor->other->copied, floor->last_lent);
    if (sends || traffic->adds)
        write_data(floor, OUT, floor->step);
    if (keeps && traffic->own_block == A_FURTHER_BLOCK)
        write_data(floor, OWN_OUT, floor->step);
    static void (*const move[])(struct floor * floor, bool sends, bool receives) = {
        [PULLED] = pull, [SHARED] = share, [STAGED] = stage, [STREAMED] = stage, [BY_SOCKET] = use_socket};
    move[floor->way](floor, sends, receives);
    if (keeps && !traffic->adds) {
        keep_own_block(floor);
        check_lines(buffer_of(floor, floor->own, OWN_IN), floor->span, floor->step);
    }
    if (receives)
        check_data(floor);
}

/* The origin adds to its target's memory and reads that back. */
static void reach_over(const struct floor *floor)
{
    char *target = buffer_of(floor, floor->other, IN), *in = buffer_of(floor, floor->own, IN);
    write_data(floor, OUT, 1);
    add_words(target, target, buffer_of(floor, floor->own, OUT), floor->bytes);
    memcpy(in, target, floor->bytes);
    check_summed_lines(in, floor->bytes, floor->step, 1);
}

void floor_iterate(struct run *run, long iterations)
{
    struct floor *floor = run->scratch;
    enum direction direction = floor->traffic.direction;
    for (long i = 0; i < iterations * (direction == THERE_AND_BACK ? 2 : 1); i++) {
        floor->step++;
        bool sends = direction == ONE_WAY || direction == BY_ORIGIN ? run->leads : run->leads == floor->step % 2;
        if (direction == BOTH_WAYS)
            take_step(floor, true, true);
        else if (direction != BY_ORIGIN)
            take_step(floor, sends, !sends);
        else if (sends)
            reach_over(floor);
    }
}

static enum way quickest_way(struct run *run)
{
    struct floor *floor = run->scratch;
    long steps = (long)(TRIAL_BYTES / floor->bytes) + 2;
    enum way best = PULLED;
    double least = 0;
    for (int trial = 0; trial < TRIALS * WAYS_IN_MEMORY; trial++) {
        floor->way = (enum way)(trial / TRIALS);
        MPI_Barrier(run->comm);
        double start = nanoseconds_now();
        floor_iterate(run, steps < MOST_TRIAL_STEPS ? steps : MOST_TRIAL_STEPS);
        double own = nanoseconds_now() - start, took;
        MPI_Allreduce(&own, &took, 1, MPI_DOUBLE, MPI_MAX, run->comm);
        if (trial == 0 || took < least) {
            best = floor->way;
            least = took;
        }
    }
    return best;
}

static struct floor *open_floor(struct run *run)
{
    const struct traffic *traffic = run->traffic;
    struct floor *floor = run->scratch = new_buffer(sizeof *floor);
    size_t messages = traffic->messages == A_WINDOW ? (size_t)window_for(run->bytes) : (size_t)traffic->messages;
    floor->traffic = *traffic;
    floor->bytes = run->bytes / sizeof(uint64_t) * sizeof(uint64_t) * messages;
    floor->span = traffic->row_bytes ? 2 * floor->bytes : floor->bytes;
    floor->buffer_bytes = (floor->span / PAGE + 1) * PAGE;
    char *memory = run->size == 2 && floor->bytes ? map_together(run->comm, 2 * side_bytes(floor)) : NULL;
    if (!memory)
        bench_fail("a floor needs at least 8 bytes, and just 2 ranks on one machine");
    floor->own = (struct side *)(void *)(memory + (size_t)run->rank * side_bytes(floor));
    floor->other = (struct side *)(void *)(memory + (size_t)run->partner * side_bytes(floor));
    return floor;
}

void floor_prepare(struct run *run)
{
    struct floor *floor = open_floor(run);
    floor->way = quickest_way(run);
}

void floor_prepare_for_tcp(struct run *run)
{
    struct floor *floor = open_floor(run);
    floor->way = BY_SOCKET;
    floor->socket = bare_socket_open(run->comm);
}

void floor_finish(struct run *run)
{
    struct floor *floor = run->scratch;
    if (floor->way == BY_SOCKET)
        close(floor->socket);
    munmap(run->leads ? floor->own : floor->other, 2 * side_bytes(floor));
    free(floor);
}
