/* The info keys of a window. Only `ordered`, `noncontiguous` and `alignment` change what Weft does. */
#pragma once

#include "base/info.h"

struct hints {
    bool ordered;
    bool no_locks;
    bool same_size;
    bool same_disp_unit;
    bool noncontiguous;
    unsigned waived_orderings; /* a bit for each that accumulate_ordering leaves out */
    int accumulate_ops;
    uint64_t granularity;
    uint64_t alignment; /* 0 if none was asked for */
};

/* Changes the hints that `info` names. Zeroed hints are the defaults. On an error some may have changed. */
int hints_read(const struct info *info, struct hints *hints);

struct info *hints_report(const struct hints *hints, int flavor);
