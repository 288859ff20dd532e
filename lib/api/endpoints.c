/* The MPIX_ calls that make threads into ranks. */
#include "api/raise.h"
#include "comm/endpoint_set.h"
#include "comm/lifetime.h"
#include "fifo/pool.h"

int PMPIX_Get_max_endpoints(int *max)
{
    return ON_SELF(THEN(library_require(), GIVE(max, pool.size)));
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

int PMPIX_Get_endpoint(MPIX_Endpoint *endpoint)
{
    return ON_SELF(GIVE(endpoint, (MPIX_Endpoint)endpoint_attached()));
}

int PMPIX_Comm_create_endpoints(MPI_Comm parent, int count, MPI_Info info, MPI_Comm comms[])
{
    struct comm *resolved;
    return ON_COMM(
        parent, BLOCKING(THEN(comm_resolve(parent, &resolved), comm_create_endpoints(resolved, count, info, comms))));
}
