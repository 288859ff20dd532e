/* Runs the library's own algorithms for every rank of a large job, on paper. This file stands in for the plan and the
 * launcher. A transfer ends in the round after both sides have begun it, so a schedule that needs buffering stops. */
#include "coll/algorithms.h"
#include "transfer/choice.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d: %s is false\n", __LINE__, #condition), exit(1)))

struct planned_transfer {
    int from, to;
    unsigned partner; /* the transfer at the other end */
    int begun_at;     /* -1 until then */
    size_t bytes;
    bool is_send, ends_round;
};

/* A machine, with its ranks dealt in order. */
struct cluster {
    int ranks, per_node, per_memory, per_cache, per_process;
};

struct costs {
    int rounds;
    size_t busiest_link; /* the most bytes that enter or leave one node */
    size_t most_messages;
    size_t cache_crossings, memory_crossings; /* messages within a node that leave such a domain */
    size_t bytes_into_caches;
    size_t bytes_passed_on; /* within a cache, by a rank that got them from that cache */
};

static struct cluster cluster;
static struct planned_transfer *transfers;
static size_t transfer_count, transfer_capacity;
static int planning;
static size_t direct_reductions, staged_bytes; /* of all ranks */
static struct datatype byte = {.size = 1, .extent = 1, .contiguous = true};

/* The launcher */

struct mate *mate_of(int process)
{
    (void)process;
    return NULL;
}

struct location job_location_of(int process)
{
    int first = process * cluster.per_process % cluster.per_node, sizes[] = {cluster.per_cache, cluster.per_memory};
    struct location location = {.node = (uint64_t)(process * cluster.per_process / cluster.per_node)};
    for (int level = 0; level < DOMAIN_LEVELS; level++)
        location.domains[level] = cluster.per_process > sizes[level] ? -sizes[level] : first - first % sizes[level];
    return location;
}

/* The plan */

static void add(struct plan *plan, struct region data, int rank, bool is_send)
{
    if (rank == MPI_PROC_NULL)
        return;
    if (transfer_count == transfer_capacity)
        CHECK(transfers = realloc(transfers, (transfer_capacity = 2 * transfer_capacity + 1) * sizeof *transfers));
    transfers[transfer_count++] = (struct planned_transfer){
        is_send ? planning : rank, is_send ? rank : planning, 0, -1, region_bytes(data), is_send, false};
    plan->in_round++;
}

void plan_send(struct plan *plan, struct region data, int rank)
{
    add(plan, data, rank, true);
}

void plan_receive(struct plan *plan, struct region data, int rank)
{
    add(plan, data, rank, false);
}

void plan_send_across(struct plan *plan, struct region data, int rank)
{
    add(plan, data, rank, true);
}

void plan_receive_across(struct plan *plan, struct region data, int rank)
{
    add(plan, data, rank, false);
}

void plan_wait(struct plan *plan)
{
    if (plan->lingering)
        return;
    if (plan->in_round > 0)
        transfers[transfer_count - 1].ends_round = true;
    plan->in_round = 0;
}

struct region plan_scratch_like(struct plan *plan, struct region model)
{
    return (struct region){{(MPI_Count)++plan->scratch_bytes << 40, AREA_SCRATCH}, model.count, &byte};
}

struct region plan_scratch_bytes(struct plan *plan, size_t bytes)
{
    return plan_scratch_like(plan, (struct region){.count = (MPI_Count)bytes});
}

void plan_reduce(struct plan *plan, struct op *op, struct region left, struct region right, struct region result)
{
    (void)plan, (void)op;
    CHECK(left.count == result.count && right.count == result.count);
}

void plan_copy(struct plan *plan, struct region from, struct region to)
{
    (void)plan;
    CHECK(from.count == to.count);
}

/* The receives in between are from ranks that have begun all their sends, so they make one round with those. */
void plan_leave_sends(struct plan *plan)
{
    plan->lingering = true;
    direct_reductions++;
}

void plan_rejoin_sends(struct plan *plan)
{
    plan->lingering = false;
    plan_wait(plan);
}

void plan_reduce_on_arrival(struct plan *plan)
{
    (void)plan;
}

struct region plan_stage_like(struct plan *plan, struct region model)
{
    staged_bytes += region_bytes(model);
    return plan_scratch_like(plan, model);
}

bool ways_choose_staging(size_t bytes, bool pays)
{
    (void)bytes;
    return pays;
}

op_kernel *op_kernel_for(const struct op *op, const struct datatype *type)
{
    (void)op, (void)type;
    return NULL;
}

struct datatype predefined_types[PREDEFINED_TYPE_SLOTS];

int datatype_resolve(MPI_Datatype handle, struct datatype **type)
{
    (void)handle;
    *type = &byte;
    return MPI_SUCCESS;
}

/* The simulation */

