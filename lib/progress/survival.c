#include "progress/survival.h"

#include "base/futex.h"
#include "base/settings.h"
#include "endpoint/endpoint.h"
#include "fifo/mailbox.h"
#include "fifo/pool.h"
#include "progress/monitor.h"
#include "progress/timed_wait.h"
#include "runtime/arbiter.h"
#include "runtime/contacts.h"
#include "runtime/deaths.h"

/* A mate that rings a fiber could die halfway through its queue, and acknowledgements are kept for one route. */
void survival_restrict_settings(void)
{
    settings.schedule = SCHEDULE_KERNEL;
    settings.routes = SWITCH_OFF;
}

static void show_deaths(void)
{
    int count = atomic_load(&deaths_heard);
    for (int death = atomic_load(&pool.header->death_count); death < count && death < DEATHS_SHOWN; death++)
        pool.header->deaths[death] = process_of_death(death) - job.first;
    atomic_store(&pool.header->death_count, count);
}

/* The dead may have disarmed a doorbell, and not lived to wake its sleepers. */
static void wake_everyone(void)
{
    show_deaths();
    for (int index = 0; index < pool.size && endpoint_at(index); index++) {
        struct doorbell *bell = &pool_slot(index)->doorbell;
        doorbell_wake(bell);
        futex_wake_all(&bell->word);
    }
    mailbox_wake_helper(job.process);
}

int survival_start(void)
{
    return arbiter_join(wake_everyone);
}

void survival_stop(void)
{
    arbiter_leave();
    deaths_clear();
}

static bool is_over(void *meeting)
{
    return arbiter_meeting_is_over(*(const enum arbiter_meeting *)meeting);
}

void survival_meet(enum arbiter_meeting meeting)
{
    arbiter_enter_meeting(meeting, meeting == MEETING_CLOSED && contacts_are_connected());
    wait_for_condition(endpoint_at(0), is_over, &meeting, NO_DEADLINE);
}
