/* The calls that make communicators, but for those with a topology. */
#include "api/raise.h"
#include "comm/create.h"
#include "comm/intercomm.h"
#include "comm/split.h"

static int duplicate(MPI_Comm handle, MPI_Info info, MPI_Comm *newcomm)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    return comm_duplicate(comm, info, newcomm);
}

int PMPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    return ON_COMM(comm, BLOCKING(duplicate(comm, MPI_INFO_NULL, newcomm)));
}

int PMPI_Comm_dup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm)
{
    return ON_COMM(comm, BLOCKING(duplicate(comm, info, newcomm)));
}

static int start_duplicate(MPI_Comm handle, MPI_Info info, MPI_Comm *newcomm, MPI_Request *request)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    return comm_start_duplicate(comm, info, newcomm, request);
}

int PMPI_Comm_idup(MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request)
{
    return ON_COMM(comm, start_duplicate(comm, MPI_INFO_NULL, newcomm, request));
}

int PMPI_Comm_idup_with_info(MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm, MPI_Request *request)
{
    return ON_COMM(comm, start_duplicate(comm, info, newcomm, request));
}

static int create(MPI_Comm handle, MPI_Group group, MPI_Comm *newcomm)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    return comm_create(comm, group, newcomm);
}

int PMPI_Comm_create(MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm)
{
    return ON_COMM(comm, BLOCKING(create(comm, group, newcomm)));
}

static int create_group(MPI_Comm handle, MPI_Group group, int tag, MPI_Comm *newcomm)
{
    struct comm *comm;
    TRY(comm_resolve_intra(handle, &comm));
    return comm_create_group(comm, group, tag, newcomm);
}

int PMPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm)
{
    return ON_COMM(comm, BLOCKING(create_group(comm, group, tag, newcomm)));
}

/* A call with no parent raises its errors through the handler that it was given, if that is one. */
static int finish_on_handler(MPI_Errhandler errhandler, const char *call, int code)
{
    if (code == MPI_SUCCESS || errhandler_check(errhandler, OBJECT_COMM) != MPI_SUCCESS)
        return finish_on_self(call, code);
    struct errhandler_slot slot;
    errhandler_slot_init(&slot, errhandler);
    code = raise_on_slot(&slot, OBJECT_COMM, MPI_COMM_NULL, call, code);
    errhandler_slot_clear(&slot);
    return code;
}

int PMPI_Comm_create_from_group(MPI_Group group, const char *stringtag, MPI_Info info, MPI_Errhandler errhandler,
                                MPI_Comm *newcomm)
{
    int code = WATCHED(BLOCKING(comm_create_from_group(group, stringtag, info, errhandler, newcomm)));
    return finish_on_handler(errhandler, CALL_NAME, code);
}

static int split(MPI_Comm handle, int color, int key, MPI_Comm *newcomm)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    return comm_split(comm, color, key, newcomm);
}

int PMPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *newcomm)
{
    return ON_COMM(comm, BLOCKING(split(comm, color, key, newcomm)));
}

static int split_by_type(MPI_Comm handle, int split_type, int key, MPI_Info info, MPI_Comm *newcomm)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    return comm_split_type(comm, split_type, key, info, newcomm);
}

int PMPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm)
{
    return ON_COMM(comm, BLOCKING(split_by_type(comm, split_type, key, info, newcomm)));
}

static int create_inter(MPI_Comm handle, int local_leader, MPI_Comm peer_comm, int remote_leader, int tag,
                        MPI_Comm *newintercomm)
{
    struct comm *comm;
    TRY(comm_resolve_intra(handle, &comm));
    return intercomm_create(comm, local_leader, peer_comm, remote_leader, tag, newintercomm);
}

int PMPI_Intercomm_create(MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm, int remote_leader, int tag,
                          MPI_Comm *newintercomm)
{
    return ON_COMM(local_comm,
                   BLOCKING(create_inter(local_comm, local_leader, peer_comm, remote_leader, tag, newintercomm)));
}

int PMPI_Intercomm_create_from_groups(MPI_Group local_group, int local_leader, MPI_Group remote_group,
                                      int remote_leader, const char *stringtag, MPI_Info info,
                                      MPI_Errhandler errhandler, MPI_Comm *newintercomm)
{
    struct led_group local = {local_group, local_leader};
    struct led_group remote = {remote_group, remote_leader};
    int code =
        WATCHED(BLOCKING(intercomm_create_from_groups(local, remote, stringtag, info, errhandler, newintercomm)));
    return finish_on_handler(errhandler, CALL_NAME, code);
}

static int merge(MPI_Comm handle, int high, MPI_Comm *newintracomm)
{
    struct comm *comm;
    TRY(comm_resolve_inter(handle, &comm));
    return intercomm_merge(comm, high != 0, newintracomm);
}

int PMPI_Intercomm_merge(MPI_Comm intercomm, int high, MPI_Comm *newintracomm)
{
    return ON_COMM(intercomm, BLOCKING(merge(intercomm, high, newintracomm)));
}
