/* What the calls of every collective share. A file of them describes each collective once, as a `struct call`, and
 * hands that to one of these three. */
#pragma once

#include "api/raise.h"
#include "coll/call.h"
#include "comm/topology.h"

/* `neighbours` is room for the call's, if it is one that has any. */
static ALWAYS_INLINE int resolve_call(MPI_Comm handle, struct call *call, struct neighbours *neighbours,
                                      struct comm_core **core)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    *core = &comm->core;
    const struct topology *topology = comm->topology;
    if ((call->kind == COLL_NEIGHBOR_ALLGATHER || call->kind == COLL_NEIGHBOR_ALLTOALL) && topology) {
        *neighbours = (struct neighbours){topology->source_count, topology->destination_count, topology->sources,
                                          topology->destinations, topology->kind == MPI_CART};
        call->neighbours = neighbours;
    }
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int run(struct call *call, MPI_Comm comm)
{
    struct neighbours neighbours;
    struct comm_core *core;
    TRY(resolve_call(comm, call, &neighbours, &core));
    return call_run(core, call);
}

static ALWAYS_INLINE int start(struct call *call, MPI_Comm comm, MPI_Request *request)
{
    struct neighbours neighbours;
    struct comm_core *core;
    TRY(resolve_call(comm, call, &neighbours, &core));
    REQUIRE_POINTER(request);
    return call_start(core, call, request);
}

static inline int prepare(struct call *call, MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    struct neighbours neighbours;
    struct comm_core *core;
    struct info *hints; /* none of which has a meaning here */
    TRY(resolve_call(comm, call, &neighbours, &core));
    TRY(info_resolve(info, &hints));
    REQUIRE_POINTER(request);
    return call_prepare(core, call, request);
}
