/* The arguments that all point-to-point calls share, their checks, and the steps that several of them take. */
#pragma once

#include "api/raise.h"
#include "base/hooks.h"
#include "p2p/status.h"
#include "progress/lane_watch.h"
#include "progress/wait.h"

struct p2p_arguments {
    const void *buf;
    MPI_Count count;
    MPI_Datatype datatype;
    int rank;
    int tag;
    MPI_Comm comm;
};

#define P2P(...) ((struct p2p_arguments){__VA_ARGS__})

/* The same, checked. */
struct p2p_call {
    struct comm_core *comm;
    struct buffer buffer;
    int rank; /* may be MPI_PROC_NULL, and in a receive MPI_ANY_SOURCE */
    int tag;
};

COLD int error_bad_rank(const struct comm_core *comm, const char *role, int rank);
COLD int error_bad_tag(int tag);
COLD int error_no_branch(int tag);

static ALWAYS_INLINE int check_destination(const struct comm_core *comm, int dest, int tag)
{
    if (unlikely((unsigned)dest >= (unsigned)comm->remote_size) && dest != MPI_PROC_NULL)
        return error_never_success(error_bad_rank(comm, "destination", dest));
    return likely(tag >= 0) ? MPI_SUCCESS : error_never_success(error_bad_tag(tag));
}

static ALWAYS_INLINE int check_source(const struct comm_core *comm, int source, int tag)
{
    if (unlikely((unsigned)source >= (unsigned)comm->remote_size) && source != MPI_ANY_SOURCE &&
        source != MPI_PROC_NULL)
        return error_never_success(error_bad_rank(comm, "source", source));
    return likely(tag >= 0) || tag == MPI_ANY_TAG ? MPI_SUCCESS : error_never_success(error_bad_tag(tag));
}

static ALWAYS_INLINE int resolve_p2p_call(struct p2p_arguments given, struct p2p_call *call)
{
    struct comm *comm;
    TRY(comm_resolve(given.comm, &comm));
    call->comm = comm_core_for_tag(comm, given.tag);
    if (unlikely(!call->comm))
        return error_never_success(error_no_branch(given.tag));
    call->rank = given.rank;
    call->tag = given.tag;
    return buffer_resolve(given.buf, given.count, given.datatype, &call->buffer);
}

static ALWAYS_INLINE int check_send(struct p2p_arguments given, struct p2p_call *send)
{
    TRY(resolve_p2p_call(given, send));
    TRY(check_destination(send->comm, given.rank, given.tag));
    return watching() ? watch_p2p_call(send->comm, send->buffer, given.rank, given.tag, true) : MPI_SUCCESS;
}

static ALWAYS_INLINE int check_receive(struct p2p_arguments given, struct p2p_call *receive)
{
    TRY(resolve_p2p_call(given, receive));
    TRY(check_source(receive->comm, given.rank, given.tag));
    if (unlikely(settings.checks))
        return watch_p2p_call(receive->comm, receive->buffer, given.rank, given.tag, false);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE struct envelope envelope_of_send(const struct p2p_call *send)
{
    return (struct envelope){send->comm->context, send->comm->rank, send->tag};
}

static ALWAYS_INLINE struct envelope pattern_of_receive(const struct p2p_call *receive)
{
    return (struct envelope){receive->comm->context, receive->rank, receive->tag};
}

/* The rest need the lock. */

static ALWAYS_INLINE struct peer *peer_of_send(const struct p2p_call *send)
{
    return likely(send->rank != MPI_PROC_NULL) ? comm_core_peer(send->comm, send->rank) : NULL;
}

/* Each gives an aimed request from the pool, which keeps the communicator and the type alive. */
static ALWAYS_INLINE struct request *new_send(const struct p2p_call *send)
{
    struct request *request = request_new(send->comm->endpoint, send->comm, &send_class);
    send_aim(request, peer_of_send(send), envelope_of_send(send), &send->buffer);
    datatype_retain(send->buffer.type);
    return request;
}

static ALWAYS_INLINE struct request *new_receive(const struct p2p_call *receive)
{
    struct request *request = request_new(receive->comm->endpoint, receive->comm, &receive_class);
    receive_aim(request, pattern_of_receive(receive), &receive->buffer);
    datatype_retain(receive->buffer.type);
    return request;
}

/* A blocking call's request takes no references, yet another thread may free its communicator or its type meanwhile. */
static inline void p2p_call_keep(const struct p2p_call *call)
{
    comm_core_retain(call->comm);
    datatype_retain(call->buffer.type);
}

static inline void p2p_call_let_go(const struct p2p_call *call)
{
    datatype_release(call->buffer.type);
    comm_core_release(call->comm);
}

/* send_now() for a call that is not followed by a Wait, and so must leave nothing behind for a later write. */
static ALWAYS_INLINE bool send_at_once(struct peer *peer, const struct p2p_call *send)
{
    if (unlikely(!send_now(peer, envelope_of_send(send), &send->buffer)))
        return false;
    if (unlikely(peer->path == PATH_NETWORK))
        peer_flush(peer);
    return true;
}

/* The whole of a blocking receive. Enters with the lock, and leaves without it. */
static ALWAYS_INLINE int receive_on_stack(const struct p2p_call *receive, MPI_Status *status)
{
    struct endpoint *endpoint = receive->comm->endpoint;
    struct outcome outcome;
    if (likely(receive->rank >= 0) && receive_from_lane(comm_core_peer(receive->comm, receive->rank),
                                                        pattern_of_receive(receive), &receive->buffer, &outcome)) {
        endpoint_unlock(endpoint);
        status_fill(status, &outcome);
        if (watching())
            watch_arrival(receive->comm, outcome);
        return MPI_SUCCESS;
    }
    struct request request;
    request_init(&request, endpoint, receive->comm, &receive_class);
    receive_aim(&request, pattern_of_receive(receive), &receive->buffer);
    bool could_be_freed = !handle_is_predefined(receive->comm->handle) || !receive->buffer.type->predefined;
    if (could_be_freed)
        p2p_call_keep(receive);
    receive_start(&request);
    endpoint_unlock(endpoint);

    request_wait(&request);
    if (watching())
        watch_arrival(receive->comm, request.outcome);
    if (could_be_freed) {
        endpoint_lock(endpoint);
        p2p_call_let_go(receive);
        endpoint_unlock(endpoint);
    }
    status_fill(status, &request.outcome);
    return request.outcome.error;
}

/* Refuses MPI_REQUEST_NULL and other handles that are no request. Needs no lock. */
int request_resolve(MPI_Request handle, struct request **request);
