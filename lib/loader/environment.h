/* The variables that the host is started with, and those that each rank gets. */
#pragma once

#include "loader/rank.h"

/* Takes what is meant for the host out of the environment, and gives it to the caller; or gives NULL. */
char *environment_take(const char *name);

/* Gives LD_PRELOAD the value that it would have had without thread ranks. */
void environment_restore_preload(const struct origin *origin);

/* Sets a variable for MPI's start alone, unless the user has. */
void environment_suggest(const char *name, int value);

/* The process's variables, with the rank's own numbers. `preload` comes last: the dynamic linker takes the last value
 * of a variable, and the rank then cuts it off. */
char **environment_of_rank(const struct rank *rank, int world_size, const char *preload);
void environment_free(char **environment);
