#include "io/hints.h"

#include "base/error.h"
#include "base/table.h"
#include "io/datarep.h"
#include "runtime/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { AGGREGATORS_PER_NODE = 4, DEFAULT_BUFFER_BYTES = 4 * MIB, LARGEST_BUFFER_BYTES = 1024 * MIB };

static const char *const aggregation_keys[] = {[READING] = "romio_cb_read", [WRITING] = "romio_cb_write"};
static const char *const aggregation_words[] = {"automatic", "enable", "disable", NULL};

struct file_hints file_hints_default(const struct roster *ranks)
{
    struct table nodes = {0};
    for (int rank = 0; rank < ranks->size; rank++)
        table_set(&nodes, table_key_of(job_node_of(address_process(ranks->addresses[rank]))), &nodes);
    size_t aggregators = min_size(nodes.count * AGGREGATORS_PER_NODE, (size_t)ranks->size);
    table_clear(&nodes);
    return (struct file_hints){.buffer_bytes = DEFAULT_BUFFER_BYTES,
                               .aggregators = aggregators,
                               .syncs_on_close = true,
                               .permissions = DEFFILEMODE};
}

static void tolerate(int code)
{
    char text[MPI_MAX_ERROR_STRING];
    if (code == MPI_SUCCESS)
        return;
    error_describe(code, text);
    warning("a file's hint is ignored: %s", text);
}

static int read_permissions(const struct info *info, unsigned *permissions)
{
    char value[MPI_MAX_INFO_VAL + 1], *end;
    const char *text = info_get_trimmed(info, "file_perm", value);
    if (!text)
        return MPI_SUCCESS;
    unsigned long mode = strtoul(text, &end, 8);
    if (end == text || *end || mode > ALLPERMS)
        return fail(MPI_ERR_INFO_VALUE, "file_perm is \"%s\", but it takes an octal number up to 7777", text);
    *permissions = (unsigned)mode;
    return MPI_SUCCESS;
}

void file_hints_read(const struct info *info, int ranks, struct file_hints *hints)
{
    char value[MPI_MAX_INFO_VAL + 1];
    const char *text = info_get_trimmed(info, "striping_factor", value);
    if (text && *text != '-') /* to Lustre, -1 means every device */
        tolerate(info_get_size(info, "striping_factor", &hints->striping_factor));
    tolerate(info_get_size(info, "striping_unit", &hints->striping_unit));
    tolerate(info_get_size(info, "cb_buffer_size", &hints->buffer_bytes));
    tolerate(info_get_size(info, "cb_block_size", &hints->block_bytes));
    tolerate(info_get_size(info, "cb_nodes", &hints->aggregators));
    hints->buffer_bytes = min_size(hints->buffer_bytes, LARGEST_BUFFER_BYTES);
    hints->aggregators = min_size(hints->aggregators, (size_t)ranks);

    bool buffers = true;
    if (info_get(info, "collective_buffering", value)) {
        tolerate(info_get_flag(info, "collective_buffering", &buffers));
        hints->aggregation[READING] = buffers ? AGGREGATE_IF_IT_PAYS : AGGREGATE_NEVER;
        hints->aggregation[WRITING] = hints->aggregation[READING];
    }
    for (size_t direction = 0; direction < LENGTH_OF(aggregation_keys); direction++)
        tolerate(info_get_choice(info, aggregation_keys[direction], aggregation_words, &hints->aggregation[direction]));
    tolerate(read_permissions(info, &hints->permissions));
    tolerate(info_get_flag(info, "mpix_sync_on_close", &hints->syncs_on_close));
    const char *style = info_get_trimmed(info, "access_style", value);
    if (style)
        snprintf(hints->access_style, sizeof hints->access_style, "%s", style);
}

static void report_if_given(struct info *info, const char *key, size_t value)
{
    if (value > 0)
        info_set_number(info, key, (long long)value);
}

struct info *file_hints_report(const struct file_hints *hints, const char *path)
{
    struct info *info = info_create();
    char permissions[sizeof "037777777777"];
    snprintf(permissions, sizeof permissions, "%#o", hints->permissions);
    info_set(info, "filename", path); /* left out if it is too long for an info */
    info_set(info, "file_perm", permissions);
    if (*hints->access_style)
        info_set(info, "access_style", hints->access_style);
    info_set_flag(info, "collective_buffering",
                  hints->aggregation[READING] != AGGREGATE_NEVER || hints->aggregation[WRITING] != AGGREGATE_NEVER);
    for (size_t direction = 0; direction < LENGTH_OF(aggregation_keys); direction++)
        info_set(info, aggregation_keys[direction], aggregation_words[hints->aggregation[direction]]);
    info_set_flag(info, "mpix_sync_on_close", hints->syncs_on_close);
    report_if_given(info, "cb_buffer_size", hints->buffer_bytes);
    report_if_given(info, "cb_block_size", hints->block_bytes);
    report_if_given(info, "cb_nodes", hints->aggregators);
    report_if_given(info, "striping_unit", hints->striping_unit);
    report_if_given(info, "striping_factor", hints->striping_factor);
    info_set_memory_kinds(info);
    return info;
}
