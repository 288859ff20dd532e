/* Reductions and error handlers get handles, which must be converted, but no state that could say which function of the
 * user's is meant. So each distinct function gets a small one of ours, its relay, for good. */
#pragma once

#include "bindings/dialect.h"

enum relay_kind {
    RELAYS_REDUCTION,
    RELAYS_ERROR_HANDLER,
    RELAYS_EVENT_HANDLER,
    RELAYS_REDUCTION_WITH_STATE, /* these two are MPICH's extensions, on which its C++ library stands */
    RELAYS_ERROR_HANDLER_WITH_STATE,
};

/* NULL stays NULL. */
void *relay_for(enum relay_kind kind, enum language language, void *function, void *state);

int create_operation(enum language language, void *function, int commutes, MPI_Op *op);
int create_operation_c(enum language language, void *function, int commutes, MPI_Op *op);
int comm_create_errhandler(enum language language, void *function, MPI_Errhandler *handler);
int file_create_errhandler(enum language language, void *function, MPI_Errhandler *handler);
int session_create_errhandler(enum language language, void *function, MPI_Errhandler *handler);
int win_create_errhandler(enum language language, void *function, MPI_Errhandler *handler);
int register_event_callback(MPI_T_event_registration registration, MPI_T_cb_safety safety, MPI_Info info, void *state,
                            void *function);
