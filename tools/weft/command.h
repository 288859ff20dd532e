/* The commands of `weft`. Each prints to standard output, and ends the program with a message if it cannot. */
#pragma once

#include "base/compiler.h"

#include <jansson.h>

enum { AUTOMATIC_POOL = -1, MOST_OPERANDS = 2 };

struct options {
    const char *operands[MOST_OPERANDS]; /* a job or files; NULL where none was given */
    const char *picture;
    const char *page;
    const char *hosts;
    bool json;

    const char *endpoints; /* one count, or one for each process */
    const char *topology;
    int processes;
    int fifos; /* 0 if not given, or AUTOMATIC_POOL */

    bool watch;
    uint64_t interval; /* nanoseconds */
    int count;         /* of refreshes; 0 for as long as the job runs */

    char **program; /* with its arguments */
    int program_words;
    int ranks; /* 0 if not given */
    int seeds;
    int time_limit; /* seconds, for each seed */
};

enum { MAX_PLANNED_PROCESSES = 4096 };

void command_plan(const struct options *options);
void command_fifos(const struct options *options);
void command_why(const struct options *options);
void command_report(const struct options *options);
void command_top(const struct options *options);
void command_explore(const struct options *options);
void command_jobs(const struct options *options);
void command_settings(const struct options *options);
void command_ways(const struct options *options);
void command_algorithms(const struct options *options);
_Noreturn void command_run(char *arguments[], int count);

/* The path of another of Weft's programs, which the caller frees. */
char *program_beside_this(const char *name);

/* `weft why --hosts`. It releases the report. */
void why_across_hosts(json_t *own_report, const char *job_name, const struct options *options);

/* For a command line that makes no sense: prints the message and exits with status 2. */
PRINTF_LIKE(1) _Noreturn void refuse(const char *format, ...);

/* The value of an option that takes a number from 1 to `most`. */
int parse_count(const char *option, const char *value, int most);

/* Reads the WEFT_ variables as the library would. */
void settings_read_or_die(void);
