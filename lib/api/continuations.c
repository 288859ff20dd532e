/* Completion callbacks. */
#include "api/p2p_call.h"
#include "comm/library_state.h"
#include "p2p/continuation.h"

static int make_set(int flags, int max_poll, MPI_Info info, MPI_Request *set)
{
    struct info *hints;
    TRY(library_require());
    TRY(info_resolve(info, &hints));
    REQUIRE_POINTER(set);
    if (flags & ~MPIX_CONT_POLL_ONLY || max_poll < 0)
        return fail(MPI_ERR_ARG, "the flags are %#x and max_poll is %d; they take MPIX_CONT_POLL_ONLY, and 0 or more",
                    (unsigned)flags, max_poll);
    *set = request_handle(callback_set_new(flags & MPIX_CONT_POLL_ONLY, max_poll));
    return MPI_SUCCESS;
}

static int check_requests(int count, const MPI_Request requests[], const struct request *set)
{
    TRY(require_count(count));
    if (count > 0)
        TRY(require_argument(requests, "request"));
    for (int i = 0; i < count; i++) {
        if (requests[i] == MPI_REQUEST_NULL)
            continue;
        struct request *request;
        TRY(request_resolve(requests[i], &request));
        if (request == set || request->on_complete)
            return fail(MPI_ERR_REQUEST,
                        "request %d is the set itself, or a schedule or another callback has it already", i);
    }
    return MPI_SUCCESS;
}

/* MPIX_CONT_DEFER_COMPLETE always holds. */
static int attach(int count, MPI_Request requests[], struct callback callback, int flags, MPI_Request handle)
{
    struct request *set;
    TRY(request_resolve(handle, &set));
    if (!request_is_callback_set(set))
        return fail(MPI_ERR_REQUEST, "the set does not come from MPIX_Continue_init");
    TRY(check_requests(count, requests, set));
    if (!callback.function)
        return error_null_argument("callback");
    if (flags & ~MPIX_CONT_DEFER_COMPLETE)
        return fail(MPI_ERR_ARG, "the flags are %#x, but only MPIX_CONT_DEFER_COMPLETE has a meaning here",
                    (unsigned)flags);
    continuation_attach(set, count, requests, callback);
    return MPI_SUCCESS;
}

int PMPIX_Continue_init(int flags, int max_poll, MPI_Info info, MPI_Request *set)
{
    return ON_SELF(make_set(flags, max_poll, info, set));
}

int PMPIX_Continue(MPI_Request *request, MPIX_Continue_cb_function *callback, void *state, int flags,
                   MPI_Status *status, MPI_Request set)
{
    struct callback given = {.function = callback, .state = state, .statuses = status};
    return ON_SELF(attach(1, request, given, flags, set));
}

int PMPIX_Continueall(int count, MPI_Request requests[], MPIX_Continue_cb_function *callback, void *state, int flags,
                      MPI_Status statuses[], MPI_Request set)
{
    struct callback given = {.function = callback, .state = state, .statuses = statuses, .is_for_array = true};
    return ON_SELF(attach(count, requests, given, flags, set));
}
