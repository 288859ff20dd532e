/* Heeding deaths and revocations in an endpoint's turns, by ending whatever waits in vain; see endpoint/failures.h. */
#pragma once

#include "endpoint/request.h"

/* Before the engine starts. */
void failure_sweep_open(void);

/* With the lock, for an active send or receive: ends it with the error, unless it has been matched. A living receiver
 * may be reading a send's buffer, so that ends only with its answer. Returns whether anything happened. */
bool transfer_withdraw(struct request *transfer, bool is_send, int error);
