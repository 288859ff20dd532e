/* A file's hints. Those of rank 0 count for all, so this is plain data that can be broadcast. */
#pragma once

#include "base/info.h"
#include "endpoint/roster.h"

enum aggregation_hint { AGGREGATE_IF_IT_PAYS, AGGREGATE_ALWAYS, AGGREGATE_NEVER };

struct file_hints {
    size_t buffer_bytes;  /* cb_buffer_size */
    size_t block_bytes;   /* cb_block_size, or 0 */
    size_t aggregators;   /* cb_nodes */
    size_t striping_unit; /* this and the next are 0 unless given */
    size_t striping_factor;
    int aggregation[2]; /* by direction */
    bool syncs_on_close;
    unsigned permissions;
    char access_style[64];
};

struct file_hints file_hints_default(const struct roster *ranks);

/* A value that makes no sense gets a warning, since a hint is not worth losing a file for. */
void file_hints_read(const struct info *info, int ranks, struct file_hints *hints);

struct info *file_hints_report(const struct file_hints *hints, const char *path);
