/* How far away another core is, and copying to one that is far.
 *
 * A line in a near core's cache comes quickly. One in a far core's (another chiplet or socket) takes as long as one in
 * memory, and writing over it costs a second trip; where streaming stores are quick, bulk data can then go faster
 * by way of memory. The topology cannot tell which it is: threads move, and a virtual machine's host moves its cores
 * unseen. So one core times its reading of a word that the other wrote. Only x86-64 has the instructions;
 * elsewhere every core is near. */
#pragma once

#include "base/compiler.h"

struct distance {
    uint64_t last_seen;
    uint8_t far_votes;
    bool is_far;
};

/* Whether this processor's streaming stores can beat plain ones. */
extern bool streaming_pays;

/* Times memory and those stores, once at start-up. */
void distance_calibrate(void);

/* Takes one sample, if the other core has changed `word` since the last. */
void distance_sample(struct distance *distance, const _Atomic uint64_t *word);

/* Clearing is faster, since the line need not be fetched. */
enum last_line { KEEP_REST_OF_LINE, CLEAR_REST_OF_LINE };

/* Copies past the caches. What it wrote is visible to other cores before any later store. */
void copy_by_way_of_memory(char *to, const char *from, size_t bytes, enum last_line last_line);
