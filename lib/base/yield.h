/* Yielding, and learning from it whether anybody else wants the core. No other unit gives the core away.
 *
 * A yield that let someone else run takes longer than one that did not. But a bare one takes ten times as long on some
 * machines as on others, so the kernel is asked now and then which kind a yield was, and that sets the threshold. */
#pragma once

#include "base/compiler.h"

struct yield_gauge {
    uint64_t longest_bare; /* nanoseconds */
    unsigned until_audit;
};

enum yield_outcome {
    YIELD_BARE,
    YIELD_CONTESTED,
    YIELD_LOST_SLICE, /* to someone who does not yield back */
};

/* At the start: so many of the job's own processes share each core with this one, and may each take a slice. */
void yield_expect_rivals(int rivals);

/* *now is the time after it. */
enum yield_outcome yield_core(struct yield_gauge *gauge, uint64_t *now);

void yield_blindly(void);

/* One step of a wait for another thread to leave a short section, which it cannot do while we have its core. *looks
 * starts as 0. A wait for another rank's call belongs in progress/wait.h. */
void yield_to_holder(unsigned *looks);
