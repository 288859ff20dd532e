/* Generalized requests: operations of the user's, which may have a step that runs as part of an endpoint's progress.
 * None of these holds a lock. */
#pragma once

#include "endpoint/request.h"

/* Any of the functions may be NULL. */
struct generalized_callbacks {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *state;
};

struct request *generalized_start(struct endpoint *endpoint, struct generalized_callbacks callbacks);

/* Moves the request to the endpoint of `comm`, on which its errors are raised from then on. */
int generalized_register(struct request *request, struct comm_core *comm, MPIX_Grequest_step_function *step,
                         void *state);

int generalized_complete(struct request *request);
