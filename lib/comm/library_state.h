/* Whether the library and MPI_COMM_WORLD exist. */
#pragma once

#include <stdbool.h>

enum world_state { WORLD_UNBORN, WORLD_RUNNING, WORLD_FINALIZED };

/* Any thread may ask at any time. */
enum world_state world_state(void);
bool library_is_running(void);

/* MPI_SUCCESS while the library runs, or else an error that says which call is missing. */
int library_require(void);
int world_require(void); /* the same for what needs MPI_Init itself */

/* For lifetime.c. */
void world_set_state(enum world_state next);
void library_set_running(bool is_running);
