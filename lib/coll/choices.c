#include "coll/choices.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

const char *const collective_names[COLLECTIVE_COUNT] = {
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

#define AS_NAME(kind, name, ...) {COLL_##kind, name},
const struct algorithm_name algorithm_names[] = {FOR_EACH_ALGORITHM(AS_NAME)};

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && memcmp(text, word, length) == 0;
}

static int force_algorithm(enum collective_kind kind, const char *name, size_t length, int forced[])
{
    char valid[MPI_MAX_ERROR_STRING] = "auto";
    forced[kind] = NO_ALGORITHM;
    for (int row = 0; row < ALGORITHM_COUNT; row++) {
        if (algorithm_names[row].kind != kind)
            continue;
        if (is_word(name, length, algorithm_names[row].name))
            forced[kind] = row;
        text_append(valid, sizeof valid, ", ", algorithm_names[row].name);
    }
    if (forced[kind] != NO_ALGORITHM || is_word(name, length, "auto"))
        return MPI_SUCCESS;
    return fail(MPI_ERR_ARG, "WEFT_ALGORITHMS has \"%.*s\" for %s; it accepts %s", (int)min_size(length, 64), name,
                collective_names[kind], valid);
}

static int force_item(const char *item, size_t length, int forced[])
{
    char valid[MPI_MAX_ERROR_STRING] = "";
    size_t name_length = strcspn(item, "=,");
    for (enum collective_kind kind = 0; kind < COLLECTIVE_COUNT; kind++) {
        if (name_length < length && is_word(item, name_length, collective_names[kind]))
            return force_algorithm(kind, item + name_length + 1, length - name_length - 1, forced);
        text_append(valid, sizeof valid, ", ", collective_names[kind]);
    }
    return fail(MPI_ERR_ARG,
                "WEFT_ALGORITHMS has \"%.*s\"; it accepts COLLECTIVE=ALGORITHM, separated by commas, for %s",
                (int)min_size(length, 64), item, valid);
}

int algorithms_parse(const char *list, int rows[COLLECTIVE_COUNT])
{
    for (int kind = 0; kind < COLLECTIVE_COUNT; kind++)
        rows[kind] = NO_ALGORITHM;
    while (list && *list) {
        size_t length = strcspn(list, ",");
        if (length > 0 && !is_word(list, length, "auto"))
            TRY(force_item(list, length, rows));
        list += length;
        if (*list == ',')
            list++;
    }
    return MPI_SUCCESS;
}
