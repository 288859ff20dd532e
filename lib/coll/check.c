/* Checking a collective's arguments. Only those that mean something on this rank are looked at. */
#include "coll/check.h"

static const char *name_of(enum area area)
{
    return area == AREA_SEND ? "send" : "receive";
}

static int require_list(const void *list, enum area area, const char *what)
{
    return list ? MPI_SUCCESS : fail(MPI_ERR_ARG, "the array of %s %s is NULL", name_of(area), what);
}

static int check_count_of_block(MPI_Count count, enum area area, int index)
{
    if (count < 0)
        return fail(MPI_ERR_COUNT, "%s count %d is %lld; it must not be negative", name_of(area), index,
                    (long long)count);
    return MPI_SUCCESS;
}

static int check_lists(const struct call_buffer *given, enum area area, int block_count)
{
    const struct block_lists *lists = given->lists;
    if (block_count == 0)
        return MPI_SUCCESS;
    TRY(require_list(lists->counts.values, area, "counts"));
    TRY(require_list(lists->displacements.values, area, "displacements"));
    if (lists->typed)
        TRY(require_list(lists->types, area, "datatypes"));
    for (int i = 0; i < block_count; i++) {
        MPI_Count count = number_at(lists->counts, i);
        struct buffer block;
        TRY(check_count_of_block(count, area, i));
        if (count == 0)
            continue;
        /* A displacement from MPI_BOTTOM is an address, and any address that is not NULL checks alike. */
        bool is_absolute = given->base == MPI_BOTTOM && number_at(lists->displacements, i) != 0 &&
                           (lists->typed || lists->displacements.kind != NUMBER_INT);
        const void *base = is_absolute ? &block : given->base;
        MPI_Datatype type = lists->typed ? lists->types[i] : given->type;
        TRY(buffer_resolve(base, count, type, &block));
    }
    return MPI_SUCCESS;
}

static int check_blocks(const struct call_buffer *given, enum area area, int block_count, struct blocks *blocks)
{
    if (given->base == MPI_IN_PLACE)
        return fail(MPI_ERR_BUFFER, "MPI_IN_PLACE cannot be this rank's %s buffer here", name_of(area));
    struct buffer first = buffer_of_bytes(NULL, 0);
    if (block_count == 0 && given->count >= 0)
        return MPI_SUCCESS;
    if (!given->lists || !given->lists->typed)
        TRY(buffer_resolve(given->base, given->count, given->type, &first));
    if (given->lists)
        TRY(check_lists(given, area, block_count));
    MPI_Count all;
    if (__builtin_mul_overflow((MPI_Count)buffer_bytes(&first), block_count, &all))
        return fail(MPI_ERR_COUNT, "%d blocks of %zu bytes are more than memory can hold", block_count,
                    buffer_bytes(&first));
    *blocks = (struct blocks){.first = region_of_buffer(first, area), .lists = given->lists};
    return MPI_SUCCESS;
}

static int check_send(const struct call *call, int block_count, struct collective *coll)
{
    return check_blocks(&call->send, AREA_SEND, block_count, &coll->send);
}

static int check_receive(const struct call *call, int block_count, struct collective *coll)
{
    return check_blocks(&call->receive, AREA_RECEIVE, block_count, &coll->receive);
}

static int check_root(const struct collective *coll)
{
    int root = coll->root;
    if (root >= 0 && root < coll->peers)
        return MPI_SUCCESS;
    if (!coll->across)
        return fail(MPI_ERR_ROOT, "root %d is outside 0..%d", root, coll->peers - 1);
    if (root == MPI_ROOT || root == MPI_PROC_NULL)
        return MPI_SUCCESS;
    return fail(MPI_ERR_ROOT, "root %d is not MPI_ROOT, MPI_PROC_NULL or in 0..%d", root, coll->peers - 1);
}

/* Whether this rank is one of those that the root sends to or receives from. */
static bool is_served(const struct collective *coll)
{
    return coll->root >= 0;
}

static bool takes_in_place(const struct call_buffer *given, struct collective *coll)
{
    coll->in_place = given->base == MPI_IN_PLACE && !coll->across;
    return coll->in_place;
}

