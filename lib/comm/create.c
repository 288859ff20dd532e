/* The members of these communicators are known without a word, so all that the ranks must share is a context. */
#include "comm/create.h"

#include "coll/collective.h"
#include "comm/hints.h"
#include "comm/routes.h"
#include "comm/session.h"
#include "comm/split.h"
#include "comm/topology.h"
#include "comm/wireup.h"
#include "net/liveness.h"

/* A duplicate has its parent's topology and attributes, but not its hints or its name. */
static int finish_duplicate(struct construction *construction, struct comm **duplicate)
{
    struct comm *parent = construction->parent;
    struct roster *remote = parent->core.is_inter ? parent->core.remote : NULL;
    struct comm *comm = construction_finish(construction, parent->core.local, remote);
    if (parent->topology)
        comm->topology = topology_duplicate(parent->topology);
    int code = attributes_copy(comm_attribute_holder(parent), comm_attribute_holder(comm));
    if (code != MPI_SUCCESS) {
        *construction->result = MPI_COMM_NULL;
        comm_free(comm);
        return code;
    }
    *duplicate = comm;
    return MPI_SUCCESS;
}

int comm_duplicate(struct comm *parent, MPI_Info info, MPI_Comm *result)
{
    struct construction construction = construction_begin(parent, info, result);
    TRY(construction_agree(&construction, 0, "call"));
    struct comm *duplicate;
    return finish_duplicate(&construction, &duplicate);
}

static void release_core(void *core)
{
    comm_core_release(core);
}

/* The duplicate exists at once, as of this call, and gets its real context when the request completes. */
static int start_sharing_context(struct comm *parent, struct comm *duplicate, struct request **request)
{
    struct comm_core *core = &duplicate->core;
    comm_core_hold(core);
    return coll_share_context(&parent->core, &core->context, release_core, core, request);
}

/* For a rank whose call has failed: does its part in the background, so that the others' requests complete. */
static void share_context_for_others(struct comm *parent)
{
    struct endpoint *endpoint = parent->core.endpoint;
    struct comm *stand_in = comm_new(comm_core_home(&parent->core), context_mint(), parent->core.local, NULL, NULL);
    route_take(&stand_in->core, parent->core.route);
    struct request *request;
    if (start_sharing_context(parent, stand_in, &request) == MPI_SUCCESS) {
        endpoint_lock(endpoint);
        request_release(request);
        endpoint_unlock(endpoint);
    }
    comm_free(stand_in);
}

int comm_start_duplicate(struct comm *parent, MPI_Info info, MPI_Comm *result, MPI_Request *request)
{
    struct construction construction = construction_begin(parent, info, result);
    construction.context = context_mint(); /* so that a use that comes too early meets nobody else's messages */
    construction.route = (struct route_vote){.route = (uint16_t)parent->core.route,
                                             .not_count = (uint16_t) ~(parent->core.route + 1),
                                             .needs_any_tag = true}; /* one lock then covers both */
    if (request)
        *request = MPI_REQUEST_NULL;
    int code = request ? construction.error : error_null_argument("request");
    struct comm *duplicate = NULL;
    if (code == MPI_SUCCESS)
        code = finish_duplicate(&construction, &duplicate);
    if (code != MPI_SUCCESS) {
        share_context_for_others(parent);
        return code;
    }
    struct request *started;
    TRY(start_sharing_context(parent, duplicate, &started));
    *request = request_handle(started);
    return MPI_SUCCESS;
}

static int resolve_subgroup(const struct comm *parent, MPI_Group handle, struct group **group)
{
    TRY(group_resolve(handle, group));
    int outsider = roster_find_outsider((*group)->roster, parent->core.local);
    if (outsider == MPI_UNDEFINED)
        return MPI_SUCCESS;
    address_t address = (*group)->roster->addresses[outsider];
    return fail(MPI_ERR_GROUP, "rank %d of the group (endpoint %d of process %d) is not in the communicator's group",
                outsider, address_index(address), job_rank_of(address_process(address)));
}

int comm_create(struct comm *parent, MPI_Group group, MPI_Comm *result)
{
    struct construction construction = construction_begin(parent, MPI_INFO_NULL, result);
    struct group *members = NULL;
    int rank = MPI_UNDEFINED;
    if (construction_note(&construction, resolve_subgroup(parent, group, &members)))
        rank = group_rank_of(members, construction.endpoint->address);
    if (parent->core.is_inter) /* only the remote group knows which of its ranks stay */
        return split_by_color(&construction, rank == MPI_UNDEFINED ? NO_COLOR : 0, rank);
    TRY(construction_agree(&construction, 0, "call"));
    if (rank != MPI_UNDEFINED)
        construction_finish(&construction, members->roster, NULL);
    return MPI_SUCCESS;
}

int comm_create_group(struct comm *parent, MPI_Group group, int tag, MPI_Comm *result)
{
    struct construction construction = construction_begin(parent, MPI_INFO_NULL, result);
    struct group *members;
    TRY(resolve_subgroup(parent, group, &members));
    TRY(check_construction_tag(tag));
    if (group_rank_of(members, construction.endpoint->address) == MPI_UNDEFINED)
        return construction.error;
    TRY(channel_share_context(channel_in(&parent->core, CHANNEL_GROUP, tag), members->roster, &construction.context));
    TRY(construction.error);
    construction_finish(&construction, members->roster, NULL);
    return MPI_SUCCESS;
}

int comm_bootstrap(const struct group *group, enum channel_purpose purpose, const char *string_tag,
                   MPI_Errhandler errhandler, struct comm **comm)
{
    struct endpoint *endpoint = group->endpoint;
    /* Relaxed: the program orders its own calls against MPIX_Free_endpoints and its last MPI_Comm_free. */
    if (endpoint->index > 0 && atomic_load_explicit(&endpoint->comm_count, memory_order_relaxed) == 0)
        return fail(MPI_ERR_GROUP, "the group speaks for endpoint %d of this process, which has been freed",
                    endpoint->index);
    TRY(wireup_group(group->roster));
    liveness_note_meeting(group->roster->addresses, group->roster->size);
    uint64_t context;
    TRY(channel_share_context(channel_named(endpoint, purpose, string_tag), group->roster, &context));
    *comm = comm_new(endpoint, context, group->roster, NULL, NULL);
    comm_join_session(*comm, group->session);
    errhandler_slot_init(&(*comm)->core.errhandler, errhandler);
    return MPI_SUCCESS;
}

int comm_create_from_group(MPI_Group group, const char *string_tag, MPI_Info info, MPI_Errhandler errhandler,
                           MPI_Comm *result)
{
    struct construction construction = construction_begin(NULL, info, result);
    bool usable = construction_note(&construction, errhandler_check(errhandler, OBJECT_COMM));
    struct group *members;
    TRY(group_resolve(group, &members));
    TRY(check_string_tag(string_tag));
    if (group_rank(members) == MPI_UNDEFINED)
        return construction.error;

    struct comm *comm;
    TRY(comm_bootstrap(members, CHANNEL_GROUP, string_tag, usable ? errhandler : MPI_ERRORS_RETURN, &comm));
    if (!usable) {
        comm_free(comm);
        return construction.error;
    }
    hints_apply(comm, construction.info);
    *result = comm_handle(comm);
    return MPI_SUCCESS;
}
