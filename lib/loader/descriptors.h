/* Each rank has a table of descriptors to itself, but Weft and UCX use theirs from any thread. So theirs are numbers in
 * the host's table, and the functions that take one are replaced: on a rank's thread they use a copy, which the rank
 * borrows at its first use. What they open there is given to the host. 0, 1 and 2 always mean the caller's own. */
#pragma once

void descriptors_start(void);
