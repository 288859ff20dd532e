/* The one table of options, Weft's and other launchers'. It drives the parser, --help and the manual's pages. */
#pragma once

#include "job.h"

/* What the options so far have said. */
struct reading {
    struct job *job;
    struct part *part; /* the one whose program is still to come */
    const struct option *option;
    const char *typed; /* the option, as the user spelled it */

    /* For every part, unless it says otherwise. */
    struct words variables;
    enum inheritance inheritance;
    char *folder;
    /* For this part and the later ones. */
    enum abi abi;
    int threads;

    struct host_list host_file; /* this part's */
    bool is_sequential;         /* host files are cycled */
    const char *file_to_insert; /* whose words the parser reads next */
    bool file_has_programs;
    bool has_mapping, has_pin_domain, has_timeout;
    bool takes_defaults; /* from other launchers' variables; a spawn does not */
    bool is_in_place;    /* for `weft run` */
};

enum origin { WEFT = 1, OPEN_MPI = 2, HYDRA = 4, INTEL = 8 }; /* WEFT includes the standard's */

/* A row with no names is a heading. */
struct option {
    const char *names;  /* with spaces between, and no dashes before */
    const char *values; /* the names of the words that follow it */
    unsigned origins;
    void (*take)(struct reading *reading, char *values[]);
    const char *meaning;
    const char *implied; /* the value for `take`, where the option is short for another with that value */
};

extern const struct option options[];
extern const size_t option_count;

/* The name has no dashes before it. Refuses an unknown one, and suggests the nearest. */
const struct option *option_named(const char *name, const char *typed);
