#include "protocol/way.h"

#include "base/memory.h"

enum { SIZE_STEPS = 8, TIMINGS_EACH = 2, WARM_UP = 16, USUAL_PERIOD = 64, LONGEST_PERIOD = 1024 };

/* A trial times the preferred way and then the other, so that both meet the machine in the same state. */
struct rival_ways {
    bool prefers_second;
    uint8_t timings; /* so far in this trial */
    unsigned uses, period;
    float least_per_byte[2]; /* of the preferred and the other; noise only adds to a time */
};

struct way_record {
    const struct request *timed; /* one at a time */
    uint64_t nanoseconds_spent, bytes_copied;
    struct rival_ways *on_trial, receiving[SIZE_STEPS], sending[SIZE_STEPS];
};

static struct way_record *record_of(struct peer *peer)
{
    return peer->ways ? peer->ways : (peer->ways = allocate_zeroed(1, sizeof *peer->ways));
}

static size_t size_step(size_t bytes, size_t smallest)
{
    return min_size((size_t)(63 - __builtin_clzll(bytes / smallest)), SIZE_STEPS - 1);
}

static bool trial_is_due(struct rival_ways *ways)
{
    return ways->uses++ >= WARM_UP + ways->period;
}

static bool takes_second(const struct rival_ways *ways)
{
    return ways->prefers_second != (ways->timings >= TIMINGS_EACH);
}

/* A change of mind is soon checked, and trials are the rarer the more they lose. */
static void note_timing(struct rival_ways *ways, uint64_t nanoseconds, size_t bytes)
{
    float seen = (float)(nanoseconds + 1) / (float)bytes;
    float *least = &ways->least_per_byte[ways->timings / TIMINGS_EACH];
    if (ways->timings++ % TIMINGS_EACH == 0 || seen < *least)
        *least = seen;
    if (ways->timings < 2 * TIMINGS_EACH)
        return;
    float loss = ways->least_per_byte[1] / ways->least_per_byte[0];
    bool changes = loss < 0.95F;
    size_t period = min_size((size_t)(USUAL_PERIOD * loss * loss), 4 * ways->period + USUAL_PERIOD);
    *ways = (struct rival_ways){.prefers_second = ways->prefers_second != changes,
                                .period = changes ? 0 : (unsigned)min_size(period, LONGEST_PERIOD)};
}

/* One that reduces straight from the ring would cost more than its copy, and is not timed. */
bool way_is_direct(const struct request *receive)
{
    if (!way_is_learnt(receive->peer, receive->wanted))
        return true;
    struct way_record *record = record_of(receive->peer);
    struct rival_ways *ways = &record->receiving[size_step(receive->wanted, EAGER_PIECES_LIMIT)];
    if (record->timed || receive->class->absorb || !trial_is_due(ways))
        return ways->prefers_second;
    record->timed = receive;
    record->on_trial = ways;
    record->nanoseconds_spent = record->bytes_copied = 0;
    return takes_second(ways);
}

uint64_t way_begin_copy(const struct request *receive)
{
    return receive->peer->ways && receive->peer->ways->timed == receive ? clock_nanoseconds() : 0;
}

/* The cost is the work, since the time until the end would count whatever else both sides do meanwhile. Through the
 * ring, the sender has done as much again. All pieces count, since one page fault outweighs a single piece. */
void way_end_copy(const struct request *receive, uint64_t began, size_t bytes)
{
    struct way_record *record = receive->peer->ways;
    bool is_direct = takes_second(record->on_trial);
    record->nanoseconds_spent += clock_nanoseconds() - began;
    record->bytes_copied += bytes;
    if (is_direct || record->bytes_copied == receive->wanted)
        record->timed = NULL;
    if (!record->timed && record->bytes_copied)
        note_timing(record->on_trial, record->nanoseconds_spent, record->bytes_copied / (is_direct ? 1 : 2));
}

/* The fences keep other stores out of the time, and ours in it. Streaming must win clearly, since it sends the reader
 * to memory and cannot overlap with what follows. */
void way_copy_to_far_ring(struct peer *peer, char *to, const char *from, size_t bytes)
{
    struct rival_ways *ways = &record_of(peer)->sending[size_step(bytes, SMALLEST_FAR_COPY)];
    bool is_timed = trial_is_due(ways);
    uint64_t began = is_timed ? (doorbell_fence(), clock_nanoseconds()) : 0;
    bool streams = takes_second(ways) || settings.streaming_stores == STREAMING_ON;
    if (streams)
        copy_by_way_of_memory(to, from, bytes, CLEAR_REST_OF_LINE);
    else
        memcpy(to, from, bytes);
    if (is_timed) {
        doorbell_fence();
        note_timing(ways, clock_nanoseconds() - began, streams ? bytes - bytes / 3 : bytes);
    }
}
