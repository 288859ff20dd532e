#include "protocol/way.h"

#include "base/memory.h"

enum { SIZE_STEPS = 8, FIRST_TRIALS = 8, TRIAL_PERIOD = 64, TRIAL_LENGTH = 2 };

/* One transfer is timed at a time, and those that begin meanwhile take its way. */
struct way_record {
    const struct request *timed;
    uint64_t began;
    bool is_direct;
    struct way_costs {
        float per_byte[2]; /* by `is_direct` */
        unsigned transfers;
    } sizes[SIZE_STEPS];
};

static struct way_costs *costs_of(const struct request *receive)
{
    size_t doublings = (size_t)(63 - __builtin_clzll(receive->wanted / EAGER_PIECES_LIMIT));
    return &receive->peer->ways->sizes[min_size(doublings, SIZE_STEPS - 1)];
}

bool way_is_direct(const struct request *receive)
{
    struct peer *from = receive->peer;
    if (!way_is_learnt(from, receive->wanted))
        return true;
    if (!from->ways)
        from->ways = allocate_zeroed(1, sizeof *from->ways);
    struct way_record *record = from->ways;
    if (!record->timed) {
        struct way_costs *costs = costs_of(receive);
        unsigned number = costs->transfers++;
        bool is_trial = number % TRIAL_PERIOD >= TRIAL_PERIOD - TRIAL_LENGTH;
        record->is_direct = number < FIRST_TRIALS ? number / TRIAL_LENGTH % 2 == 0
                                                  : (costs->per_byte[true] < costs->per_byte[false]) != is_trial;
        record->timed = receive;
        record->began = clock_nanoseconds();
    }
    return record->is_direct;
}

/* Noise only adds to a time, so a cost falls quickly and rises slowly. */
void way_note_end(const struct request *receive)
{
    struct way_record *record = receive->peer->ways;
    if (!record || record->timed != receive)
        return;
    float *cost = &costs_of(receive)->per_byte[record->is_direct],
          seen = (float)(clock_nanoseconds() - record->began) / (float)receive->wanted;
    *cost = *cost == 0 || seen < *cost / 2 ? seen
            : seen < *cost                 ? (*cost + seen) / 2
                                           : *cost + (seen < 2 * *cost ? seen - *cost : *cost) / 8;
    record->timed = NULL;
}
