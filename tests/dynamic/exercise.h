#pragma once

#include "harness.h"

/* Both groups call this: large messages, collectives, a window, and who shares memory, over the merged communicator.
 * Returns how many ranks share the caller's. */
int exercise(MPI_Comm between, bool is_high);

/* Arguments that launchers like to change. */
#define AWKWARD_ARGUMENTS                                                                                              \
    "two words", "", ":", "-n", "\"quoted\"", "it's $HOME `id` *", "line\nbreak\n", "\\101", "caf\xc3\xa9"
