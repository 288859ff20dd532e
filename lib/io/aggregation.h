/* Two-phase access: the ranks' small pieces meet at a few aggregators, which make large system calls.
 *
 * The file is cut into aligned domains, dealt round the aggregators. In each round every aggregator has one domain: the
 * ranks tell each other what they have for it, and then send or receive that. */
#pragma once

#include "io/file.h"

/* Collective, and fails on all ranks if it does on one. Every rank's range must ascend, and lie at or above `low`. */
int transfer_by_aggregators(struct file_transfer *transfer, MPI_Offset low, size_t domain_bytes);
