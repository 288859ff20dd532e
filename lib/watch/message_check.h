/* The checker's watch over the buffers that the program's sends and receives own. */
#pragma once

#include "endpoint/request.h"

/* Each returns a finding that has not been told yet, or MPI_SUCCESS. */
int check_overlap(const struct comm_core *comm, const struct buffer *buffer, bool is_send);
int check_give_back_buffer(const struct request *request);

void check_take_buffer(const struct request *request);

/* The program cannot know when a request that it has freed is done with its buffer, and nor can a check. */
void check_forget_buffer(const struct request *request);
