/* Recursive bisection. The ranks are cut in two at the highest boundary of the hierarchy that lies among them, and the
 * topology's nodes, here called vertices, into two compact parts of the same sizes. So teams may have any sizes. */
#include "comm/placement.h"

#include "base/memory.h"
#include "coll/team.h"

#include <limits.h>
#include <string.h>

struct placement;

/* What differs between grids and graphs. */
struct shape {
    /* Orders some vertices so that any first part of them has few edges to the rest. */
    void (*line_up)(const struct placement *placement, int vertices[], int count);
    /* How many edges join different teams, given the team of each vertex. */
    size_t (*count_cut)(const struct placement *placement, const int teams[]);

    int dimension_count; /* of a grid */
    const int *lengths, *periodic;
    const int *edge_ends, *edges; /* of a graph */
};

struct position {
    int leaders[MAX_LEVELS]; /* of its teams, from the lowest level up */
    int rank;
};

struct placement {
    struct shape shape;
    int size;
    int levels;
    struct position *positions; /* sorted, so that each team is a range */
    int *vertices;              /* the one for each position */
    int *spare;                 /* room for `size` more */
    int *links;                 /* by vertex; see grow_from_last(). All are 0 between its calls. */
};

/* Grids */

struct axis {
    int stride, length;
    int lowest, extent; /* of some vertices' coordinates */
};

static int coordinate_on(struct axis axis, int vertex)
{
    return vertex / axis.stride % axis.length;
}

static struct axis measure_axis(int stride, int length, const int vertices[], int count)
{
    struct axis axis = {.stride = stride, .length = length, .lowest = INT_MAX};
    int highest = 0;
    for (int i = 0; i < count; i++) {
        int coordinate = coordinate_on(axis, vertices[i]);
        if (coordinate < axis.lowest)
            axis.lowest = coordinate;
        if (coordinate > highest)
            highest = coordinate;
    }
    axis.extent = highest - axis.lowest + 1;
    return axis;
}

/* Of equals, the slowest dimension, so that ranks along the fastest stay together. */
static struct axis longest_axis(const struct shape *grid, const int vertices[], int count)
{
    struct axis longest = {.stride = 1, .length = 1, .extent = 1};
    int stride = 1;
    for (int dimension = grid->dimension_count - 1; dimension >= 0; dimension--) {
        if (grid->lengths[dimension] == 1)
            continue;
        struct axis axis = measure_axis(stride, grid->lengths[dimension], vertices, count);
        if (axis.extent >= longest.extent)
            longest = axis;
        stride *= axis.length;
    }
    return longest;
}

/* A stable counting sort, so that a plane which is cut falls apart along an earlier axis. */
static void line_up_in_grid(const struct placement *placement, int vertices[], int count)
{
    struct axis axis = longest_axis(&placement->shape, vertices, count);
    int *starts = allocate_zeroed((size_t)axis.extent + 1, sizeof *starts);
    for (int i = 0; i < count; i++)
        starts[coordinate_on(axis, vertices[i]) - axis.lowest + 1]++;
    for (int plane = 1; plane < axis.extent; plane++)
        starts[plane] += starts[plane - 1];
    for (int i = 0; i < count; i++) {
        int *next = &starts[coordinate_on(axis, vertices[i]) - axis.lowest];
        placement->spare[*next] = vertices[i];
        *next += 1;
    }
    memcpy(vertices, placement->spare, (size_t)count * sizeof *vertices);
    free(starts);
}

static size_t count_cut_in_grid(const struct placement *placement, const int teams[])
{
    const struct shape *grid = &placement->shape;
    size_t cut = 0;
    int stride = 1;
    for (int dimension = grid->dimension_count - 1; dimension >= 0; dimension--) {
        struct axis axis = {.stride = stride, .length = grid->lengths[dimension]};
        for (int vertex = 0; axis.length > 1 && vertex < placement->size; vertex++) {
            bool is_last = coordinate_on(axis, vertex) == axis.length - 1;
            if (is_last && !grid->periodic[dimension])
                continue;
            int next = is_last ? vertex - (axis.length - 1) * stride : vertex + stride;
            if (teams[vertex] != teams[next])
                cut++;
        }
        stride *= axis.length;
    }
    return cut;
}

/* Graphs */

static int first_edge_of(const struct shape *graph, int vertex)
{
    return vertex > 0 ? graph->edge_ends[vertex - 1] : 0;
}

/* The vertices outside a growing region, in a queue for each number of edges into it. One that gains an edge joins
 * the next queue, and is skipped in the earlier ones. */
enum { MOST_LINKS = 12 };

struct frontier {
    int *queues[MOST_LINKS];
    int heads[MOST_LINKS], tails[MOST_LINKS];
};

/* The oldest of those with the most edges into the region. The first queue starts with all, so there is one. */
static int take_closest(struct frontier *frontier, const int links[])
{
    int queue = MOST_LINKS - 1;
    for (;;) {
        while (frontier->heads[queue] == frontier->tails[queue])
            queue--;
        int vertex = frontier->queues[queue][frontier->heads[queue]++];
        if (links[vertex] > 0)
            return vertex;
    }
}

static void add_link(struct frontier *frontier, int links[], int vertex)
{
    if (links[vertex] == 0 || links[vertex] == MOST_LINKS)
        return;
    int queue = links[vertex];
    frontier->queues[queue][frontier->tails[queue]++] = vertex;
    links[vertex]++;
}

/* Orders the vertices as a region takes them in that starts at the last one, and always takes the closest. On a mesh it
 * grows as a box. While a vertex has yet to be taken, its `links` are one more than its edges into the region. */
