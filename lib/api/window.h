/* Raising on a window, as raise.h does on a communicator. */
#pragma once

#include "api/raise.h"
#include "rma/window.h"

/* An invalid handle sends the error to the caller's MPI_COMM_SELF. */
COLD int raise_on_window(MPI_Win win, const char *call, int code);

static ALWAYS_INLINE int finish_on_window(MPI_Win win, const char *call, int code)
{
    return likely(code == MPI_SUCCESS) ? MPI_SUCCESS : raise_on_window(win, call, code);
}

#define ON_WIN(win, work) finish_on_window(win, CALL_NAME, WATCHED(work))
