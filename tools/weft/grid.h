/* A table for people: cells are added row by row, and each column is printed as wide as its widest cell. */
#pragma once

#include "base/compiler.h"

struct grid {
    const char *alignments; /* 'l' or 'r' for each column */
    char **cells;
    size_t count;
};

/* `headings` are separated by '|'. */
struct grid grid_new(const char *alignments, const char *headings);

PRINTF_LIKE(2) void grid_add(struct grid *grid, const char *format, ...);
void grid_skip(struct grid *grid, int cells);

/* Also frees the cells. */
void grid_print(struct grid *grid);
