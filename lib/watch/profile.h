/* This process's share of the job's profile. spec/guide/profiling.md has the format. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* The profile's fields but for `ranks`. */
json_t *profile_heading(void);

/* An array with an object for each of our ranks. Any thread may call, without an endpoint's lock. */
json_t *profile_of_own_ranks(void);

/* Writes a profile of our ranks alone, and closes the descriptor. Returns whether it could. */
bool profile_write_own(int descriptor);

enum { PROFILE_JSON_FORMAT = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15) };

/* JSON takes only UTF-8. In other text, this replaces each byte that is not ASCII. Returns `text`. */
char *text_for_json(char *text);
