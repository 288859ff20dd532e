/* A group still answers after MPIX_Free_endpoints, but makes a communicator only while its endpoint is in use. */
#include "harness.h"

int main(int argc, char **argv)
{
    MPIX_Init_endpoints(&argc, &argv);
    MPIX_Endpoint endpoints[2];
    MPIX_Create_endpoints(2, MPI_INFO_NULL, endpoints);
    MPIX_Attach_endpoint(endpoints[1]);
    MPI_Group alone;
    MPI_Comm kept, made;
    MPI_Comm_group(MPI_COMM_SELF, &alone);
    MPI_Comm_dup(MPI_COMM_SELF, &kept);
    MPIX_Free_endpoints(2, endpoints);

    int result;
    MPI_Comm_create_from_group(alone, "kept", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
    MPI_Comm_compare(made, kept, &result);
    CHECK_EQUAL(result, MPI_CONGRUENT);
    MPI_Comm_compare(made, MPI_COMM_SELF, &result);
    CHECK_EQUAL(result, MPI_UNEQUAL);
    MPI_Comm_free(&made);
    MPI_Comm_free(&kept);

    MPI_Group_rank(alone, &result);
    CHECK_EQUAL(result, 0);
    CHECK_ERROR(MPI_Comm_create_from_group(alone, "gone", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made), MPI_ERR_GROUP,
                "endpoint 1 of this process, which has been freed");
    MPI_Group_free(&alone);
    return MPI_Finalize();
}
