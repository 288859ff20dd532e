/* What /proc tells about this process, its threads and its relatives. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Under Yama, lets process `other` copy to and from our memory, by admitting the descendants of the nearest ancestor
 * that we share with it and with all who were admitted before. That is the launcher, behind any wrapper scripts. */
void kin_admit(pid_t other);
void kin_admit_no_others(void); /* takes back what other code has admitted since */

/* Whether the program's last thread has exited, and only those of Weft and UCX keep the process alive. */
bool program_has_no_threads(void);

bool kin_is_self_or_ancestor(pid_t other);