static int check_apart(const struct call *call, struct region sent, struct region received, struct collective *coll)
{
    if (coll->in_place || coll->across || region_bytes(sent) == 0 || region_bytes(received) == 0)
        return MPI_SUCCESS;
    coll->aliasing_distance =
        (uintptr_t)(received.at.offset + received.type->true_lb) - (uintptr_t)(sent.at.offset + sent.type->true_lb);
    if ((uintptr_t)call->send.base - (uintptr_t)call->receive.base != coll->aliasing_distance)
        return MPI_SUCCESS;
    return fail(MPI_ERR_BUFFER, "the send and receive buffers are the same memory; pass MPI_IN_PLACE for that");
}

static int check_bcast(const struct call *call, struct collective *coll)
{
    TRY(check_root(coll));
    if (coll->root != MPI_PROC_NULL)
        TRY(check_receive(call, 1, coll));
    coll->bytes = region_bytes(coll->receive.first);
    return MPI_SUCCESS;
}

static int check_gather(const struct call *call, struct collective *coll)
{
    TRY(check_root(coll));
    bool is_root = collective_is_root(coll);
    if (is_root)
        TRY(check_receive(call, coll->peers, coll));
    if (is_root && takes_in_place(&call->send, coll))
        coll->send.first = block_of(&coll->receive, coll->rank);
    else if (is_served(coll))
        TRY(check_send(call, 1, coll));
    if (!coll->varies)
        coll->bytes = region_bytes(is_root ? coll->receive.first : coll->send.first);
    if (!is_root || coll->across)
        return MPI_SUCCESS;
    return check_apart(call, coll->send.first, block_of(&coll->receive, coll->rank), coll);
}

static int check_scatter(const struct call *call, struct collective *coll)
{
    TRY(check_root(coll));
    bool is_root = collective_is_root(coll);
    if (is_root)
        TRY(check_send(call, coll->peers, coll));
    if (is_root && takes_in_place(&call->receive, coll))
        coll->receive.first = block_of(&coll->send, coll->rank);
    else if (is_served(coll))
        TRY(check_receive(call, 1, coll));
    if (!coll->varies)
        coll->bytes = region_bytes(is_root ? coll->send.first : coll->receive.first);
    if (!is_root || coll->across)
        return MPI_SUCCESS;
    return check_apart(call, block_of(&coll->send, coll->rank), coll->receive.first, coll);
}

static int check_allgather(const struct call *call, struct collective *coll)
{
    TRY(check_receive(call, coll->peers, coll));
    if (takes_in_place(&call->send, coll))
        coll->send.first = block_of(&coll->receive, coll->rank);
    else
        TRY(check_send(call, 1, coll));
    if (coll->across)
        return MPI_SUCCESS;
    for (int i = 0; i < coll->size; i++)
        coll->bytes += region_bytes(block_of(&coll->receive, i));
    return check_apart(call, coll->send.first, block_of(&coll->receive, coll->rank), coll);
}

static int check_alltoall(const struct call *call, struct collective *coll)
{
    TRY(check_receive(call, coll->peers, coll));
    if (takes_in_place(&call->send, coll))
        coll->send = coll->receive;
    else
        TRY(check_send(call, coll->peers, coll));
    if (coll->across)
        return MPI_SUCCESS;
    if (!coll->varies)
        coll->bytes = region_bytes(coll->receive.first);
    return check_apart(call, block_of(&coll->send, coll->rank), block_of(&coll->receive, coll->rank), coll);
}

/* `input` and `output` are NULL on a rank that has none. */
static int check_reduction(const struct call *call, const struct call_buffer *input, const struct call_buffer *output,
                           struct collective *coll)
{
    if (output)
        TRY(check_blocks(output, AREA_RECEIVE, 1, &coll->receive));
    if (input && output && takes_in_place(input, coll)) {
        struct call_buffer stored = {output->base, input->count, input->type, NULL};
        TRY(check_blocks(&stored, AREA_RECEIVE, 1, &coll->send));
    } else if (input) {
        TRY(check_blocks(input, AREA_SEND, 1, &coll->send));
    }
    if (!input && !output)
        return MPI_SUCCESS;
    struct region operand = input ? coll->send.first : coll->receive.first;
    coll->bytes = region_bytes(operand);
    TRY(op_resolve(call->op, &coll->op));
    TRY(op_check_for_reduction(coll->op, operand.type));
    return check_apart(call, coll->send.first, coll->receive.first, coll);
}

static int check_reduce(const struct call *call, struct collective *coll)
{
    TRY(check_root(coll));
    const struct call_buffer *input = is_served(coll) ? &call->send : NULL;
    const struct call_buffer *output = collective_is_root(coll) ? &call->receive : NULL;
    return check_reduction(call, input, output, coll);
}

