/* Reads and reports the info keys of a window. */
#include "rma/hints.h"

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char *const orderings[] = {"rar", "raw", "war", "waw"};
static const char *const accumulate_ops[] = {"same_op_no_op", "same_op", NULL};

static int read_orderings(const struct info *info, unsigned *waived)
{
    char value[MPI_MAX_INFO_VAL + 1];
    if (!info_get(info, "accumulate_ordering", value))
        return MPI_SUCCESS;
    *waived = (1U << LENGTH_OF(orderings)) - 1;
    char *rest;
    for (char *word = strtok_r(value, ", \t", &rest); word; word = strtok_r(NULL, ", \t", &rest)) {
        size_t found = 0;
        while (found < LENGTH_OF(orderings) && strcasecmp(word, orderings[found]) != 0)
            found++;
        if (found < LENGTH_OF(orderings))
            *waived &= ~(1U << found);
        else if (strcasecmp(word, "none") != 0)
            return fail(MPI_ERR_INFO_VALUE,
                        "accumulate_ordering has \"%s\"; it accepts none, or a list of rar, raw, war and waw", word);
    }
    return MPI_SUCCESS;
}

static int read_bytes(const struct info *info, const char *key, uint64_t *bytes)
{
    char value[MPI_MAX_INFO_VAL + 1], *end;
    const char *given = info_get_trimmed(info, key, value);
    if (!given)
        return MPI_SUCCESS;
    errno = 0;
    long long number = strtoll(given, &end, 10);
    if (errno || end == given || *end || number < 0)
        return fail(MPI_ERR_INFO_VALUE, "%s is \"%s\"; it accepts a number of bytes", key, given);
    *bytes = (uint64_t)number;
    return MPI_SUCCESS;
}

int window_hints_read(const struct info *info, struct window_hints *hints)
{
    TRY(info_get_flag(info, "mpix_ordered", &hints->ordered));
    TRY(info_get_flag(info, "no_locks", &hints->no_locks));
    TRY(info_get_flag(info, "same_size", &hints->same_size));
    TRY(info_get_flag(info, "same_disp_unit", &hints->same_disp_unit));
    TRY(info_get_flag(info, "alloc_shared_noncontig", &hints->noncontiguous));
    TRY(info_get_choice(info, "accumulate_ops", accumulate_ops, &hints->accumulate_ops));
    TRY(read_orderings(info, &hints->waived_orderings));
    TRY(read_bytes(info, "mpi_accumulate_granularity", &hints->granularity));
    return info_get_alignment(info, &hints->alignment);
}

static void report_orderings(struct info *info, unsigned waived)
{
    char value[sizeof "rar,raw,war,waw"] = "none";
    size_t length = 0;
    for (size_t i = 0; i < LENGTH_OF(orderings); i++)
        if (!(waived & 1U << i))
            length += (size_t)snprintf(value + length, sizeof value - length, "%s%s", length ? "," : "", orderings[i]);
    info_set(info, "accumulate_ordering", value);
}

struct info *window_hints_report(const struct window_hints *hints, int flavor)
{
    struct info *info = info_create();
    info_set_flag(info, "mpix_ordered", hints->ordered);
    info_set_flag(info, "no_locks", hints->no_locks);
    report_orderings(info, hints->waived_orderings);
    info_set(info, "accumulate_ops", accumulate_ops[hints->accumulate_ops]);
    info_set_number(info, "mpi_accumulate_granularity", (long long)hints->granularity);
    info_set_flag(info, "same_size", hints->same_size);
    info_set_flag(info, "same_disp_unit", hints->same_disp_unit);
    info_set_memory_kinds(info);
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE || flavor == MPI_WIN_FLAVOR_SHARED) {
        info_set_flag(info, "alloc_shared_noncontig", hints->noncontiguous);
        if (hints->alignment)
            info_set_number(info, "mpi_minimum_memory_alignment", (long long)hints->alignment);
    }
    return info;
}
