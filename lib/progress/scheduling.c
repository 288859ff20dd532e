#include "progress/scheduling.h"

#include "base/memory.h"
#include "base/seed.h"
#include "progress/baton.h"
#include "runtime/machine.h"

/* 0 while the kernel schedules them. It changes only in Create and Free. */
static int scheduled_ranks;

/* Processes that share their hardware threads pin nothing, since none knows which the others use. */
static void choose_cpus(int cpus[], int count)
{
    bool pins = machine_sharers() == 1 && hwloc_topology_is_thissystem(machine.topology);
    hwloc_obj_t unit = NULL;
    for (int runner = 0; runner < count; runner++) {
        if (pins)
            unit = hwloc_get_next_obj_inside_cpuset_by_type(machine.topology, machine.cpus, HWLOC_OBJ_PU, unit);
        cpus[runner] = unit ? (int)unit->os_index : -1;
    }
}

void scheduling_start(int ranks)
{
    if (job_is_seeded()) {
        baton_start(ranks);
        return;
    }
    int share = hwloc_bitmap_weight(machine.cpus) / machine_sharers();
    int runners = share > 1 ? share : 1;
    if (ranks <= runners || settings.schedule == SCHEDULE_KERNEL)
        return;
    int *cpus = allocate_zeroed((size_t)runners, sizeof *cpus);
    choose_cpus(cpus, runners);
    if (scheduler_start(runners, cpus, &pool.header->wakeups))
        scheduled_ranks = ranks;
    free(cpus);
}

static void stop_ringing(struct endpoint *endpoint)
{
    doorbell_disarm(&endpoint->slot->doorbell, LISTENER_FIBER);
    atomic_store(&endpoint->scheduled_thread, NULL);
}

void scheduling_stop(void)
{
    if (job_is_seeded())
        baton_stop();
    if (scheduled_ranks == 0)
        return;
    for (int index = 0; index < scheduled_ranks; index++)
        stop_ringing(endpoint_at(index));
    scheduler_stop();
    scheduled_ranks = 0;
}

/* A ring that crosses the arming may be missed. The fiber looks for work again once it has joined, which is much later.
 */
void scheduling_attach(struct endpoint *endpoint)
{
    if (job_is_seeded())
        baton_take_seat(endpoint);
    struct thread *nobody = NULL;
    if (scheduled_ranks == 0 || !atomic_compare_exchange_strong(&endpoint->scheduled_thread, &nobody, thread_self()))
        return;
    scheduler_enrol(&endpoint->slot->doorbell.wakeup, endpoint->index, scheduled_ranks);
    doorbell_arm(&endpoint->slot->doorbell, LISTENER_FIBER);
}

void scheduling_detach(struct endpoint *endpoint)
{
    if (thread_is_seeded())
        baton_leave_seat();
    if (!scheduling_rings_caller(endpoint))
        return;
    scheduler_withdraw();
    stop_ringing(endpoint);
}

bool scheduling_attends(const struct endpoint *endpoint)
{
    if (job_is_seeded())
        return baton_attends(endpoint);
    const struct doorbell *bell = &endpoint->slot->doorbell;
    if (!doorbell_is_armed(bell, LISTENER_FIBER))
        return false;
    return atomic_load(&bell->wakeup.fiber->is_away) && !bell->wakeup.fiber->runner;
}
