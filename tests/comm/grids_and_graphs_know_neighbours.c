/* The three kinds of topology. Each is asked about through a duplicate, after the original has been freed. */
#include "members.h"

#include <limits.h>
#include <stdlib.h>

/* A map gives the ranks that reordering does, and both leave out the last ones. */
static void check_placed(MPI_Comm comm, MPI_Comm placed, int mapped, int size)
{
    CHECK_EQUAL(placed == MPI_COMM_NULL, rank_in(comm) >= size);
    CHECK_EQUAL(mapped, placed == MPI_COMM_NULL ? MPI_UNDEFINED : rank_in(placed));
    if (placed != MPI_COMM_NULL)
        MPI_Comm_free(&placed);
}

static int kind_of(MPI_Comm comm)
{
    int kind;
    MPI_Topo_test(comm, &kind);
    return kind;
}

static MPI_Comm replace_by_duplicate(MPI_Comm comm, int kind)
{
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    CHECK(kind_of(comm) == kind && kind_of(copy) == kind);
    MPI_Comm_free(&comm);
    return copy;
}

static void check_ints(const int actual[], const int expected[], int count)
{
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(actual[i], expected[i]);
}

static void check_shift(MPI_Comm grid, int direction, int distance, int source, int destination)
{
    int from, to;
    MPI_Cart_shift(grid, direction, distance, &from, &to);
    CHECK_EQUAL(from, source);
    CHECK_EQUAL(to, destination);
}

static void check_slices(MPI_Comm comm, MPI_Comm grid, int row, int column)
{
    MPI_Comm slice;
    int count, dimensions[3], periods[3], coordinates[3];
    MPI_Cart_sub(grid, (int[]){0, 1, 7}, &slice);
    MPI_Cart_get(slice, 3, dimensions, periods, coordinates);
    check_ints(dimensions, (int[]){1, 3}, 2);
    check_ints(periods, (int[]){0, 1}, 2);
    check_ints(coordinates, (int[]){0, column}, 2);
    check_comm(comm, slice, members_strided(3 * row, 1, 3 * row + 3));

    MPI_Cart_sub(grid, (int[]){1, 0, 0}, &slice);
    check_shift(slice, 0, 1, row ? 0 : MPI_PROC_NULL, row ? MPI_PROC_NULL : 1);
    check_comm(comm, slice, members_strided(column, 3, 6));

    MPI_Cart_sub(grid, (int[]){0, 0, 0}, &slice);
    MPI_Cartdim_get(slice, &count);
    CHECK_EQUAL(count, 0);
    check_comm(comm, slice, (struct members){1, {3 * row + column}});
}

/* Two rows of three, which wrap round, on six of seven ranks. */
static void check_grid(MPI_Comm comm, int rank)
{
    const int shape[] = {2, 1, 3}, wraps[] = {0, 0, 5};
    int number, dimensions[3], periods[3], coordinates[3], row = rank / 3, column = rank % 3;
    MPI_Comm placed;
    MPI_Cart_create(comm, 3, shape, wraps, 1, &placed);
    MPI_Cart_map(comm, 3, shape, wraps, &number);
    check_placed(comm, placed, number, shape[0] * shape[1] * shape[2]);
    MPI_Comm grid;
    MPI_Cart_create(comm, 3, shape, wraps, 0, &grid);
    if (rank < 6) {
        grid = replace_by_duplicate(grid, MPI_CART);
        MPI_Cartdim_get(grid, &number);
        CHECK_EQUAL(number, 3);
        MPI_Cart_get(grid, 3, dimensions, periods, coordinates);
        check_ints(dimensions, shape, 3);
        check_ints(periods, (int[]){0, 0, 1}, 3);
        check_ints(coordinates, (int[]){row, 0, column}, 3);
        MPI_Cart_coords(grid, 5, 3, coordinates);
        check_ints(coordinates, (int[]){1, 0, 2}, 3);
        MPI_Cart_rank(grid, (int[]){1, 0, -5}, &number);
        CHECK_EQUAL(number, 4);

        int left = 3 * row + (column + 2) % 3, right = 3 * row + (column + 1) % 3;
        int above = row ? column : MPI_PROC_NULL, below = row ? MPI_PROC_NULL : 3 + column;
        check_shift(grid, 0, 1, above, below);
        check_shift(grid, 0, INT_MAX, MPI_PROC_NULL, MPI_PROC_NULL);
        check_shift(grid, 1, 0, rank, rank);
        check_shift(grid, 2, -1, right, left);
        check_shift(grid, 2, INT_MIN, left, right);
        const int none = MPI_PROC_NULL;
        int heard[] = {none, none, none, none, none, none};
        MPI_Neighbor_allgather(&rank, 1, MPI_INT, heard, 1, MPI_INT, grid);
        check_ints(heard, (int[]){above, below, none, none, left, right}, 6);
        check_slices(comm, grid, row, column);
    }
    check_comm(comm, grid, members_strided(0, 1, 6));
}

