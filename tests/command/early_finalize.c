/* Two processes have two endpoints each. The second finalizes without sending what the first waits for. */
#include "cues.h"
#include "harness.h"

int main(int argc, char **argv)
{
    alarm(120); /* in case the script is killed */
    MPIX_Init_endpoints(&argc, &argv);
    MPIX_Endpoint endpoints[2];
    MPIX_Create_endpoints(2, MPI_INFO_NULL, endpoints);
    MPIX_Attach_endpoint(endpoints[0]);
    give_cue("pid", getpid());
    if (rank_in(MPIX_COMM_ENDPOINTS) == 0)
        MPI_Recv(NULL, 0, MPI_INT, 2, 0, MPIX_COMM_ENDPOINTS, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return EXIT_FAILURE;
}
