/* What an endpoint knows of deaths and of revoked communicators. It has this state in a job that survives, and
 * otherwise from its first revocation on. All of this needs the lock.
 *
 * No call asks about failures before it starts. A send to the dead, or on a revoked communicator, goes to a diverted
 * peer (peer.h) and so waits for an answer. A receive is posted as usual. Each turn then looks at what has begun to
 * wait since the last, and ends what waits in vain; see comm/failure_sweep.c. */
#pragma once

#include "endpoint/endpoint.h"
#include "endpoint/envelope.h"
#include "endpoint/roster.h"
#include "runtime/deaths.h"

/* What has happened to one communicator. It may be heard of before that is made here, and outlives it. */
struct damage {
    uint64_t context;
    bool is_revoked;

    /* A rank has given up a collective, so the others must not wait for it. Earlier blocking ones may still end. */
    bool has_lost_collectives;
    int first_lost; /* the number of a blocking one */

    /* If the rank that told us of the revocation dies, it may not have told all. */
    address_t informant;
    int route;
    struct roster *local, *remote; /* NULL until this rank has acted on the revocation */
};

struct failures {

    int deaths;         /* that it has heeded: all their packets are read */
    int settled;        /* of those */
    int deaths_to_heed; /* once the inbox has been read as far as `inbox_mark` */
    uint64_t inbox_mark;
    bool has_news;        /* so that all that waits must be looked at again */
    uint64_t last_age;    /* the matcher's, when that was last done */
    struct table damages; /* by context */
};

/* Makes the state, if there is none. */
struct failures *failures_of(struct endpoint *endpoint);

/* What each turn of such an endpoint calls, which returns whether anything happened. Set before the engine starts. */
extern bool (*failures_attend)(struct endpoint *endpoint);

static inline int endpoint_deaths(const struct endpoint *endpoint)
{
    return endpoint->failures ? endpoint->failures->deaths : 0;
}

static inline bool endpoint_knows_dead(const struct endpoint *endpoint, address_t address)
{
    return endpoint_deaths(endpoint) > 0 && death_of(address_process(address)) < endpoint->failures->deaths;
}

/* The context may have a space added. NULL if nothing has happened. */
struct damage *damage_find(const struct endpoint *endpoint, uint64_t context);

static inline bool context_is_revoked(const struct endpoint *endpoint, uint64_t context)
{
    const struct damage *damage = unlikely(endpoint->failures) ? damage_find(endpoint, context) : NULL;
    return damage && damage->is_revoked;
}

bool context_is_of_collectives(uint64_t context);

/* The error of any transfer with this envelope, whoever is at its other end, or MPI_SUCCESS. */
int damage_error(const struct endpoint *endpoint, const struct envelope *envelope);

/* Whether the blocking collective with this number is among the lost. */
bool damage_covers(const struct damage *damage, int number);

void failures_destroy(struct failures *failures);
