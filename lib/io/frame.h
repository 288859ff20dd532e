/* A frame is an aggregator's copy of one aligned range of a file. Ranks say by combs which of its bytes are theirs. */
#pragma once

#include "io/storage.h"
#include "io/view.h"

/* `count` runs of `bytes`, `stride` apart, from `start` in the frame. */
struct comb {
    uint32_t start, bytes, stride, count;
};

struct combs {
    struct comb *items;
    size_t count, capacity;
};

/* Adds the combs of the positions from `start` to `end`, which lie in the frame at `offset`. The result has the lowest
 * set bit of all their starts, lengths and strides. */
uint32_t combs_add(struct combs *combs, const struct stretch *stretch, size_t start, size_t end, MPI_Offset offset);

struct frame {
    char *bytes;
    MPI_Offset offset;
    uint32_t low, high; /* the part in use */

    /* For writing: a flag for each grain, a power of two, that says whether some rank gave it. */
    char *given;
    unsigned grain_shift;
};

void frame_clear(struct frame *frame);

/* Each moves the bytes of some combs from or to their packed form. */
void frame_fill(struct frame *frame, const struct comb combs[], size_t count, const char *packed);
void frame_pick(const struct frame *frame, const struct comb combs[], size_t count, char *packed);

/* Writes what was given, and nothing between.  */
int frame_write(struct frame *frame, const struct storage *storage);
int frame_read(struct frame *frame, const struct storage *storage);
