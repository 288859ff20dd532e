/* Collective access in two phases: the ranks' small pieces meet at a few aggregators, which make large system calls.
 *
 * The file is cut into aligned frames, dealt round the aggregators. In each round every aggregator has one frame: the
 * ranks tell each other what they have for it, and then send or receive that. */
#pragma once

#include "io/passage.h"

/* Collective, and fails on all ranks if it does on one, as it does before anything moves if `own_error` is one.
 * Where aggregating would not pay it moves nothing, and leaves *has_moved false on all ranks. */
int passage_aggregate(struct passage *passage, int own_error, bool *has_moved);
