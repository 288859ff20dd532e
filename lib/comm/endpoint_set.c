#include "comm/endpoint_set.h"

#include "base/hooks.h"
#include "coll/collective.h"
#include "comm/endpoint_ranks.h"
#include "comm/library_state.h"
#include "fifo/pool.h"
#include "progress/dealer.h"
#include "progress/scheduling.h"
#include "runtime/machine.h"

enum binding { BIND_NONE, BIND_CORE };

/* Written only by Create and Free, which the program orders against every use of the handles. */
static struct {
    int count; /* 0 while there are no endpoints */
    int binding;
    int first_core;
} created;

/* Under the lock, since a sleeper's report reads it. */
static void set_everyone(struct endpoint *endpoint, struct comm_core *everyone)
{
    endpoint_lock(endpoint);
    endpoint->everyone = everyone;
    endpoint_unlock(endpoint);
}

static int check_create(MPI_Info info_given, const void *handles, int *binding, int *is_world)
{
    static const char *const bindings[] = {[BIND_NONE] = "none", [BIND_CORE] = "core", NULL};
    if (!handles)
        return fail(MPI_ERR_ARG, "the array for the new handles is NULL");
    struct info *info;
    TRY(info_resolve(info_given, &info));
    TRY(info_get_choice(info, "mpix_world", (const char *const[]){"processes", "endpoints", NULL}, is_world));
    return info_get_choice(info, "mpix_bind", bindings, binding);
}

static void attach_to_hosted_rank(struct endpoint *endpoint)
{
    (void)endpoint_attach((MPIX_Endpoint)endpoint); /* the endpoints outlive the ranks, and none is pinned */
}

int endpoint_set_create(int count, MPI_Info info, MPIX_Endpoint handles[])
{
    TRY(world_require());
    if (created.count) /* so it is on every process, and the others need no telling */
        return fail(MPI_ERR_OTHER,
                    "this process already has %d endpoints; call MPIX_Free_endpoints before creating others",
                    created.count);
    int binding = BIND_NONE, is_world = false;
    struct endpoint_ranks ranks;
    TRY(endpoint_ranks_assign(comm_world, count, check_create(info, handles, &binding, &is_world), &ranks));

    for (int index = 0; index < count; index++) {
        struct endpoint *endpoint = endpoint_at(index);
        struct comm *everyone = comm_new(endpoint, ranks.context, ranks.roster, NULL, comm_world);
        everyone->core.handle = is_world ? MPI_COMM_WORLD : MPIX_COMM_ENDPOINTS;
        comm_core_set_name(&everyone->core, is_world ? "MPI_COMM_WORLD" : "MPIX_COMM_ENDPOINTS");
        atomic_store(&endpoint->own_world_state, WORLD_UNBORN);
        set_everyone(endpoint, &everyone->core);
        if (!endpoint->self)
            endpoint_give_self(endpoint, comm_of_core(endpoint_at(0)->self));
        atomic_store(&endpoint->slot->ever_attached, false);
        handles[index] = (MPIX_Endpoint)endpoint;
    }
    watch_new_ranks(ranks.roster);
    roster_release(ranks.roster);
    thread_set_attachment_calls(attach_to_hosted_rank, endpoint_detach);
    created.count = count;
    created.binding = binding;
    created.first_core = ranks.earlier_on_our_cores;

    fifos_deal();
    scheduling_start(count);
    atomic_store(&pool.header->first_rank, ranks.first_rank);
    atomic_store(&pool.header->created_endpoints, count);
    atomic_store(&pool.header->phase, PHASE_TWO);
    world_is_endpoints = is_world;
    return coll_barrier(&comm_world->core, BOTH_SIDES);
}

/* The callbacks see the endpoint's own MPI_COMM_SELF and MPIX_COMM_ENDPOINTS. */
static int delete_attributes(struct endpoint *endpoint)
{
    struct thread *self = thread_self();
    struct endpoint *attached = atomic_exchange(&self->attached, endpoint);
    int error = MPI_SUCCESS;
    if (endpoint->index > 0 && endpoint->self)
        error = attributes_delete_all(comm_attribute_holder(comm_of_core(endpoint->self)));
    if (!error && endpoint->everyone)
        error = attributes_delete_all(comm_attribute_holder(comm_of_core(endpoint->everyone)));
    atomic_store(&self->attached, attached);
    return error;
}

int endpoint_set_delete_attributes(void)
{
    for (int index = 0; index < pool.size && endpoint_at(index); index++)
        TRY(delete_attributes(endpoint_at(index)));
    return MPI_SUCCESS;
}

