/* A fingerprint says in a few bits of each message's tag which collective its sender called, with which operation and
 * root. The receiver compares whole tags in any case, so the check costs nothing. */
#pragma once

#include "coll/call.h"

/* Of a call that has been checked. */
int fingerprint_of(const struct comm_core *comm, const struct call *call);

static inline int collective_tag(uint32_t number, int fingerprint)
{
    return (int)(number % COLLECTIVE_NUMBERS) << FINGERPRINT_BITS | fingerprint;
}

/* Says how the fingerprints of two tags differ. */
COLD int error_different_calls(const struct comm_core *comm, int our_tag, int their_rank, int their_tag);
