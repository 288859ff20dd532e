/* Creation takes three collectives: the ranks' terms, the keys of the nodes' segments, and the outcome, which also
 * tells each rank that the others are ready for its packets. */
#include "rma/creation.h"

#include "base/memory.h"
#include "coll/collective.h"
#include "comm/quarantine.h"
#include "comm/rank_table.h"
#include "endpoint/failures.h"
#include "fifo/heap.h"
#include "net/fabric.h"
#include "progress/wait.h"
#include "rma/attachments.h"
#include "rma/epoch.h"
#include "rma/lock.h"
#include "rma/rdma.h"
#include "rma/rma_peer.h"
#include "rma/service.h"
#include "runtime/job.h"

#include <limits.h>

static int check_arguments(struct window_arguments given, struct window_hints *hints)
{
    TRY(given.error);
    if (given.size < 0)
        return fail(MPI_ERR_SIZE, "the window's size is %td, and must not be negative", given.size);
    if (given.disp_unit <= 0)
        return fail(MPI_ERR_DISP, "the displacement unit is %td, and must be at least 1", given.disp_unit);
    if (given.flavor == MPI_WIN_FLAVOR_CREATE && !given.base && given.size > 0)
        return fail(MPI_ERR_ARG, "the base is NULL, but the size is %td", given.size);
    struct info *info;
    TRY(info_resolve(given.info, &info));
    return window_hints_read(info, hints);
}

/* Every rank comes to the same conclusion. */
static int check_terms(const struct window_terms terms[], const struct roster *roster)
{
    for (int rank = 0; rank < roster->size; rank++)
        if (terms[rank].error_class != MPI_SUCCESS)
            return fail(terms[rank].error_class, "the arguments of rank %d are wrong, so no window was made", rank);
    uint64_t first_node = job_node_of(address_process(roster->addresses[0]));
    for (int rank = 1; rank < roster->size; rank++) {
        if (terms[rank].flavor != terms[0].flavor)
            return fail(MPI_ERR_NOT_SAME, "ranks 0 and %d are making different flavours of window", rank);
        if (terms[rank].ordered != terms[0].ordered)
            return fail(MPI_ERR_NOT_SAME, "mpix_ordered is %s on rank 0 but %s on rank %d",
                        terms[0].ordered ? "true" : "false", terms[rank].ordered ? "true" : "false", rank);
        if (terms[0].flavor == MPI_WIN_FLAVOR_SHARED &&
            job_node_of(address_process(roster->addresses[rank])) != first_node)
            return fail(MPI_ERR_RMA_SHARED,
                        "ranks 0 and %d share no memory; split the communicator with MPI_COMM_TYPE_SHARED", rank);
    }
    return MPI_SUCCESS;
}

static int agree_on_placement(struct comm_core *comm, struct window_arguments given, struct window_hints *hints,
                              struct placement **placement)
{
    int own_error = check_arguments(given, hints);
    struct window_terms own = {.context = comm->rank == 0 ? context_mint() : 0,
                               .base = (uintptr_t)given.base,
                               .bytes = (uint64_t)given.size,
                               .disp_unit = (uint64_t)given.disp_unit,
                               .alignment = hints->alignment,
                               .error_class = error_class_of(own_error),
                               .flavor = (int16_t)given.flavor,
                               .ordered = hints->ordered,
                               .noncontiguous = hints->noncontiguous,
                               .takes_rdma = fabric.reaches_memory,
                               .is_in_heap =
                                   given.flavor == MPI_WIN_FLAVOR_CREATE && heap_holds(given.base, (size_t)given.size),
                               .route = route_vote_of(comm, true)};
    struct rank_table *terms;
    TRY(rank_table_gather(comm, BOTH_SIDES, &own, sizeof own, &terms));
    const struct window_terms *first = rank_table_entry(terms, 0);
    int error = own_error != MPI_SUCCESS ? own_error : check_terms(first, comm->local);
    if (error == MPI_SUCCESS)
        *placement = placement_share(first, comm->local, first->context);
    rank_table_release(terms);
    return error;
}

static int map_segment(struct comm_core *comm, struct placement *placement)
{
    int maker = placement->node_ranks[0];
    struct shared_memory_key own = {0};
    struct rank_table *keys;
    int own_error = comm->rank == maker ? placement_make_segment(placement, &own) : MPI_SUCCESS;
    TRY(rank_table_gather(comm, BOTH_SIDES, &own, sizeof own, &keys));
    struct shared_memory_key key = *(const struct shared_memory_key *)rank_table_entry(keys, maker);
    rank_table_release(keys);
    TRY(own_error);
    if (key.bytes == 0)
        return fail(MPI_ERR_NO_MEM,
                    "rank %d could not get the %zu bytes that the ranks of this node need; "
                    "check its limits on open files, file size and memory (ulimit -n, -f, -v)",
                    maker, placement->segment_bytes);
    return placement_map_segment(placement, key);
}

static int agree_on_outcome(struct comm_core *comm, int own_error)
{
    int own[2] = {error_class_of(own_error), comm->rank}, worst[2];
    struct datatype *pair = datatype_predefined(MPI_2INT);
    TRY(coll_allreduce(comm, BOTH_SIDES, (struct buffer){own, 1, pair}, (struct buffer){worst, 1, pair},
                       op_predefined(MPI_MAXLOC)));
    TRY(own_error);
    if (worst[0] != MPI_SUCCESS)
        return fail(worst[0], "rank %d could not set up the window's memory", worst[1]);
    return MPI_SUCCESS;
}

