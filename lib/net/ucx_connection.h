/* A worker's connections, which UCX calls endpoints. Each leads to one worker of another process. */
#pragma once

#include "net/liveness.h"
#include "net/worker.h"

#include <ucp/api/ucp.h>

struct ucx_connection {
    ucp_ep_h ucx; /* NULL if it was never made, since its process had left */
    uint64_t key; /* of that process */
    bool has_failed;
    address_t to;
    uint64_t node;
    int convoy_fifo; /* of that process */
    struct worker *worker;
    struct postponed replacement; /* of a sentinel */
};

COLD struct ucx_connection *ucx_connection_make(struct worker *worker, address_t to);

/* Makes it on first use. It gives NULL in place of that inside a poll: a new connection may take over a socket whose
 * event UCX has yet to handle, and UCX would then read from a closed descriptor and print an error. */
static inline struct ucx_connection *ucx_connection_to(struct worker *worker, address_t to)
{
    struct ucx_connection *connection = table_get(&worker->connections, table_key_of(to));
    if (likely(connection) || worker->is_polling)
        return connection;
    return ucx_connection_make(worker, to);
}

/* For an active message. UCX calls `on_sent` only if the sending call returns a request. */
static inline ucp_request_param_t send_options(uint32_t flags, ucp_send_nbx_callback_t on_sent, void *state)
{
    return (ucp_request_param_t){.op_attr_mask =
                                     UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA | UCP_OP_ATTR_FIELD_FLAGS,
                                 .flags = flags,
                                 .cb.send = on_sent,
                                 .user_data = state};
}

enum greeting_kind { GREETING_HELLO, GREETING_GOODBYE };

struct greeting {
    uint64_t key;
    uint64_t kind;
    int32_t process; /* the sender */
    uint32_t meetings;
};

void ucx_connection_greet(const struct ucx_connection *connection, enum greeting_kind kind, uint32_t meetings);

/* Passes a failure on to peer_failed(). Returns whether the operation has succeeded. */
bool check_outcome(ucs_status_t status, int process, enum loss loss);

void ucx_connections_close(struct worker *worker);
void ucx_connections_forget(struct worker *worker, int process);
