/* A send and a receive in one call. The send goes first, so that it travels while the receive is posted.
 * If it goes at once, what remains is a plain receive, and even the replace forms need no copy. */
#include "api/status.h"
#include "api/transfer.h"
#include "endpoint/exchange.h"
#include "endpoint/wait.h"

struct exchange_arguments {
    struct transfer_arguments send;
    struct transfer_arguments receive;
    bool replaces;
};

/* The arguments of the enclosing call, by the standard's names. */
#define EXCHANGE                                                                                                       \
    ((struct exchange_arguments){{sendbuf, sendcount, sendtype, dest, sendtag, comm},                                  \
                                 {recvbuf, recvcount, recvtype, source, recvtag, comm},                                \
                                 false})
#define REPLACEMENT                                                                                                    \
    ((struct exchange_arguments){                                                                                      \
        {buf, count, datatype, dest, sendtag, comm}, {buf, count, datatype, source, recvtag, comm}, true})

/* Needs the lock. */
static OUT_OF_LINE int start_both(struct transfer send, struct transfer receive, bool replaces, MPI_Request *request)
{
    struct request *sending = new_send(&send), *receiving = new_receive(&receive), *both;
    TRY(exchange_start(sending, receiving, replaces && receive.rank != MPI_PROC_NULL, &both));
    *request = request_handle(both);
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int exchange_and_return(struct exchange_arguments given, MPI_Request *request)
{
    struct transfer send, receive;
    TRY(check_send(given.send, &send));
    TRY(check_receive(given.receive, &receive));
    REQUIRE_POINTER(request);
    struct endpoint *endpoint = send.comm->endpoint;
    int code = MPI_SUCCESS;
    endpoint_lock(endpoint);
    struct peer *peer = peer_of_send(&send);
    if (likely(!peer || send_at_once(peer, &send))) {
        struct request *started = new_receive(&receive);
        receive_start(started);
        *request = request_handle(started);
    } else {
        code = start_both(send, receive, given.replaces, request);
    }
    endpoint_unlock(endpoint);
    return code;
}

static ALWAYS_INLINE int exchange_and_wait(struct exchange_arguments given, MPI_Status *status)
{
    MPI_Request handle;
    TRY(exchange_and_return(given, &handle));
    struct request *request = (struct request *)handle;
    struct endpoint *endpoint = request->endpoint;
    request_wait(request);
    int code = request->outcome.error;
    status_fill(status, &request->outcome);
    endpoint_lock(endpoint);
    request_release(request);
    endpoint_unlock(endpoint);
    return code;
}

#pragma weak MPI_Sendrecv = PMPI_Sendrecv
int PMPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag, void *recvbuf,
                  int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Status *status)
{
    return ON_COMM(comm, BLOCKING(exchange_and_wait(EXCHANGE, status)));
}

#pragma weak MPI_Sendrecv_c = PMPI_Sendrecv_c
int PMPI_Sendrecv_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                    void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm,
                    MPI_Status *status)
{
    return ON_COMM(comm, BLOCKING(exchange_and_wait(EXCHANGE, status)));
}

#pragma weak MPI_Sendrecv_replace = PMPI_Sendrecv_replace
int PMPI_Sendrecv_replace(void *buf, int count, MPI_Datatype datatype, int dest, int sendtag, int source, int recvtag,
                          MPI_Comm comm, MPI_Status *status)
{
    return ON_COMM(comm, BLOCKING(exchange_and_wait(REPLACEMENT, status)));
}

#pragma weak MPI_Sendrecv_replace_c = PMPI_Sendrecv_replace_c
int PMPI_Sendrecv_replace_c(void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source,
                            int recvtag, MPI_Comm comm, MPI_Status *status)
{
    return ON_COMM(comm, BLOCKING(exchange_and_wait(REPLACEMENT, status)));
}

#pragma weak MPI_Isendrecv = PMPI_Isendrecv
int PMPI_Isendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag, void *recvbuf,
                   int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, exchange_and_return(EXCHANGE, request));
}

#pragma weak MPI_Isendrecv_c = PMPI_Isendrecv_c
int PMPI_Isendrecv_c(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                     void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm,
                     MPI_Request *request)
{
    return ON_COMM(comm, exchange_and_return(EXCHANGE, request));
}

#pragma weak MPI_Isendrecv_replace = PMPI_Isendrecv_replace
int PMPI_Isendrecv_replace(void *buf, int count, MPI_Datatype datatype, int dest, int sendtag, int source, int recvtag,
                           MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, exchange_and_return(REPLACEMENT, request));
}

#pragma weak MPI_Isendrecv_replace_c = PMPI_Isendrecv_replace_c
int PMPI_Isendrecv_replace_c(void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source,
                             int recvtag, MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, exchange_and_return(REPLACEMENT, request));
}
