/* A continuation is a callback that runs when some requests have completed. None of these needs a lock. */
#pragma once

#include "endpoint/request.h"

struct callback {
    MPIX_Continue_cb_function *function;
    void *state;
    MPI_Status *statuses; /* one for each request, or MPI_STATUSES_IGNORE */
    bool is_for_array;    /* errors that the statuses hold reach it as MPI_ERR_IN_STATUS */
};

/* An inactive persistent request of the caller's endpoint, which completes when none of its callbacks is left. Those
 * of a polled set run only in a Wait or Test on it, at most `most_per_poll` at a time unless that is 0. */
struct request *callback_set_new(bool is_polled, int most_per_poll);
bool request_is_callback_set(const struct request *request);

/* Takes over the requests, and nulls the handles of those that are not persistent. The callback never runs in here. */
void continuation_attach(struct request *set, int count, MPI_Request requests[], struct callback callback);
