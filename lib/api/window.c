/* Making, freeing and describing windows. */
#include "api/window.h"

#include "comm/group.h"
#include "rma/attachments.h"
#include "rma/creation.h"
#include "rma/late_copies.h"

#include <limits.h>
#include <string.h>

int raise_on_window(MPI_Win win, const char *call, int code)
{
    return raise_on_core(window_is_valid(win) ? &((struct window *)win)->core : NULL, call, code);
}

static int check_results(int flavor, const void *baseptr, const MPI_Win *win)
{
    REQUIRE_POINTER(win);
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE || flavor == MPI_WIN_FLAVOR_SHARED)
        REQUIRE_POINTER(baseptr);
    return MPI_SUCCESS;
}

static int create(struct window_arguments given, MPI_Comm handle, void *baseptr, MPI_Win *win)
{
    struct comm *comm;
    struct window *window;
    if (win)
        *win = MPI_WIN_NULL;
    TRY(comm_resolve_intra(handle, &comm));
    given.error = check_results(given.flavor, baseptr, win);
    TRY(window_create(comm, given, &window));
    if (baseptr)
        memcpy(baseptr, &window->own.base, sizeof window->own.base);
    if (win)
        *win = window_handle(window);
    return MPI_SUCCESS;
}

int PMPI_Win_create(void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    struct window_arguments given = {MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info, MPI_SUCCESS};
    return ON_COMM(comm, BLOCKING(create(given, comm, NULL, win)));
}

int PMPI_Win_create_c(void *base, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    struct window_arguments given = {MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info, MPI_SUCCESS};
    return ON_COMM(comm, BLOCKING(create(given, comm, NULL, win)));
}

int PMPI_Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr, MPI_Win *win)
{
    struct window_arguments given = {MPI_WIN_FLAVOR_ALLOCATE, NULL, size, disp_unit, info, MPI_SUCCESS};
    return ON_COMM(comm, BLOCKING(create(given, comm, baseptr, win)));
}

int PMPI_Win_allocate_c(MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr, MPI_Win *win)
{
    struct window_arguments given = {MPI_WIN_FLAVOR_ALLOCATE, NULL, size, disp_unit, info, MPI_SUCCESS};
    return ON_COMM(comm, BLOCKING(create(given, comm, baseptr, win)));
}

int PMPI_Win_allocate_shared(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr, MPI_Win *win)
{
    struct window_arguments given = {MPI_WIN_FLAVOR_SHARED, NULL, size, disp_unit, info, MPI_SUCCESS};
    return ON_COMM(comm, BLOCKING(create(given, comm, baseptr, win)));
}

int PMPI_Win_allocate_shared_c(MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
                               MPI_Win *win)
{
    struct window_arguments given = {MPI_WIN_FLAVOR_SHARED, NULL, size, disp_unit, info, MPI_SUCCESS};
    return ON_COMM(comm, BLOCKING(create(given, comm, baseptr, win)));
}

int PMPI_Win_create_dynamic(MPI_Info info, MPI_Comm comm, MPI_Win *win)
{
    struct window_arguments given = {MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1, info, MPI_SUCCESS};
    return ON_COMM(comm, BLOCKING(create(given, comm, NULL, win)));
}

static int free_window(MPI_Win *win)
{
    REQUIRE_POINTER(win);
    struct window *window;
    TRY(window_resolve(*win, &window));
    if (job_is_seeded()) /* a faulty program may have left a put open */
        late_copies_land(window);
    TRY(window_free(window));
    *win = MPI_WIN_NULL;
    return MPI_SUCCESS;
}

int PMPI_Win_free(MPI_Win *win)
{
    MPI_Win freed = win ? *win : MPI_WIN_NULL;
    return ON_WIN(freed, BLOCKING(free_window(win)));
}

static int resolve_dynamic(MPI_Win win, struct window **window)
{
    TRY(window_resolve(win, window));
    if ((*window)->own.flavor != MPI_WIN_FLAVOR_DYNAMIC)
        return fail(MPI_ERR_RMA_FLAVOR, "the window was not made by MPI_Win_create_dynamic");
    return MPI_SUCCESS;
}

static int attach(MPI_Win win, const void *base, MPI_Aint size)
{
    struct window *window;
    TRY(resolve_dynamic(win, &window));
    if (size < 0)
        return fail(MPI_ERR_SIZE, "the size is %td, and must not be negative", size);
    if (!base && size > 0)
        return fail(MPI_ERR_ARG, "the base is NULL, but the size is %td", size);
    return attachments_attach(window->control, (uintptr_t)base, (size_t)size);
}

int PMPI_Win_attach(MPI_Win win, void *base, MPI_Aint size)
{
    return ON_WIN(win, attach(win, base, size));
}

static int detach(MPI_Win win, const void *base)
{
    struct window *window;
    TRY(resolve_dynamic(win, &window));
    return attachments_detach(window->control, (uintptr_t)base);
}

int PMPI_Win_detach(MPI_Win win, const void *base)
{
    return ON_WIN(win, detach(win, base));
}

static int query(MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *disp_unit, void *baseptr)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    TRY(window_check_rank(window, rank));
    REQUIRE_POINTER(size);
    REQUIRE_POINTER(disp_unit);
    REQUIRE_POINTER(baseptr);
    struct site site = window_shared_site(window, rank);
    void *base = (void *)site.base;
    *size = (MPI_Aint)site.bytes;
    *disp_unit = (MPI_Aint)site.disp_unit;
    memcpy(baseptr, &base, sizeof base);
    return MPI_SUCCESS;
}

