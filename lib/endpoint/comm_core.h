/* What the engine needs of a communicator. comm/ builds the rest on it, and a window has a private one. */
#pragma once

#include "base/errhandler.h"
#include "base/handle_numbers.h"
#include "endpoint/packet.h"
#include "endpoint/roster.h"

enum { PEER_CACHE_SIZE = 8 };

struct comm_core {
    struct handle_number number;
    int rank;
    struct endpoint *endpoint;
    uint64_t context;
    int size;        /* of the local group */
    int remote_size; /* the same, unless it is an intercommunicator */
    bool is_inter;
    long references; /* the handle's, and one for each request */
    struct {
        int rank;
        struct peer *peer;
    } peer_cache[PEER_CACHE_SIZE];
    /* Its traffic may go between other endpoints than its rosters name: from endpoint `route` of this process to that
     * of each other. `endpoint` is then that one. See comm/routes.h. */
    int route;
    struct roster *local;
    struct roster *remote; /* whom ranks name in point-to-point calls: `local`, unless it is an intercommunicator */

    /* Where its errors are raised, and what `weft why` calls it. */
    enum object_kind kind;
    void *handle;
    struct errhandler_slot errhandler;
    char name[MPI_MAX_OBJECT_NAME]; /* written under the endpoint's lock */

    struct extension *extensions[EXTENSION_KINDS];
    _Atomic long *unwatched_sends; /* if not NULL, counts sends that are still active after MPI_Request_free */

    /* Its dead ranks, of both groups, among the first `deaths_seen`; see comm_core_has_dead(). */
    int deaths_seen, dead_count;
    int first_death;
    int acknowledged; /* how many of them */

    /* Frees the enclosing object after the last reference. The lock is held. */
    void (*destroy)(struct comm_core *core);
};

/* Takes references of its own to the rosters. `remote` is NULL for an intracommunicator. Needs no lock.
 * The caller then sets `kind`, `handle`, `errhandler` (MPI_ERRORS_ARE_FATAL until then), `name` and `destroy`. */
void comm_core_init(struct comm_core *core, struct endpoint *endpoint, uint64_t context, struct roster *local,
                    struct roster *remote);

/* Before it is used. That endpoint must exist. */
void comm_core_take_route(struct comm_core *core, int route);

/* The endpoint whose rank it stands for. */
static inline struct endpoint *comm_core_home(const struct comm_core *core)
{
    return core->route ? endpoint_at(0) : core->endpoint;
}

/* Where traffic goes for a rank of one of its rosters. */
static inline address_t comm_core_address(const struct comm_core *core, const struct roster *roster, int rank)
{
    return roster->addresses[rank] + (address_t)core->route;
}

/* A reference for a caller without the endpoint's lock, which each of these takes. */
void comm_core_hold(struct comm_core *core);
void comm_core_let_go(struct comm_core *core);

/* A name that is too long is cut, and loses its trailing spaces. These take the lock too. */
void comm_core_set_name(struct comm_core *core, const char *name);
int comm_core_get_name(struct comm_core *core, char name[MPI_MAX_OBJECT_NAME]); /* returns its length */

/* comm_core_has_settled_death(), for a caller without the lock. */
bool comm_core_is_broken(struct comm_core *core);

/* The rest need the endpoint's lock. */
void comm_core_destroy(struct comm_core *core);

/* For one that has yet to be used. Takes references of its own. */
void comm_core_replace_groups(struct comm_core *core, struct roster *local, struct roster *remote);

/* By the deaths that its endpoint has heeded. Each brings `dead_count` up to date. */
bool comm_core_has_dead(struct comm_core *core);
bool comm_core_has_settled_death(struct comm_core *core);

static ALWAYS_INLINE void comm_core_retain(struct comm_core *core)
{
    core->references++;
}

static ALWAYS_INLINE void comm_core_release(struct comm_core *core)
{
    if (unlikely(--core->references == 0))
        comm_core_destroy(core);
}

__attribute__((returns_nonnull)) struct peer *comm_core_find_peer(struct comm_core *core, int rank);

/* The peer at a valid rank of `remote`. */
static ALWAYS_INLINE struct peer *comm_core_peer(struct comm_core *core, int rank)
{
    unsigned place = (unsigned)rank % PEER_CACHE_SIZE;
    if (likely(core->peer_cache[place].rank == rank))
        return core->peer_cache[place].peer;
    return comm_core_find_peer(core, rank);
}

/* MPI_Finalize meets only its own job, so it waits for these. A session counts its own. */
extern _Atomic long unwatched_sends_to_other_jobs;

/* A send that the program cannot wait for, being freed or buffered, must still leave before its session ends. */
static inline void comm_core_count_unwatched_send(const struct comm_core *comm, long change)
{
    if (comm->unwatched_sends)
        atomic_fetch_add(comm->unwatched_sends, change);
}
