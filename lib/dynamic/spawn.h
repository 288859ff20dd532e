/* Spawning: the root opens a port and starts a job that knows its name, and that job connects in MPI_Init. */
#pragma once

#include "comm/comm.h"

/* They count only at the root. `arguments` may be NULL. */
struct spawn_arguments {
    int count;
    const char *const *commands;
    char **const *arguments;
    const int *most;
    const MPI_Info *infos;
};

/* `codes` gets one for each process asked for, unless it is NULL. */
int comm_spawn(struct comm *parent, int root, struct spawn_arguments given, MPI_Comm *result, int codes[]);
