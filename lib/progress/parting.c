#include "progress/parting.h"

#include "base/clock.h"
#include "endpoint/network.h"
#include "fifo/pool.h"
#include "progress/wait.h"
#include "protocol/endpoints.h"
#include "protocol/message.h"
#include "runtime/job.h"

static uint64_t idle_since;

static bool turn_every_endpoint(void)
{
    bool happened = false;
    for (int index = 0; index < atomic_load(&pool.header->dealt_endpoints); index++)
        happened |= progress(endpoint_at(index));
    return happened;
}

/* Others may still need answers, from endpoints whose threads are gone. */
static void answer_while_parting(void)
{
    if (turn_every_endpoint()) {
        idle_since = clock_nanoseconds();
        return;
    }
    uint64_t nap = (clock_nanoseconds() - idle_since) / 8;
    struct timespec span = clock_span(nap < 4 * MILLISECONDS ? nap : 4 * MILLISECONDS);
    nanosleep(&span, NULL);
}

/* Whether it still has packets that others wait for, and that the end of the process would lose. */
static bool owes_packets(struct endpoint *endpoint, const unsigned *flushes)
{
    endpoint_lock(endpoint);
    bool owes =
        endpoint->queued_packets > 0 || *flushes > 0 || (endpoint->network && !network_is_drained(endpoint->network));
    endpoint_unlock(endpoint);
    return owes;
}

static void pay_debts(struct endpoint *endpoint)
{
    unsigned flushes = 0;
    while (owes_packets(endpoint, &flushes))
        answer_while_parting();
    endpoint_lock(endpoint);
    if (endpoint->network && endpoint->network->fifo_count > 0)
        worker_flush(worker_at(endpoint->index), &flushes);
    endpoint_unlock(endpoint);
    while (owes_packets(endpoint, &flushes))
        answer_while_parting();
}

void parting_flush(void)
{
    workers_expect(PARTINGS_UNDER_WAY);
    idle_since = clock_nanoseconds();
    for (int index = 0; index < atomic_load(&pool.header->dealt_endpoints); index++)
        pay_debts(endpoint_at(index));
}

int parting_meet(enum partings afterwards, int (*meet_in_band)(void))
{
    while (turn_every_endpoint()) /* siblings may have left each other requests to release */
        continue;
    while (atomic_load(&unwatched_sends_to_other_jobs) > 0)
        answer_while_parting();
    if (contacts_were_met()) /* they are not in the fence */
        parting_flush();
    workers_expect(PARTINGS_UNDER_WAY);
    idle_since = clock_nanoseconds();
    int error = meet_in_band ? meet_in_band() : job_fence(answer_while_parting);
    if (meet_in_band)
        parting_flush();
    workers_expect(afterwards);
    return error;
}
