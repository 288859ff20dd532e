/* User-level failure mitigation: revoking, agreeing, shrinking, and asking who has died. */
#include "comm/recovery.h"

#include "api/raise.h"
#include "comm/group.h"
#include "comm/revocation.h"
#include "endpoint/request.h"

#include <limits.h>

static int revoke_comm(MPI_Comm handle)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    comm_revoke(comm);
    return MPI_SUCCESS;
}

static int is_revoked(MPI_Comm handle, int *flag)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(flag);
    *flag = comm_is_revoked(comm);
    return MPI_SUCCESS;
}

static int shrink_and_wait(MPI_Comm handle, MPI_Comm *newcomm)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(newcomm);
    *newcomm = comm_handle(comm_shrink(comm));
    return MPI_SUCCESS;
}

static int shrink_and_return(MPI_Comm handle, MPI_Comm *newcomm, MPI_Request *request)
{
    struct comm *comm, *shrunken;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(newcomm);
    REQUIRE_POINTER(request);
    *request = request_handle(comm_start_shrinking(comm, &shrunken));
    *newcomm = comm_handle(shrunken);
    return MPI_SUCCESS;
}

static int agree_and_wait(MPI_Comm handle, int *flag)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(flag);
    return comm_agree(comm, flag);
}

static int agree_and_return(MPI_Comm handle, int *flag, MPI_Request *request)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(flag);
    REQUIRE_POINTER(request);
    *request = request_handle(comm_start_agreement(comm, flag));
    return MPI_SUCCESS;
}

static int get_dead(MPI_Comm handle, bool acknowledged_only, MPI_Group *failed)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(failed);
    struct roster *dead = comm_dead_ranks(comm, acknowledged_only);
    *failed = group_new(dead, comm_core_home(&comm->core), comm->session);
    roster_release(dead);
    return MPI_SUCCESS;
}

static int acknowledge(MPI_Comm handle, int num_to_ack, int *num_acked)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    if (num_to_ack < 0)
        return fail(MPI_ERR_ARG, "the count of failures to acknowledge is %d, but cannot be negative", num_to_ack);
    REQUIRE_POINTER(num_acked);
    *num_acked = comm_acknowledge_deaths(comm, num_to_ack);
    return MPI_SUCCESS;
}

int PMPIX_Comm_revoke(MPI_Comm comm)
{
    return ON_COMM(comm, revoke_comm(comm));
}

int PMPIX_Comm_is_revoked(MPI_Comm comm, int *flag)
{
    return ON_COMM(comm, is_revoked(comm, flag));
}

int PMPIX_Comm_shrink(MPI_Comm comm, MPI_Comm *newcomm)
{
    return ON_COMM(comm, BLOCKING(shrink_and_wait(comm, newcomm)));
}

int PMPIX_Comm_ishrink(MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request)
{
    return ON_COMM(comm, shrink_and_return(comm, newcomm, request));
}

int PMPIX_Comm_agree(MPI_Comm comm, int *flag)
{
    return ON_COMM(comm, BLOCKING(agree_and_wait(comm, flag)));
}

int PMPIX_Comm_iagree(MPI_Comm comm, int *flag, MPI_Request *request)
{
    return ON_COMM(comm, agree_and_return(comm, flag, request));
}

int PMPIX_Comm_get_failed(MPI_Comm comm, MPI_Group *failed)
{
    return ON_COMM(comm, get_dead(comm, false, failed));
}

int PMPIX_Comm_ack_failed(MPI_Comm comm, int num_to_ack, int *num_acked)
{
    return ON_COMM(comm, acknowledge(comm, num_to_ack, num_acked));
}

int PMPIX_Comm_failure_ack(MPI_Comm comm)
{
    int acknowledged;
    return ON_COMM(comm, acknowledge(comm, INT_MAX, &acknowledged));
}

int PMPIX_Comm_failure_get_acked(MPI_Comm comm, MPI_Group *failed)
{
    return ON_COMM(comm, get_dead(comm, true, failed));
}
