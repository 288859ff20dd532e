#include "endpoint/roster.h"

#include "base/memory.h"
#include "base/table.h"
#include "runtime/job.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t rosters_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table rosters; /* by hash and size */

static struct table_key key_of(uint64_t hash, int size)
{
    return (struct table_key){hash, (uint64_t)size};
}

struct roster *roster_of(const address_t addresses[], int size)
{
    uint64_t hash = 0;
    bool has_threads = false;
    bool spans_jobs = false;
    for (int rank = 0; rank < size; rank++) {
        hash = (hash << 7 | hash >> 57) * HASH_MULTIPLIER + addresses[rank] + 1;
        has_threads |= address_index(addresses[rank]) != 0;
        spans_jobs |= !job_includes(address_process(addresses[rank]));
    }
    size_t bytes = (size_t)size * sizeof *addresses;

    pthread_mutex_lock(&rosters_lock);
    struct roster *first = table_get(&rosters, key_of(hash, size));
    struct roster *roster = first;
    while (roster && size > 0 && memcmp(roster->addresses, addresses, bytes) != 0)
        roster = roster->same_hash;
    if (!roster) {
        roster = allocate(sizeof *roster + bytes);
        *roster = (struct roster){
            .size = size, .spans_jobs = spans_jobs, .has_threads = has_threads, .hash = hash, .same_hash = first};
        if (size > 0)
            memcpy(roster->addresses, addresses, bytes);
        table_set(&rosters, key_of(hash, size), roster);
    }
    roster->references++;
    pthread_mutex_unlock(&rosters_lock);
    return roster;
}

struct roster *roster_retain(struct roster *roster)
{
    pthread_mutex_lock(&rosters_lock);
    roster->references++;
    pthread_mutex_unlock(&rosters_lock);
    return roster;
}

static void unlist(const struct roster *roster)
{
    struct table_key key = key_of(roster->hash, roster->size);
    struct roster *first = table_get(&rosters, key);
    struct roster **link = &first;
    while (*link != roster)
        link = &(*link)->same_hash;
    *link = roster->same_hash;
    if (first)
        table_set(&rosters, key, first);
    else
        table_remove(&rosters, key);
}

void roster_release(struct roster *roster)
{
    pthread_mutex_lock(&rosters_lock);
    if (--roster->references == 0) {
        unlist(roster);
        free(atomic_load(&roster->hierarchy));
        free(atomic_load(&roster->by_address));
        free(roster);
    }
    pthread_mutex_unlock(&rosters_lock);
}

static int by_address(const void *left, const void *right, void *addresses)
{
    const address_t *address_of_rank = addresses;
    address_t first = address_of_rank[*(const int *)left];
    address_t second = address_of_rank[*(const int *)right];
    return (first > second) - (first < second);
}

const int *roster_by_address(struct roster *roster)
{
    int *known = atomic_load(&roster->by_address);
    if (known)
        return known;
    int *ranks = allocate_zeroed((size_t)roster->size, sizeof *ranks);
    for (int rank = 0; rank < roster->size; rank++)
        ranks[rank] = rank;
    qsort_r(ranks, (size_t)roster->size, sizeof *ranks, by_address, roster->addresses);
    if (atomic_compare_exchange_strong(&roster->by_address, &known, ranks))
        return ranks;
    free(ranks);
    return known;
}

static int count_below(struct roster *roster, address_t address)
{
    const int *ranks = roster_by_address(roster);
    int low = 0, high = roster->size;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (roster->addresses[ranks[middle]] < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int roster_rank_of(struct roster *roster, address_t address)
{
    const int *ranks = roster_by_address(roster);
    int place = count_below(roster, address);
    if (place == roster->size || roster->addresses[ranks[place]] != address)
        return MPI_UNDEFINED;
    return ranks[place];
}

int roster_ranks_in_process(struct roster *roster, int process, int *first)
{
    *first = count_below(roster, address_of(process, 0));
    return count_below(roster, address_of(process + 1, 0)) - *first;
}
