/* Every call checks, calls and raises:
 *
 *     int PMPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
 *     {
 *         return ON_COMM(comm, BLOCKING(send_and_wait(buf, count, datatype, dest, tag, comm)));
 *     }
 *
 * A plain function does the checks and the work, returns early on an error, and serves the call's _c form too.
 * Raising puts the call's name into the message, runs the object's error handler and returns the code.
 *
 * ON_COMM, its like and BLOCKING are macros because they need the name and the caller of the enclosing function. */
#pragma once

#include "base/hooks.h"
#include "comm/comm.h"
#include "p2p/blame.h"

/* The name that the user called: that of the enclosing PMPI_ function, less its P. */
#define CALL_NAME (&__func__[1])

/* An invalid handle sends the error to the caller's MPI_COMM_SELF, and without one it is fatal. */
COLD int raise_on_comm(MPI_Comm comm, const char *call, int code);
COLD int raise_on_self(const char *call, int code);
/* `core` is a communicator's or a window's, or NULL. */
COLD int raise_on_core(struct comm_core *core, const char *call, int code);
COLD int raise_on_blamed(struct blame *blame, const char *call, int code);
COLD int raise_on_slot(const struct errhandler_slot *slot, enum object_kind kind, void *handle, const char *call,
                       int code);

static ALWAYS_INLINE int finish_on_comm(MPI_Comm comm, const char *call, int code)
{
    return likely(code == MPI_SUCCESS) ? MPI_SUCCESS : raise_on_comm(comm, call, code);
}

static ALWAYS_INLINE int finish_on_self(const char *call, int code)
{
    return likely(code == MPI_SUCCESS) ? MPI_SUCCESS : raise_on_self(call, code);
}

static ALWAYS_INLINE int finish_on_blamed(struct blame *blame, const char *call, int code)
{
    return likely(code == MPI_SUCCESS) ? MPI_SUCCESS : raise_on_blamed(blame, call, code);
}

/* Goes around the work of every call, and records it for a profile. The work stands twice, so that an ordinary call
 * asks only once. */
#define WATCHED(work)                                                                                                  \
    __extension__({                                                                                                    \
        int watched_code;                                                                                              \
        if (watching()) {                                                                                              \
            watch_enter_call(CALL_NAME, __builtin_return_address(0));                                                  \
            watched_code = watch_leave_call(work);                                                                     \
        } else {                                                                                                       \
            watched_code = (work);                                                                                     \
        }                                                                                                              \
        watched_code;                                                                                                  \
    })

#define ON_COMM(comm, work) finish_on_comm(comm, CALL_NAME, WATCHED(work))
#define ON_BLAMED(blame, work) finish_on_blamed(blame, CALL_NAME, WATCHED(work))
#define ON_SELF(work) finish_on_self(CALL_NAME, WATCHED(work))

static ALWAYS_INLINE bool may_block(const char *call)
{
    struct thread *self = thread_self();
    self->call = call;
    return likely(!self->stepping);
}

COLD int error_blocking_in_step(void);

/* Goes around all work that may wait for another rank: refuses it in a step, and names the call for `weft why`. */
#define BLOCKING(work) (may_block(CALL_NAME) ? (work) : error_blocking_in_step())
