/* Making sure that what was sent has arrived, and saying goodbye; see liveness.h. */
#pragma once

#include "net/worker.h"

/* Appends to `flushes` one for each of the worker's connections. */
void worker_flush(struct worker *worker, struct list *flushes);

/* Says all that are owed, from the first FIFO to the first, which is always polled. Appends a flush for each. */
void goodbyes_say(struct list *flushes);

/* Drops those whose data has arrived or whose process is gone, and returns whether that was all. */
bool flushes_are_over(struct list *flushes);

int greetings_listen(struct worker *worker);
