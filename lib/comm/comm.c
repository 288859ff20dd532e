/* The life of a communicator, and what its handle means. */
#include "comm/comm.h"

#include "base/handle_numbers.h"
#include "base/memory.h"
#include "comm/group.h"
#include "comm/library_state.h"
#include "comm/quarantine.h"
#include "protocol/delivery.h"

#include <pthread.h>

struct comm *comm_world;
_Atomic(struct comm *) comm_parent;

static pthread_mutex_t live_lock = PTHREAD_MUTEX_INITIALIZER;
static struct list live_comms = {&live_comms, &live_comms};

static int error_without_world(const char *name)
{
    static const char *const reasons[] = {
        [WORLD_UNBORN] = "before MPI_Init; with a session, use MPI_Comm_create_from_group",
        [WORLD_RUNNING] = "while MPI_Finalize runs",
        [WORLD_FINALIZED] = "after MPI_Finalize",
    };
    return fail(MPI_ERR_COMM, "%s does not exist %s", name, reasons[world_state()]);
}

void endpoint_give_self(struct endpoint *endpoint, const struct comm *parent)
{
    struct roster *alone = roster_of(&endpoint->address, 1);
    struct comm *self = comm_new(endpoint, context_mint(), alone, NULL, parent);
    roster_release(alone);
    self->core.handle = MPI_COMM_SELF;
    comm_core_set_name(&self->core, "MPI_COMM_SELF");
    endpoint->self = &self->core;
}

/* A step may run on an endpoint that only MPIX_Comm_create_endpoints has dealt, and which gets its own now. */
struct comm_core *comm_self_of_caller(void)
{
    struct endpoint *endpoint = endpoint_of_caller();
    if (!endpoint->self && endpoint_at(0)->self)
        endpoint_give_self(endpoint, comm_of_core(endpoint_at(0)->self));
    return endpoint->self;
}

static int explain_missing_endpoints(void)
{
    if (world_state() != WORLD_RUNNING)
        return error_without_world("MPIX_COMM_ENDPOINTS");
    if (!endpoint_at(0)->everyone)
        return fail(MPI_ERR_COMM, "MPIX_COMM_ENDPOINTS does not exist now; call MPIX_Create_endpoints, and then attach "
                                  "this thread with MPIX_Attach_endpoint");
    return fail(MPI_ERR_COMM, "this thread has no rank in MPIX_COMM_ENDPOINTS; attach it with MPIX_Attach_endpoint");
}

static int explain_bad_handle(MPI_Comm handle)
{
    if (handle == MPI_COMM_SELF)
        return error_without_world("MPI_COMM_SELF");
    if (handle == MPI_COMM_WORLD)
        return error_without_world("MPI_COMM_WORLD");
    if (handle == MPIX_COMM_ENDPOINTS)
        return explain_missing_endpoints();
    if (handle == MPI_COMM_NULL)
        return fail(MPI_ERR_COMM, "the communicator is MPI_COMM_NULL");
    if (!handle)
        return fail(MPI_ERR_COMM, "the communicator is a null pointer; it was never set");
    if (handle_is_predefined(handle))
        return fail(MPI_ERR_COMM, "the handle %p is not a communicator", (void *)handle);
    return fail(MPI_ERR_COMM, "the communicator %p was freed, or never was one", (void *)handle);
}

int comm_resolve_rare(MPI_Comm handle, struct comm **comm)
{
    TRY(library_require());
    if (handle == MPI_COMM_WORLD && comm_world) { /* a thread that is no rank of its own */
        *comm = comm_world;
        return MPI_SUCCESS;
    }
    struct comm_core *self = handle == MPI_COMM_SELF ? comm_self_of_caller() : NULL;
    if (!self)
        return error_never_success(explain_bad_handle(handle));
    *comm = comm_of_core(self);
    return MPI_SUCCESS;
}