void endpoint_set_dissolve(void)
{
    scheduling_stop();
    thread_detach_all();
    world_is_endpoints = false;
    for (int index = 0; index < pool.size && endpoint_at(index); index++) {
        struct endpoint *endpoint = endpoint_at(index);
        struct comm_core *everyone = endpoint->everyone;
        set_everyone(endpoint, NULL);
        if (everyone)
            comm_free(comm_of_core(everyone));
        if (index > 0 && endpoint->self) {
            comm_free(comm_of_core(endpoint->self));
            endpoint->self = NULL;
        }
        atomic_store(&endpoint->slot->attached_threads, 0);
    }
    created.count = 0;
    atomic_store(&pool.header->created_endpoints, 0);
    atomic_store(&pool.header->phase, PHASE_ONE);
}

static int check_free(int count, const MPIX_Endpoint handles[])
{
    if (count != created.count)
        return fail(MPI_ERR_ARG, "the count is %d, but this process has %d endpoints, which are freed together", count,
                    created.count);
    if (!handles)
        return fail(MPI_ERR_ARG, "the array of endpoints is NULL");
    for (int index = 0; index < count; index++)
        if (handles[index] != (MPIX_Endpoint)endpoint_at(index))
            return fail(MPI_ERR_ARG, "endpoints[%d] is not the handle that MPIX_Create_endpoints put there", index);
    return MPI_SUCCESS;
}

int endpoint_set_free(int count, MPIX_Endpoint handles[])
{
    TRY(world_require());
    if (!created.count)
        return fail(MPI_ERR_OTHER, "this process has no endpoints to free; MPIX_Create_endpoints makes them");
    TRY(endpoint_ranks_agree(comm_world, check_free(count, handles)));
    TRY(endpoint_ranks_agree(comm_world, endpoint_set_delete_attributes()));
    endpoint_set_dissolve();
    for (int index = 0; index < count; index++)
        handles[index] = MPIX_ENDPOINT_NULL;
    fifos_deal();
    return MPI_SUCCESS;
}

int comm_create_endpoints(struct comm *parent, int count, MPI_Info info, MPI_Comm comms[])
{
    if (parent->core.is_inter)
        return fail(MPI_ERR_COMM, "the parent is an intercommunicator; it must be an intracommunicator of processes");
    if (parent->core.local->has_threads)
        return fail(MPI_ERR_COMM, "the parent already has threads as ranks; duplicate it with MPI_Comm_dup instead");
    int binding = BIND_NONE; /* checked, though without Attach there is no thread to pin */
    struct endpoint_ranks ranks;
    TRY(endpoint_ranks_assign(parent, count, check_create(info, comms, &binding, &(int){false}), &ranks));
    for (int index = 0; index < count; index++)
        comms[index] = comm_handle(comm_new(endpoint_at(index), ranks.context, ranks.roster, NULL, parent));
    roster_release(ranks.roster);
    fifos_deal();
    return coll_barrier(&parent->core, BOTH_SIDES);
}

void endpoint_detach(void)
{
    struct endpoint *endpoint = atomic_exchange(&thread_self()->attached, NULL);
    if (!endpoint)
        return;
    scheduling_detach(endpoint);
    atomic_fetch_sub(&endpoint->slot->attached_threads, 1);
}

static int resolve(MPIX_Endpoint handle, struct endpoint **endpoint)
{
    TRY(world_require());
    for (int index = 0; index < created.count; index++) {
        *endpoint = endpoint_at(index);
        if (handle == (MPIX_Endpoint)*endpoint)
            return MPI_SUCCESS;
    }
    return fail(MPI_ERR_ARG, "%s; attach one of the %d that MPIX_Create_endpoints gave this process",
                handle ? "the handle is no endpoint, or has been freed" : "the endpoint is MPIX_ENDPOINT_NULL",
                created.count);
}

int endpoint_attach(MPIX_Endpoint handle)
{
    struct thread *self = thread_self();
    if (handle && handle == (MPIX_Endpoint)atomic_load_explicit(&self->attached, memory_order_relaxed)) /* our own */
        return MPI_SUCCESS;
    struct endpoint *endpoint = NULL;
    TRY(resolve(handle, &endpoint));
    if (created.binding == BIND_CORE)
        TRY(machine_pin_thread(created.first_core + endpoint->index));
    endpoint_detach();
    atomic_store(&self->attached, endpoint);
    atomic_fetch_add(&endpoint->slot->attached_threads, 1);
    if (!atomic_exchange(&endpoint->slot->ever_attached, true))
        pool_place_inbox(endpoint->index);
    scheduling_attach(endpoint);
    return MPI_SUCCESS;
}
