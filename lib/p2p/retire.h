/* What a Wait or Test call does with a request that is done: it reports it, and then retires it. Retiring leaves a
 * persistent request inactive, and releases any other. */
#pragma once

#include "p2p/blame.h"
#include "p2p/status.h"

/* Whether a request that is done can be reported from its outcome and retired under the lock. */
static ALWAYS_INLINE bool request_is_plain(const struct request *request)
{
    return !request->outcome.error && !request->class->query && !request->class->retire;
}

/* Needs the lock. */
static ALWAYS_INLINE void request_retire_locked(struct request *request, MPI_Request *handle)
{
    if (request->persistent) {
        request_set_state(request, REQUEST_INACTIVE);
    } else {
        *handle = MPI_REQUEST_NULL;
        if (likely(--request->references == 0))
            request_destroy(request);
    }
}

/* Without the lock, for a plain request that is done. */
static ALWAYS_INLINE void request_retire_plain(MPI_Request *handle, MPI_Status *status)
{
    struct request *request = (struct request *)*handle;
    struct endpoint *endpoint = request->endpoint;
    status_fill(status, &request->outcome);
    if (request == endpoint->finished) {
        *handle = MPI_REQUEST_NULL;
        return;
    }
    endpoint_lock(endpoint);
    request_retire_locked(request, handle);
    endpoint_unlock(endpoint);
}

/* These take a request of any class that is done, without the lock, and return its error. */
int request_report(struct request *request, MPI_Status *status, struct blame *blame);
int request_retire(MPI_Request *handle, MPI_Status *status, struct blame *blame);
