/* Making and freeing windows. */
#pragma once

#include "rma/window.h"

struct window_arguments {
    int flavor;
    void *base; /* of a created window */
    MPI_Aint size;
    MPI_Aint disp_unit;
    MPI_Info info;
    int error; /* what the caller has already found wrong */
};

/* Collective over an intracommunicator. If any rank's arguments are wrong, it fails on all. */
int window_create(struct comm *comm, struct window_arguments given, struct window **window);

/* Collective, unless it is refused because an epoch is open. */
int window_free(struct window *window);
