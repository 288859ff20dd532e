/* The WEFT_ environment variables. One row of `setting_table` gives each its parser, its help and its reference. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { MAX_PROCESSES = 1 << 22, MAX_FIFOS = 16384, MAX_STRIPES = 16, LONGEST_SETTING = 1000, SETTING_AUTO = 0 };

enum transport_setting { TRANSPORT_AUTO, TRANSPORT_UCX };
enum progress_setting { PROGRESS_AUTO, PROGRESS_THREAD };
enum streaming_setting { STREAMING_AUTO, STREAMING_ON, STREAMING_OFF };
enum rdma_setting { RDMA_AUTO, RDMA_ON, RDMA_OFF };
enum extents_setting { EXTENTS_STANDARD, EXTENTS_MPICH, EXTENTS_OPENMPI };
enum check_setting { CHECKS_OFF, CHECKS_ON, CHECKS_WARN };
enum schedule_setting { SCHEDULE_AUTO, SCHEDULE_KERNEL, SCHEDULE_SEEDED };
enum switch_setting { SWITCH_ON, SWITCH_OFF };

struct settings {
    int fifos; /* or SETTING_AUTO */
    int transport;
    int progress;
    int stripes; /* or SETTING_AUTO */
    int rdma;
    int help;
    int routes;
    int schedule;
    int seed;
    int direct_copy;
    int streaming_stores;
    int safety_net_ms;
    int bsend_overhead;
    int extents;
    int connect_timeout; /* in seconds, or 0 for none */
    int checks;
    int bind_ranks;        /* only checked here; the host of thread ranks reads it */
    char *profile, *trace; /* files, or empty */
    char *algorithms;      /* lower case, without spaces, and empty for auto; coll/ gives it its meaning */
    char *ways;            /* likewise, for transfer/ */
};

extern struct settings settings;

struct setting {
    const char *name;
    const char *preset;  /* the default, as a user would type it */
    const char *accepts; /* completes "it accepts ..." */
    const char *meaning;
    const char *words[3];  /* the words it takes; each stands for its index */
    int least, most;       /* the numbers it takes, if most > 0 */
    int *number;           /* where the value goes, or */
    char **text;           /* where free text goes; a setting of the wrapper scripts has neither */
    int *amount;           /* if set, a number goes here, and `number` gets the index after the last word */
    bool is_path;          /* its text keeps its letter case and inner spaces */
    bool is_live;          /* a change takes effect at once */
    bool is_for_stand_ins; /* which may be loaded after the start, and set it before the program has used it */
    bool must_agree;       /* all processes of a job need the same value */
};

extern const struct setting setting_table[];
extern const size_t setting_count;

/* Reads the environment into `settings`. A bad value is an error; an unknown name gets a warning if `warn` is set. */
int settings_read(bool warn);

/* Gives one setting a value, here and in the environment, or leaves both as they were. */
int setting_assign(const struct setting *setting, const char *typed);

/* Writes the value in effect as a user would type it. */
void setting_format(const struct setting *setting, char *text, size_t capacity);