static void check_empty_topologies(MPI_Comm comm, int rank)
{
    MPI_Comm made;
    MPI_Graph_create(comm, 0, NULL, NULL, 0, &made);
    CHECK(made == MPI_COMM_NULL);
    MPI_Cart_create(comm, 0, NULL, NULL, 1, &made);
    if (rank == 0) {
        int number = -1;
        MPI_Cart_rank(made, NULL, &number);
        CHECK_EQUAL(number, 0);
        CHECK_EQUAL(MPI_Cart_get(made, 0, NULL, NULL, NULL), MPI_SUCCESS);
    }
    check_comm(comm, made, (struct members){1, {0}});

    int in, out, weighted;
    MPI_Dist_graph_create(comm, 0, NULL, NULL, NULL, MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0, &made);
    MPI_Dist_graph_neighbors_count(made, &in, &out, &weighted);
    CHECK(in == 0 && out == 0 && weighted);
    MPI_Comm_free(&made);
    MPI_Dist_graph_create_adjacent(comm, 0, NULL, MPI_UNWEIGHTED, 0, NULL, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &made);
    MPI_Dist_graph_neighbors_count(made, &in, &out, &weighted);
    CHECK(in == 0 && out == 0 && !weighted);
    MPI_Comm_free(&made);
}

/* Nodes 0 and 1 are joined twice, 2 has no edges, and 3 is its own neighbour. */
static void check_graph(MPI_Comm comm, int rank)
{
    const int index[] = {3, 5, 5, 7}, edges[] = {1, 3, 1, 0, 0, 3, 0};
    int number, edge_count, got_index[4], got[8];
    MPI_Comm placed;
    MPI_Graph_create(comm, 4, index, edges, 1, &placed);
    MPI_Graph_map(comm, 4, index, edges, &number);
    check_placed(comm, placed, number, 4);
    MPI_Comm graph;
    MPI_Graph_create(comm, 4, index, edges, 0, &graph);
    if (rank < 4) {
        graph = replace_by_duplicate(graph, MPI_GRAPH);
        MPI_Graphdims_get(graph, &number, &edge_count);
        CHECK(number == 4 && edge_count == 7);
        MPI_Graph_get(graph, 4, 8, got_index, got);
        check_ints(got_index, index, 4);
        check_ints(got, edges, 7);
        for (int node = 0, first = 0; node < 4; first = index[node++]) {
            MPI_Graph_neighbors_count(graph, node, &number);
            CHECK_EQUAL(number, index[node] - first);
            MPI_Graph_neighbors(graph, node, number, got);
            check_ints(got, edges + first, number);
        }
        MPI_Neighbor_allgather(&rank, 1, MPI_INT, got, 1, MPI_INT, graph);
        int first = rank ? index[rank - 1] : 0;
        check_ints(got, edges + first, index[rank] - first);
    }
    check_comm(comm, graph, members_strided(0, 1, 4));
}

static void check_adjacent(MPI_Comm comm, int rank, int size)
{
    int sources[] = {(rank + size - 1) % size, rank}, destinations[] = {rank, (rank + 1) % size};
    MPI_Info info = info_with("mpi_assert_exact_length", "true");
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(comm, 2, sources, (int[]){3, 0}, 2, destinations, (int[]){0, 3}, info, 0, &graph);
    MPI_Info_free(&info);
    CHECK(has_hint(graph, "mpi_assert_exact_length", "true"));
    graph = replace_by_duplicate(graph, MPI_DIST_GRAPH);
    int in[2], in_weights[2], out[] = {-1, -1}, out_weights[] = {-1, -1};
    MPI_Dist_graph_neighbors(graph, 2, in, in_weights, 1, out, out_weights); /* only the first destination fits */
    check_ints(in, sources, 2);
    check_ints(in_weights, (int[]){3, 0}, 2);
    check_ints(out, (int[]){rank, -1}, 2);
    check_ints(out_weights, (int[]){0, -1}, 2);
    MPI_Dist_graph_neighbors(graph, 2, in, MPI_UNWEIGHTED, 2, out, MPI_UNWEIGHTED);
    check_ints(out, destinations, 2);
    check_comm(comm, graph, members_strided(0, 1, size));
}

