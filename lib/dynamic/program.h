/* What one command of a spawn comes to, once its info has been read and its executable found. */
#pragma once

#include "runtime/launcher.h"

/* Whether it succeeds or not, the caller clears the program. `arguments` may be NULL. */
int program_describe(const char *command, char *const arguments[], int most, MPI_Info handle, struct program *program);
void program_clear(struct program *program);

/* Lists of text that end in NULL, and own it. NULL is the empty one. */
void words_add(char ***words, const char *word);
void words_free(char **words);

/* The variables of this process, less those by which a launcher speaks to it. */
char **inherited_environment(void);
