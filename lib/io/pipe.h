/* Access in rank order to a pipe or a terminal, which has no offsets to keep the ranks' data apart. Rank 0 makes all
 * the system calls, since a name such as /dev/stdout leads to another pipe on each rank. */
#pragma once

#include "io/file.h"

/* Collective, and fails on all ranks if it does on one, as it does before anything moves if `own_error` is one. */
int transfer_in_rank_order(struct file_transfer *transfer, int own_error);
