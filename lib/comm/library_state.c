#include "comm/library_state.h"

#include "base/error.h"

static _Atomic enum world_state state;
static _Atomic bool running;

void world_set_state(enum world_state next)
{
    atomic_store(&state, next);
}

void library_set_running(bool is_running)
{
    atomic_store(&running, is_running);
}

enum world_state world_state(void)
{
    return atomic_load(&state);
}

bool library_is_running(void)
{
    return atomic_load(&running);
}

static int error_outside_world(void)
{
    if (world_state() == WORLD_FINALIZED)
        return fail(MPI_ERR_OTHER, "called after MPI_Finalize; move the call before it");
    return fail(MPI_ERR_OTHER, "called before MPI_Init; call MPI_Init or MPIX_Init_endpoints first");
}

int library_require(void)
{
    return library_is_running() ? MPI_SUCCESS : error_outside_world();
}

int world_require(void)
{
    return world_state() == WORLD_RUNNING ? MPI_SUCCESS : error_outside_world();
}
