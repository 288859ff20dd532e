/* Reductions and error handlers get handles, which must be converted, but no state that could say which function of the
 * user's is meant. So each distinct function gets a small one of ours, for good. */
#pragma once

#include "bindings/dialect.h"

enum callback_kind {
    CALLS_REDUCTION,
    CALLS_ERROR_HANDLER,
    CALLS_EVENT_HANDLER,
    CALLS_REDUCTION_WITH_STATE, /* these two are MPICH's extensions, on which its C++ library stands */
    CALLS_ERROR_HANDLER_WITH_STATE,
};

/* NULL stays NULL. */
void *callback_for(enum callback_kind kind, void *function, void *state);

#define reduction_in(function) callback_for(CALLS_REDUCTION, function, NULL)
#define error_callback_in(function) callback_for(CALLS_ERROR_HANDLER, function, NULL)
#define event_callback_in(function) callback_for(CALLS_EVENT_HANDLER, function, NULL)
