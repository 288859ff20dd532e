/* The ranks by which the profile and the trace name endpoints: thread ranks where there are any, and else processes. */
#pragma once

#include "fifo/address.h"

/* Negative in another job. */
int watched_rank_at(address_t address);
int watched_rank_count(void);
