/* One run of a program under a seed, as `weft explore` makes it. */
#pragma once

#include "command.h"

/* As a shell has them. */
enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_OF_SIGNAL = 128 };

enum verdict { VERDICT_PASSES, VERDICT_FAILS, VERDICT_HANGS, VERDICT_DIFFERS, VERDICTS };

struct printed_line {
    int rank;
    size_t place; /* in the job's output */
    char *text;
    bool varies; /* from one run of a seed to the next, as a timing does */
};

struct seeded_run {
    int seed;
    enum verdict verdict;
    int status;
    bool ran_out_of_time;
    uint64_t nanoseconds;
    json_t *errors;             /* the last lines of its standard error */
    struct printed_line *lines; /* its standard output by rank, if it has passed */
    size_t line_count;
};

/* Its verdict is never VERDICT_DIFFERS, which takes two runs. */
struct seeded_run seeded_run_make(const struct options *options, int seed);
void seeded_run_free(struct seeded_run *run);

/* What repeats it in a shell, in ASCII. The caller frees it. */
char *seeded_run_command(const struct options *options, int seed);
