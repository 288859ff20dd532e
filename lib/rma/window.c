#include "rma/window.h"

int error_bad_window(MPI_Win handle)
{
    if (handle == MPI_WIN_NULL)
        return fail(MPI_ERR_WIN, "the window is MPI_WIN_NULL");
    return fail(MPI_ERR_WIN, "%p is not a window, or it has been freed", (void *)handle);
}

int window_check_rank(const struct window *window, int rank)
{
    if ((rank < 0 || rank >= window->size) && rank != MPI_PROC_NULL)
        return fail(MPI_ERR_RANK, "rank %d is outside 0..%d", rank, window->size - 1);
    return MPI_SUCCESS;
}

static struct window_hints hints_of(struct window *window)
{
    endpoint_lock(window->core.endpoint);
    struct window_hints hints = window->hints;
    endpoint_unlock(window->core.endpoint);
    return hints;
}

int window_set_info(struct window *window, const struct info *info)
{
    struct window_hints hints = hints_of(window);
    size_t alignment = hints.alignment;
    TRY(window_hints_read(info, &hints));
    if (hints.ordered != window->ordered)
        return fail(MPI_ERR_INFO_VALUE, "mpix_ordered was %s when the window was created, and cannot be changed",
                    window->ordered ? "true" : "false");
    hints.alignment = alignment; /* the memory stays where it is */
    endpoint_lock(window->core.endpoint);
    window->hints = hints;
    endpoint_unlock(window->core.endpoint);
    return MPI_SUCCESS;
}

struct info *window_get_info(struct window *window)
{
    struct window_hints hints = hints_of(window);
    return window_hints_report(&hints, window->own.flavor);
}

static int lowest_rank_with_memory(const struct window *window)
{
    for (int rank = 0; rank < window->size; rank++)
        if (window->sites[rank].bytes > 0)
            return rank;
    return 0;
}

struct site window_shared_site(const struct window *window, int rank)
{
    if (rank == MPI_PROC_NULL)
        rank = lowest_rank_with_memory(window);
    const struct site *site = &window->sites[rank];
    /* Only in a contiguous window does an empty part have an address that means something. */
    bool has_address =
        site->bytes > 0 || (window->own.flavor == MPI_WIN_FLAVOR_SHARED && window->placement->contiguous);
    return site->direct && has_address ? *site : (struct site){.disp_unit = site->disp_unit};
}
