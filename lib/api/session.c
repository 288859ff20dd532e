/* Sessions and their process sets. The calls on a session's send buffer are with the other buffered calls. */
#include "api/session.h"
#include "runtime/foreign_abi.h"

#include <stdio.h>
#include <string.h>

int finish_on_session(MPI_Session handle, const char *call, int code)
{
    if (code == MPI_SUCCESS)
        return MPI_SUCCESS;
    struct session *session;
    if (session_resolve(handle, &session) != MPI_SUCCESS)
        return raise_on_self(call, code);
    return raise_on_slot(&session->errhandler, OBJECT_SESSION, handle, call, code);
}

static int init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session)
{
    REQUIRE_POINTER(session);
    *session = MPI_SESSION_NULL;
    struct info *hints;
    TRY(info_resolve(info, &hints));
    struct session *made;
    TRY(session_create(hints, errhandler, &made));
    *session = (MPI_Session)made;
    return MPI_SUCCESS;
}

/* Its errors go to the handler that it was given, if that is one. */
int PMPI_Session_init(MPI_Info info, MPI_Errhandler errhandler, MPI_Session *session)
{
    TRY(ON_SELF(check_caller_abi(__builtin_return_address(0))));
    TRY(ON_SELF(errhandler_check(errhandler, OBJECT_SESSION)));
    int code = BLOCKING(init(info, errhandler, session));
    if (code == MPI_SUCCESS)
        return MPI_SUCCESS;
    return raise_on_slot(&(struct errhandler_slot){.handle = errhandler}, OBJECT_SESSION, MPI_SESSION_NULL, CALL_NAME,
                         code);
}

static int finalize(MPI_Session *session)
{
    REQUIRE_POINTER(session);
    struct session *found;
    TRY(session_resolve(*session, &found));
    session_free(found);
    *session = MPI_SESSION_NULL;
    return MPI_SUCCESS;
}

int PMPI_Session_finalize(MPI_Session *session)
{
    return ON_SELF(BLOCKING(finalize(session)));
}

static int get_info(MPI_Session handle, MPI_Info *info_used)
{
    struct session *session;
    TRY(session_resolve(handle, &session));
    REQUIRE_POINTER(info_used);
    *info_used = info_handle(session_hints());
    return MPI_SUCCESS;
}

int PMPI_Session_get_info(MPI_Session session, MPI_Info *info_used)
{
    return ON_SESSION(session, get_info(session, info_used));
}

/* No hint changes which process sets there are. */
static int check_query(MPI_Session handle, MPI_Info info)
{
    struct session *session;
    TRY(session_resolve(handle, &session));
    struct info *hints;
    return info_resolve(info, &hints);
}

static int count_psets(MPI_Session session, MPI_Info info, int *npset_names)
{
    TRY(check_query(session, info));
    REQUIRE_POINTER(npset_names);
    *npset_names = PSET_COUNT;
    return MPI_SUCCESS;
}

int PMPI_Session_get_num_psets(MPI_Session session, MPI_Info info, int *npset_names)
{
    return ON_SESSION(session, count_psets(session, info, npset_names));
}

static int get_pset_name(MPI_Session session, MPI_Info info, int n, int *pset_len, char *pset_name)
{
    TRY(check_query(session, info));
    if (n < 0 || n >= PSET_COUNT)
        return fail(MPI_ERR_ARG, "process set %d is outside 0..%d", n, PSET_COUNT - 1);
    REQUIRE_POINTER(pset_len);
    if (*pset_len < 0)
        return fail(MPI_ERR_ARG, "pset_len is %d, and must not be negative", *pset_len);
    if (*pset_len > 0) {
        REQUIRE_POINTER(pset_name);
        snprintf(pset_name, (size_t)*pset_len, "%s", pset_names[n]);
    }
    *pset_len = (int)strlen(pset_names[n]) + 1;
    return MPI_SUCCESS;
}

int PMPI_Session_get_nth_pset(MPI_Session session, MPI_Info info, int n, int *pset_len, char *pset_name)
{
    return ON_SESSION(session, get_pset_name(session, info, n, pset_len, pset_name));
}

static int get_pset_info(MPI_Session handle, const char *pset_name, MPI_Info *info)
{
    struct session *session;
    TRY(session_resolve(handle, &session));
    enum process_set set;
    TRY(pset_find(pset_name, &set));
    REQUIRE_POINTER(info);
    struct info *facts = info_create();
    info_set_number(facts, "mpi_size", pset_size(set));
    *info = info_handle(facts);
    return MPI_SUCCESS;
}

int PMPI_Session_get_pset_info(MPI_Session session, const char *pset_name, MPI_Info *info)
{
    return ON_SESSION(session, get_pset_info(session, pset_name, info));
}

static int make_group(MPI_Session handle, const char *pset_name, MPI_Group *newgroup)
{
    struct session *session;
    TRY(session_resolve(handle, &session));
    REQUIRE_POINTER(newgroup);
    *newgroup = MPI_GROUP_NULL;
    enum process_set set;
    TRY(pset_find(pset_name, &set));
    *newgroup = pset_group(set, session);
    return MPI_SUCCESS;
}

int PMPI_Group_from_session_pset(MPI_Session session, const char *pset_name, MPI_Group *newgroup)
{
    return ON_SESSION(session, make_group(session, pset_name, newgroup));
}

static int set_errhandler(MPI_Session handle, MPI_Errhandler errhandler)
{
    struct session *session;
    TRY(session_resolve(handle, &session));
    return errhandler_slot_set(&session->errhandler, OBJECT_SESSION, errhandler);
}

int PMPI_Session_set_errhandler(MPI_Session session, MPI_Errhandler errhandler)
{
    return ON_SESSION(session, set_errhandler(session, errhandler));
}

static int get_errhandler(MPI_Session handle, MPI_Errhandler *errhandler)
{
    struct session *session;
    TRY(session_resolve(handle, &session));
    REQUIRE_POINTER(errhandler);
    *errhandler = errhandler_slot_get(&session->errhandler);
    return MPI_SUCCESS;
}

int PMPI_Session_get_errhandler(MPI_Session session, MPI_Errhandler *errhandler)
{
    return ON_SESSION(session, get_errhandler(session, errhandler));
}

static int call_errhandler(MPI_Session handle, const char *call, int errorcode)
{
    struct session *session;
    TRY(session_resolve(handle, &session));
    raise_on_slot(&session->errhandler, OBJECT_SESSION, handle, call, errorcode);
    return MPI_SUCCESS;
}

int PMPI_Session_call_errhandler(MPI_Session session, int errorcode)
{
    return ON_SESSION(session, call_errhandler(session, CALL_NAME, errorcode));
}
