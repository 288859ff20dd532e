#include "base/seed.h"

#include "base/digest.h"

enum { LONGEST_DELAY_BITS = 12, DELAY_STEPS = 16, VAIN_POLLS_PER_LEAP = 4 };

enum trait { TRAIT_BUFFERING, TRAIT_LATENCY, TRAIT_UNEVEN_PACE, TRAIT_PACE_OF_RANK, TRAIT_STREAM };
enum buffering { BUFFERS_NONE, BUFFERS_ALL, BUFFERS_HALF, BUFFERS_MOST, BUFFERINGS };

static _Atomic uint64_t now;
static _Atomic uint64_t horizon; /* the latest time that anything has been given */

/* Each thread draws its own numbers, since threads come to their first calls in any order. */
static THREAD_LOCAL struct {
    bool is_seeded;
    bool buffers_sends;
    bool leaps;
    uint64_t stream;
    uint64_t draws;
    uint64_t pace;
} own;

static uint64_t trait_of_seed(enum trait trait)
{
    return digest_add(digest_add(0, (uint64_t)settings.seed), trait);
}

static enum buffering buffering_of_seed(void)
{
    return (enum buffering)(trait_of_seed(TRAIT_BUFFERING) % BUFFERINGS);
}

static uint64_t draw(void)
{
    own.draws++;
    return digest_add(own.stream, own.draws);
}

/* One that is twice as long is half as likely. */
static uint64_t draw_delay(void)
{
    int bits = __builtin_ctzll(draw() | UINT64_C(1) << LONGEST_DELAY_BITS);
    return (DELAY_STEPS + draw() % DELAY_STEPS) << bits;
}

static uint64_t plan_after(uint64_t delay)
{
    uint64_t time = seed_now() + delay;
    if (time > atomic_load(&horizon))
        atomic_store(&horizon, time);
    return time;
}

bool thread_is_seeded(void)
{
    return own.is_seeded;
}

void seed_begin_thread(int endpoint, int place)
{
    static const uint64_t paces[] = {1, 4, 16, 64};
    own.is_seeded = true;
    own.leaps = false;
    own.stream = digest_add_ints(trait_of_seed(TRAIT_STREAM), (int[]){endpoint, place}, 2);
    own.draws = 0;
    own.pace = 1;
    if (trait_of_seed(TRAIT_UNEVEN_PACE) % 2)
        own.pace = paces[digest_add(trait_of_seed(TRAIT_PACE_OF_RANK), (uint64_t)endpoint) % LENGTH_OF(paces)];
}

void seed_end_thread(void)
{
    own.is_seeded = false;
}

uint64_t seed_now(void)
{
    return atomic_load(&now);
}

void seed_advance_to(uint64_t time)
{
    if (time > seed_now())
        atomic_store(&now, time);
}

bool seed_time_has_come(uint64_t time)
{
    return !own.is_seeded || time <= seed_now();
}

bool seed_lets_collectives_wait(void)
{
    return !job_is_seeded() || buffering_of_seed() != BUFFERS_ALL;
}

unsigned seed_choose(unsigned count)
{
    return (unsigned)(draw() % count);
}

uint64_t seed_plan_call(void)
{
    static const unsigned buffered_of_eight[] = {
        [BUFFERS_NONE] = 0, [BUFFERS_ALL] = 8, [BUFFERS_HALF] = 4, [BUFFERS_MOST] = 7};
    own.buffers_sends = seed_choose(8) < buffered_of_eight[buffering_of_seed()];
    uint64_t delay = own.pace * draw_delay();
    if (own.leaps && atomic_load(&horizon) > seed_now())
        delay += atomic_load(&horizon) - seed_now();
    own.leaps = false;
    return plan_after(delay);
}

bool seed_buffers_sends(void)
{
    return own.buffers_sends;
}

uint64_t seed_plan_arrival(void)
{
    static const uint64_t latencies[] = {0, 2, 32, 512};
    if (seed_choose(2) == 0)
        return seed_now();
    return plan_after(latencies[trait_of_seed(TRAIT_LATENCY) % LENGTH_OF(latencies)] * draw_delay());
}

void seed_note_vain_poll(void)
{
    own.leaps = seed_choose(VAIN_POLLS_PER_LEAP) == 0;
}
