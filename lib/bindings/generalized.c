#include "bindings/generalized.h"

#include "bindings/closure.h"

enum { QUERY, RELEASE, CANCEL }; /* a request's functions */

typedef int c_query_function(void *state, foreign_status *status);
typedef int c_free_function(void *state);
typedef int c_cancel_function(void *state, int is_complete);
typedef void fortran_query_function(void *state, foreign_status *status, fortran_integer *ierror);
typedef void fortran_free_function(void *state, fortran_integer *ierror);
typedef void fortran_cancel_function(void *state, fortran_integer *is_complete, fortran_integer *ierror);

static void *fortran_state(struct closure *closure)
{
    return SHARES_REQUEST_STATE ? closure->state : &closure->state;
}

static int query_request(void *state, MPI_Status *status)
{
    struct closure *closure = state;
    foreign_status foreign = {0};
    status_out(&foreign, status);
    fortran_integer code = 0;
    if (closure->language == IN_C)
        code = ((c_query_function *)closure->functions[QUERY])(closure->state, &foreign);
    else
        ((fortran_query_function *)closure->functions[QUERY])(fortran_state(closure), &foreign, &code);
    status_in(status, &foreign);
    return error_in((int)code);
}

static int release_request(void *state)
{
    struct closure *closure = state;
    void *function = closure->functions[RELEASE];
    fortran_integer code = 0;
    if (function && closure->language == IN_C)
        code = ((c_free_function *)function)(closure->state);
    else if (function)
        ((fortran_free_function *)function)(fortran_state(closure), &code);
    free(closure);
    return error_in((int)code);
}

static int cancel_request(void *state, int is_complete)
{
    struct closure *closure = state;
    fortran_integer code = 0;
    if (closure->language == IN_C)
        code = ((c_cancel_function *)closure->functions[CANCEL])(closure->state, is_complete);
    else
        ((fortran_cancel_function *)closure->functions[CANCEL])(fortran_state(closure), &(fortran_integer){is_complete},
                                                                &code);
    return error_in((int)code);
}

int start_generalized(enum language language, void *query, void *release, void *cancel, void *state,
                      MPI_Request *request)
{
    if (language != IN_C && !SHARES_REQUEST_STATE)
        state = (void *)*(const MPI_Aint *)state;
    struct closure *closure =
        closure_copy((struct closure){language, {[QUERY] = query, [RELEASE] = release, [CANCEL] = cancel}, state});
    int code = MPI_Grequest_start(query ? query_request : NULL, release_request, cancel ? cancel_request : NULL,
                                  closure, request);
    if (code != MPI_SUCCESS)
        free(closure);
    return code;
}
