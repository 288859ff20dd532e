/* Each rank writes to pipes of its own, as it would under a launcher, and the host passes on whole lines. */
#pragma once

#include "loader/rank.h"

/* The host's ends of the pipes lie below this number. */
int output_descriptors_end(int rank_count);

void output_start(int rank_count);

/* Gives the descriptors that become a rank's 1 and 2, for the caller to close; -1 where the process's own is closed. */
void output_open(int descriptors[2]);

/* Passes on all that the ranks have written, ends of lines or not. It uses no lock that a dead rank could hold. */
void output_drain(void);
