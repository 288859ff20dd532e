/* A send and a receive in one call. The send goes first, so that it travels while the receive is posted.
 * If it goes at once, what remains is a plain receive, and even the replace forms need no copy. */
#include "api/p2p_call.h"
#include "p2p/buffered.h"
#include "p2p/exchange.h"

#include <stdlib.h>

#include <pthread.h>

struct exchange_arguments {
    struct p2p_arguments send;
    struct p2p_arguments receive;
    bool replaces;
};

/* For the calls that send from a buffer and receive into the same one. */
static ALWAYS_INLINE struct exchange_arguments replacement(struct p2p_arguments send, int source, int recvtag)
{
    struct p2p_arguments receive = {send.buf, send.count, send.datatype, source, recvtag, send.comm};
    return (struct exchange_arguments){send, receive, .replaces = true};
}

static void wait_for_both(struct request *first, struct request *second)
{
    const MPI_Request handles[] = {request_handle(first), request_handle(second)};
    const struct awaited awaited = {.requests = handles, .request_count = LENGTH_OF(handles)};
    struct wait wait = wait_on(first->endpoint, &awaited);
    while (!request_is_done(first) || !request_is_done(second))
        wait_turn(&wait);
    wait_end(&wait);
}

/* Enters with the lock, and leaves without it. Its requests are on the stack, so that they do not call the helper. */
static OUT_OF_LINE int complete_both(struct p2p_call send, struct p2p_call receive, bool replaces, MPI_Status *status)
{
    struct endpoint *endpoint = send.comm->endpoint;
    void *copy = NULL;
    int code = replaces && receive.rank != MPI_PROC_NULL ? exchange_copy_aside(&send.buffer, &copy) : MPI_SUCCESS;
    if (code != MPI_SUCCESS) {
        endpoint_unlock(endpoint);
        return code;
    }
    struct request sending, receiving;
    request_init(&sending, endpoint, send.comm, &send_class);
    request_init(&receiving, endpoint, receive.comm, &receive_class);
    send_aim(&sending, peer_of_send(&send), envelope_of_send(&send), &send.buffer);
    receive_aim(&receiving, pattern_of_receive(&receive), &receive.buffer);
    sending.is_at_hand = true;
    p2p_call_keep(&send);
    p2p_call_keep(&receive);
    send_start(&sending);
    receive_start(&receiving);
    endpoint_unlock(endpoint);

    wait_for_both(&receiving, &sending);
    status_fill(status, &receiving.outcome);
    if (watching())
        watch_arrival(receive.comm, receiving.outcome);

    endpoint_lock(endpoint);
    peer_flush(peer_of_send(&send));
    p2p_call_let_go(&send);
    p2p_call_let_go(&receive);
    endpoint_unlock(endpoint);
    free(copy);
    return first_error(receiving.outcome.error, sending.outcome.error);
}

/* Enters with the lock, and leaves without it. */
static int start_both(struct p2p_call send, struct p2p_call receive, bool replaces, struct request **both)
{
    void *copy = NULL;
    int code = replaces && receive.rank != MPI_PROC_NULL ? exchange_copy_aside(&send.buffer, &copy) : MPI_SUCCESS;
    if (code == MPI_SUCCESS)
        *both = exchange_start(new_send(&send), new_receive(&receive), copy);
    endpoint_unlock(send.comm->endpoint);
    return code;
}

static struct extension *boundless_buffer;

static void attach_boundless_buffer(void)
{
    send_buffer_attach(&boundless_buffer, MPI_BUFFER_AUTOMATIC, 0);
}

/* Where the two tags have different branches, no lock covers both halves. So the send goes by itself, from a copy if it
 * must wait, and leaves nothing for the caller to send. */
static OUT_OF_LINE int send_apart(struct p2p_call *send, struct comm_core *receiving)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, attach_boundless_buffer);
    endpoint_lock(send->comm->endpoint);
    struct peer *peer = peer_of_send(send);
    int code = MPI_SUCCESS;
    if (peer && !send_at_once(peer, send))
        code = buffered_send(send->comm, &boundless_buffer, peer, send->tag, &send->buffer);
    endpoint_unlock(send->comm->endpoint);
    send->comm = receiving;
    send->rank = MPI_PROC_NULL;
    return code;
}

