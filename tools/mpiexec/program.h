/* Finding a part's program, and telling which MPI it was built for. */
#pragma once

#include "job.h"

/* By -path, by PATH, in the part's folder and in ours. NULL if there is none; the caller frees it. */
char *program_find(const struct part *part, const char *name);

/* Makes the part's folder absolute, and fills in its executable and its ABI. Refuses an ABI that is not served. */
void program_prepare(struct part *part);

/* The caller frees it. Links stay, since a program may go by the name that it was called by. */
char *absolute_path(const char *path);
