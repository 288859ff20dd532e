/* All sessions and MPI_Init share one running library. A session adds only an error handler and a send buffer. */
#include "comm/session.h"

#include "base/handle_numbers.h"
#include "base/memory.h"
#include "comm/closing.h"
#include "comm/comm.h"
#include "comm/group.h"
#include "comm/lifetime.h"
#include "comm/quarantine.h"
#include "comm/routes.h"
#include "progress/timed_wait.h"

#include <strings.h>

enum { SESSION_MAGIC = 0x53657373 };

const char *const pset_names[PSET_COUNT] = {[PSET_WORLD] = "mpi://WORLD", [PSET_SELF] = "mpi://SELF"};

int session_resolve(MPI_Session handle, struct session **session)
{
    if (handle == MPI_SESSION_NULL)
        return fail(MPI_ERR_SESSION, "the session is MPI_SESSION_NULL");
    if (handle_is_predefined(handle) || ((struct session *)handle)->magic != SESSION_MAGIC)
        return fail(MPI_ERR_SESSION, "the handle %#zx is not a session, or it was finalized", (size_t)handle);
    *session = (struct session *)handle;
    return MPI_SUCCESS;
}

int session_create(const struct info *hints, MPI_Errhandler errhandler, struct session **session)
{
    static const char *const levels[] = {"MPI_THREAD_SINGLE", "MPI_THREAD_FUNNELED", "MPI_THREAD_SERIALIZED",
                                         "MPI_THREAD_MULTIPLE", NULL};
    enum { LEVEL_MULTIPLE = 3 };
    int level = 0; /* the highest is always provided */
    TRY(info_get_choice(hints, "thread_level", levels, &level));
    if (level == LEVEL_MULTIPLE)
        routes_enable();
    TRY(library_start_for_session());
    *session = allocate_zeroed(1, sizeof **session);
    (*session)->magic = SESSION_MAGIC;
    errhandler_slot_init(&(*session)->errhandler, errhandler);
    return MPI_SUCCESS;
}

static bool sends_have_left(void *session)
{
    return atomic_load(&((struct session *)session)->unwatched_sends) == 0;
}

void session_free(struct session *session)
{
    comms_close_session(session);
    wait_polling(endpoint_of_caller(), sends_have_left, session, NO_DEADLINE); /* some may be other endpoints' */
    if (session->send_buffer)
        session->send_buffer->destroy(session->send_buffer);
    errhandler_slot_clear(&session->errhandler);
    handle_forget(&session->number);
    *session = (struct session){0};
    quarantine(session);
    library_end_session();
}

struct info *session_hints(void)
{
    struct info *hints = info_create();
    info_set(hints, "thread_level", "MPI_THREAD_MULTIPLE");
    info_set_memory_kinds(hints);
    return hints;
}

int pset_find(const char *name, enum process_set *set)
{
    TRY(require_argument(name, "pset_name"));
    for (*set = 0; *set < PSET_COUNT; ++*set)
        if (strcasecmp(name, pset_names[*set]) == 0)
            return MPI_SUCCESS;
    return fail(MPI_ERR_ARG, "there is no process set \"%.128s\"; there are %s and %s", name, pset_names[PSET_WORLD],
                pset_names[PSET_SELF]);
}

static struct roster *world_of_caller(void)
{
    return thread_world_rank() ? thread_world_rank()->everyone->local : roster_of_world();
}

int pset_size(enum process_set set)
{
    return set == PSET_WORLD ? world_of_caller()->size : 1;
}

MPI_Group pset_group(enum process_set set, struct session *session)
{
    struct endpoint *process = thread_world_rank() ? thread_world_rank() : endpoint_at(0);
    struct roster *members = set == PSET_WORLD ? roster_retain(world_of_caller()) : roster_of(&process->address, 1);
    MPI_Group group = group_new(members, process, session);
    roster_release(members);
    return group;
}

void comm_join_session(struct comm *comm, struct session *session)
{
    comm->session = session;
    if (session)
        comm->core.unwatched_sends = &session->unwatched_sends;
}
