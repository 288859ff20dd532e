/* Starting and stopping the library, for MPI_Init and for sessions. */
#pragma once

#include "comm/comm.h"
#include "comm/library_state.h"

bool world_is_main_thread(void); /* any thread may ask at any time */

enum world_state world_state_of_caller(void); /* likewise; with mpix_world=endpoints each rank has its own */
int world_start(void);
int world_stop(void);

/* A session starts the library if need be. It then runs until the process exits. */
int library_start_for_session(void);
void library_end_session(void);

/* Every process in order, while the library runs. The caller gets no reference. */
struct roster *roster_of_world(void);
