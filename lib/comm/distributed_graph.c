/* Distributed graphs. In the general form any rank may give any edge, and both of the edge's ends must learn of it:
 * an alltoall tells each rank how much it will get from whom, and the rest travels only where there is something to
 * say. A rank's neighbours come in the order of the ranks that gave them, and then in the order given. */
#include "base/memory.h"
#include "coll/collective.h"
#include "comm/channel.h"
#include "comm/construction.h"
#include "comm/topology.h"

#include <limits.h>

enum { DEFAULT_WEIGHT = 1 };

static int check_ranks(const struct comm *comm, const int ranks[], int count, const char *name)
{
    TRY(check_array(ranks, count, name));
    for (int i = 0; i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= comm->core.size)
            return fail(MPI_ERR_RANK, "%s[%d] is rank %d, outside 0..%d", name, i, ranks[i], comm->core.size - 1);
    return MPI_SUCCESS;
}

static int check_not_negative(const int values[], int count, const char *name)
{
    TRY(check_array(values, count, name));
    for (int i = 0; i < count; i++)
        if (values[i] < 0)
            return fail(MPI_ERR_ARG, "%s[%d] is %d, which is negative", name, i, values[i]);
    return MPI_SUCCESS;
}

/* Its arrays hold zeros. */
static struct topology *distributed_graph_new(int source_count, int destination_count, bool weighted)
{
    struct topology *topology = topology_new(MPI_DIST_GRAPH, 2 * ((size_t)source_count + (size_t)destination_count));
    topology->neighbours.source_count = source_count;
    topology->neighbours.destination_count = destination_count;
    topology->neighbours.sources = topology_store(topology, NULL, source_count);
    topology->neighbours.destinations = topology_store(topology, NULL, destination_count);
    topology->distributed.weighted = weighted;
    topology->distributed.source_weights = topology_store(topology, NULL, source_count);
    topology->distributed.destination_weights = topology_store(topology, NULL, destination_count);
    return topology;
}

/* What stands for the weights of no neighbours at all matters only if neither side has any. */
static bool is_weighted(struct adjacency sources, struct adjacency destinations)
{
    if (sources.count == 0 && destinations.count == 0)
        return sources.weights != MPI_UNWEIGHTED || destinations.weights != MPI_UNWEIGHTED;
    return (sources.count > 0 && sources.weights != MPI_UNWEIGHTED) ||
           (destinations.count > 0 && destinations.weights != MPI_UNWEIGHTED);
}

static int check_adjacent(const struct comm *comm, struct adjacency sources, struct adjacency destinations)
{
    TRY(check_ranks(comm, sources.ranks, sources.count, "sources"));
    TRY(check_ranks(comm, destinations.ranks, destinations.count, "destinations"));
    if (is_weighted(sources, destinations)) {
        TRY(check_not_negative(sources.weights, sources.count, "sourceweights"));
        TRY(check_not_negative(destinations.weights, destinations.count, "destweights"));
    }
    return MPI_SUCCESS;
}

static void copy_neighbours(struct adjacency from, int ranks[], int weights[])
{
    for (int i = 0; i < from.count; i++) {
        ranks[i] = from.ranks[i];
        weights[i] = from.weights == MPI_UNWEIGHTED ? DEFAULT_WEIGHT : from.weights[i];
    }
}

int distributed_graph_create_adjacent(struct comm *parent, struct adjacency sources, struct adjacency destinations,
                                      MPI_Info info, MPI_Comm *result)
{
    struct construction construction = construction_begin(parent, info, result);
    construction_note(&construction, check_adjacent(parent, sources, destinations));
    TRY(construction_agree(&construction, 0, "call"));
    struct topology *topology =
        distributed_graph_new(sources.count, destinations.count, is_weighted(sources, destinations));
    copy_neighbours(sources, topology->neighbours.sources, topology->distributed.source_weights);
    copy_neighbours(destinations, topology->neighbours.destinations, topology->distributed.destination_weights);
    construction_finish(&construction, parent->core.local, NULL)->topology = topology;
    return MPI_SUCCESS;
}

static int check_edges(const struct comm *comm, struct edge_list edges)
{
    TRY(check_ranks(comm, edges.sources, edges.source_count, "sources"));
    TRY(check_not_negative(edges.degrees, edges.source_count, "degrees"));
    int64_t count = 0;
    for (int i = 0; i < edges.source_count; i++)
        count += edges.degrees[i];
    if (count > INT_MAX)
        return fail(MPI_ERR_ARG, "the degrees add up to %lld edges, more than %d", (long long)count, INT_MAX);
    TRY(check_ranks(comm, edges.destinations, (int)count, "destinations"));
    return edges.weights == MPI_UNWEIGHTED ? MPI_SUCCESS : check_not_negative(edges.weights, (int)count, "weights");
}

/* What one end of an edge is told. */
struct edge_end {
    int neighbour;
    int weight;
    int is_outgoing;
};

/* Edge ends, sorted by the rank that they go to or come from. */
struct ends_by_rank {
    size_t *counts;
    size_t total;
    struct edge_end *ends;
};

