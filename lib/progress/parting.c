#include "progress/parting.h"

#include "endpoint/network.h"
#include "fifo/pool.h"
#include "net/goodbye.h"
#include "progress/wait.h"
#include "protocol/endpoints.h"
#include "protocol/message.h"
#include "runtime/job.h"

static bool turn_every_endpoint(void)
{
    bool happened = false;
    for (int index = 0; index < atomic_load(&pool.header->dealt_endpoints); index++)
        happened |= progress(endpoint_at(index));
    return happened;
}

/* It naps, since neither the launcher nor the other endpoints ring the first one's doorbell. */
static struct wait parting_wait(void)
{
    struct wait wait = wait_on(endpoint_at(0), NULL);
    wait.naps = true;
    return wait;
}

/* Others may still need answers, from endpoints whose threads are gone. */
static void answer_others(struct wait *wait)
{
    wait_pause(wait, turn_every_endpoint());
}

/* Whether it still has packets that others wait for, and that the end of the process would lose. */
static bool owes_packets(struct endpoint *endpoint, struct list *flushes)
{
    endpoint_lock(endpoint);
    bool owes = endpoint->queued_packets > 0 || !flushes_are_over(flushes) ||
                (endpoint->network && !network_is_drained(endpoint->network));
    endpoint_unlock(endpoint);
    return owes;
}

static void deliver_packets_of(struct endpoint *endpoint, struct wait *wait)
{
    struct list flushes;
    list_init(&flushes);
    while (owes_packets(endpoint, &flushes))
        answer_others(wait);
    endpoint_lock(endpoint);
    if (endpoint->network)
        network_start_flushes(endpoint->network, &flushes);
    endpoint_unlock(endpoint);
    while (owes_packets(endpoint, &flushes))
        answer_others(wait);
}

static void deliver_packets(struct wait *wait)
{
    for (int index = 0; index < atomic_load(&pool.header->dealt_endpoints); index++)
        deliver_packets_of(endpoint_at(index), wait);
}

static bool goodbyes_have_arrived(struct list *flushes)
{
    endpoint_lock(endpoint_at(0));
    bool have_arrived = flushes_are_over(flushes);
    endpoint_unlock(endpoint_at(0));
    return have_arrived;
}

static void say_goodbye(struct wait *wait)
{
    if (!pool.uses_network)
        return;
    struct list flushes;
    list_init(&flushes);
    turn_every_endpoint(); /* for greetings that have arrived */
    endpoint_lock(endpoint_at(0));
    goodbyes_say(&flushes);
    endpoint_unlock(endpoint_at(0));
    while (!goodbyes_have_arrived(&flushes))
        answer_others(wait);
}

void parting_leave(void)
{
    struct wait wait = parting_wait();
    deliver_packets(&wait);
    say_goodbye(&wait);
    wait_end(&wait);
}

static struct wait *fence_wait;

static void answer_during_fence(void)
{
    answer_others(fence_wait);
}

/* The fence shows that this job has what it needs of us, so only contacts, which are not in it, need a flush. */
static int meet_at_launcher(bool leaves)
{
    struct wait wait = parting_wait();
    if (contacts_were_met())
        deliver_packets(&wait);
    if (leaves)
        say_goodbye(&wait);
    fence_wait = &wait;
    int error = job_fence(answer_during_fence);
    fence_wait = NULL;
    wait_end(&wait);
    return error;
}

int parting_meet(bool leaves, int (*meet_in_band)(void))
{
    while (turn_every_endpoint()) /* siblings may have left each other requests to release */
        continue;
    struct wait wait = parting_wait();
    while (atomic_load(&unwatched_sends_to_other_jobs) > 0)
        answer_others(&wait);
    wait_end(&wait);
    if (!meet_in_band)
        return meet_at_launcher(leaves);
    int error = meet_in_band();
    if (leaves)
        parting_leave();
    return error;
}