static ALWAYS_INLINE int exchange_and_wait(struct exchange_arguments given, MPI_Status *status)
{
    struct p2p_call send, receive;
    TRY(check_send(given.send, &send));
    TRY(check_receive(given.receive, &receive));
    if (unlikely(send.comm != receive.comm)) {
        struct p2p_call apart = send;
        TRY(send_apart(&apart, receive.comm));
        send = apart;
    }
    endpoint_lock(send.comm->endpoint);
    struct peer *peer = peer_of_send(&send);
    if (unlikely(peer && !send_at_once(peer, &send)))
        return complete_both(send, receive, given.replaces, status);
    return receive_on_stack(&receive, status);
}

static int exchange_and_return(struct exchange_arguments given, MPI_Request *request)
{
    struct p2p_call send, receive;
    TRY(check_send(given.send, &send));
    TRY(check_receive(given.receive, &receive));
    REQUIRE_POINTER(request);
    if (send.comm != receive.comm)
        TRY(send_apart(&send, receive.comm));
    struct request *started;
    endpoint_lock(send.comm->endpoint);
    struct peer *peer = peer_of_send(&send);
    if (peer && !send_now(peer, envelope_of_send(&send), &send.buffer)) {
        TRY(start_both(send, receive, given.replaces, &started));
    } else {
        started = new_receive(&receive);
        if (watching())
            watch_request(started);
        receive_start(started);
        endpoint_unlock(send.comm->endpoint);
    }
    *request = request_handle(started);
    return MPI_SUCCESS;
}

int PMPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Status *status)
{
    struct exchange_arguments given = {.send = {sendbuf, sendcount, sendtype, dest, sendtag, comm},
                                       .receive = {recvbuf, recvcount, recvtype, source, recvtag, comm}};
    return ON_COMM(comm, BLOCKING(exchange_and_wait(given, status)));
}

int PMPI_Sendrecv_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                    void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm,
                    MPI_Status *status)
{
    struct exchange_arguments given = {.send = {sendbuf, sendcount, sendtype, dest, sendtag, comm},
                                       .receive = {recvbuf, recvcount, recvtype, source, recvtag, comm}};
    return ON_COMM(comm, BLOCKING(exchange_and_wait(given, status)));
}

int PMPI_Sendrecv_replace(void *buf, int count, MPI_Datatype datatype, int dest, int sendtag, int source, int recvtag,
                          MPI_Comm comm, MPI_Status *status)
{
    struct exchange_arguments given = replacement(P2P(buf, count, datatype, dest, sendtag, comm), source, recvtag);
    return ON_COMM(comm, BLOCKING(exchange_and_wait(given, status)));
}

int PMPI_Sendrecv_replace_c(void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source,
                            int recvtag, MPI_Comm comm, MPI_Status *status)
{
    struct exchange_arguments given = replacement(P2P(buf, count, datatype, dest, sendtag, comm), source, recvtag);
    return ON_COMM(comm, BLOCKING(exchange_and_wait(given, status)));
}

int PMPI_Isendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag, void *recvbuf,
                   int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Request *request)
{
    struct exchange_arguments given = {.send = {sendbuf, sendcount, sendtype, dest, sendtag, comm},
                                       .receive = {recvbuf, recvcount, recvtype, source, recvtag, comm}};
    return ON_COMM(comm, exchange_and_return(given, request));
}

int PMPI_Isendrecv_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                     void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm,
                     MPI_Request *request)
{
    struct exchange_arguments given = {.send = {sendbuf, sendcount, sendtype, dest, sendtag, comm},
                                       .receive = {recvbuf, recvcount, recvtype, source, recvtag, comm}};
    return ON_COMM(comm, exchange_and_return(given, request));
}

int PMPI_Isendrecv_replace(void *buf, int count, MPI_Datatype datatype, int dest, int sendtag, int source, int recvtag,
                           MPI_Comm comm, MPI_Request *request)
{
    struct exchange_arguments given = replacement(P2P(buf, count, datatype, dest, sendtag, comm), source, recvtag);
    return ON_COMM(comm, exchange_and_return(given, request));
}

int PMPI_Isendrecv_replace_c(void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source,
                             int recvtag, MPI_Comm comm, MPI_Request *request)
{
    struct exchange_arguments given = replacement(P2P(buf, count, datatype, dest, sendtag, comm), source, recvtag);
    return ON_COMM(comm, exchange_and_return(given, request));
}
