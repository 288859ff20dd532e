/* Starting and stopping the library, for MPI_Init and for sessions. */
#pragma once

#include "comm/comm.h"

enum world_state { WORLD_UNBORN, WORLD_RUNNING, WORLD_FINALIZED };

/* Any thread may ask at any time. */
enum world_state world_state(void);
bool world_is_main_thread(void);
bool library_is_running(void);

/* MPI_SUCCESS while the library runs, or else an error that says which call is missing. */
int library_require(void);
int world_require(void); /* the same for what needs MPI_Init itself */

int world_start(void);
int world_stop(void);

/* A session starts the library if need be. It then runs until the process exits. */
int library_start_for_session(void);
void library_end_session(void);

/* Every process in order, while the library runs. The caller gets no reference. */
struct roster *roster_of_world(void);
