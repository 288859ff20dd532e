/* Puts, gets and accumulates: their checks, and the choice of way. */
#pragma once

#include "rma/atomic.h"
#include "rma/wire.h"

struct request;

/* A buffer as the user gave it. */
struct given_buffer {
    const void *base;
    MPI_Count count;
    MPI_Datatype type;
};

struct given_target {
    int rank;
    MPI_Aint disp;
    MPI_Count count;
    MPI_Datatype type;
    MPI_Win win;
};

/* `request` is NULL except in the request-based calls. None of these waits for another rank. */
int access_put(struct given_buffer origin, struct given_target target, MPI_Request *request);
int access_get(struct given_buffer result, struct given_target target, MPI_Request *request);
int access_accumulate(struct given_buffer origin, struct given_target target, MPI_Op op, MPI_Request *request);
int access_get_accumulate(struct given_buffer origin, struct given_buffer result, struct given_target target, MPI_Op op,
                          MPI_Request *request);

/* These two take one element of the target's type. */
int access_fetch_and_op(const void *origin, void *result, struct given_target target, MPI_Op op);
int access_compare_and_swap(const void *origin, const void *compare, void *result, struct given_target target);
