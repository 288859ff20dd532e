/* The part of the loader that lives in each rank, and uses that rank's C library. */
#pragma once

#include "loader/contract.h"

/* NULL until the rank has met the host, and in a child of a fork, which has an address space to itself. */
extern const struct host_calls *host;

/* Makes a function jump to another, for callers that reach it by no symbol, as malloc() does brk(). The rank must have
 * only one thread yet. */
bool divert(void *function, void *replacement);

/* Turns what a bare system call gives into what the C library would. */
long with_errno(long result);

void inside_memory_start(struct rank_link *link, char *const *environment);
void inside_time_start(struct rank_link *link);

/* For a rank that has the kernel watch its processor time. */
void stay_on_own_thread(void);
