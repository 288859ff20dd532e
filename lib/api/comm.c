/* The calls that ask about a communicator, name it and free it. */
#include "api/raise.h"
#include "comm/closing.h"
#include "comm/group.h"
#include "comm/hints.h"
#include "comm/routes.h"

#include <string.h>

static int get_rank(MPI_Comm handle, int *rank)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(rank);
    *rank = comm->core.rank;
    return MPI_SUCCESS;
}

int PMPI_Comm_rank(MPI_Comm comm, int *rank)
{
    return ON_COMM(comm, get_rank(comm, rank));
}

static int get_size(MPI_Comm handle, int *size)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(size);
    *size = comm->core.size;
    return MPI_SUCCESS;
}

int PMPI_Comm_size(MPI_Comm comm, int *size)
{
    return ON_COMM(comm, get_size(comm, size));
}

static int get_group(MPI_Comm handle, MPI_Group *group)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(group);
    *group = group_new(comm->core.local, comm_core_home(&comm->core), comm->session);
    return MPI_SUCCESS;
}

int PMPI_Comm_group(MPI_Comm comm, MPI_Group *group)
{
    return ON_COMM(comm, get_group(comm, group));
}

static int test_inter(MPI_Comm handle, int *flag)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(flag);
    *flag = comm->core.is_inter;
    return MPI_SUCCESS;
}

int PMPI_Comm_test_inter(MPI_Comm comm, int *flag)
{
    return ON_COMM(comm, test_inter(comm, flag));
}

static int get_remote_size(MPI_Comm handle, int *size)
{
    struct comm *comm;
    TRY(comm_resolve_inter(handle, &comm));
    REQUIRE_POINTER(size);
    *size = comm->core.remote_size;
    return MPI_SUCCESS;
}

int PMPI_Comm_remote_size(MPI_Comm comm, int *size)
{
    return ON_COMM(comm, get_remote_size(comm, size));
}

static int get_remote_group(MPI_Comm handle, MPI_Group *group)
{
    struct comm *comm;
    TRY(comm_resolve_inter(handle, &comm));
    REQUIRE_POINTER(group);
    *group = group_new(comm->core.remote, comm_core_home(&comm->core), comm->session);
    return MPI_SUCCESS;
}

int PMPI_Comm_remote_group(MPI_Comm comm, MPI_Group *group)
{
    return ON_COMM(comm, get_remote_group(comm, group));
}

static int compare(MPI_Comm comm1, MPI_Comm comm2, int *result)
{
    struct comm *first, *second;
    TRY(comm_resolve(comm1, &first));
    TRY(comm_resolve(comm2, &second));
    REQUIRE_POINTER(result);
    *result = comm_compare(first, second);
    return MPI_SUCCESS;
}

int PMPI_Comm_compare(MPI_Comm comm1, MPI_Comm comm2, int *result)
{
    return ON_COMM(comm1, compare(comm1, comm2, result));
}

static int set_name(MPI_Comm handle, const char *comm_name)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(comm_name);
    comm_core_set_name(&comm->core, comm_name);
    for (int branch = 0; branch < comm->branch_count; branch++)
        comm_core_set_name(&comm->branches[branch]->core, comm_name);
    return MPI_SUCCESS;
}

int PMPI_Comm_set_name(MPI_Comm comm, const char *comm_name)
{
    return ON_COMM(comm, set_name(comm, comm_name));
}

static int get_name(MPI_Comm handle, char *comm_name, int *resultlen)
{
    REQUIRE_POINTER(comm_name);
    REQUIRE_POINTER(resultlen);
    if (handle == MPI_COMM_NULL) {
        *resultlen = (int)(stpcpy(comm_name, "MPI_COMM_NULL") - comm_name);
        return MPI_SUCCESS;
    }
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    *resultlen = comm_core_get_name(&comm->core, comm_name);
    return MPI_SUCCESS;
}

int PMPI_Comm_get_name(MPI_Comm comm, char *comm_name, int *resultlen)
{
    return ON_COMM(comm, get_name(comm, comm_name, resultlen));
}

static int set_info(MPI_Comm handle, MPI_Info info)
{
    struct comm *comm;
    struct info *hints;
    TRY(comm_resolve(handle, &comm));
    TRY(info_resolve(info, &hints));
    int code = hints_check(hints);
    if (code == MPI_SUCCESS)
        hints_apply(comm, hints);
    return first_error(code, comm_branch_out_late(comm));
}

int PMPI_Comm_set_info(MPI_Comm comm, MPI_Info info)
{
    return ON_COMM(comm, BLOCKING(set_info(comm, info)));
}

static int get_info(MPI_Comm handle, MPI_Info *info_used)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(info_used);
    *info_used = info_handle(hints_report(comm));
    return MPI_SUCCESS;
}

int PMPI_Comm_get_info(MPI_Comm comm, MPI_Info *info_used)
{
    return ON_COMM(comm, get_info(comm, info_used));
}

static int resolve_to_free(const MPI_Comm *comm, struct comm **freed)
{
    REQUIRE_POINTER(comm);
    TRY(comm_resolve(*comm, freed));
    if (*comm == MPIX_COMM_ENDPOINTS)
        return fail(MPI_ERR_COMM, "MPIX_COMM_ENDPOINTS is predefined; MPIX_Free_endpoints ends it");
    if (handle_is_predefined(*comm))
        return fail(MPI_ERR_COMM, "%s is predefined, and cannot be freed",
                    *comm == MPI_COMM_WORLD ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
    return MPI_SUCCESS;
}

static int give_up_handle(int (*give_up)(struct comm *), MPI_Comm *comm)
{
    struct comm *freed;
    TRY(resolve_to_free(comm, &freed));
    TRY(give_up(freed));
    *comm = MPI_COMM_NULL;
    return MPI_SUCCESS;
}

int PMPI_Comm_free(MPI_Comm *comm)
{
    MPI_Comm handle = comm ? *comm : MPI_COMM_NULL;
    return ON_COMM(handle, give_up_handle(comm_free, comm));
}

int PMPI_Comm_disconnect(MPI_Comm *comm)
{
    MPI_Comm handle = comm ? *comm : MPI_COMM_NULL;
    return ON_COMM(handle, BLOCKING(give_up_handle(comm_disconnect, comm)));
}
