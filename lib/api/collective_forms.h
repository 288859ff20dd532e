/* What the calls of every collective share. A file of them describes each collective once, as a `struct call`, and
 * hands that to one of these three. */
#pragma once

#include "api/raise.h"
#include "base/hooks.h"
#include "coll/call.h"
#include "coll/forms.h"
#include "comm/topology.h"

/* Gives NULL for all but a neighbourhood collective on a topology. */
static ALWAYS_INLINE const struct neighbours *neighbours_for(int kind, const struct comm *comm, struct neighbours *room)
{
    const struct topology *topology = comm->topology;
    kind &= KIND_MASK;
    if ((kind != COLL_NEIGHBOR_ALLGATHER && kind != COLL_NEIGHBOR_ALLTOALL) || !topology)
        return NULL;
    *room = (struct neighbours){topology->source_count, topology->destination_count, topology->sources,
                                topology->destinations, topology->kind == MPI_CART};
    return room;
}

static ALWAYS_INLINE int run(struct call call, MPI_Comm handle)
{
    int kind = call.kind; /* read before any function sees the call, so that it stays a constant */
    struct neighbours room;
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    if (unlikely(settings.checks))
        TRY(compare_collective(&comm->core, &call, neighbours_for(kind, comm, &room)));
    return call_run(&comm->core, &call, neighbours_for(kind, comm, &room));
}

static ALWAYS_INLINE int start(struct call call, MPI_Comm handle, MPI_Request *request)
{
    int kind = call.kind;
    struct neighbours room;
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(request);
    return call_start(&comm->core, &call, neighbours_for(kind, comm, &room), request);
}

static inline int prepare(struct call call, MPI_Comm handle, MPI_Info info, MPI_Request *request)
{
    struct neighbours room;
    struct comm *comm;
    struct info *hints; /* none of which has a meaning here */
    TRY(comm_resolve(handle, &comm));
    TRY(info_resolve(info, &hints));
    REQUIRE_POINTER(request);
    return call_prepare(&comm->core, &call, neighbours_for(call.kind, comm, &room), request);
}
