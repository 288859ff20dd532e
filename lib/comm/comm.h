/* Communicators. Each handle is one rank's view, and belongs to that rank's endpoint. */
#pragma once

#include "base/info.h"
#include "endpoint/comm_core.h"

enum { COMM_MAGIC = 0x436f6d6d };

struct comm {
    struct comm_core core;
    uint32_t magic; /* COMM_MAGIC while its handle is valid */
    struct attributes attributes;
    struct topology *topology; /* or NULL */
    struct session *session;   /* or NULL */
    struct info *hints;        /* or NULL */
};

static inline struct comm *comm_of_core(struct comm_core *core)
{
    return CONTAINER_OF(core, struct comm, core);
}

/* NULL outside MPI_Init and MPI_Finalize. */
extern struct comm *comm_world;

/* For MPI_COMM_SELF, and to say what is wrong with any other handle. */
int comm_resolve_rare(MPI_Comm handle, struct comm **comm);

static ALWAYS_INLINE int comm_resolve(MPI_Comm handle, struct comm **comm)
{
    struct comm *found = NULL;
    if (handle == MPI_COMM_WORLD) {
        found = comm_world;
    } else if (handle == MPIX_COMM_ENDPOINTS) {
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

/* Deletes the attributes and gives up the handle; pending operations keep the rest alive. Never waits for a rank. */
int comm_free(struct comm *comm);
