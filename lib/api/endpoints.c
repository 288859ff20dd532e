/* The MPIX_ calls that make threads into ranks. */
#include "api/raise.h"
#include "comm/endpoint_set.h"
#include "comm/lifetime.h"
#include "fifo/pool.h"

static int get_max(int *max)
{
    TRY(library_require());
    REQUIRE_POINTER(max);
    *max = pool.size;
    return MPI_SUCCESS;
}

int PMPIX_Get_max_endpoints(int *max)
{
    return ON_SELF(get_max(max));
}

int PMPIX_Create_endpoints(int count, MPI_Info info, MPIX_Endpoint endpoints[])
{
    return ON_COMM(MPI_COMM_WORLD, BLOCKING(endpoint_set_create(count, info, endpoints)));
}

int PMPIX_Free_endpoints(int count, MPIX_Endpoint endpoints[])
{
    return ON_COMM(MPI_COMM_WORLD, BLOCKING(endpoint_set_free(count, endpoints)));
}

int PMPIX_Attach_endpoint(MPIX_Endpoint endpoint)
{
    return ON_SELF(endpoint_attach(endpoint));
}

int PMPIX_Detach_endpoint(void)
{
    endpoint_detach();
    return MPI_SUCCESS;
}

static int get_attached(MPIX_Endpoint *endpoint)
{
    REQUIRE_POINTER(endpoint);
    *endpoint = (MPIX_Endpoint)endpoint_attached();
    return MPI_SUCCESS;
}

int PMPIX_Get_endpoint(MPIX_Endpoint *endpoint)
{
    return ON_SELF(get_attached(endpoint));
}

static int create_comms(MPI_Comm handle, int count, MPI_Info info, MPI_Comm comms[])
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    return comm_create_endpoints(comm, count, info, comms);
}

int PMPIX_Comm_create_endpoints(MPI_Comm parent, int count, MPI_Info info, MPI_Comm comms[])
{
    return ON_COMM(parent, BLOCKING(create_comms(parent, count, info, comms)));
}