int comm_resolve_intra(MPI_Comm handle, struct comm **comm)
{
    TRY(comm_resolve(handle, comm));
    if ((*comm)->core.is_inter)
        return fail(MPI_ERR_COMM, "an intracommunicator is needed, but this is an intercommunicator");
    return MPI_SUCCESS;
}

int comm_resolve_inter(MPI_Comm handle, struct comm **comm)
{
    TRY(comm_resolve(handle, comm));
    if (!(*comm)->core.is_inter)
        return fail(MPI_ERR_COMM, "an intercommunicator is needed, but this is an intracommunicator");
    return MPI_SUCCESS;
}

static void destroy(struct comm_core *core)
{
    struct comm *comm = comm_of_core(core);
    arrivals_close_context(core->endpoint, core->context);
    pthread_mutex_lock(&live_lock);
    list_remove(&comm->live_link);
    pthread_mutex_unlock(&live_lock);
    table_clear(&comm->senders);
    free(comm->topology);
    free((void *)comm->branches);
    free(comm->asserted_memory_kinds);
    quarantine(comm);
}

struct comm *comm_new(struct endpoint *endpoint, uint64_t context, struct roster *local, struct roster *remote,
                      const struct comm *parent)
{
    struct comm *comm = allocate_lines(sizeof *comm);
    comm_core_init(&comm->core, endpoint, context, local, remote);
    comm->core.kind = OBJECT_COMM;
    comm->core.handle = comm;
    comm->core.destroy = destroy;
    comm->magic = COMM_MAGIC;
    if (parent) {
        errhandler_slot_inherit(&comm->core.errhandler, &parent->core.errhandler);
        comm->session = parent->session;
        if (comm->session)
            comm->core.unwatched_sends = parent->core.unwatched_sends;
    }
    pthread_mutex_lock(&live_lock);
    list_append(&live_comms, &comm->live_link);
    pthread_mutex_unlock(&live_lock);
    return comm;
}

/* Needs `live_lock`. */
static void invalidate_handle(struct comm *comm)
{
    comm->magic = 0;
    if (comm == comm_parent)
        comm_parent = NULL;
}

int comm_free(struct comm *comm)
{
    TRY(attributes_delete_all(comm_attribute_holder(comm)));
    for (int place = 0; place < comm->branch_count; place++) {
        comm->branches[place]->trunk = NULL;
        comm_free(comm->branches[place]);
    }
    pthread_mutex_lock(&live_lock);
    invalidate_handle(comm);
    pthread_mutex_unlock(&live_lock);
    handle_forget(&comm->core.number);

    comm_core_let_go(&comm->core);
    return MPI_SUCCESS;
}

void comms_visit(void (*visit)(struct comm *comm, void *state), void *state)
{
    pthread_mutex_lock(&live_lock);
    LIST_FOR_EACH (link, &live_comms)
        visit(CONTAINER_OF(link, struct comm, live_link), state);
    pthread_mutex_unlock(&live_lock);
}

static void expire(struct comm *comm, void *unused UNUSED)
{
    list_remove(&comm->live_link);
    list_init(&comm->live_link);
    table_clear(&comm->senders);
    invalidate_handle(comm);
}

void comms_expire(void)
{
    comms_visit(expire, NULL);
}

int comm_compare(const struct comm *first, const struct comm *second)
{
    const struct comm_core *one = &first->core, *other = &second->core;
    if (one->is_inter != other->is_inter)
        return MPI_UNEQUAL;
    int local = roster_compare(one->local, other->local);
    int remote = one->is_inter ? roster_compare(one->remote, other->remote) : local;
    if (local == MPI_UNEQUAL || remote == MPI_UNEQUAL)
        return MPI_UNEQUAL;
    if (local == MPI_SIMILAR || remote == MPI_SIMILAR)
        return MPI_SIMILAR;
    /* The handles that several endpoints of a process have to one communicator are identical too. */
    if (first == second || (one->context == other->context && one->endpoint != other->endpoint))
        return MPI_IDENT;
    return MPI_CONGRUENT;
}
