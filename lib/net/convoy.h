/* Over TCP a write costs far more than a short batch, and a rank under the scheduler is often followed by others that
 * send to the same process. Their batches then travel as one convoy, which leaves when no more ranks are ready.
 *
 * Convoys go between two further workers, one in each process, so that no rank's traffic depends on another rank. The
 * helper receives them, and hands each batch to the worker that it is for. Any thread may call these. */
#pragma once

#include "net/batch.h"

enum { NO_CONVOYS = -1 };

/* Whether this process needs that worker. */
bool convoys_are_possible(void);

/* The first takes the worker over, and the second is for the end, once the helper has stopped. */
int convoys_open(struct worker *worker);
void convoys_close(void);

/* For the owner of `from`. Takes a copy, or returns false if the batch should go by worker_send(). */
bool convoy_join(struct worker *from, address_t to, struct batch_header *batch, size_t bytes);

/* Short batches that ranks have had for the network since a runner last ran out of ready ranks. */
extern _Atomic unsigned batches_in_a_row;
void convoys_send_if_due(void);

/* For every turn, and before every sleep. */
static inline void convoys_attend(void)
{
    if (unlikely(atomic_load(&batches_in_a_row) > 0))
        convoys_send_if_due();
}

/* For the helper, when the worker has an event. */
void convoys_serve(void);
