/* Before a blocking collective, each rank tells all the others what it was called with. */
#include "base/hooks.h"
#include "base/memory.h"
#include "coll/call.h"
#include "coll/check.h"
#include "coll/collective.h"
#include "datatype/type_signature.h"

#include <stdio.h>

/* What one rank says of a block that it sends or receives. */
struct amount {
    int64_t bytes; /* negative if it has no such block, or if blocks may differ */
    uint32_t signature;
    char type[36];
};

struct summary {
    char call[40];
    char op[24];
    int root;
    struct amount sent, received;
};

static struct amount amount_of(const struct collective *coll, const struct blocks *blocks, bool is_significant)
{
    struct amount amount = {.bytes = -1};
    if (!is_significant || coll->varies || coll->neighbours || !blocks->first.type)
        return amount;
    amount.bytes = (int64_t)region_bytes(blocks->first);
    amount.signature = type_signature(blocks->first.type, (size_t)amount.bytes);
    snprintf(amount.type, sizeof amount.type, "%.35s", type_signature_name(blocks->first.type));
    return amount;
}

static bool has_root(enum collective_kind kind)
{
    return kind == COLL_BCAST || kind == COLL_GATHER || kind == COLL_SCATTER || kind == COLL_REDUCE;
}

/* Whether the send buffer is one block, as large as those that are received. */
static bool sends_blocks(const struct collective *coll)
{
    if (coll->kind == COLL_SCATTER)
        return collective_is_root(coll);
    return coll->kind != COLL_BARRIER && coll->kind != COLL_BCAST && coll->kind != COLL_REDUCE_SCATTER;
}

static bool receives_blocks(const struct collective *coll)
{
    if (coll->kind == COLL_GATHER || coll->kind == COLL_REDUCE)
        return collective_is_root(coll);
    return coll->kind != COLL_BARRIER && coll->kind != COLL_EXSCAN;
}

static struct summary summary_of(const struct collective *coll)
{
    struct summary summary = {.root = has_root(coll->kind) ? coll->root : 0,
                              .sent = amount_of(coll, &coll->send, sends_blocks(coll)),
                              .received = amount_of(coll, &coll->receive, receives_blocks(coll))};
    snprintf(summary.call, sizeof summary.call, "%.39s", current_thread->call);
    char *last_word = strrchr(summary.call, '_');
    if (strcmp(last_word, "_c") == 0) /* a large-count call matches its plain form */
        *last_word = '\0';
    if (coll->op)
        snprintf(summary.op, sizeof summary.op, "%.23s", coll->op->predefined ? coll->op->name : "its own operation");
    return summary;
}

static int compare_amounts(const struct amount *ours, const struct amount *theirs, int rank)
{
    if (ours->bytes < 0 || theirs->bytes < 0)
        return MPI_SUCCESS;
    if (ours->bytes != theirs->bytes)
        return fail(MPI_ERR_COUNT, "the amounts differ: this rank has blocks of %lld bytes, and rank %d of %lld",
                    (long long)ours->bytes, rank, (long long)theirs->bytes);
    if (ours->signature && theirs->signature && ours->signature != theirs->signature)
        return fail(MPI_ERR_TYPE, "the type signatures do not match: this rank has %s, and rank %d has %s", ours->type,
                    rank, theirs->type);
    return MPI_SUCCESS;
}

static int compare_summaries(const struct summary *ours, const struct summary *theirs, int rank)
{
    if (strcmp(ours->call, theirs->call) != 0)
        return fail(MPI_ERR_NOT_SAME, "the ranks called different collectives: rank %d called %s", rank, theirs->call);
    if (ours->root != theirs->root)
        return fail(MPI_ERR_ROOT, "the ranks gave different roots: this rank gave %d, and rank %d gave %d", ours->root,
                    rank, theirs->root);
    if (strcmp(ours->op, theirs->op) != 0)
        return fail(MPI_ERR_OP, "the ranks gave different operations: this rank gave %s, and rank %d gave %s", ours->op,
                    rank, theirs->op);
    TRY(compare_amounts(&ours->sent, &theirs->received, rank));
    TRY(compare_amounts(&ours->received, &theirs->sent, rank));
    return compare_amounts(&ours->received, &theirs->received, rank);
}

int compare_collective(struct comm_core *comm, const struct call *call, const struct neighbours *neighbours)
{
    if (comm->is_inter || comm->local->spans_jobs) /* another job may be running without the check */
        return MPI_SUCCESS;
    struct collective coll;
    TRY(collective_check(comm, call, neighbours, &coll));
    struct summary ours = summary_of(&coll), *all = allocate_zeroed((size_t)comm->size, sizeof ours);
    int code = coll_allgather(comm, BOTH_SIDES, buffer_of_bytes(&ours, sizeof ours), buffer_of_bytes(all, sizeof ours));
    int finding = MPI_SUCCESS;
    for (int rank = 0; code == MPI_SUCCESS && finding == MPI_SUCCESS && rank < comm->size; rank++)
        finding = compare_summaries(&ours, &all[rank], rank);
    free(all);
    return first_error(code, check_finding(comm, finding));
}