static void grow_from_last(const struct placement *placement, int vertices[], int count)
{
    const struct shape *graph = &placement->shape;
    int *room = allocate_zeroed((size_t)count * MOST_LINKS, sizeof *room);
    struct frontier frontier = {0};
    for (int queue = 0; queue < MOST_LINKS; queue++)
        frontier.queues[queue] = room + (size_t)queue * (size_t)count;
    for (int i = 0; i < count; i++) {
        placement->links[vertices[i]] = 1;
        frontier.queues[0][count - 1 - i] = vertices[i];
    }
    frontier.tails[0] = count;

    for (int i = 0; i < count; i++) {
        int vertex = take_closest(&frontier, placement->links);
        vertices[i] = vertex;
        placement->links[vertex] = 0;
        for (int edge = first_edge_of(graph, vertex); edge < graph->edge_ends[vertex]; edge++)
            add_link(&frontier, placement->links, graph->edges[edge]);
    }
    free(room);
}

/* The first region ends at a vertex on the rim, from which the second sweeps across. */
static void line_up_in_graph(const struct placement *placement, int vertices[], int count)
{
    grow_from_last(placement, vertices, count);
    grow_from_last(placement, vertices, count);
}

static size_t count_cut_in_graph(const struct placement *placement, const int teams[])
{
    const struct shape *graph = &placement->shape;
    size_t cut = 0;
    for (int vertex = 0; vertex < placement->size; vertex++)
        for (int edge = first_edge_of(graph, vertex); edge < graph->edge_ends[vertex]; edge++)
            if (teams[vertex] != teams[graph->edges[edge]])
                cut++;
    return cut;
}

/* Both */

static int compare_positions(const void *left, const void *right)
{
    const struct position *first = left;
    const struct position *second = right;
    for (int level = MAX_LEVELS - 1; level >= 0; level--)
        if (first->leaders[level] != second->leaders[level])
            return first->leaders[level] - second->leaders[level];
    return first->rank - second->rank;
}

static int compare_vertices(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

/* The boundary between teams of that level which is nearest to the middle of the range, or 0 if there is none. */
static int boundary_in(const struct placement *placement, int first, int end, int level)
{
    int middle = first + (end - first) / 2;
    int best = 0;
    for (int i = first + 1; i < end; i++) {
        bool is_boundary = placement->positions[i].leaders[level] != placement->positions[i - 1].leaders[level];
        if (is_boundary && (best == 0 || abs(i - middle) < abs(best - middle)))
            best = i;
    }
    return best;
}

static void bisect(const struct placement *placement, int first, int end)
{
    int *vertices = placement->vertices + first;
    for (int level = placement->levels - 1; level >= 0; level--) {
        int boundary = boundary_in(placement, first, end, level);
        if (boundary > 0) {
            placement->shape.line_up(placement, vertices, end - first);
            bisect(placement, first, boundary);
            bisect(placement, boundary, end);
            return;
        }
    }
    qsort(vertices, (size_t)(end - first), sizeof *vertices, compare_vertices);
}

/* The highest level on which the placement and the ranks' own order differ decides. */
static bool beats_rank_order(const struct placement *placement)
{
    int *teams = placement->spare;
    for (int level = placement->levels - 1; level >= 0; level--) {
        for (int i = 0; i < placement->size; i++)
            teams[placement->positions[i].rank] = placement->positions[i].leaders[level];
        size_t cut_in_order = placement->shape.count_cut(placement, teams);
        for (int i = 0; i < placement->size; i++)
            teams[placement->vertices[i]] = placement->positions[i].leaders[level];
        size_t cut = placement->shape.count_cut(placement, teams);
        if (cut != cut_in_order)
            return cut < cut_in_order;
    }
    return false;
}

static int *place(const struct comm_core *comm, int size, struct shape shape)
{
    struct placement placement = {.shape = shape, .size = size, .levels = hierarchy_level_count(comm)};
    if (placement.levels == 0 || size == 0)
        return NULL;
    placement.positions = allocate_zeroed((size_t)size, sizeof *placement.positions);
    placement.vertices = allocate_zeroed((size_t)size, sizeof *placement.vertices);
    placement.spare = allocate_zeroed((size_t)size, sizeof *placement.spare);
    placement.links = allocate_zeroed((size_t)size, sizeof *placement.links);
    for (int rank = 0; rank < size; rank++) {
        placement.positions[rank].rank = rank;
        hierarchy_leaders_of(comm, rank, placement.positions[rank].leaders);
        placement.vertices[rank] = rank;
    }
    qsort(placement.positions, (size_t)size, sizeof *placement.positions, compare_positions);
    bisect(&placement, 0, size);

    int *ranks = NULL;
    if (beats_rank_order(&placement)) {
        ranks = allocate_zeroed((size_t)size, sizeof *ranks);
        for (int i = 0; i < size; i++)
            ranks[placement.vertices[i]] = placement.positions[i].rank;
    }
    free(placement.positions);
    free(placement.vertices);
    free(placement.spare);
    free(placement.links);
    return ranks;
}

int *place_grid(const struct comm_core *comm, int size, int dimension_count, const int lengths[], const int periodic[])
{
    struct shape grid = {
        .line_up = line_up_in_grid,
        .count_cut = count_cut_in_grid,
        .dimension_count = dimension_count,
        .lengths = lengths,
        .periodic = periodic,
    };
    return place(comm, size, grid);
}

int *place_graph(const struct comm_core *comm, int size, const int edge_ends[], const int edges[])
{
    struct shape graph = {
        .line_up = line_up_in_graph,
        .count_cut = count_cut_in_graph,
        .edge_ends = edge_ends,
        .edges = edges,
    };
    return place(comm, size, graph);
}
