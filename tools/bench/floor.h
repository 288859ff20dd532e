/* A case's floor: its reads and writes between two ranks with no MPI, in buffers that both can reach, by the quickest
 * of four ways to copy, or else through a bare socket. */
#pragma once

#include "bench.h"

/* In place of the case's own `prepare`, `iterate` and `finish`. */
void floor_prepare(struct run *run);
void floor_prepare_for_tcp(struct run *run);
void floor_iterate(struct run *run, long iterations);
void floor_finish(struct run *run);
