/* The table of algorithms, and the choice among them. Every rank must choose alike, so a condition looks only at what
 * all agree on: sizes in bytes, the operation and the shape of the group. */
#include "coll/algorithms.h"

#include "base/text.h"

#include <string.h>

typedef bool condition(const struct collective *coll);

static bool is_uniform(const struct collective *coll)
{
    return !coll->varies;
}

static bool op_commutes(const struct collective *coll)
{
    return coll->op->commutes;
}

static bool is_in_rank_order(const struct collective *coll)
{
    return hierarchy_is_in_rank_order(coll->comm);
}

static bool keeps_operand_order(const struct collective *coll)
{
    return op_commutes(coll) || is_in_rank_order(coll);
}

static size_t bytes_per_rank(const struct collective *coll)
{
    return coll->bytes / (size_t)coll->size;
}

static bool has_large_shares(const struct collective *coll)
{
    return bytes_per_rank(coll) > (size_t)8 * KIB;
}

static bool is_long_among_several(const struct collective *coll)
{
    return coll->size > 2 && bytes_per_rank(coll) >= (size_t)32 * KIB;
}

static bool is_long_vector(const struct collective *coll)
{
    return coll->bytes > (size_t)16 * KIB && coll->send.first.count >= coll->size;
}

static bool is_long_vector_among_several(const struct collective *coll)
{
    return coll->size > 2 && coll->bytes >= PIECE_BYTES && is_long_vector(coll);
}

/* Halving first folds such a group to a power of two, which sends whole vectors. */
static bool is_long_and_uneven(const struct collective *coll)
{
    return (coll->size & (coll->size - 1)) != 0 && is_long_among_several(coll);
}

static bool is_short_among_many(const struct collective *coll)
{
    return coll->size > FLAT_LIMIT && coll->bytes <= SHORT_BYTES;
}

static bool is_tiny_among_very_many(const struct collective *coll)
{
    return coll->size > WINDOW && coll->bytes <= 256;
}

static bool is_short_among_several(const struct collective *coll)
{
    return coll->size > 2 && bytes_per_rank(coll) <= SHORT_BYTES / 4;
}

static bool fills_a_pipeline(const struct collective *coll)
{
    return coll->bytes >= (size_t)coll->size * PIECE_BYTES / 4;
}

struct choice {
    enum collective_kind kind;
    const char *name;
    algorithm *plan;
    condition *precondition; /* without which it would be wrong, or NULL */
    condition *preference;   /* when it is chosen unasked, or NULL for whenever it is reached */
};

/* The first row that fits is taken, and the last of each collective always fits. The tests read the names from here. */
static const struct choice choices[] = {
    {COLL_BARRIER, "hierarchical", barrier_hierarchical, NULL, NULL},
    {COLL_BARRIER, "dissemination", barrier_dissemination, NULL, NULL},
    {COLL_BCAST, "scatter_ring", bcast_scatter_ring, NULL, is_long_among_several},
    {COLL_BCAST, "hierarchical", bcast_hierarchical, NULL, NULL},
    {COLL_BCAST, "binomial", bcast_binomial, NULL, NULL},
    {COLL_GATHER, "binomial", gather_binomial, is_uniform, is_short_among_many},
    {COLL_GATHER, "linear", gather_linear, NULL, NULL},
    {COLL_SCATTER, "binomial", scatter_binomial, is_uniform, is_short_among_many},
    {COLL_SCATTER, "linear", scatter_linear, NULL, NULL},
    {COLL_ALLGATHER, "ring", allgather_ring, NULL, has_large_shares},
    {COLL_ALLGATHER, "hierarchical", allgather_hierarchical, is_in_rank_order, NULL},
    {COLL_ALLGATHER, "bruck", allgather_bruck, NULL, NULL},
    {COLL_ALLTOALL, "bruck", alltoall_bruck, is_uniform, is_tiny_among_very_many},
    {COLL_ALLTOALL, "pairwise", alltoall_pairwise, NULL, NULL},
    {COLL_REDUCE, "halving", reduce_halving, NULL, is_long_vector_among_several},
    {COLL_REDUCE, "hierarchical", reduce_hierarchical, keeps_operand_order, NULL},
    {COLL_REDUCE, "binomial", reduce_binomial, NULL, NULL},
    {COLL_ALLREDUCE, "ring", allreduce_ring, op_commutes, is_long_and_uneven},
    {COLL_ALLREDUCE, "halving", allreduce_halving, NULL, is_long_vector},
    {COLL_ALLREDUCE, "hierarchical", allreduce_hierarchical, keeps_operand_order, NULL},
    {COLL_ALLREDUCE, "doubling", allreduce_doubling, NULL, NULL},
    {COLL_REDUCE_SCATTER, "hierarchical", reduce_scatter_hierarchical, NULL, is_short_among_several},
    {COLL_REDUCE_SCATTER, "pairwise", reduce_scatter_pairwise, NULL, NULL},
    {COLL_SCAN, "pipeline", scan_pipeline, NULL, fills_a_pipeline},
    {COLL_SCAN, "doubling", scan_doubling, NULL, NULL},
    {COLL_EXSCAN, "pipeline", scan_pipeline, NULL, fills_a_pipeline},
    {COLL_EXSCAN, "doubling", scan_doubling, NULL, NULL},
    {COLL_NEIGHBOR_ALLGATHER, "direct", neighbourhood_direct, NULL, NULL},
    {COLL_NEIGHBOR_ALLTOALL, "direct", neighbourhood_direct, NULL, NULL},
};

