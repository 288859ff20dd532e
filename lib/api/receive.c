/* Receives. A blocking one keeps its request on the stack. */
#include "api/p2p_call.h"

static ALWAYS_INLINE int receive_and_wait(struct p2p_arguments given, MPI_Status *status)
{
    struct p2p_call receive;
    TRY(check_receive(given, &receive));
    endpoint_lock(receive.comm->endpoint);
    return receive_on_stack(&receive, status);
}

static ALWAYS_INLINE int receive_and_return(struct p2p_arguments given, MPI_Request *request)
{
    struct p2p_call receive;
    TRY(check_receive(given, &receive));
    REQUIRE_POINTER(request);
    struct endpoint *endpoint = receive.comm->endpoint;
    endpoint_lock(endpoint);
    struct request *started = new_receive(&receive);
    *request = request_handle(started);
    if (watching())
        watch_request(started);
    receive_start(started);
    endpoint_unlock(endpoint);
    return MPI_SUCCESS;
}

static int prepare_receive(struct p2p_arguments given, MPI_Request *request)
{
    struct p2p_call receive;
    TRY(check_receive(given, &receive));
    REQUIRE_POINTER(request);
    endpoint_lock(receive.comm->endpoint);
    struct request *prepared = new_receive(&receive);
    prepared->persistent = true;
    if (watching())
        watch_request(prepared);
    endpoint_unlock(receive.comm->endpoint);
    *request = request_handle(prepared);
    return MPI_SUCCESS;
}

int PMPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return ON_COMM(comm, BLOCKING(receive_and_wait(P2P(buf, count, datatype, source, tag, comm), status)));
}

int PMPI_Recv_c(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                MPI_Status *status)
{
    return ON_COMM(comm, BLOCKING(receive_and_wait(P2P(buf, count, datatype, source, tag, comm), status)));
}

int PMPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, receive_and_return(P2P(buf, count, datatype, source, tag, comm), request));
}

int PMPI_Irecv_c(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                 MPI_Request *request)
{
    return ON_COMM(comm, receive_and_return(P2P(buf, count, datatype, source, tag, comm), request));
}

int PMPI_Recv_init(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                   MPI_Request *request)
{
    return ON_COMM(comm, prepare_receive(P2P(buf, count, datatype, source, tag, comm), request));
}

int PMPI_Recv_init_c(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                     MPI_Request *request)
{
    return ON_COMM(comm, prepare_receive(P2P(buf, count, datatype, source, tag, comm), request));
}
