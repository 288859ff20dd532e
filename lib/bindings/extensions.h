/* What Weft's own calls need in Fortran. */
#pragma once

#include "bindings/dialect.h"

/* These handles have no numbers in C. */
int number_of_pointer(void *pointer);
void *pointer_of_number(int number);

static inline MPIX_Endpoint Endpoint_in(int number)
{
    return pointer_of_number(number);
}

static inline int Endpoint_out(MPIX_Endpoint endpoint)
{
    return number_of_pointer(endpoint);
}

static inline MPIX_Schedule Schedule_in(int number)
{
    return pointer_of_number(number);
}

static inline int Schedule_out(MPIX_Schedule schedule)
{
    return number_of_pointer(schedule);
}

int register_step(MPI_Request request, MPI_Comm comm, void *step, void *state);
int add_schedule_call(MPIX_Schedule schedule, void *function, void *state);
int continue_one(MPI_Request *request, void *callback, void *state, int flags, MPI_Status *status, MPI_Request set);
int continue_all(int count, MPI_Request requests[], void *callback, void *state, int flags, MPI_Status statuses[],
                 MPI_Request set);