static int by_pair(const void *left, const void *right)
{
    unsigned first = *(const unsigned *)left, second = *(const unsigned *)right;
    const struct planned_transfer *a = &transfers[first], *b = &transfers[second];
    if (a->is_send != b->is_send)
        return a->is_send - b->is_send;
    return a->from != b->from ? a->from - b->from : a->to != b->to ? a->to - b->to : first < second ? -1 : 1;
}

static void match(void)
{
    unsigned *order = calloc(transfer_count, sizeof *order);
    CHECK(order && transfer_count % 2 == 0);
    for (unsigned i = 0; i < transfer_count; i++)
        order[i] = i;
    qsort(order, transfer_count, sizeof *order, by_pair);
    for (size_t i = 0; i < transfer_count / 2; i++) {
        struct planned_transfer *receive = &transfers[order[i]], *send = &transfers[order[i + transfer_count / 2]];
        CHECK(!receive->is_send && send->is_send && send->from == receive->from && send->to == receive->to);
        CHECK(send->bytes == receive->bytes);
        receive->partner = order[i + transfer_count / 2];
        send->partner = order[i];
    }
    free(order);
}

/* Whether all of the round that starts at `first` have met their partners. Gives its end. */
static bool round_is_over(size_t first, int now, size_t *end)
{
    bool is_over = true;
    *end = first;
    do {
        if (transfers[*end].begun_at < 0)
            transfers[*end].begun_at = now;
        int theirs = transfers[transfers[*end].partner].begun_at;
        is_over &= theirs >= 0;
    } while (!transfers[(*end)++].ends_round);
    return is_over;
}

static int count_rounds(size_t next[], const size_t ends[])
{
    for (int now = 0;; now++) {
        bool is_pending = false, moves = false;
        size_t end;
        for (int rank = 0; rank < cluster.ranks; rank++)
            if (next[rank] < ends[rank])
                round_is_over(next[rank], now, &end);
        for (int rank = 0; rank < cluster.ranks; rank++) {
            is_pending |= next[rank] < ends[rank];
            if (next[rank] < ends[rank] && round_is_over(next[rank], now, &end)) {
                next[rank] = end;
                moves = true;
            }
        }
        if (!is_pending)
            return now;
        CHECK(moves);
    }
}

static void count_cache_traffic(struct costs *costs)
{
    bool *is_fed_within = calloc((size_t)cluster.ranks, sizeof *is_fed_within);
    CHECK(is_fed_within);
    for (const struct planned_transfer *at = transfers; at < transfers + transfer_count; at++) {
        bool is_within = at->from / cluster.per_cache == at->to / cluster.per_cache;
        if (!at->is_send && is_within)
            is_fed_within[at->to] = true;
        else if (!at->is_send)
            costs->bytes_into_caches += at->bytes;
        else if (is_fed_within[at->from])
            costs->bytes_passed_on += at->bytes;
    }
    free(is_fed_within);
}

static void count_traffic(struct costs *costs)
{
    size_t(*links)[4] = calloc((size_t)(cluster.ranks / cluster.per_node) + 1, sizeof *links);
    CHECK(links);
    for (const struct planned_transfer *at = transfers; at < transfers + transfer_count; at++) {
        size_t *link = links[(at->is_send ? at->from : at->to) / cluster.per_node];
        if (at->from / cluster.per_node != at->to / cluster.per_node) {
            costs->busiest_link = max_size(costs->busiest_link, link[at->is_send] += at->bytes);
            costs->most_messages = max_size(costs->most_messages, ++link[2 + at->is_send]);
        } else if (at->is_send) {
            costs->cache_crossings += at->from / cluster.per_cache != at->to / cluster.per_cache;
            costs->memory_crossings += at->from / cluster.per_memory != at->to / cluster.per_memory;
        }
    }
    free(links);
}

/* `bytes` are those of one block, or of the whole vector in a broadcast or a reduction. */
static struct costs simulate(enum collective_kind kind, size_t bytes)
{
    size_t ranks = (size_t)cluster.ranks, *next = calloc(2 * ranks, sizeof *next), *ends = next + ranks;
    struct roster *roster = calloc(1, sizeof *roster + ranks * sizeof(address_t));
    CHECK(next && roster);
    roster->size = cluster.ranks;
    for (int rank = 0; rank < cluster.ranks; rank++)
        roster->addresses[rank] = address_of(rank / cluster.per_process, rank % cluster.per_process);
    struct comm_core comm = {.size = cluster.ranks, .local = roster};
    struct op sum = {.commutes = true};
    struct collective coll = {.kind = kind, .comm = &comm, .size = comm.size, .peers = comm.size, .op = &sum};
    coll.root =
        kind == COLL_BCAST || kind == COLL_GATHER || kind == COLL_SCATTER || kind == COLL_REDUCE ? comm.size / 3 : 0;
    coll.bytes = kind == COLL_ALLGATHER || kind == COLL_REDUCE_SCATTER ? bytes * ranks : bytes;
    coll.send.first =
        (struct region){{0, AREA_SEND}, (MPI_Count)(kind == COLL_REDUCE_SCATTER ? coll.bytes : bytes), &byte};
    coll.receive.first = (struct region){{0, AREA_RECEIVE}, (MPI_Count)bytes, &byte};
    transfer_count = 0;
    direct_reductions = 0;
    staged_bytes = 0;
    for (planning = 0; planning < cluster.ranks; planning++) {
        struct plan plan = {.comm = &comm};
        comm.rank = coll.rank = planning;
        next[planning] = transfer_count;
        algorithm_plan(&plan, &coll);
        plan_wait(&plan);
        ends[planning] = transfer_count;
    }
    match();
    struct costs costs = {.rounds = count_rounds(next, ends)};
    count_traffic(&costs);
    count_cache_traffic(&costs);
    printf("%7d ranks %-15s %9zu B %5d rounds %11zu B and %7zu messages on the busiest link\n", cluster.ranks,
           collective_names[kind], bytes, costs.rounds, costs.busiest_link, costs.most_messages);
    free(atomic_load(&roster->hierarchy));
    free(roster);
    free(next);
    return costs;
}

