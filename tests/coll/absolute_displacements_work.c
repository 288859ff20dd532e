/* MPI_BOTTOM with addresses as displacements, in the collectives whose displacements can hold one. */
#include "harness.h"

enum { RANKS = 2 };

void run_test(MPI_Comm comm)
{
    int rank = rank_in(comm), sent[RANKS] = {10 * rank, 10 * rank + 1}, got[RANKS] = {-1, -1};
    MPI_Aint from[RANKS], to[RANKS];
    for (int i = 0; i < RANKS; i++) {
        MPI_Get_address(&sent[i], &from[i]);
        MPI_Get_address(&got[i], &to[i]);
    }
    const MPI_Count ones[RANKS] = {1, 1};
    const MPI_Datatype types[RANKS] = {MPI_INT, MPI_INT};
    MPI_Alltoallw_c(MPI_BOTTOM, ones, from, types, MPI_BOTTOM, ones, to, types, comm);
    CHECK(got[0] == rank && got[1] == 10 + rank);

    MPI_Comm pair;
    int other = 1 - rank, one = 1;
    MPI_Dist_graph_create_adjacent(comm, 1, &other, &one, 1, &other, &one, MPI_INFO_NULL, 0, &pair);
    MPI_Neighbor_alltoallw(MPI_BOTTOM, &one, from, types, MPI_BOTTOM, &one, to, types, pair);
    CHECK_EQUAL(got[0], 10 * other);
    MPI_Comm_free(&pair);
}
