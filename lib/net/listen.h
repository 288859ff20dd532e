/* Receiving active messages. */
#pragma once

#include "net/fabric.h"
#include "net/worker.h"

#include <ucp/api/ucp.h>

/* The callback gets the worker as its state. */
static inline int listen_for(struct worker *worker, enum handler kind, ucp_am_recv_callback_t callback)
{
    ucp_am_handler_param_t handler = {.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB |
                                                    UCP_AM_HANDLER_PARAM_FIELD_ARG | UCP_AM_HANDLER_PARAM_FIELD_FLAGS,
                                      .id = kind,
                                      .cb = callback,
                                      .arg = worker,
                                      .flags = UCP_AM_FLAG_WHOLE_MSG};
    ucs_status_t status = ucp_worker_set_am_recv_handler(worker->ucx, &handler);
    return status == UCS_OK ? MPI_SUCCESS : fabric_failure("listen on a worker", ucs_status_string(status));
}

/* Then the callback's `data` is only UCX's descriptor of it. Any sender can choose that. */
static inline bool data_is_still_remote(const ucp_am_recv_param_t *how)
{
    return how->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV;
}
