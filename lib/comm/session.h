/* Sessions. They belong to the process. */
#pragma once

#include "base/errhandler.h"
#include "endpoint/extension.h"

struct session {
    struct errhandler_slot errhandler;
    struct extension *send_buffer; /* or NULL; destroyed with the session */
};

int session_resolve(MPI_Session handle, struct session **session);