static void check_costs(enum collective_kind kind, size_t bytes, int rounds, size_t busiest_link)
{
    struct costs costs = simulate(kind, bytes);
    CHECK(costs.rounds <= rounds && costs.busiest_link <= busiest_link);
}

/* 782 nodes, the last of them partly filled. The bounds on bytes are small multiples of what must cross. */
static void check_a_hundred_thousand(void)
{
    const size_t ranks = 100000, vector = 4 * MIB, small = 8;
    cluster = (struct cluster){(int)ranks, 128, 64, 8, 1};
    check_costs(COLL_BARRIER, 0, 24, 0);
    check_costs(COLL_BCAST, small, 16, 16 * small);
    check_costs(COLL_BCAST, vector, 32 + 24, 2 * vector);
    check_costs(COLL_REDUCE, small, 16, 16 * small);
    check_costs(COLL_REDUCE, vector, 48, 4 * vector);
    check_costs(COLL_ALLREDUCE, small, 28, 12 * small);
    check_costs(COLL_ALLREDUCE, vector, 32 + 64, 3 * vector);
    check_costs(COLL_GATHER, small, 24, ranks * small);
    check_costs(COLL_SCATTER, small, 24, ranks * small);
    check_costs(COLL_ALLGATHER, small, 24, ranks * small);
    check_costs(COLL_REDUCE_SCATTER, small, 48, 3 * ranks * small);
    check_costs(COLL_SCAN, small, 18, (size_t)128 * 12 * small);
}

/* Within a node, a tree enters each further domain once, for processes and for the threads of one. */
static void check_domains(int per_process)
{
    cluster = (struct cluster){240, 240, 48, 6, per_process};
    for (enum collective_kind kind = COLL_BCAST; kind <= COLL_REDUCE; kind += COLL_REDUCE - COLL_BCAST) {
        struct costs costs = simulate(kind, 8);
        CHECK(costs.cache_crossings == 240 / 6 - 1 && costs.memory_crossings == 240 / 48 - 1);
    }
}

/* Each byte of a broadcast enters each cache once, and all there take it from one rank: from its stage, if they are
 * processes. Across nodes, every rank reduces a slice of its cache's vectors. */
static void check_direct_passes(int nodes, int per_process)
{
    cluster = (struct cluster){256 * nodes, 256, 64, 8, per_process};
    size_t caches = (size_t)cluster.ranks / 8;
    for (size_t bytes = (size_t)32 * KIB; bytes <= (size_t)2 * MIB; bytes *= 8) {
        struct costs costs = simulate(COLL_BCAST, bytes);
        CHECK(costs.bytes_into_caches == (caches - 1) * bytes && costs.bytes_passed_on == 0);
        CHECK(staged_bytes == (per_process == 1 ? caches * bytes : 0));
    }
    if (nodes > 1) {
        simulate(COLL_REDUCE, (size_t)256 * KIB);
        CHECK(direct_reductions == (size_t)cluster.ranks);
        simulate(COLL_ALLREDUCE, (size_t)256 * KIB);
        CHECK(direct_reductions == (size_t)cluster.ranks);
    }
}

int main(void)
{
    *datatype_predefined(MPI_BYTE) = byte;
    algorithms_force("");
    check_domains(1);
    check_domains(3);
    check_domains(240);
    for (int nodes = 1; nodes <= 4; nodes *= 4) {
        check_direct_passes(nodes, 1);
        check_direct_passes(nodes, 256);
    }
    check_a_hundred_thousand();
    cluster = (struct cluster){4096, 64, 32, 8, 1}; /* planning it takes the square of the ranks */
    struct costs costs = simulate(COLL_ALLTOALL, 8);
    CHECK(costs.rounds <= 4 && costs.busiest_link == (size_t)64 * (4096 - 64) * 8 && costs.most_messages == 4096 - 64);
    free(transfers);
    return 0;
}