/* Makes room for what `counts` says. */
static void ends_allocate(struct ends_by_rank *sorted, int size)
{
    for (int rank = 0; rank < size; rank++)
        sorted->total += sorted->counts[rank];
    sorted->ends = allocate_zeroed(sorted->total, sizeof *sorted->ends);
}

static void ends_free(struct ends_by_rank sorted)
{
    free(sorted.counts);
    free(sorted.ends);
}

static struct ends_by_rank sort_by_rank(struct edge_list edges, int size)
{
    struct ends_by_rank sorted = {.counts = allocate_zeroed((size_t)size, sizeof(size_t))};
    for (int i = 0, edge = 0; i < edges.source_count; i++) {
        sorted.counts[edges.sources[i]] += (size_t)edges.degrees[i];
        for (int last = edge + edges.degrees[i]; edge < last; edge++)
            sorted.counts[edges.destinations[edge]]++;
    }
    ends_allocate(&sorted, size);

    size_t *next = allocate_zeroed((size_t)size, sizeof *next);
    for (int rank = 1; rank < size; rank++)
        next[rank] = next[rank - 1] + sorted.counts[rank - 1];
    for (int i = 0, edge = 0; i < edges.source_count; i++) {
        for (int last = edge + edges.degrees[i]; edge < last; edge++) {
            int source = edges.sources[i], destination = edges.destinations[edge];
            int weight = edges.weights == MPI_UNWEIGHTED ? DEFAULT_WEIGHT : edges.weights[edge];
            sorted.ends[next[source]++] = (struct edge_end){destination, weight, true};
            sorted.ends[next[destination]++] = (struct edge_end){source, weight, false};
        }
    }
    free(next);
    return sorted;
}

static int deliver(struct comm_core *core, struct ends_by_rank sent, struct ends_by_rank *received)
{
    TRY(coll_alltoall(core, buffer_of_bytes(sent.counts, sizeof(size_t)),
                      buffer_of_bytes(received->counts, sizeof(size_t))));
    ends_allocate(received, core->size);

    size_t transfer_count = 0;
    for (int rank = 0; rank < core->size; rank++)
        transfer_count += (size_t)(sent.counts[rank] > 0) + (size_t)(received->counts[rank] > 0);
    struct channel_transfer *transfers = allocate_zeroed(transfer_count, sizeof *transfers);
    struct channel_transfer *next = transfers;
    struct channel channel = channel_in(core, CHANNEL_EDGES, MPI_ANY_TAG);
    struct edge_end *out = sent.ends, *in = received->ends;
    for (int rank = 0; rank < core->size; rank++) {
        address_t partner = core->local->addresses[rank];
        if (received->counts[rank] > 0)
            channel_start_receive(&channel, next++, partner, buffer_of_bytes(in, received->counts[rank] * sizeof *in));
        if (sent.counts[rank] > 0)
            channel_start_send(&channel, next++, partner, buffer_of_bytes(out, sent.counts[rank] * sizeof *out));
        in += received->counts[rank];
        out += sent.counts[rank];
    }

    int error = MPI_SUCCESS;
    for (size_t i = 0; i < transfer_count; i++)
        error = first_error(error, channel_finish(&channel, &transfers[i]));
    free(transfers);
    return error;
}

static int topology_of_ends(struct ends_by_rank mine, bool weighted, struct topology **result)
{
    size_t outgoing = 0;
    for (size_t i = 0; i < mine.total; i++)
        outgoing += (size_t)mine.ends[i].is_outgoing;
    if (max_size(outgoing, mine.total - outgoing) > INT_MAX)
        return fail(MPI_ERR_ARG, "this rank has %zu sources and %zu destinations, but can have at most %d of each",
                    mine.total - outgoing, outgoing, INT_MAX);

    struct topology *topology = distributed_graph_new((int)(mine.total - outgoing), (int)outgoing, weighted);
    for (size_t i = 0, source = 0, destination = 0; i < mine.total; i++) {
        struct edge_end end = mine.ends[i];
        if (end.is_outgoing) {
            topology->neighbours.destinations[destination] = end.neighbour;
            topology->distributed.destination_weights[destination++] = end.weight;
        } else {
            topology->neighbours.sources[source] = end.neighbour;
            topology->distributed.source_weights[source++] = end.weight;
        }
    }
    *result = topology;
    return MPI_SUCCESS;
}

int distributed_graph_create(struct comm *parent, struct edge_list edges, MPI_Info info, MPI_Comm *result)
{
    struct construction construction = construction_begin(parent, info, result);
    construction_note(&construction, check_edges(parent, edges));
    TRY(construction_agree(&construction, 0, "call"));

    struct ends_by_rank sent = sort_by_rank(edges, parent->core.size);
    struct ends_by_rank received = {.counts = allocate_zeroed((size_t)parent->core.size, sizeof(size_t))};
    struct topology *topology = NULL;
    int code = deliver(&parent->core, sent, &received);
    if (code == MPI_SUCCESS)
        code = topology_of_ends(received, edges.weights != MPI_UNWEIGHTED, &topology);
    if (code == MPI_SUCCESS)
        construction_finish(&construction, parent->core.local, NULL)->topology = topology;
    ends_free(sent);
    ends_free(received);
    return code;
}
