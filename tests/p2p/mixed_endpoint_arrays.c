/* One thread completes an array of requests from several endpoints. Nobody else drives them, so each call must. */
#include "circle.h"

enum { ENDPOINTS = 3, REQUESTS = 2 * ENDPOINTS, FORMS = 6 };

static void complete_by(int form, MPI_Request requests[REQUESTS])
{
    int flag = 0, index = 0, count = 0, indices[REQUESTS];
    if (form == 0)
        MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
    while (form == 1 && !flag)
        MPI_Testall(REQUESTS, requests, &flag, MPI_STATUSES_IGNORE);
    while (form == 2 && index != MPI_UNDEFINED)
        MPI_Waitany(REQUESTS, requests, &index, MPI_STATUS_IGNORE);
    while (form == 3 && !(flag && index == MPI_UNDEFINED))
        MPI_Testany(REQUESTS, requests, &index, &flag, MPI_STATUS_IGNORE);
    while (form == 4 && count != MPI_UNDEFINED)
        MPI_Waitsome(REQUESTS, requests, &count, indices, MPI_STATUSES_IGNORE);
    while (form == 5 && count != MPI_UNDEFINED)
        MPI_Testsome(REQUESTS, requests, &count, indices, MPI_STATUSES_IGNORE);
}

/* The step belongs to the last endpoint, though its request was made on the first. */
static int count_down(MPI_Request request, void *left)
{
    return --*(int *)left ? MPI_SUCCESS : MPI_Grequest_complete(request);
}

void run_test(MPI_Comm comm)
{
    MPI_Comm comms[ENDPOINTS];
    MPIX_Comm_create_endpoints(comm, ENDPOINTS, MPI_INFO_NULL, comms);
    for (int form = 0; form < FORMS; form++) {
        MPI_Request requests[REQUESTS];
        char *out[ENDPOINTS], *in[ENDPOINTS];
        for (int i = 0; i < ENDPOINTS; i++) {
            struct circle circle = circle_of(comms[i]);
            out[i] = patterned(LARGE_BYTES, form + circle.rank);
            in[i] = test_allocate(LARGE_BYTES, 1);
            MPI_Issend(out[i], LARGE_BYTES, MPI_BYTE, circle.right, form, comms[i], &requests[i]);
            MPI_Irecv(in[i], LARGE_BYTES, MPI_BYTE, circle.left, form, comms[i], &requests[ENDPOINTS + i]);
        }
        complete_by(form, requests);
        for (int i = 0; i < ENDPOINTS; i++) {
            CHECK(requests[i] == MPI_REQUEST_NULL && requests[ENDPOINTS + i] == MPI_REQUEST_NULL);
            CHECK(pattern_holds(in[i], LARGE_BYTES, form + circle_of(comms[i]).left));
            free(out[i]);
            free(in[i]);
        }
    }

    MPI_Request stepped;
    int left = 5;
    MPI_Grequest_start(NULL, NULL, NULL, NULL, &stepped);
    MPIX_Register_grequest(stepped, comms[ENDPOINTS - 1], count_down, &left);
    for (int i = 0; i < ENDPOINTS; i++)
        MPI_Comm_free(&comms[i]);
    MPI_Wait(&stepped, MPI_STATUS_IGNORE);
    CHECK_EQUAL(left, 0);
}
