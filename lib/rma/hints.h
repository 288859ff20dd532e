/* The info keys of a window. Only `ordered`, `noncontiguous` and `alignment` change what Weft does. */
#pragma once

#include "base/info.h"

struct window_hints {
    bool ordered;
    bool no_locks;
    bool same_size;
    bool same_disp_unit;
    bool noncontiguous;
    unsigned waived_orderings; /* a bit for each that accumulate_ordering leaves out */
    int accumulate_ops;
    uint64_t granularity;
    size_t alignment; /* 0 if none was asked for */
};

/* Changes the hints that `info` names. Zeroed hints are the defaults. On an error some may have changed. */
int window_hints_read(const struct info *info, struct window_hints *hints);

struct info *window_hints_report(const struct window_hints *hints, int flavor);
