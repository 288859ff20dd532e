/* Puts, gets and accumulates. A call that has a shortcut tries it first. */
#include "api/window.h"
#include "rma/shortcut.h"

static int clear_request(MPI_Request *request)
{
    REQUIRE_POINTER(request);
    *request = MPI_REQUEST_NULL;
    return MPI_SUCCESS;
}

static int start_put(struct given_buffer origin, struct given_target target, MPI_Request *request)
{
    TRY(clear_request(request));
    return access_put(origin, target, request);
}

static int start_get(struct given_buffer origin, struct given_target target, MPI_Request *request)
{
    TRY(clear_request(request));
    return access_get(origin, target, request);
}

static int start_accumulate(struct given_buffer origin, struct given_target target, MPI_Op op, MPI_Request *request)
{
    TRY(clear_request(request));
    return access_accumulate(origin, target, op, request);
}

static int start_get_accumulate(struct given_buffer origin, struct given_buffer result, struct given_target target,
                                MPI_Op op, MPI_Request *request)
{
    TRY(clear_request(request));
    return access_get_accumulate(origin, result, target, op, request);
}

int PMPI_Put(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
             MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    if (!watching() && likely(shortcut_put(origin, target)))
        return MPI_SUCCESS;
    return ON_WIN(win, access_put(origin, target, NULL));
}

int PMPI_Put_c(const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
               MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    if (!watching() && likely(shortcut_put(origin, target)))
        return MPI_SUCCESS;
    return ON_WIN(win, access_put(origin, target, NULL));
}

int PMPI_Get(void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
             int target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    if (!watching() && likely(shortcut_get(origin, target)))
        return MPI_SUCCESS;
    return ON_WIN(win, access_get(origin, target, NULL));
}

int PMPI_Get_c(void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
               MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    if (!watching() && likely(shortcut_get(origin, target)))
        return MPI_SUCCESS;
    return ON_WIN(win, access_get(origin, target, NULL));
}

int PMPI_Accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
                    MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    if (!watching() && shortcut_add(origin, target, op))
        return MPI_SUCCESS;
    return ON_WIN(win, access_accumulate(origin, target, op, NULL));
}

int PMPI_Accumulate_c(const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
                      MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op,
                      MPI_Win win)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    if (!watching() && shortcut_add(origin, target, op))
        return MPI_SUCCESS;
    return ON_WIN(win, access_accumulate(origin, target, op, NULL));
}

int PMPI_Get_accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, void *result_addr,
                        int result_count, MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp,
                        int target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_buffer result = {result_addr, result_count, result_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    return ON_WIN(win, access_get_accumulate(origin, result, target, op, NULL));
}

int PMPI_Get_accumulate_c(const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
                          void *result_addr, MPI_Count result_count, MPI_Datatype result_datatype, int target_rank,
                          MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op,
                          MPI_Win win)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_buffer result = {result_addr, result_count, result_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    return ON_WIN(win, access_get_accumulate(origin, result, target, op, NULL));
}

int PMPI_Fetch_and_op(const void *origin_addr, void *result_addr, MPI_Datatype datatype, int target_rank,
                      MPI_Aint target_disp, MPI_Op op, MPI_Win win)
{
    struct given_target target = {target_rank, target_disp, 1, datatype, win};
    if (!watching() && likely(shortcut_fetch_add(origin_addr, result_addr, target, op)))
        return MPI_SUCCESS;
    return ON_WIN(win, access_fetch_and_op(origin_addr, result_addr, target, op));
}

int PMPI_Compare_and_swap(const void *origin_addr, const void *compare_addr, void *result_addr, MPI_Datatype datatype,
                          int target_rank, MPI_Aint target_disp, MPI_Win win)
{
    struct given_target target = {target_rank, target_disp, 1, datatype, win};
    return ON_WIN(win, access_compare_and_swap(origin_addr, compare_addr, result_addr, target));
}

int PMPI_Rput(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
              MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    return ON_WIN(win, start_put(origin, target, request));
}

int PMPI_Rput_c(const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
                MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win,
                MPI_Request *request)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    return ON_WIN(win, start_put(origin, target, request));
}

int PMPI_Rget(void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank, MPI_Aint target_disp,
              int target_count, MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    return ON_WIN(win, start_get(origin, target, request));
}

int PMPI_Rget_c(void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
                MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win,
                MPI_Request *request)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    return ON_WIN(win, start_get(origin, target, request));
}

int PMPI_Raccumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
                     MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win,
                     MPI_Request *request)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    return ON_WIN(win, start_accumulate(origin, target, op, request));
}

int PMPI_Raccumulate_c(const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype, int target_rank,
                       MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op,
                       MPI_Win win, MPI_Request *request)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    return ON_WIN(win, start_accumulate(origin, target, op, request));
}

int PMPI_Rget_accumulate(const void *origin_addr, int origin_count, MPI_Datatype origin_datatype, void *result_addr,
                         int result_count, MPI_Datatype result_datatype, int target_rank, MPI_Aint target_disp,
                         int target_count, MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_buffer result = {result_addr, result_count, result_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    return ON_WIN(win, start_get_accumulate(origin, result, target, op, request));
}

int PMPI_Rget_accumulate_c(const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
                           void *result_addr, MPI_Count result_count, MPI_Datatype result_datatype, int target_rank,
                           MPI_Aint target_disp, MPI_Count target_count, MPI_Datatype target_datatype, MPI_Op op,
                           MPI_Win win, MPI_Request *request)
{
    struct given_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct given_buffer result = {result_addr, result_count, result_datatype};
    struct given_target target = {target_rank, target_disp, target_count, target_datatype, win};
    return ON_WIN(win, start_get_accumulate(origin, result, target, op, request));
}
