/* Each process has three endpoints: one waits in a barrier, one has been attached and left, and one is forgotten. */
#include "cues.h"
#include "harness.h"

int main(int argc, char **argv)
{
    alarm(120); /* in case the script is killed */
    MPIX_Init_endpoints(&argc, &argv);
    MPIX_Endpoint endpoints[3];

    /* Attachments before the latest Create do not count. */
    MPIX_Create_endpoints(3, MPI_INFO_NULL, endpoints);
    MPIX_Attach_endpoint(endpoints[2]);
    MPIX_Free_endpoints(3, endpoints);

    MPIX_Create_endpoints(3, MPI_INFO_NULL, endpoints);
    MPIX_Attach_endpoint(endpoints[1]);
    MPIX_Attach_endpoint(endpoints[0]);
    give_cue("pid", getpid());
    MPI_Barrier(MPIX_COMM_ENDPOINTS);
    return EXIT_FAILURE;
}
