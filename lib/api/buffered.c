/* Buffered sends, and the calls on the buffer of an endpoint, a communicator or a session. */
#include "p2p/buffered.h"
#include "api/p2p_call.h"
#include "api/session.h"
#include "comm/lifetime.h"

#include <limits.h>

static struct extension **session_slot_of(struct comm_core *comm)
{
    struct comm *trunk = comm_of_core(comm)->trunk;
    if (trunk && trunk->core.extensions[EXTENSION_SEND_BUFFER])
        return &trunk->core.extensions[EXTENSION_SEND_BUFFER];
    struct session *session = comm_of_core(comm)->session;
    return session ? &session->send_buffer : NULL;
}

/* The send is complete as soon as it is buffered. */
static int send_buffered(struct p2p_arguments given, MPI_Request *request)
{
    struct p2p_call send;
    TRY(check_send(given, &send));
    REQUIRE_POINTER(request);
    struct endpoint *endpoint = send.comm->endpoint;
    int code, attempts = 0;
    do {
        endpoint_lock(endpoint);
        code = buffered_send(send.comm, session_slot_of(send.comm), peer_of_send(&send), send.tag, &send.buffer);
        endpoint_unlock(endpoint);
    } while (buffered_may_retry(endpoint, code, &attempts));
    *request = code == MPI_SUCCESS ? request_handle(endpoint->finished) : MPI_REQUEST_NULL;
    return code;
}

static int prepare_buffered(struct p2p_arguments given, MPI_Request *request)
{
    struct p2p_call send;
    TRY(check_send(given, &send));
    REQUIRE_POINTER(request);
    endpoint_lock(send.comm->endpoint);
    *request = request_handle(
        buffered_prepare(send.comm, session_slot_of(send.comm), peer_of_send(&send), send.tag, &send.buffer));
    endpoint_unlock(send.comm->endpoint);
    return MPI_SUCCESS;
}

/* Whose buffer a call means. If the handle was bad, `error` says so and the rest is empty. */
struct holder {
    int error;
    struct extension **slot;
    struct endpoint *endpoint; /* the one that a flush waits on */
    struct comm_core *comm;    /* or NULL */
};

static struct holder of_caller(void)
{
    struct holder holder = {.error = library_require()};
    if (holder.error == MPI_SUCCESS) {
        holder.endpoint = endpoint_of_caller();
        holder.slot = &holder.endpoint->extensions[EXTENSION_SEND_BUFFER];
    }
    return holder;
}

static struct holder of_comm(MPI_Comm handle)
{
    struct comm *comm;
    int error = comm_resolve(handle, &comm);
    if (error != MPI_SUCCESS)
        return (struct holder){.error = error};
    return (struct holder){MPI_SUCCESS, &comm->core.extensions[EXTENSION_SEND_BUFFER], comm->core.endpoint,
                           &comm->core};
}

static struct holder of_session(MPI_Session handle)
{
    struct session *session;
    int error = session_resolve(handle, &session);
    if (error != MPI_SUCCESS)
        return (struct holder){.error = error};
    return (struct holder){MPI_SUCCESS, &session->send_buffer, endpoint_of_caller(), NULL};
}

static int attach(struct holder holder, void *buffer, MPI_Count size)
{
    TRY(holder.error);
    return send_buffer_attach(holder.slot, buffer, size);
}

static int detach_within(struct holder holder, MPI_Count limit, void *buffer_addr, MPI_Count *size)
{
    TRY(holder.error);
    REQUIRE_POINTER(buffer_addr);
    REQUIRE_POINTER(size);
    void *memory;
    TRY(send_buffer_detach(holder.slot, holder.endpoint, limit, &memory, size));
    memcpy(buffer_addr, &memory, sizeof memory);
    return MPI_SUCCESS;
}

static int detach_c(struct holder holder, void *buffer_addr, MPI_Count *size)
{
    return detach_within(holder, INT64_MAX, buffer_addr, size);
}

static int detach(struct holder holder, void *buffer_addr, int *size)
{
    TRY(holder.error);
    REQUIRE_POINTER(size);
    MPI_Count wide;
    TRY(detach_within(holder, INT_MAX, buffer_addr, &wide));
    *size = (int)wide;
    return MPI_SUCCESS;
}

static int flush(struct holder holder)
{
    TRY(holder.error);
    send_buffer_flush(holder.slot, holder.endpoint);
    return MPI_SUCCESS;
}