/* Every rank draws the same edges, each with the rank that gives it, and an edge's weight is its number. */
static void check_random_edges(MPI_Comm comm, int edge_count, uint64_t seed)
{
    int rank = rank_in(comm), size = size_of(comm), source_count = 0, given = 0, in = 0, out = 0;
    int *numbers = test_allocate(10 * (size_t)edge_count, sizeof(int));
    int *from = numbers, *to = from + edge_count, *sources = to + edge_count, *degrees = sources + edge_count;
    int *destinations = degrees + edge_count, *weights = destinations + edge_count, *got = weights + edge_count;
    for (int edge = 0; edge < edge_count; edge++) {
        from[edge] = (int)(random_next(&seed) % (uint64_t)size);
        to[edge] = (int)(random_next(&seed) % (uint64_t)size);
        in += to[edge] == rank;
        out += from[edge] == rank;
        if ((int)(random_next(&seed) % (uint64_t)size) / 2 * 2 != rank) /* odd ranks give none */
            continue;
        if (source_count == 0 || sources[source_count - 1] != from[edge])
            sources[source_count++] = from[edge];
        degrees[source_count - 1]++;
        destinations[given] = to[edge];
        weights[given++] = edge;
    }
    MPI_Comm graph;
    MPI_Dist_graph_create(comm, source_count, sources, degrees, destinations, weights, MPI_INFO_NULL, 1, &graph);
    graph = replace_by_duplicate(graph, MPI_DIST_GRAPH);

    int in_degree, out_degree, weighted;
    MPI_Dist_graph_neighbors_count(graph, &in_degree, &out_degree, &weighted);
    CHECK(in_degree == in && out_degree == out && weighted);
    int *in_ranks = got, *in_weights = in_ranks + in, *out_ranks = in_weights + in, *out_weights = out_ranks + out;
    MPI_Dist_graph_neighbors(graph, in, in_ranks, in_weights, out, out_ranks, out_weights);
    bool(*seen)[2] = test_allocate((size_t)edge_count, sizeof *seen);
    for (int i = 0; i < in; i++) {
        CHECK(from[in_weights[i]] == in_ranks[i] && to[in_weights[i]] == rank && !seen[in_weights[i]][0]);
        seen[in_weights[i]][0] = true;
    }
    for (int i = 0; i < out; i++) {
        CHECK(from[out_weights[i]] == rank && to[out_weights[i]] == out_ranks[i] && !seen[out_weights[i]][1]);
        seen[out_weights[i]][1] = true;
    }
    free(seen);
    free(numbers);
    check_comm(comm, graph, members_strided(0, 1, size));
}

static void check_unweighted_ring(MPI_Comm comm, int rank, int size)
{
    int next = (rank + 1) % size, in, out, weighted, untouched = -1;
    MPI_Comm graph, part;
    MPI_Dist_graph_create(comm, 1, &rank, (int[]){1}, &next, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &graph);
    MPI_Dist_graph_neighbors_count(graph, &in, &out, &weighted);
    CHECK(in == 1 && out == 1 && !weighted);
    MPI_Dist_graph_neighbors(graph, 1, &in, &untouched, 1, &out, &untouched);
    CHECK(in == (rank + size - 1) % size && out == next && untouched == -1);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, &out, 1, MPI_INT, graph);
    CHECK_EQUAL(out, in);
    MPI_Comm_split(graph, 0, 0, &part);
    CHECK_EQUAL(kind_of(part), MPI_UNDEFINED);
    MPI_Comm_free(&part);
    MPI_Comm_free(&graph);
}

void run_test(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm);
    CHECK_EQUAL(kind_of(comm), MPI_UNDEFINED);
    if (size >= 6) {
        check_grid(comm, rank);
        check_graph(comm, rank);
    }
    check_empty_topologies(comm, rank);
    check_adjacent(comm, rank, size);
    check_unweighted_ring(comm, rank, size);
    check_random_edges(comm, 5, 1);
    check_random_edges(comm, 100, 2);
    check_random_edges(comm, 100000, 3);
}