/* Leaves `send` as the whole vector and `receive` as this rank's block, with the counts of all in its `lists`. */
static int check_reduce_scatter(const struct call *call, struct collective *coll)
{
    const struct block_lists *lists = call->receive.lists;
    struct call_buffer input = call->send;
    struct call_buffer output = {call->receive.base, 0, call->receive.type, NULL};
    if (lists)
        TRY(require_list(lists->counts.values, AREA_RECEIVE, "counts"));
    input.count = 0;
    for (int i = 0; i < coll->size; i++) {
        MPI_Count count = lists ? number_at(lists->counts, i) : call->receive.count;
        TRY(check_count_of_block(count, AREA_RECEIVE, i));
        if (__builtin_add_overflow(input.count, count, &input.count))
            return fail(MPI_ERR_COUNT, "the receive counts add up to more than %lld", (long long)INT64_MAX);
        if (i == coll->rank)
            output.count = count;
    }
    TRY(check_reduction(call, &input, &output, coll));
    coll->receive.lists = lists;
    return MPI_SUCCESS;
}

static int check_scan(const struct call *call, struct collective *coll)
{
    if (coll->across)
        return fail(MPI_ERR_COMM, "a scan needs an intracommunicator, and this is an intercommunicator");
    /* The first rank of an exclusive scan gets no result, so it need not give a buffer for one. */
    bool no_output =
        coll->kind == COLL_EXSCAN && coll->rank == 0 && call->receive.base == NULL && call->send.base != MPI_IN_PLACE;
    return check_reduction(call, &call->send, no_output ? NULL : &call->receive, coll);
}

static int check_neighbourhood(const struct call *call, struct collective *coll)
{
    const struct neighbours *neighbours = coll->neighbours;
    if (!neighbours)
        return fail(MPI_ERR_TOPOLOGY, "the communicator has no Cartesian, graph or distributed graph topology");
    int blocks_sent = neighbours->destination_count;
    if (coll->kind == COLL_NEIGHBOR_ALLGATHER && blocks_sent > 0)
        blocks_sent = 1;
    TRY(check_send(call, blocks_sent, coll));
    return check_receive(call, neighbours->source_count, coll);
}

static bool is_among_neighbours(const struct call *call)
{
    int kind = call->kind & KIND_MASK;
    return kind == COLL_NEIGHBOR_ALLGATHER || kind == COLL_NEIGHBOR_ALLTOALL;
}

int collective_check(struct comm_core *comm, const struct call *call, const struct neighbours *neighbours,
                     struct collective *coll)
{
    bool across = comm->is_inter && !(call->kind & WITHIN_ONE_GROUP);
    /* One by one, since gcc clears so large a struct with a slow string instruction. */
    coll->kind = (enum collective_kind)(call->kind & KIND_MASK);
    coll->comm = comm;
    coll->rank = comm->rank;
    coll->size = comm->size;
    coll->peers = across ? comm->remote_size : comm->size;
    coll->across = across;
    coll->varies = call->kind & VARYING;
    coll->root = call->root;
    coll->op = NULL;
    coll->send = (struct blocks){.first = no_data()};
    coll->receive = (struct blocks){.first = no_data()};
    coll->in_place = false;
    coll->bytes = 0;
    coll->aliasing_distance = NEVER_ALIASED;
    coll->neighbours = is_among_neighbours(call) ? neighbours : NULL;
    switch (coll->kind) {
    case COLL_BCAST:
        return check_bcast(call, coll);
    case COLL_GATHER:
        return check_gather(call, coll);
    case COLL_SCATTER:
        return check_scatter(call, coll);
    case COLL_ALLGATHER:
        return check_allgather(call, coll);
    case COLL_ALLTOALL:
        return check_alltoall(call, coll);
    case COLL_REDUCE:
        return check_reduce(call, coll);
    case COLL_ALLREDUCE:
        return check_reduction(call, &call->send, &call->receive, coll);
    case COLL_REDUCE_SCATTER:
        return check_reduce_scatter(call, coll);
    case COLL_SCAN:
    case COLL_EXSCAN:
        return check_scan(call, coll);
    case COLL_NEIGHBOR_ALLGATHER:
    case COLL_NEIGHBOR_ALLTOALL:
        return check_neighbourhood(call, coll);
    default:
        return MPI_SUCCESS;
    }
}