static int start_flush(struct holder holder, MPI_Request *request)
{
    TRY(holder.error);
    REQUIRE_POINTER(request);
    *request = request_handle(send_buffer_start_flush(holder.slot, holder.endpoint, holder.comm));
    return MPI_SUCCESS;
}

int PMPI_Bsend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    MPI_Request finished;
    return ON_COMM(comm, send_buffered(P2P(buf, count, datatype, dest, tag, comm), &finished));
}

int PMPI_Bsend_c(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    MPI_Request finished;
    return ON_COMM(comm, send_buffered(P2P(buf, count, datatype, dest, tag, comm), &finished));
}

int PMPI_Ibsend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                MPI_Request *request)
{
    return ON_COMM(comm, send_buffered(P2P(buf, count, datatype, dest, tag, comm), request));
}

int PMPI_Ibsend_c(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                  MPI_Request *request)
{
    return ON_COMM(comm, send_buffered(P2P(buf, count, datatype, dest, tag, comm), request));
}

int PMPI_Bsend_init(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                    MPI_Request *request)
{
    return ON_COMM(comm, prepare_buffered(P2P(buf, count, datatype, dest, tag, comm), request));
}

int PMPI_Bsend_init_c(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                      MPI_Request *request)
{
    return ON_COMM(comm, prepare_buffered(P2P(buf, count, datatype, dest, tag, comm), request));
}

int PMPI_Buffer_attach(void *buffer, int size)
{
    return ON_SELF(attach(of_caller(), buffer, size));
}

int PMPI_Buffer_attach_c(void *buffer, MPI_Count size)
{
    return ON_SELF(attach(of_caller(), buffer, size));
}

int PMPI_Buffer_detach(void *buffer_addr, int *size)
{
    return ON_SELF(BLOCKING(detach(of_caller(), buffer_addr, size)));
}

int PMPI_Buffer_detach_c(void *buffer_addr, MPI_Count *size)
{
    return ON_SELF(BLOCKING(detach_c(of_caller(), buffer_addr, size)));
}

int PMPI_Buffer_flush(void)
{
    return ON_SELF(BLOCKING(flush(of_caller())));
}

int PMPI_Buffer_iflush(MPI_Request *request)
{
    return ON_SELF(start_flush(of_caller(), request));
}

int PMPI_Comm_attach_buffer(MPI_Comm comm, void *buffer, int size)
{
    return ON_COMM(comm, attach(of_comm(comm), buffer, size));
}

int PMPI_Comm_attach_buffer_c(MPI_Comm comm, void *buffer, MPI_Count size)
{
    return ON_COMM(comm, attach(of_comm(comm), buffer, size));
}

int PMPI_Comm_detach_buffer(MPI_Comm comm, void *buffer_addr, int *size)
{
    return ON_COMM(comm, BLOCKING(detach(of_comm(comm), buffer_addr, size)));
}

int PMPI_Comm_detach_buffer_c(MPI_Comm comm, void *buffer_addr, MPI_Count *size)
{
    return ON_COMM(comm, BLOCKING(detach_c(of_comm(comm), buffer_addr, size)));
}

int PMPI_Comm_flush_buffer(MPI_Comm comm)
{
    return ON_COMM(comm, BLOCKING(flush(of_comm(comm))));
}

int PMPI_Comm_iflush_buffer(MPI_Comm comm, MPI_Request *request)
{
    return ON_COMM(comm, start_flush(of_comm(comm), request));
}

int PMPI_Session_attach_buffer(MPI_Session session, void *buffer, int size)
{
    return ON_SESSION(session, attach(of_session(session), buffer, size));
}

int PMPI_Session_attach_buffer_c(MPI_Session session, void *buffer, MPI_Count size)
{
    return ON_SESSION(session, attach(of_session(session), buffer, size));
}

int PMPI_Session_detach_buffer(MPI_Session session, void *buffer_addr, int *size)
{
    return ON_SESSION(session, BLOCKING(detach(of_session(session), buffer_addr, size)));
}

int PMPI_Session_detach_buffer_c(MPI_Session session, void *buffer_addr, MPI_Count *size)
{
    return ON_SESSION(session, BLOCKING(detach_c(of_session(session), buffer_addr, size)));
}

int PMPI_Session_flush_buffer(MPI_Session session)
{
    return ON_SESSION(session, BLOCKING(flush(of_session(session))));
}

int PMPI_Session_iflush_buffer(MPI_Session session, MPI_Request *request)
{
    return ON_SESSION(session, start_flush(of_session(session), request));
}
