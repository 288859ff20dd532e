/* Raising on a session, for its own calls and for those of its send buffer. */
#pragma once

#include "api/raise.h"
#include "comm/session.h"

/* An invalid handle sends the error to the caller's MPI_COMM_SELF. */
int finish_on_session(MPI_Session handle, const char *call, int code);

#define ON_SESSION(session, work) finish_on_session(session, CALL_NAME, WATCHED(work))
