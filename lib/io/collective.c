#include "io/collective.h"

#include "coll/collective.h"
#include "comm/agreement.h"
#include "io/aggregation.h"
#include "io/independent.h"

enum { RUN_WORTH_A_CALL = 64 * KIB, RUNS_WORTH_A_ROUND = 2 };

/* The ranks' transfers, taken together. */
struct pattern {
    struct file_span span;
    size_t most_runs, most_bytes; /* of one rank */
    size_t independent_cost;      /* of the slowest rank */
    bool ascends;
    size_t alignment;
};

static int agree_on_pattern(const struct file_transfer *transfer, int own_error, struct pattern *pattern)
{
    enum { NEGATED_LOW, HIGH, RUNS, BYTES, COST, DESCENDS, BLOCK_BYTES, FIGURES };
    struct file *file = transfer->file;
    const struct view_range *range = &transfer->range;
    int64_t most[FIGURES] = {[NEGATED_LOW] = -INT64_MAX, [BLOCK_BYTES] = (int64_t)file->storage.block_bytes};
    if (own_error == MPI_SUCCESS && range_bytes(range) > 0) {
        struct file_span span = range_span(range);
        most[NEGATED_LOW] = -span.low;
        most[HIGH] = span.high;
        most[RUNS] = (int64_t)range->runs;
        most[BYTES] = (int64_t)range_bytes(range);
        most[COST] = (int64_t)independent_cost(transfer);
        most[DESCENDS] = !range->ascends;
    }
    TRY(agree_on_maxima(&file->core, own_error, most, FIGURES));
    *pattern = (struct pattern){.span = {-most[NEGATED_LOW], most[HIGH]},
                                .most_runs = (size_t)most[RUNS],
                                .most_bytes = (size_t)most[BYTES],
                                .independent_cost = (size_t)most[COST],
                                .ascends = !most[DESCENDS],
                                .alignment = (size_t)most[BLOCK_BYTES]};
    if (file->hints.striping_unit > 0)
        pattern->alignment = file->hints.striping_unit;
    return MPI_SUCCESS;
}

static size_t span_bytes(const struct pattern *pattern)
{
    return (size_t)(pattern->span.high - pattern->span.low);
}

static bool has_many_small_runs(const struct file *file, const struct pattern *pattern)
{
    size_t run_bytes = pattern->most_bytes / pattern->most_runs;
    size_t runs_worth_a_round = RUNS_WORTH_A_ROUND * file->hints.aggregators / (size_t)file->core.size;
    return run_bytes < max_size(pattern->alignment, RUN_WORTH_A_CALL) && pattern->most_runs > runs_worth_a_round;
}

/* Aggregators work through the gaps too. That pays if a rank on its own would take well over an aggregator's time, or
 * if the ranks want at least half of the span. Collective. */
static int is_dense(const struct file_transfer *transfer, const struct pattern *pattern, bool *dense)
{
    struct file *file = transfer->file;
    size_t aggregator_cost = span_bytes(pattern) / file->hints.aggregators;
    *dense = pattern->independent_cost > aggregator_cost + aggregator_cost / 2;
    size_t half_the_span = span_bytes(pattern) / 2;
    if (*dense || pattern->most_bytes < half_the_span / (size_t)file->core.size)
        return MPI_SUCCESS;

    uint64_t total_bytes = range_bytes(&transfer->range);
    struct buffer total = {&total_bytes, 1, datatype_predefined(MPI_UINT64_T)};
    TRY(coll_allreduce(&file->core, LOCAL_SIDE, (struct buffer){.base = MPI_IN_PLACE}, total, op_predefined(MPI_SUM)));
    *dense = total_bytes >= half_the_span;
    return MPI_SUCCESS;
}

static int choose_aggregation(const struct file_transfer *transfer, const struct pattern *pattern, bool *aggregates)
{
    const struct file *file = transfer->file;
    int hint = file->hints.aggregation[transfer->direction];
    *aggregates = false;
    if (!pattern->ascends || file->is_atomic || hint == AGGREGATE_NEVER)
        return MPI_SUCCESS;
    if (hint == AGGREGATE_ALWAYS)
        *aggregates = true;
    else if (file->core.size > 1 && has_many_small_runs(file, pattern))
        TRY(is_dense(transfer, pattern, aggregates));
    return MPI_SUCCESS;
}

/* As large as the buffer allows, in whole blocks, but no larger than gives each aggregator one. */
static size_t domain_bytes_for(const struct file_hints *hints, const struct pattern *pattern)
{
    size_t limit = hints->buffer_bytes;
    if (hints->block_bytes > 0)
        limit = min_size(limit, hints->block_bytes);
    if (limit < pattern->alignment)
        return limit;
    size_t even_share = max_size(span_bytes(pattern) / hints->aggregators + 1, RUN_WORTH_A_CALL);
    return min_size(limit / pattern->alignment * pattern->alignment, round_up(even_share, pattern->alignment));
}

int transfer_collectively(struct file_transfer *transfer, int own_error)
{
    struct file *file = transfer->file;
    struct pattern pattern;
    bool aggregates;
    TRY(agree_on_pattern(transfer, own_error, &pattern));
    if (pattern.most_bytes == 0)
        return MPI_SUCCESS;
    TRY(choose_aggregation(transfer, &pattern, &aggregates));
    if (aggregates)
        return transfer_by_aggregators(transfer, pattern.span.low, domain_bytes_for(&file->hints, &pattern));
    return agree(&file->core, transfer_independently(transfer));
}
