/* Puts, gets and accumulates. A call that has a shortcut tries it first. */
#include "api/window.h"
#include "rma/shortcut.h"

/* The arguments by the standard's names, which all of these calls share. */
#define ORIGIN ((struct given_buffer){origin_addr, origin_count, origin_datatype})
#define RESULT ((struct given_buffer){result_addr, result_count, result_datatype})
#define TARGET ((struct given_target){target_rank, target_disp, target_count, target_datatype, win})
#define ONE_ELEMENT ((struct given_target){target_rank, target_disp, 1, datatype, win})

static int clear_request(MPI_Request *request)
{
    REQUIRE_POINTER(request);
    *request = MPI_REQUEST_NULL;
    return MPI_SUCCESS;
}

int PMPI_Put(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
             MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    if (!watching() && likely(shortcut_put(ORIGIN, TARGET)))
        return MPI_SUCCESS;
    return ON_WIN(win, access_put(ORIGIN, TARGET, NULL));
}

int PMPI_Get(void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
             int target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    if (!watching() && likely(shortcut_get(ORIGIN, TARGET)))
        return MPI_SUCCESS;
    return ON_WIN(win, access_get(ORIGIN, TARGET, NULL));
}

int PMPI_Accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
                    MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win)
{
    if (!watching() && shortcut_add(ORIGIN, TARGET, op))
        return MPI_SUCCESS;
    return ON_WIN(win, access_accumulate(ORIGIN, TARGET, op, NULL));
}

int PMPI_Get_accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, void *result_addr,
                        int result_count, MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp,
                        int target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win)
{
    return ON_WIN(win, access_get_accumulate(ORIGIN, RESULT, TARGET, op, NULL));
}

int PMPI_Fetch_and_op(const void *origin_addr, void *result_addr, MPI_Datatype datatype, int target_rank,
                      MPI_Aint target_disp, MPI_Op op, MPI_Win win)
{
    if (!watching() && likely(shortcut_fetch_add(origin_addr, result_addr, ONE_ELEMENT, op)))
        return MPI_SUCCESS;
    return ON_WIN(win, access_fetch_and_op(origin_addr, result_addr, ONE_ELEMENT, op));
}

int PMPI_Compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr, MPI_Datatype datatype,
                          int target_rank, MPI_Aint target_disp, MPI_Win win)
{
    return ON_WIN(win, access_compare_and_swap(origin_addr, compare_addr, result_addr, ONE_ELEMENT));
}

int PMPI_Rput(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
              MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request)
{
    TRY(ON_WIN(win, clear_request(request)));
    return ON_WIN(win, access_put(ORIGIN, TARGET, request));
}

int PMPI_Rget(void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
              int target_count, MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request)
{
    TRY(ON_WIN(win, clear_request(request)));
    return ON_WIN(win, access_get(ORIGIN, TARGET, request));
}

int PMPI_Raccumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
                     MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win,
                     MPI_Request *request)
{
    TRY(ON_WIN(win, clear_request(request)));
    return ON_WIN(win, access_accumulate(ORIGIN, TARGET, op, request));
}

int PMPI_Rget_accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, void *result_addr,
                         int result_count, MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp,
                         int target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request)
{
    TRY(ON_WIN(win, clear_request(request)));
    return ON_WIN(win, access_get_accumulate(ORIGIN, RESULT, TARGET, op, request));
}

#include "large_forms/one_sided.h"
