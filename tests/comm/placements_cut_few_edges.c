/* Places topologies on large machines, on paper. This file stands in for the launcher. */
#include "comm/placement.h"
#include "runtime/job.h"

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s is false\n", __LINE__, #condition), exit(1)))

enum { DIMENSIONS = 3, PER_CACHE = 8, PER_MEMORY = 64 };

static struct {
    int ranks, nodes;
    bool is_dealt_round; /* rather than in blocks */
} cluster;

static int node_of(int rank)
{
    int per_node = (cluster.ranks + cluster.nodes - 1) / cluster.nodes;
    return cluster.is_dealt_round ? rank % cluster.nodes : rank / per_node;
}

static int cache_of(int rank)
{
    return rank / PER_CACHE;
}

struct location job_location_of(int process)
{
    return (struct location){.node = (uint64_t)node_of(process), .domains = {cache_of(process), process / PER_MEMORY}};
}

/* A periodic grid, and the same as a graph. */
struct torus {
    const int *lengths;
    int size;
    int *edge_ends, *edges;
};

static struct torus torus_of(const int lengths[DIMENSIONS])
{
    struct torus torus = {.lengths = lengths, .size = lengths[0] * lengths[1] * lengths[2]};
    torus.edge_ends = calloc((size_t)torus.size, sizeof(int));
    torus.edges = calloc((size_t)torus.size * 2 * DIMENSIONS, sizeof(int));
    CHECK(torus.edge_ends && torus.edges);
    int count = 0;
    for (int vertex = 0; vertex < torus.size; vertex++) {
        int stride = torus.size;
        for (int dimension = 0; dimension < DIMENSIONS; dimension++) {
            int length = lengths[dimension];
            stride /= length;
            int at = vertex / stride % length;
            torus.edges[count++] = vertex + ((at + 1) % length - at) * stride;
            torus.edges[count++] = vertex + ((at + length - 1) % length - at) * stride;
        }
        torus.edge_ends[vertex] = count;
    }
    return torus;
}

/* `ranks` may be NULL, for the ranks' own order. */
static long count_cut(const struct torus *torus, const int ranks[], int (*team_of)(int rank))
{
    long cut = 0;
    for (int edge = 0; edge < torus->size * 2 * DIMENSIONS; edge++) {
        int from = edge / (2 * DIMENSIONS);
        int to = torus->edges[edge];
        if (team_of(ranks ? ranks[from] : from) != team_of(ranks ? ranks[to] : to))
            cut++;
    }
    return cut;
}

static void check_permutation(const int ranks[], int size)
{
    bool *is_used = calloc((size_t)size, sizeof *is_used);
    CHECK(is_used);
    for (int vertex = 0; vertex < size; vertex++) {
        CHECK(ranks[vertex] >= 0 && ranks[vertex] < size && !is_used[ranks[vertex]]);
        is_used[ranks[vertex]] = true;
    }
    free(is_used);
}

enum form { AS_GRID, AS_GRAPH };

/* The percentage of the edges between such teams that placing spares. */
static long saving(const int lengths[DIMENSIONS], enum form form, int (*team_of)(int rank))
{
    struct roster *roster = calloc(1, sizeof *roster + (size_t)cluster.ranks * sizeof(address_t));
    CHECK(roster);
    roster->size = cluster.ranks;
    for (int rank = 0; rank < cluster.ranks; rank++)
        roster->addresses[rank] = address_of(rank, 0);
    struct comm_core comm = {.size = cluster.ranks, .local = roster};
    struct torus torus = torus_of(lengths);
    int *ranks;
    if (form == AS_GRID)
        ranks = place_grid(&comm, torus.size, DIMENSIONS, lengths, (int[]){true, true, true});
    else
        ranks = place_graph(&comm, torus.size, torus.edge_ends, torus.edges);
    if (ranks)
        check_permutation(ranks, torus.size);
    long before = count_cut(&torus, NULL, team_of);
    long after = count_cut(&torus, ranks, team_of);
    printf("%d x %d x %d as a %s on %d nodes: %ld edges cut, and %ld in rank order\n", lengths[0], lengths[1],
           lengths[2], form == AS_GRID ? "grid" : "graph", cluster.nodes, after, before);
    CHECK(after < before || !ranks);
    free(ranks);
    free(torus.edge_ends);
    free(torus.edges);
    free(atomic_load(&roster->hierarchy));
    free(roster);
    return 100 * (before - after) / before;
}

static void use_cluster(int ranks, int nodes, bool is_dealt_round)
{
    cluster.ranks = ranks;
    cluster.nodes = nodes;
    cluster.is_dealt_round = is_dealt_round;
}

int main(void)
{
    use_cluster(64 * 128, 64, false);
    CHECK(saving((int[]){32, 16, 16}, AS_GRID, node_of) >= 40);
    CHECK(saving((int[]){32, 16, 16}, AS_GRID, cache_of) >= 25);
    CHECK(saving((int[]){32, 16, 16}, AS_GRAPH, node_of) >= 30);
    CHECK(saving((int[]){64 * 128, 1, 1}, AS_GRID, node_of) == 0); /* a ring is in the best order already */

    use_cluster(64 * 128, 64, true);
    CHECK(saving((int[]){32, 16, 16}, AS_GRID, node_of) >= 40);
    CHECK(saving((int[]){32, 16, 16}, AS_GRAPH, node_of) >= 40);

    use_cluster(256, 1, false);
    CHECK(saving((int[]){1, 16, 16}, AS_GRID, cache_of) >= 25);

    use_cluster(5003, 47, false); /* nothing divides anything, and some ranks stay outside */
    CHECK(saving((int[]){17, 17, 17}, AS_GRID, node_of) >= 30);

    use_cluster(16, 1, false); /* one team */
    CHECK(saving((int[]){1, 2, 8}, AS_GRID, cache_of) == 0);
    return 0;
}
