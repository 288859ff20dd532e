#include "endpoint/failures.h"

#include "base/memory.h"

#include <stdlib.h>

bool (*failures_attend)(struct endpoint *endpoint);

struct failures *failures_of(struct endpoint *endpoint)
{
    if (!endpoint->failures)
        endpoint->failures = allocate_zeroed(1, sizeof *endpoint->failures);
    endpoint->has_chores = true;
    return endpoint->failures;
}

struct damage *damage_find(const struct endpoint *endpoint, uint64_t context)
{
    if (!endpoint->failures)
        return NULL;
    return table_get(&endpoint->failures->damages, table_key_of(context - context % SPACE_COUNT));
}

bool context_is_of_collectives(uint64_t context)
{
    return tags_have_fingerprints(context) || context % SPACE_LOCAL_SIDE == SPACE_SCHEDULES;
}

bool damage_covers(const struct damage *damage, int number)
{
    unsigned ahead = (unsigned)(number - damage->first_lost) % COLLECTIVE_NUMBERS;
    return damage->has_lost_collectives && ahead < COLLECTIVE_NUMBERS / 2;
}

int damage_error(const struct endpoint *endpoint, const struct envelope *envelope)
{
    const struct damage *damage = damage_find(endpoint, envelope->context);
    uint64_t space = envelope->context % SPACE_LOCAL_SIDE;
    if (!damage || space == SPACE_PARTITIONS)
        return MPI_SUCCESS;
    if (damage->is_revoked)
        return MPIX_ERR_REVOKED;
    if (space == SPACE_BLOCKING_COLLECTIVES && !damage_covers(damage, tag_without_fingerprint(envelope)))
        return MPI_SUCCESS;
    return damage->has_lost_collectives && context_is_of_collectives(space) ? MPIX_ERR_PROC_FAILED : MPI_SUCCESS;
}

void failures_destroy(struct failures *failures)
{
    if (!failures)
        return;
    size_t cursor = 0;
    for (struct damage *damage; (damage = table_next(&failures->damages, &cursor));) {
        if (damage->local) {
            roster_release(damage->local);
            roster_release(damage->remote);
        }
        free(damage);
    }
    table_clear(&failures->damages);
    free(failures);
}