static void destroy(struct comm_core *core)
{
    struct window *window = CONTAINER_OF(core, struct window, core);
    targets_destroy(window);
    table_clear(&window->searches_passed_on);
    free(window->started);
    attachments_clear(window->control);
    placement_release(window->placement);
    quarantine(window);
}

static bool sweep_windows(struct endpoint *endpoint, const struct table *windows)
{
    size_t cursor = 0;
    for (struct window *window; (window = table_next(windows, &cursor));)
        if (comm_core_has_settled_death(&window->core))
            lock_refuse_remote_waiters(window);
    return origin_end_lost_operations(endpoint);
}

static struct window *open_window(const struct comm *parent, struct placement *placement,
                                  const struct window_hints *hints)
{
    const struct comm_core *comm = &parent->core;
    struct window *window = allocate_lines(sizeof *window);
    const struct site *site = &placement->sites[comm->rank];
    comm_core_init(&window->core, comm_core_home(comm), placement->context, comm->local, NULL);
    route_take(&window->core, placement->route);
    window->core.kind = OBJECT_WIN;
    window->core.handle = window;
    window->core.destroy = destroy;
    window->magic = WINDOW_MAGIC;
    window->size = comm->size;
    atomic_init(&window->last_locked, NO_RANK);
    window->ordered = hints->ordered;
    window->sites = placement->sites;
    window->control = site->control;
    window->lock_free_thread = doorbell_ringers_fence ? NULL : thread_self();
    window->placement = placement;
    window->session = parent->session;
    window->hints = *hints;
    window->own.base = (void *)site->base;
    window->own.size = (MPI_Aint)site->bytes;
    window->own.disp_unit = site->disp_unit <= INT_MAX ? (int)site->disp_unit : MPI_UNDEFINED;
    window->own.flavor = placement->flavor;
    window->own.model = MPI_WIN_UNIFIED;
    list_init(&window->busy);
    list_init(&window->late_locks);
    list_init(&window->overtaken);
    list_init(&window->remote_waiters);
    endpoint_lock(window->core.endpoint);
    window_register(window, sweep_windows);
    endpoint_unlock(window->core.endpoint);
    return window;
}

/* With the lock, which it gives up meanwhile. Answers that wait for room may have yet to read from the window. */
static COLD void turn_origins_away(struct window *window)
{
    struct endpoint *endpoint = window->core.endpoint;
    lock_refuse_remote_waiters(window);
    struct wait wait = wait_on(endpoint, NULL);
    while (!list_is_empty(&endpoint->backlogged)) {
        endpoint_unlock(endpoint);
        wait_turn(&wait);
        endpoint_lock(endpoint);
    }
    endpoint_unlock(endpoint);
    wait_end(&wait);
    endpoint_lock(endpoint);
}

static void close_window(struct window *window)
{
    struct endpoint *endpoint = window->core.endpoint;
    window->magic = 0;
    handle_forget(&window->number);
    endpoint_lock(endpoint);
    window_unregister(window);
    if (job.survives)
        turn_origins_away(window);
    rdma_close(window);
    comm_core_release(&window->core);
    endpoint_unlock(endpoint);
}

static int connect_cards(struct window *window, struct comm_core *parent)
{
    TRY(rdma_open(window, parent));
    TRY(origin_call_on_few(window, origin_greet));
    return coll_barrier(parent, BOTH_SIDES);
}

int window_create(struct comm *comm, struct window_arguments given, struct window **window)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, service_register_handlers);

    struct comm_core *core = &comm->core;
    struct window_hints hints = {0};
    struct placement *placement = NULL;
    TRY(agree_on_placement(core, given, &hints, &placement));
    int error = map_segment(core, placement);
    struct window *opened = error == MPI_SUCCESS ? open_window(comm, placement, &hints) : NULL;
    error = agree_on_outcome(core, error);
    if (core->rank == placement->node_ranks[0] && placement->spans_processes && placement->segment.base)
        shared_memory_close(&placement->segment);
    if (error == MPI_SUCCESS && placement->takes_rdma)
        error = connect_cards(opened, core);
    if (error == MPI_SUCCESS)
        *window = opened;
    else if (opened)
        close_window(opened);
    else
        placement_release(placement);
    return error;
}

/* Another rank's word may have ended an epoch before this process has heard of the death. */
static bool has_failed(struct window *window)
{
    struct comm_core *core = &window->core;
    endpoint_lock(core->endpoint);
    bool has_failed = comm_core_has_dead(core) || damage_find(core->endpoint, core->context) || window->was_turned_away;
    endpoint_unlock(core->endpoint);
    return has_failed;
}

/* After a death it is freed all the same, whatever epoch the failure has left open. */
int window_free(struct window *window)
{
    if (!has_failed(window))
        TRY(epoch_require_none(window));
    if (job.survives)
        origin_complete_all(window, COMPLETE_LOCALLY);
    TRY(attributes_delete_all(window_attribute_holder(window)));
    /* Others may still be in a passive epoch at this rank. */
    int error = coll_barrier(&window->core, BOTH_SIDES);
    if (!error_is_failure(error))
        TRY(error);
    close_window(window);
    return MPI_SUCCESS;
}