static const char *const collective_names[COLLECTIVE_COUNT] = {
    [COLL_BARRIER] = "barrier",
    [COLL_BCAST] = "bcast",
    [COLL_GATHER] = "gather",
    [COLL_SCATTER] = "scatter",
    [COLL_ALLGATHER] = "allgather",
    [COLL_ALLTOALL] = "alltoall",
    [COLL_REDUCE] = "reduce",
    [COLL_ALLREDUCE] = "allreduce",
    [COLL_REDUCE_SCATTER] = "reduce_scatter",
    [COLL_SCAN] = "scan",
    [COLL_EXSCAN] = "exscan",
    [COLL_NEIGHBOR_ALLGATHER] = "neighbor_allgather",
    [COLL_NEIGHBOR_ALLTOALL] = "neighbor_alltoall",
};

/* Written only at start-up. */
static const struct choice *forced[COLLECTIVE_COUNT];

static bool holds(condition *test, const struct collective *coll)
{
    return !test || test(coll);
}

void algorithm_plan(struct plan *plan, const struct collective *coll)
{
    /* Where each block is a message of its own, spare room does no harm, and programs do leave some. */
    plan->exact_lengths = !coll->neighbours && (!coll->varies || coll->kind == COLL_ALLGATHER || coll->op);
    if (coll->across) {
        between_groups(plan, coll);
        return;
    }
    const struct choice *choice = forced[coll->kind];
    if (!choice || !holds(choice->precondition, coll)) {
        choice = choices;
        while (choice->kind != coll->kind || !holds(choice->precondition, coll) || !holds(choice->preference, coll))
            choice++;
    }
    choice->plan(plan, coll);
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

static int force_algorithm(enum collective_kind kind, const char *name, size_t length)
{
    char valid[MPI_MAX_ERROR_STRING] = "auto";
    forced[kind] = NULL;
    for (size_t i = 0; i < LENGTH_OF(choices); i++) {
        if (choices[i].kind != kind)
            continue;
        if (is_word(name, length, choices[i].name))
            forced[kind] = &choices[i];
        text_append(valid, sizeof valid, ", ", choices[i].name);
    }
    if (forced[kind] || is_word(name, length, "auto"))
        return MPI_SUCCESS;
    return fail(MPI_ERR_ARG, "WEFT_ALGORITHMS has \"%.*s\" for %s; it accepts %s", (int)min_size(length, 64), name,
                collective_names[kind], valid);
}

static int force_item(const char *item, size_t length)
{
    char valid[MPI_MAX_ERROR_STRING] = "";
    size_t name_length = strcspn(item, "=,");
    for (enum collective_kind kind = 0; kind < COLLECTIVE_COUNT; kind++) {
        if (name_length < length && is_word(item, name_length, collective_names[kind]))
            return force_algorithm(kind, item + name_length + 1, length - name_length - 1);
        text_append(valid, sizeof valid, ", ", collective_names[kind]);
    }
    return fail(MPI_ERR_ARG,
                "WEFT_ALGORITHMS has \"%.*s\"; it accepts COLLECTIVE=ALGORITHM, separated by commas, for %s",
                (int)min_size(length, 64), item, valid);
}

int algorithms_force(const char *list)
{
    memset(forced, 0, sizeof forced);
    while (list && *list) {
        size_t length = strcspn(list, ",");
        if (length > 0 && !is_word(list, length, "auto"))
            TRY(force_item(list, length));
        list += length + (list[length] == ',');
    }
    return MPI_SUCCESS;
}
