/* A profile, checked and summed up. spec/guide/profiling.md has the format. */
#pragma once

#include "text.h"

struct link {
    int peer; /* a place in `ranks` */
    double waited, bytes;
};

struct rank_profile {
    int rank;
    const json_t *json;
    double seconds, in_mpi, waited, without_core;
    double blame;   /* the others' waiting that began here, summed over them */
    double victims; /* how many they are */
    struct link *links;
    int link_count;
};

struct profile {
    json_t *json;
    struct rank_profile *ranks;    /* ascending */
    struct rank_profile **slowest; /* those with blame worth telling, worst first */
    int count, slow_count;
    double seconds;
};

/* Takes the JSON over. Ends the program if it is no profile; `name` says where it came from. */
struct profile profile_of(json_t *json, const char *name);
json_t *profile_load(const char *path);
void profile_free(struct profile *profile);

/* 0 if the object has no such number. */
double number_in(const json_t *object, const char *key);

/* An array of objects, each with a `kind`, a `rank` and a `text`, the weightiest first. */
json_t *profile_findings(const struct profile *profile);

/* An array of objects, each with `call`, `line`, `count` and `seconds` over all ranks, the costliest first. */
json_t *profile_sites(const struct profile *profile);

void profile_report(const struct profile *profile, bool as_json, bool on_one_line);
void profile_write_page(const struct profile *profile, const char *path);
