/* Communicators. Each handle is one rank's view, and belongs to that rank's endpoint. */
#pragma once

#include "base/info.h"
#include "endpoint/comm_core.h"

enum { COMM_MAGIC = 0x436f6d6d };

struct comm {
    struct comm_core core;
    uint32_t magic; /* COMM_MAGIC while its handle is valid */

    /* See routes.h. */
    int branch_count;
    struct comm **branches;
    struct comm *trunk; /* of a branch, until the trunk's handle is freed */
    bool may_branch;    /* every rank has routes */

    struct attributes attributes;
    struct topology *topology; /* or NULL */
    struct session *session;   /* or NULL */

    /* Its hints, under the endpoint's lock. */
    unsigned assertions;         /* a bit for each mpi_assert_ flag that is true */
    char *asserted_memory_kinds; /* or NULL */

    /* See closing.h. */
    _Atomic bool is_closed;
    struct table senders; /* what they have answered, by address; under the endpoint's lock */

    struct list live_link;
};

static inline struct comm *comm_of_core(struct comm_core *core)
{
    return CONTAINER_OF(core, struct comm, core);
}

/* The core that carries messages with this tag. MPI_ANY_TAG gives NULL if the communicator has branches. */
static ALWAYS_INLINE struct comm_core *comm_core_for_tag(struct comm *comm, int tag)
{
    if (likely(comm->branch_count == 0))
        return &comm->core;
    return tag >= 0 ? &comm->branches[(unsigned)tag % (unsigned)comm->branch_count]->core : NULL;
}

/* NULL outside MPI_Init and MPI_Finalize. */
extern struct comm *comm_world;

/* In a spawned job, until it is freed. */
extern _Atomic(struct comm *) comm_parent;

/* What MPI_COMM_SELF means on this thread, or NULL without MPI_Init. Only while the library runs. */
struct comm_core *comm_self_of_caller(void);

/* For MPI_COMM_SELF, and to say what is wrong with any other handle. */
int comm_resolve_rare(MPI_Comm handle, struct comm **comm);

static ALWAYS_INLINE int comm_resolve(MPI_Comm handle, struct comm **comm)
{
    struct comm *found = NULL;
    if (handle == MPI_COMM_WORLD && likely(!world_is_endpoints)) {
        found = comm_world;
    } else if (handle == MPIX_COMM_ENDPOINTS || handle == MPI_COMM_WORLD) {
        struct endpoint *attached = endpoint_attached();
        found = likely(attached) ? (struct comm *)(void *)attached->everyone : NULL;
    } else if (likely(!handle_is_predefined(handle) && ((struct comm *)handle)->magic == COMM_MAGIC)) {
        found = (struct comm *)handle;
    }
    if (unlikely(!found)) {
        struct comm *rare; /* apart, so that the caller's can stay in a register */
        TRY(comm_resolve_rare(handle, &rare));
        found = rare;
    }
    *comm = found;
    return MPI_SUCCESS;
}

/* A communicator of `endpoint`, with its own address as its handle. It inherits the error handler and the session of
 * `parent`, unless that is NULL. `remote` is NULL for an intracommunicator. Needs no lock. */
struct comm *comm_new(struct endpoint *endpoint, uint64_t context, struct roster *local, struct roster *remote,
                      const struct comm *parent);

/* Gives an endpoint its MPI_COMM_SELF, with the error handler of `parent` unless that is NULL. */
void endpoint_give_self(struct endpoint *endpoint, const struct comm *parent);

/* Deletes the attributes and gives up the handle; pending operations keep the rest alive. Never waits for a rank. */
int comm_free(struct comm *comm);

/* The same, but collective: it returns when the other side has finished its communication too. */

/* Visits every communicator, those too that only requests keep alive. `visit` must take no endpoint's lock. */
void comms_visit(void (*visit)(struct comm *comm, void *state), void *state);

/* For when the library stops: a handle that the program never freed gets a message from now on. */
void comms_expire(void);

static inline MPI_Comm comm_handle(const struct comm *comm)
{
    return comm ? (MPI_Comm)comm->core.handle : MPI_COMM_NULL;
}

static inline struct attribute_holder comm_attribute_holder(struct comm *comm)
{
    return (struct attribute_holder){OBJECT_COMM, comm->core.handle, &comm->attributes};
}

/* Each resolves a handle that must be of that kind. */
int comm_resolve_intra(MPI_Comm handle, struct comm **comm);
int comm_resolve_inter(MPI_Comm handle, struct comm **comm);

/* MPI_IDENT, MPI_CONGRUENT, MPI_SIMILAR or MPI_UNEQUAL. */
int comm_compare(const struct comm *first, const struct comm *second);
