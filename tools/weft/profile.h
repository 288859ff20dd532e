/* A profile, checked and summed up. spec/guide/profiling.md has the format. */
#pragma once

#include "text.h"

/* What one rank has had to do with another. */
struct link {
    int peer; /* a place in `ranks` */
    double waited, bytes;
};

/* Times are seconds, summed over the rank's threads. */
struct rank_profile {
    int rank;
    json_t *json;
    double seconds;        /* for which it was profiled */
    double thread_seconds; /* the whole of which the others are shares; no less than the run */
    double in_mpi, waited, without_core;
    double blame;   /* the others' waiting that began here, summed over them */
    double victims; /* how many they are */
    struct link *links;
    int link_count;
};

/* A call, a call at one line, or that from one caller, over all ranks. The texts belong to the JSON, and may be empty.
 */
struct cost {
    const char *call, *line, *caller;
    double count, seconds;
};

struct costs {
    struct cost *list; /* the costliest first */
    size_t count;
};

struct profile {
    json_t *json;
    struct rank_profile *ranks;    /* ascending */
    struct rank_profile **slowest; /* those with blame worth telling, worst first */
    int count, slow_count;
    bool has_turns; /* some ranks ran under Weft's scheduler */
    double seconds;
    double thread_seconds, in_mpi, waited; /* summed over the ranks */
    struct costs calls, sites, callers;
};

/* profile_file.c: the JSON of a file, with the ranks from its parts if it is unfinished. */
json_t *profile_load(const char *path);

/* Takes the JSON over. Ends the program if it is no profile; `name` says where it came from. */
struct profile profile_of(json_t *json, const char *name);
void profile_free(struct profile *profile);

/* 0 if the object has no such number, or one that no run could give. */
double number_in(const json_t *object, const char *key);

static inline double percent_of(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

/* blame.c: fills in each rank's `blame` and `victims`. */
void profile_share_out_blame(struct profile *profile);

/* findings.c: an array of objects, each with a `kind`, a `rank` and a `text`, the weightiest first. */
json_t *profile_findings(const struct profile *profile);

/* report.c */
struct text profile_summary(const struct profile *profile);
struct text profile_caveat(const struct profile *profile); /* empty for the whole of a finished run */
void profile_report(const struct profile *profile, bool as_json, bool on_one_line);

/* comparison.c */
void profiles_compare(const struct profile *before, const struct profile *after, bool as_json);

/* page.c */
void profile_write_page(const struct profile *profile, const char *path);
