/* Wrong calls of the endpoint functions, on two processes with pools of four. */
#include "harness.h"

#include <stdlib.h>

static void create_fails_everywhere(MPIX_Endpoint endpoints[])
{
    bool is_culprit = rank_in(MPI_COMM_WORLD) == 1;
    CHECK_ERROR(MPIX_Create_endpoints(5, MPI_INFO_NULL, endpoints), MPI_ERR_ARG,
                "MPIX_Create_endpoints: 5 endpoints were asked for, but the pool has 4 FIFOs; set WEFT_FIFOS=5");
    CHECK_ERROR(MPIX_Create_endpoints(is_culprit ? 2000000000 : 2, MPI_INFO_NULL, endpoints), MPI_ERR_ARG,
                "WEFT_FIFOS");
    CHECK_ERROR(MPIX_Create_endpoints(is_culprit ? 0 : 2, MPI_INFO_NULL, endpoints), MPI_ERR_ARG,
                is_culprit ? "at least 1" : "rank 1");
    CHECK_ERROR(MPIX_Create_endpoints(2, MPI_INFO_NULL, is_culprit ? NULL : endpoints), MPI_ERR_ARG,
                is_culprit ? "NULL" : "rank 1");
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpix_bind", is_culprit ? "socket" : "none");
    CHECK_ERROR(MPIX_Create_endpoints(2, info, endpoints), MPI_ERR_INFO_VALUE, is_culprit ? "socket" : "rank 1");
    MPI_Info_free(&info);
    CHECK(endpoints[0] == MPIX_ENDPOINT_NULL);
    CHECK_ERROR(MPI_Barrier(MPIX_COMM_ENDPOINTS), MPI_ERR_COMM, "MPIX_Create_endpoints");
    CHECK_ERROR(MPIX_Free_endpoints(2, endpoints), MPI_ERR_OTHER, "no endpoints");
}

static void wrong_calls_leave_the_endpoints(MPIX_Endpoint endpoints[])
{
    bool is_culprit = rank_in(MPI_COMM_WORLD) == 1;
    MPIX_Endpoint others[2] = {endpoints[1], endpoints[0]};
    CHECK_ERROR(MPIX_Create_endpoints(2, MPI_INFO_NULL, others), MPI_ERR_OTHER, "MPIX_Free_endpoints");
    CHECK_ERROR(MPI_Barrier(MPIX_COMM_ENDPOINTS), MPI_ERR_COMM, "MPIX_Attach_endpoint");
    CHECK_ERROR(MPIX_Attach_endpoint(MPIX_ENDPOINT_NULL), MPI_ERR_ARG, "MPIX_ENDPOINT_NULL");
    CHECK_ERROR(MPIX_Attach_endpoint((MPIX_Endpoint)others), MPI_ERR_ARG, "no endpoint");
    CHECK_ERROR(MPIX_Free_endpoints(is_culprit ? 1 : 2, endpoints), MPI_ERR_ARG,
                is_culprit ? "the count is 1" : "rank 1");
    CHECK_ERROR(MPIX_Free_endpoints(2, others), MPI_ERR_ARG, "endpoints[0]");

    /* Both inherited the handler that returns. */
    MPIX_Attach_endpoint(endpoints[1]);
    CHECK_ERROR(MPI_Send(NULL, 0, MPI_INT, 4, 0, MPIX_COMM_ENDPOINTS), MPI_ERR_RANK, "4");
    CHECK_ERROR(MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_SELF), MPI_ERR_RANK, "1");
    MPI_Comm comms[1];
    CHECK_ERROR(MPIX_Comm_create_endpoints(MPIX_COMM_ENDPOINTS, 1, MPI_INFO_NULL, comms), MPI_ERR_COMM, "MPI_Comm_dup");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    return_errors(MPI_COMM_WORLD);
    CHECK_ERROR(MPIX_Init_endpoints(&argc, &argv), MPI_ERR_OTHER, "already initialized");
    int max = 0;
    MPIX_Get_max_endpoints(&max);
    CHECK_EQUAL(max, 4);
    CHECK_ERROR(MPIX_Get_max_endpoints(NULL), MPI_ERR_ARG, "max");

    MPIX_Endpoint endpoints[5] = {MPIX_ENDPOINT_NULL};
    create_fails_everywhere(endpoints);
    CHECK_EQUAL(MPIX_Create_endpoints(2, MPI_INFO_NULL, endpoints), MPI_SUCCESS);
    wrong_calls_leave_the_endpoints(endpoints);
    MPIX_Endpoint stale = endpoints[1];
    CHECK_EQUAL(MPIX_Free_endpoints(2, endpoints), MPI_SUCCESS);
    CHECK_ERROR(MPIX_Attach_endpoint(stale), MPI_ERR_ARG, "freed");
    return MPI_Finalize();
}
