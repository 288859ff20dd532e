#include "comm/endpoint_ranks.h"

#include "base/memory.h"
#include "coll/collective.h"
#include "fifo/pool.h"
#include "protocol/endpoints.h"
#include "runtime/job.h"
#include "runtime/machine.h"

#include <limits.h>

struct answer {
    uint64_t context;
    int32_t count;
    int32_t error_class;
    int32_t is_crowded;
    int32_t pool_size;
    int32_t first_cpu, last_cpu; /* of those it may use */
};

static int check_count(int count)
{
    if (count < 1)
        return fail(MPI_ERR_ARG, "the count of endpoints is %d, and must be at least 1", count);
    if (count > MAX_FIFOS)
        return fail(
            MPI_ERR_ARG,
            "%d endpoints were asked for, but the pool has %d FIFOs and WEFT_FIFOS goes up to %d; ask for fewer", count,
            pool.size, MAX_FIFOS);
    if (count > pool.size)
        return fail(MPI_ERR_ARG,
                    "%d endpoints were asked for, but the pool has %d FIFOs; set WEFT_FIFOS=%d or ask for fewer", count,
                    pool.size, count);
    return MPI_SUCCESS;
}

static int prepare(int count)
{
    TRY(check_count(count));
    for (int index = 1; index < count; index++)
        TRY(endpoint_make(index));
    return MPI_SUCCESS;
}

/* Whether the launcher squeezed us onto fewer processors than we have endpoints, on a node that has more to give. */
static bool is_crowded(int count)
{
    int ours = hwloc_bitmap_weight(machine.cpus);
    return machine.bound_by_launcher && count > ours && machine_hardware_threads() / job.host_size > ours;
}

/* A core for each endpoint, as far as the node has them: the launcher refuses to map more. */
static int cores_to_ask_for(int count)
{
    int share = hwloc_get_nbobjs_by_type(machine.topology, HWLOC_OBJ_CORE) / job.host_size;
    if (share < 1)
        return 1;
    return share < count ? share : count;
}

static void warn_if_first_crowded(const struct comm *parent, const struct answer answers[])
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    int first = 0;
    while (first < parent->core.size && !answers[first].is_crowded)
        first++;
    if (first == parent->core.rank && !atomic_flag_test_and_set(&has_warned))
        warning("%d endpoints share the %d hardware thread(s) that the launcher bound this process to, while the node "
                "has more; launch with --map-by slot:PE=%d or --bind-to none, or with Weft's mpiexec",
                answers[first].count, hwloc_bitmap_weight(machine.cpus), cores_to_ask_for(answers[first].count));
}

static int find_refusal(const struct comm *parent, const struct answer answers[])
{
    for (int rank = 0; rank < parent->core.size; rank++) {
        const struct answer *answer = &answers[rank];
        if (answer->error_class && answer->count > answer->pool_size)
            return fail(answer->error_class,
                        "rank %d asked for %d endpoints, but its pool has %d FIFOs; raise WEFT_FIFOS or ask for fewer",
                        rank, answer->count, answer->pool_size);
        if (answer->error_class)
            return fail(answer->error_class, "the call failed on rank %d, whose error says why, and so changed nothing",
                        rank);
    }
    return MPI_SUCCESS;
}

/* Gives every rank's answer, for the caller to free. */
static int poll_ranks(struct comm *parent, struct answer ours, int own_error, struct answer **answers)
{
    ours.error_class = error_class_of(own_error);
    ours.pool_size = pool.size;
    ours.first_cpu = hwloc_bitmap_first(machine.cpus);
    ours.last_cpu = hwloc_bitmap_last(machine.cpus);
    *answers = allocate_zeroed((size_t)parent->core.size, sizeof ours);
    int error = coll_allgather(&parent->core, BOTH_SIDES, buffer_of_bytes(&ours, sizeof ours),
                               buffer_of_bytes(*answers, sizeof ours));
    TRY(own_error);
    TRY(error);
    return find_refusal(parent, *answers);
}

static int count_up(const struct comm *parent, const struct answer answers[], struct endpoint_ranks *ranks)
{
    long total = 0;
    for (int rank = 0; rank < parent->core.size; rank++)
        total += answers[rank].count;
    if (total > INT_MAX)
        return fail(MPI_ERR_ARG, "%ld endpoints were asked for in all, and a communicator holds at most %d ranks",
                    total, INT_MAX);
    address_t *addresses = allocate_zeroed((size_t)total, sizeof *addresses);
    *ranks = (struct endpoint_ranks){.context = answers[0].context};
    const struct answer *ours = &answers[parent->core.rank];
    int next = 0;
    for (int rank = 0; rank < parent->core.size; rank++) {
        int process = address_process(parent->core.local->addresses[rank]);
        if (rank == parent->core.rank)
            ranks->first_rank = next;
        if (rank < parent->core.rank && job_shares_host_with(process) && answers[rank].first_cpu == ours->first_cpu &&
            answers[rank].last_cpu == ours->last_cpu)
            ranks->earlier_on_our_cores += answers[rank].count;
        for (int index = 0; index < answers[rank].count; index++)
            addresses[next++] = address_of(process, index);
    }
    ranks->roster = roster_of(addresses, next);
    free(addresses);
    warn_if_first_crowded(parent, answers);
    return MPI_SUCCESS;
}

int endpoint_ranks_assign(struct comm *parent, int count, int own_error, struct endpoint_ranks *ranks)
{
    struct answer ours = {.context = context_mint(), .count = count, .is_crowded = is_crowded(count)};
    if (own_error == MPI_SUCCESS)
        own_error = prepare(count);
    struct answer *answers;
    int error = poll_ranks(parent, ours, own_error, &answers);
    if (!error)
        error = count_up(parent, answers, ranks);
    free(answers);
    return error;
}

int endpoint_ranks_agree(struct comm *parent, int own_error)
{
    struct answer *answers;
    int error = poll_ranks(parent, (struct answer){0}, own_error, &answers);
    free(answers);
    return error;
}