static int query_as_int(MPI_Win win, int rank, MPI_Aint *size, int *disp_unit, void *baseptr)
{
    MPI_Aint unit;
    REQUIRE_POINTER(disp_unit);
    TRY(query(win, rank, size, &unit, baseptr));
    if (unit > INT_MAX)
        return fail(MPI_ERR_VALUE_TOO_LARGE, "the displacement unit %td is above %d; use the _c call", unit, INT_MAX);
    *disp_unit = (int)unit;
    return MPI_SUCCESS;
}

int PMPI_Win_shared_query(MPI_Win win, int rank, MPI_Aint *size, int *disp_unit, void *baseptr)
{
    return ON_WIN(win, query_as_int(win, rank, size, disp_unit, baseptr));
}

int PMPI_Win_shared_query_c(MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *disp_unit, void *baseptr)
{
    return ON_WIN(win, query(win, rank, size, disp_unit, baseptr));
}

static int get_group(MPI_Win win, MPI_Group *group)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    REQUIRE_POINTER(group);
    *group = group_new(window->core.local, comm_core_home(&window->core), window->session);
    return MPI_SUCCESS;
}

int PMPI_Win_get_group(MPI_Win win, MPI_Group *group)
{
    return ON_WIN(win, get_group(win, group));
}

static int set_info(MPI_Win win, MPI_Info info)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    struct info *hints;
    TRY(info_resolve(info, &hints));
    return window_set_info(window, hints);
}

int PMPI_Win_set_info(MPI_Win win, MPI_Info info)
{
    return ON_WIN(win, set_info(win, info));
}

static int get_info(MPI_Win win, MPI_Info *info_used)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    REQUIRE_POINTER(info_used);
    *info_used = info_handle(window_get_info(window));
    return MPI_SUCCESS;
}

int PMPI_Win_get_info(MPI_Win win, MPI_Info *info_used)
{
    return ON_WIN(win, get_info(win, info_used));
}

static int set_name(MPI_Win win, const char *win_name)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    REQUIRE_POINTER(win_name);
    comm_core_set_name(&window->core, win_name);
    return MPI_SUCCESS;
}

int PMPI_Win_set_name(MPI_Win win, const char *win_name)
{
    return ON_WIN(win, set_name(win, win_name));
}

static int get_name(MPI_Win win, char *win_name, int *resultlen)
{
    REQUIRE_POINTER(win_name);
    REQUIRE_POINTER(resultlen);
    if (win == MPI_WIN_NULL) {
        *resultlen = (int)(stpcpy(win_name, "MPI_WIN_NULL") - win_name);
        return MPI_SUCCESS;
    }
    struct window *window;
    TRY(window_resolve(win, &window));
    *resultlen = comm_core_get_name(&window->core, win_name);
    return MPI_SUCCESS;
}

int PMPI_Win_get_name(MPI_Win win, char *win_name, int *resultlen)
{
    return ON_WIN(win, get_name(win, win_name, resultlen));
}

static int set_attr(MPI_Win win, int keyval, void *value)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    return attribute_set(window_attribute_holder(window), keyval, value);
}

int PMPI_Win_set_attr(MPI_Win win, int win_keyval, void *attribute_val)
{
    return ON_WIN(win, set_attr(win, win_keyval, attribute_val));
}

static int get_attr(MPI_Win win, int keyval, void *attribute_val, int *flag)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    void *value;
    switch (keyval) {
    case MPI_WIN_BASE:
        value = window->own.base;
        break;
    case MPI_WIN_SIZE:
        value = &window->own.size;
        break;
    case MPI_WIN_DISP_UNIT:
        value = &window->own.disp_unit;
        break;
    case MPI_WIN_CREATE_FLAVOR:
        value = &window->own.flavor;
        break;
    case MPI_WIN_MODEL:
        value = &window->own.model;
        break;
    default:
        return attribute_get(window_attribute_holder(window), keyval, attribute_val, flag);
    }
    REQUIRE_POINTER(attribute_val);
    REQUIRE_POINTER(flag);
    memcpy(attribute_val, &value, sizeof value);
    *flag = true;
    return MPI_SUCCESS;
}

int PMPI_Win_get_attr(MPI_Win win, int win_keyval, void *attribute_val, int *flag)
{
    return ON_WIN(win, get_attr(win, win_keyval, attribute_val, flag));
}

static int delete_attr(MPI_Win win, int keyval)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    return attribute_delete(window_attribute_holder(window), keyval);
}

int PMPI_Win_delete_attr(MPI_Win win, int win_keyval)
{
    return ON_WIN(win, delete_attr(win, win_keyval));
}

static int set_errhandler(MPI_Win win, MPI_Errhandler errhandler)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    return errhandler_slot_set(&window->core.errhandler, OBJECT_WIN, errhandler);
}

int PMPI_Win_set_errhandler(MPI_Win win, MPI_Errhandler errhandler)
{
    return ON_WIN(win, set_errhandler(win, errhandler));
}

static int get_errhandler(MPI_Win win, MPI_Errhandler *errhandler)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    REQUIRE_POINTER(errhandler);
    *errhandler = errhandler_slot_get(&window->core.errhandler);
    return MPI_SUCCESS;
}

int PMPI_Win_get_errhandler(MPI_Win win, MPI_Errhandler *errhandler)
{
    return ON_WIN(win, get_errhandler(win, errhandler));
}

static int call_errhandler(MPI_Win win, const char *call, int errorcode)
{
    struct window *window;
    TRY(window_resolve(win, &window));
    raise_on_core(&window->core, call, errorcode);
    return MPI_SUCCESS;
}

int PMPI_Win_call_errhandler(MPI_Win win, int errorcode)
{
    return ON_WIN(win, call_errhandler(win, CALL_NAME, errorcode));
}
