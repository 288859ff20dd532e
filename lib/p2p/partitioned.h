/* Partitioned requests: one message that leaves piece by piece, as its partitions become ready. */
#pragma once

#include "endpoint/request.h"

/* With the lock. Gives an inactive persistent request, which pairs with the other side's in the order made.
 * `whole` is all the partitions, and `rank` may be MPI_PROC_NULL. */
int partitioned_prepare(struct comm_core *comm, int rank, int tag, const struct buffer *whole, int partitions,
                        bool sending, struct request **made);

/* `count` partitions: those in `list`, or if that is NULL, the ones from `first` on. */
struct partition_choice {
    const int *list;
    int first;
    long count;
};

/* These two hold no lock, and any number of threads may call them. If one partition is refused, none is marked. */
int partitioned_mark_ready(struct request *request, struct partition_choice choice);
int partitioned_has_arrived(struct request *request, int partition, bool *arrived);
