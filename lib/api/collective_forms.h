/* What the calls of every collective share. A file of them describes each collective once, as a `struct call`, and
 * hands that to one of these three. */
#pragma once

#include "api/raise.h"
#include "base/hooks.h"
#include "base/seed.h"
#include "coll/call.h"
#include "coll/forms.h"
#include "comm/topology.h"

static ALWAYS_INLINE const struct neighbours *neighbours_in(const struct comm *comm)
{
    return comm->topology ? &comm->topology->neighbours : NULL;
}

static ALWAYS_INLINE int run(const struct call *call, MPI_Comm handle)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    if (unlikely(settings.checks) && seed_lets_collectives_wait())
        TRY(compare_collective(&comm->core, call, neighbours_in(comm)));
    return call_run(&comm->core, call, neighbours_in(comm));
}

static ALWAYS_INLINE int start(const struct call *call, MPI_Comm handle, MPI_Request *request)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    REQUIRE_POINTER(request);
    return call_start(&comm->core, call, neighbours_in(comm), request);
}

static inline int prepare(const struct call *call, MPI_Comm handle, MPI_Info info, MPI_Request *request)
{
    struct comm *comm;
    struct info *hints; /* none of which has a meaning here */
    TRY(comm_resolve(handle, &comm));
    TRY(info_resolve(info, &hints));
    REQUIRE_POINTER(request);
    return call_prepare(&comm->core, call, neighbours_in(comm), request);
}
