/* Stands between UCX and the library in a job of our own. Before an active message is delivered, forked copies of the
 * process each get it with one thing changed. A copy may take it, or end with a message of Weft's; it may not crash.
 * The copies reach no socket, and the process itself gets each message whole, so it comes to every state of a protocol.
 */
#pragma once

#include "harness.h"

/* From now on, the first few packets of each kind are tried with that many changes each. */
void fuzzer_start(uint64_t seed, int changes);
void fuzzer_stop(void);

/* Lets packets of the kinds that have had their share be tried again. */
void fuzzer_next_scene(const char *name);

/* A copy ends here, since the program would go on with wrong data. The process checks that the call succeeded. */
void fuzzer_after_call(int error);

struct fuzzer_tally {
    uint64_t kinds; /* a bit for each kind of packet that has come */
    int taken;
    int refused;
    int crashed;
    int with_wrong_key;
};

extern struct fuzzer_tally fuzzer_tally;
