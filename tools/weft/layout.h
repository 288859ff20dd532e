/* Who has which FIFO on a node: what `weft plan` foresees and `weft fifos` finds, in one form. */
#pragma once

#include <hwloc.h>
#include <jansson.h>

struct endpoint_layout {
    int rank; /* negative if it has none */
    int fifo_count;
    int *fifos; /* ascending */
};

struct process_layout {
    int rank;
    hwloc_bitmap_t cpus; /* empty if not known */
    int fifo_count;
    int endpoint_count;
    struct endpoint_layout *endpoints;
};

struct layout {
    int process_count;
    struct process_layout *processes;
};

/* Adds a process whose FIFO i belongs to endpoint owners[i]. The caller sets its cpus and its endpoints' ranks. */
struct process_layout *layout_add(struct layout *layout, int rank, int endpoint_count, const int owners[],
                                  int fifo_count);
void layout_free(struct layout *layout);

/* The array "processes" of both commands. */
json_t *layout_json(const struct layout *layout);

/* Adds the layout to the topology, and has lstopo draw that in the format that the file's name ends in. */
void layout_draw(const struct layout *layout, hwloc_topology_t topology, const char *file);
