/* Sums for ever, until the ranks that can still reach one another are fewer than at the start. */
#include "harness.h"

#include <stdio.h>

static bool all_can_sum(MPI_Comm comm)
{
    int heads = 1, has_worked = MPI_Allreduce(MPI_IN_PLACE, &heads, 1, MPI_INT, MPI_SUM, comm) == MPI_SUCCESS;
    if (has_worked)
        CHECK_EQUAL(heads, size_of(comm));
    else
        MPIX_Comm_revoke(comm);
    return MPIX_Comm_agree(comm, &has_worked) == MPI_SUCCESS && has_worked;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    return_errors(MPI_COMM_WORLD);
    MPI_Comm comm = MPI_COMM_WORLD;
    puts("running");
    fflush(stdout);
    while (all_can_sum(comm))
        sleep_milliseconds(10);
    do
        MPIX_Comm_shrink(comm, &comm);
    while (!all_can_sum(comm));
    printf("rank %d is one of %d\n", rank_in(MPI_COMM_WORLD), size_of(comm));
    return MPI_Finalize();
}
