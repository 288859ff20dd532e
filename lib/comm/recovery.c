#include "comm/recovery.h"

#include "base/memory.h"
#include "comm/consensus.h"
#include "comm/routes.h"
#include "endpoint/failures.h"
#include "p2p/interrupted.h"
#include "progress/wait.h"
#include "runtime/job.h"

#include <stdlib.h>

/* Appends the group's ranks in that process to `addresses`, which may be NULL, and returns the new count. */
static int add_ranks_in(struct roster *group, int process, address_t addresses[], int count)
{
    int first, found = roster_ranks_in_process(group, process, &first);
    for (int i = 0; addresses && i < found; i++)
        addresses[count + i] = group->addresses[roster_by_address(group)[first + i]];
    return count + found;
}

static int list_dead(const struct comm_core *core, int deaths, address_t addresses[])
{
    int count = 0;
    for (int death = 0; death < deaths; death++) {
        count = add_ranks_in(core->local, process_of_death(death), addresses, count);
        if (core->is_inter)
            count = add_ranks_in(core->remote, process_of_death(death), addresses, count);
    }
    return count;
}

struct roster *comm_dead_ranks(struct comm *comm, bool acknowledged_only)
{
    struct comm_core *core = &comm->core;
    if (!progress(core->endpoint))
        progress_found_nothing();
    address_t *addresses = allocate_zeroed((size_t)core->size + (size_t)core->remote_size, sizeof *addresses);
    endpoint_lock(core->endpoint);
    int count = list_dead(core, endpoint_deaths(core->endpoint), addresses);
    if (acknowledged_only)
        count = core->acknowledged;
    endpoint_unlock(core->endpoint);
    struct roster *dead = roster_of(addresses, count);
    free(addresses);
    return dead;
}

static void resume_if_on(struct request *request, void *core)
{
    if (request->comm == core)
        receive_resume(request);
}

int comm_acknowledge_deaths(struct comm *comm, int count)
{
    struct comm_core *core = &comm->core;
    if (count > 0 && !progress(core->endpoint))
        progress_found_nothing();
    endpoint_lock(core->endpoint);
    if (comm_core_has_dead(core) && count > core->acknowledged) {
        core->acknowledged = count < core->dead_count ? count : core->dead_count;
        request_pool_visit(core->endpoint, REQUEST_DONE, resume_if_on, core);
    }
    int acknowledged = core->acknowledged;
    endpoint_unlock(core->endpoint);
    return acknowledged;
}

/* Agreeing and shrinking */

struct recovery {
    struct proposal proposal;
    int *flag;
    struct comm *shrunken;
};

static void destroy(struct request *request)
{
    free(CONTAINER_OF(request, struct recovery, proposal.request));
}

static const struct request_class recovery_class = {.destroy = destroy, .visit_awaited = consensus_visit_awaited};

static struct request *start(struct comm_core *core, struct recovery given)
{
    struct recovery *recovery = allocate(sizeof *recovery);
    *recovery = given;
    struct request *request = &recovery->proposal.request;
    if (job.survives) /* so that the vote covers the deaths that this process has heard of */
        progress(core->endpoint);
    endpoint_lock(core->endpoint);
    request_init_counted(request, core->endpoint, core, &recovery_class);
    request_set_state(request, REQUEST_ACTIVE);
    recovery->proposal.acknowledged = core->acknowledged;
    consensus_propose(&recovery->proposal);
    endpoint_unlock(core->endpoint);
    endpoint_wake(core->endpoint);
    return request;
}

static int finish(struct request *request)
{
    struct endpoint *endpoint = request->endpoint;
    request_wait(request);
    int error = request->outcome.error;
    endpoint_lock(endpoint);
    request_release(request);
    endpoint_unlock(endpoint);
    return error;
}

static void conclude_agreement(struct proposal *proposal, const struct vote *decision)
{
    *CONTAINER_OF(proposal, struct recovery, proposal)->flag = (int)proposal->flag;
    if (list_dead(proposal->request.comm, decision->deaths, NULL) > decision->acknowledged)
        proposal->request.outcome.error = MPIX_ERR_PROC_FAILED;
    request_complete(&proposal->request);
}

struct request *comm_start_agreement(struct comm *comm, int *flag)
{
    return start(&comm->core, (struct recovery){.proposal = {.flag = (uint32_t)*flag, .conclude = conclude_agreement},
                                                .flag = flag});
}

int comm_agree(struct comm *comm, int *flag)
{
    return finish(comm_start_agreement(comm, flag));
}

static struct roster *survivors_of(const struct roster *group, int deaths)
{
    address_t *addresses = allocate_zeroed((size_t)group->size, sizeof *addresses);
    int count = 0;
    for (int rank = 0; rank < group->size; rank++)
        if (deaths == 0 || death_of(address_process(group->addresses[rank])) >= deaths)
            addresses[count++] = group->addresses[rank];
    struct roster *survivors = roster_of(addresses, count);
    free(addresses);
    return survivors;
}

/* An intercommunicator cannot lack a group. If that is all dead, it keeps it, and every call that needs it fails. */
static void conclude_shrinking(struct proposal *proposal, const struct vote *decision)
{
    struct comm_core *shrunken = &CONTAINER_OF(proposal, struct recovery, proposal)->shrunken->core;
    struct roster *local = survivors_of(shrunken->local, decision->deaths);
    struct roster *remote = survivors_of(shrunken->remote, decision->deaths);
    shrunken->context = decision->context;
    comm_core_replace_groups(shrunken, local, remote->size > 0 ? remote : shrunken->remote);
    roster_release(local);
    roster_release(remote);
    comm_core_release(shrunken);
    request_complete(&proposal->request);
}

/* Like a duplicate that is under way, it exists at once, and shares its parent's route so that one lock covers both. */
struct request *comm_start_shrinking(struct comm *comm, struct comm **shrunken)
{
    struct comm_core *core = &comm->core;
    *shrunken = comm_new(comm_core_home(core), context_mint(), core->local, core->is_inter ? core->remote : NULL, comm);
    route_take(&(*shrunken)->core, core->route);
    comm_core_hold(&(*shrunken)->core);
    return start(core, (struct recovery){.proposal.conclude = conclude_shrinking, .shrunken = *shrunken});
}

struct comm *comm_shrink(struct comm *comm)
{
    struct comm *shrunken;
    finish(comm_start_shrinking(comm, &shrunken));
    return shrunken;
}
