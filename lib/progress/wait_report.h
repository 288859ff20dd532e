/* Leaves a note for `weft why`. Only a thread about to sleep does this, so a small message never pays for it. */
#pragma once

#include "endpoint/request.h"

/* What `weft why` reports: the requests if there are any, or else a peer of `comm`. Read only by one about to sleep. */
struct awaited {
    const MPI_Request *requests; /* may hold null and inactive ones */
    int request_count;
    bool any_will_do;
    const char *polling_call; /* NULL in a wait */
    bool is_probe;            /* for a message from `peer` with `tag` */
    struct comm_core *comm;   /* may be NULL */
    int peer;                 /* a rank, or MPI_ANY_SOURCE */
    int tag;                  /* or MPI_ANY_TAG */
};

/* With the lock, before each sleep: writes or refreshes the wait's record, and keeps its place in *place, which starts
 * as -1. */
void wait_report(struct endpoint *endpoint, const struct awaited *awaited, int *place);

/* With the lock. */
void wait_report_withdraw(struct endpoint *endpoint, int *place);
