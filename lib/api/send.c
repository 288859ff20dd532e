/* Standard, synchronous and ready sends. A ready send is a standard one: knowing of the receive would save nothing.
 *
 * A small message goes straight into the peer's ring and needs no request. Only one that cannot go at once gets one. */
#include "api/p2p_call.h"

enum send_mode { SEND_STANDARD, SEND_SYNCHRONOUS };

/* Enters with the lock, and leaves without it. */
static OUT_OF_LINE int send_by_request(struct p2p_call send, enum send_mode mode)
{
    struct endpoint *endpoint = send.comm->endpoint;
    struct request request;
    request_init(&request, endpoint, send.comm, &blocking_send_class);
    request.synchronous = mode == SEND_SYNCHRONOUS;
    send_aim(&request, peer_of_send(&send), envelope_of_send(&send), &send.buffer);
    request.is_at_hand = true;
    p2p_call_keep(&send);
    send_start(&request);
    endpoint_unlock(endpoint);

    request_wait(&request);

    endpoint_lock(endpoint);
    if (request.peer && request.peer->path == PATH_NETWORK)
        peer_flush(request.peer);
    p2p_call_let_go(&send);
    endpoint_unlock(endpoint);
    return request.outcome.error;
}

static ALWAYS_INLINE int send_and_wait(struct p2p_arguments given, enum send_mode mode)
{
    struct p2p_call send;
    TRY(check_send(given, &send));
    struct endpoint *endpoint = send.comm->endpoint;
    endpoint_lock(endpoint);
    if (unlikely(mode != SEND_STANDARD || send.rank < 0 || !send_at_once(comm_core_peer(send.comm, send.rank), &send)))
        return send_by_request(send, mode);
    endpoint_unlock(endpoint);
    return MPI_SUCCESS;
}

static OUT_OF_LINE struct request *start_new_send(struct p2p_call send, enum send_mode mode)
{
    struct request *request = new_send(&send);
    request->synchronous = mode == SEND_SYNCHRONOUS;
    if (watching())
        watch_request(request);
    send_start(request);
    return request;
}

static ALWAYS_INLINE int send_and_return(struct p2p_arguments given, enum send_mode mode, MPI_Request *request)
{
    struct p2p_call send;
    TRY(check_send(given, &send));
    REQUIRE_POINTER(request);
    struct endpoint *endpoint = send.comm->endpoint;
    endpoint_lock(endpoint);
    bool went = mode == SEND_STANDARD && likely(send.rank >= 0) &&
                send_now(comm_core_peer(send.comm, send.rank), envelope_of_send(&send), &send.buffer);
    *request = request_handle(likely(went) ? endpoint->finished : start_new_send(send, mode));
    endpoint_unlock(endpoint);
    return MPI_SUCCESS;
}

static int prepare_send(struct p2p_arguments given, enum send_mode mode, MPI_Request *request)
{
    struct p2p_call send;
    TRY(check_send(given, &send));
    REQUIRE_POINTER(request);
    endpoint_lock(send.comm->endpoint);
    struct request *prepared = new_send(&send);
    prepared->persistent = true;
    if (watching())
        watch_request(prepared);
    prepared->synchronous = mode == SEND_SYNCHRONOUS;
    endpoint_unlock(send.comm->endpoint);
    *request = request_handle(prepared);
    return MPI_SUCCESS;
}

int PMPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(send_and_wait(P2P(buf, count, datatype, dest, tag, comm), SEND_STANDARD)));
}

int PMPI_Send_c(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(send_and_wait(P2P(buf, count, datatype, dest, tag, comm), SEND_STANDARD)));
}

int PMPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    return ON_COMM(comm, send_and_return(P2P(buf, count, datatype, dest, tag, comm), SEND_STANDARD, request));
}

int PMPI_Isend_c(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                 MPI_Request *request)
{
    return ON_COMM(comm, send_and_return(P2P(buf, count, datatype, dest, tag, comm), SEND_STANDARD, request));
}

int PMPI_Send_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                   MPI_Request *request)
{
    return ON_COMM(comm, prepare_send(P2P(buf, count, datatype, dest, tag, comm), SEND_STANDARD, request));
}

int PMPI_Send_init_c(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                     MPI_Request *request)
{
    return ON_COMM(comm, prepare_send(P2P(buf, count, datatype, dest, tag, comm), SEND_STANDARD, request));
}

int PMPI_Ssend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(send_and_wait(P2P(buf, count, datatype, dest, tag, comm), SEND_SYNCHRONOUS)));
}

int PMPI_Ssend_c(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(send_and_wait(P2P(buf, count, datatype, dest, tag, comm), SEND_SYNCHRONOUS)));
}

int PMPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                MPI_Request *request)
{
    return ON_COMM(comm, send_and_return(P2P(buf, count, datatype, dest, tag, comm), SEND_SYNCHRONOUS, request));
}

int PMPI_Issend_c(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    return ON_COMM(comm, send_and_return(P2P(buf, count, datatype, dest, tag, comm), SEND_SYNCHRONOUS, request));
}

int PMPI_Ssend_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                    MPI_Request *request)
{
    return ON_COMM(comm, prepare_send(P2P(buf, count, datatype, dest, tag, comm), SEND_SYNCHRONOUS, request));
}

int PMPI_Ssend_init_c(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                      MPI_Request *request)
{
    return ON_COMM(comm, prepare_send(P2P(buf, count, datatype, dest, tag, comm), SEND_SYNCHRONOUS, request));
}

int PMPI_Rsend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(send_and_wait(P2P(buf, count, datatype, dest, tag, comm), SEND_STANDARD)));
}

int PMPI_Rsend_c(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(send_and_wait(P2P(buf, count, datatype, dest, tag, comm), SEND_STANDARD)));
}

int PMPI_Irsend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                MPI_Request *request)
{
    return ON_COMM(comm, send_and_return(P2P(buf, count, datatype, dest, tag, comm), SEND_STANDARD, request));
}

int PMPI_Irsend_c(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    return ON_COMM(comm, send_and_return(P2P(buf, count, datatype, dest, tag, comm), SEND_STANDARD, request));
}

int PMPI_Rsend_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                    MPI_Request *request)
{
    return ON_COMM(comm, prepare_send(P2P(buf, count, datatype, dest, tag, comm), SEND_STANDARD, request));
}

int PMPI_Rsend_init_c(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                      MPI_Request *request)
{
    return ON_COMM(comm, prepare_send(P2P(buf, count, datatype, dest, tag, comm), SEND_STANDARD, request));
}
