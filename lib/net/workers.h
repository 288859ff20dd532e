/* Opening and closing the network: the fabric, and a worker for each FIFO. */
#pragma once

#include "net/liveness.h"
#include "net/worker.h"

int workers_open(int count);
void workers_close(void);

/* Closes its connections to a contact that has ended. */
void worker_forget(struct worker *worker, int process);
