/* On two hosts of 8 ranks, a ladder of 2 by 8 is cut across its two rails, and not through its eight rungs. */
#include "harness.h"

enum { RAILS = 2, RUNGS = 8, SIZE = RAILS * RUNGS, PER_HOST = 8, MOST_NEIGHBOURS = 4 };

/* Counts each edge from both of its ends. Every message must come from the neighbour that the topology names. */
static int edges_between_hosts(MPI_Comm comm, MPI_Comm ladder, const int neighbours[], int count)
{
    int own[2] = {rank_in(ladder), rank_in(comm) / PER_HOST};
    int theirs[MOST_NEIGHBOURS][2];
    MPI_Neighbor_allgather(own, 2, MPI_INT, theirs, 2, MPI_INT, ladder);
    int cut = 0;
    for (int i = 0; i < count; i++) {
        if (neighbours[i] == MPI_PROC_NULL)
            continue;
        CHECK_EQUAL(theirs[i][0], neighbours[i]);
        if (theirs[i][1] != own[1])
            cut++;
    }
    MPI_Allreduce(MPI_IN_PLACE, &cut, 1, MPI_INT, MPI_SUM, ladder);
    return cut;
}

static void check_grid(MPI_Comm comm, bool reorder)
{
    int lengths[] = {RAILS, RUNGS}, periodic[] = {false, false}, mapped, neighbours[MOST_NEIGHBOURS];
    MPI_Comm ladder;
    MPI_Cart_create(comm, 2, lengths, periodic, reorder, &ladder);
    MPI_Cart_map(comm, 2, lengths, periodic, &mapped);
    CHECK_EQUAL(rank_in(ladder), reorder ? mapped : rank_in(comm));
    MPI_Cart_shift(ladder, 0, 1, &neighbours[0], &neighbours[1]);
    MPI_Cart_shift(ladder, 1, 1, &neighbours[2], &neighbours[3]);
    CHECK_EQUAL(edges_between_hosts(comm, ladder, neighbours, MOST_NEIGHBOURS), 2 * (reorder ? RAILS : RUNGS));

    MPI_Comm rail;
    MPI_Cart_sub(ladder, (int[]){false, true}, &rail);
    int below = 0;
    MPI_Scan((int[]){rank_in(ladder) % RUNGS}, &below, 1, MPI_INT, MPI_SUM, rail);
    CHECK_EQUAL(below, rank_in(rail) * (rank_in(rail) + 1) / 2);
    MPI_Comm_free(&rail);
    MPI_Comm_free(&ladder);
}

static void check_graph(MPI_Comm comm, bool reorder)
{
    int ends[SIZE], edges[3 * SIZE], count = 0, mapped, neighbours[MOST_NEIGHBOURS];
    for (int node = 0; node < SIZE; node++) {
        edges[count++] = (node + RUNGS) % SIZE;
        if (node % RUNGS > 0)
            edges[count++] = node - 1;
        if (node % RUNGS < RUNGS - 1)
            edges[count++] = node + 1;
        ends[node] = count;
    }
    MPI_Comm ladder;
    MPI_Graph_create(comm, SIZE, ends, edges, reorder, &ladder);
    MPI_Graph_map(comm, SIZE, ends, edges, &mapped);
    CHECK_EQUAL(rank_in(ladder), reorder ? mapped : rank_in(comm));
    MPI_Graph_neighbors_count(ladder, rank_in(ladder), &count);
    MPI_Graph_neighbors(ladder, rank_in(ladder), count, neighbours);
    int cut = edges_between_hosts(comm, ladder, neighbours, count);
    CHECK(reorder ? cut <= 2 * (RAILS + 1) : cut == 2 * RUNGS);
    MPI_Comm_free(&ladder);
}

static void ranks_past_the_grid_stay_out(MPI_Comm comm)
{
    MPI_Comm ladder;
    MPI_Cart_create(comm, 2, (int[]){RAILS, RUNGS - 1}, (int[]){false, false}, true, &ladder);
    CHECK_EQUAL(ladder == MPI_COMM_NULL, rank_in(comm) >= SIZE - RAILS);
    if (ladder != MPI_COMM_NULL)
        MPI_Comm_free(&ladder);
}

void run_test(MPI_Comm comm)
{
    for (int reorder = 0; reorder < 2; reorder++) {
        check_grid(comm, reorder);
        check_graph(comm, reorder);
    }
    ranks_past_the_grid_stay_out(comm);
    return_errors(comm);
    MPI_Comm ladder;
    CHECK_ERROR(MPI_Cart_create(comm, 2, (int[]){RAILS, RUNGS}, (int[]){false, false}, rank_in(comm) == 3, &ladder),
                MPI_ERR_ARG, "same dims, periods and reorder");
}
