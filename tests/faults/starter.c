/* Starts MPI, makes endpoints, and prints what it got:
 *
 *     starter [ENDPOINTS]
 *     starter early|late|twice        makes a call at the wrong time */
#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    const char *argument = argc > 1 ? argv[1] : "";
    int count = (int)strtol(argument, NULL, 10), most;
    if (strcmp(argument, "early") == 0)
        MPIX_Create_endpoints(1, MPI_INFO_NULL, &(MPIX_Endpoint){0});
    MPI_Init(&argc, &argv);
    if (strcmp(argument, "twice") == 0)
        MPIX_Init_endpoints(&argc, &argv);

    MPIX_Endpoint *endpoints = test_allocate((size_t)count, sizeof(MPIX_Endpoint));
    for (int round = 0; round < 2 && count > 0; round++) {
        MPIX_Create_endpoints(count, MPI_INFO_NULL, endpoints);
        MPIX_Free_endpoints(count, endpoints);
    }
    free(endpoints);
    MPIX_Get_max_endpoints(&most);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_in(MPI_COMM_WORLD) == 0)
        printf("%d processes with %d FIFOs\n", size_of(MPI_COMM_WORLD), most);

    MPI_Finalize();
    if (strcmp(argument, "late") == 0)
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    return EXIT_SUCCESS;
}
