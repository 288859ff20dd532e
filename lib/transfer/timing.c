#include "transfer/timing.h"

#include "base/clock.h"
#include "base/copy.h"
#include "base/memory.h"

enum { SIZE_STEPS = 8, TIMINGS_EACH = 2, WARM_UP = 16, USUAL_PERIOD = 64, LONGEST_PERIOD = 1024 };

/* A plain copy (the ring, or memcpy) against a special one (the kernel, or streaming stores). A trial times the
 * preferred and then the other, so that both meet the machine in the same state. */
struct contest {
    bool prefers_special;
    uint8_t timings; /* so far in this trial */
    unsigned uses;
    unsigned period;
    float least_per_byte[2]; /* of the preferred and the other; noise only adds to a time */
};

struct copy_timings {
    struct contest receiving[SIZE_STEPS];
    struct contest sending[2][SIZE_STEPS]; /* into the ring, and into a shuttle */

    /* One receive at a time is on trial. */
    const struct request *timed;
    struct contest *on_trial;
    uint64_t nanoseconds_spent;
    uint64_t bytes_copied;
};

static struct copy_timings *timings_of(struct peer *peer)
{
    if (!peer->timings)
        peer->timings = allocate_zeroed(1, sizeof *peer->timings);
    return peer->timings;
}

static size_t size_step(size_t bytes, size_t smallest)
{
    size_t doublings = (size_t)(63 - __builtin_clzll(bytes / smallest));
    return min_size(doublings, SIZE_STEPS - 1);
}

/* Counts a use. */
static bool trial_is_due(struct contest *contest)
{
    contest->uses++;
    return contest->uses > WARM_UP + contest->period;
}

static bool takes_special(const struct contest *contest)
{
    bool is_turn_of_other = contest->timings >= TIMINGS_EACH;
    return is_turn_of_other ? !contest->prefers_special : contest->prefers_special;
}

/* A change of mind is soon checked, and trials are the rarer the more they lose. */
static void end_trial(struct contest *contest)
{
    float loss = contest->least_per_byte[1] / contest->least_per_byte[0];
    if (loss < 0.95F) {
        *contest = (struct contest){.prefers_special = !contest->prefers_special};
        return;
    }
    size_t period = min_size((size_t)(USUAL_PERIOD * loss * loss), 4 * contest->period + USUAL_PERIOD);
    *contest = (struct contest){.prefers_special = contest->prefers_special,
                                .period = (unsigned)min_size(period, LONGEST_PERIOD)};
}

static void note_timing(struct contest *contest, uint64_t nanoseconds, size_t bytes)
{
    float per_byte = (float)(nanoseconds + 1) / (float)bytes;
    float *least = &contest->least_per_byte[contest->timings / TIMINGS_EACH];
    if (contest->timings % TIMINGS_EACH == 0 || per_byte < *least)
        *least = per_byte;
    contest->timings++;
    if (contest->timings == 2 * TIMINGS_EACH)
        end_trial(contest);
}

/* One that reduces straight from the ring would cost more than its copy, and is not timed. */
bool timing_chooses_kernel(const struct request *receive)
{
    struct copy_timings *timings = timings_of(receive->peer);
    struct contest *contest = &timings->receiving[size_step(receive->wanted, SMALLEST_TIMED_RECEIVE)];
    if (timings->timed || receive->class->absorb || !trial_is_due(contest))
        return contest->prefers_special;
    timings->timed = receive;
    timings->on_trial = contest;
    timings->nanoseconds_spent = 0;
    timings->bytes_copied = 0;
    return takes_special(contest);
}

uint64_t timing_begin_copy(const struct request *receive)
{
    const struct copy_timings *timings = receive->peer->timings;
    return timings && timings->timed == receive ? clock_nanoseconds() : 0;
}

/* The cost is the work, since the time until the end would count whatever else both sides do meanwhile. Through the
 * ring, the sender has done as much again. All pieces count, since one page fault outweighs a single piece. */
void timing_end_copy(const struct request *receive, uint64_t began, size_t bytes)
{
    struct copy_timings *timings = receive->peer->timings;
    bool is_by_kernel = takes_special(timings->on_trial);
    timings->nanoseconds_spent += clock_nanoseconds() - began;
    timings->bytes_copied += bytes;
    if (!is_by_kernel && timings->bytes_copied < receive->wanted)
        return;
    timings->timed = NULL;
    if (timings->bytes_copied == 0)
        return;
    uint64_t both_sides = is_by_kernel ? timings->nanoseconds_spent : 2 * timings->nanoseconds_spent;
    note_timing(timings->on_trial, both_sides, timings->bytes_copied);
}

static void copy_to_ring(char *to, const char *from, size_t bytes, bool streams)
{
    if (streams)
        copy_by_way_of_memory(to, from, bytes, CLEAR_REST_OF_LINE);
    else
        copy_data(to, from, bytes);
}

/* The fences keep other stores out of the time, and ours in it. For a single packet, streaming must win by a third,
 * since it sends the reader to memory and cannot overlap with what follows. Longer data makes up for that by leaving
 * the cache alone. */
void copy_to_far_ring(struct peer *peer, char *to, const char *from, size_t bytes)
{
    struct contest *contest = &timings_of(peer)->sending[peer->fills_shuttle][size_step(bytes, SMALLEST_FAR_COPY)];
    bool streams = takes_special(contest) || settings.streaming_stores == STREAMING_ON;
    if (!trial_is_due(contest)) {
        copy_to_ring(to, from, bytes, streams);
        return;
    }
    doorbell_fence();
    uint64_t began = clock_nanoseconds();
    copy_to_ring(to, from, bytes, streams);
    doorbell_fence();
    note_timing(contest, clock_nanoseconds() - began, streams && bytes <= RING_BODY_LIMIT ? bytes - bytes / 3 : bytes);
}
