/* The collective act: a few collectives, blocking or not, pending together. */
#include "stress.h"

#include <stdlib.h>

enum { MOST_PENDING = 4 };
enum kind { BARRIER, BCAST, REDUCE, ALLREDUCE, SCAN, ALLGATHER, ALLTOALL, KINDS };

struct collective {
    enum kind kind;
    int root, count;
    uint64_t seed, *out, *in;
};

static uint64_t contribution(const struct collective *call, int rank, int index)
{
    return (call->seed + (uint64_t)index) * (uint64_t)(2 * rank + 1);
}

static void call_blocking(const struct collective *call, MPI_Comm comm)
{
    MPI_Datatype type = MPI_UINT64_T;
    if (call->kind == BARRIER)
        MPI_Barrier(comm);
    else if (call->kind == BCAST)
        MPI_Bcast(call->out, call->count, type, call->root, comm);
    else if (call->kind == REDUCE)
        MPI_Reduce(call->out, call->in, call->count, type, MPI_SUM, call->root, comm);
    else if (call->kind == ALLREDUCE)
        MPI_Allreduce(call->out, call->in, call->count, type, MPI_SUM, comm);
    else if (call->kind == SCAN)
        MPI_Scan(call->out, call->in, call->count, type, MPI_SUM, comm);
    else if (call->kind == ALLGATHER)
        MPI_Allgather(call->out, call->count, type, call->in, call->count, type, comm);
    else
        MPI_Alltoall(call->out, call->count, type, call->in, call->count, type, comm);
}

static void start(const struct collective *call, MPI_Comm comm, MPI_Request *request)
{
    MPI_Datatype type = MPI_UINT64_T;
    if (call->kind == BARRIER)
        MPI_Ibarrier(comm, request);
    else if (call->kind == BCAST)
        MPI_Ibcast(call->out, call->count, type, call->root, comm, request);
    else if (call->kind == REDUCE)
        MPI_Ireduce(call->out, call->in, call->count, type, MPI_SUM, call->root, comm, request);
    else if (call->kind == ALLREDUCE)
        MPI_Iallreduce(call->out, call->in, call->count, type, MPI_SUM, comm, request);
    else if (call->kind == SCAN)
        MPI_Iscan(call->out, call->in, call->count, type, MPI_SUM, comm, request);
    else if (call->kind == ALLGATHER)
        MPI_Iallgather(call->out, call->count, type, call->in, call->count, type, comm, request);
    else
        MPI_Ialltoall(call->out, call->count, type, call->in, call->count, type, comm, request);
}

static void check(const struct collective *call, const struct actor *actor)
{
    enum kind kind = call->kind;
    for (int i = 0; i < call->count; i++) {
        uint64_t sum = 0;
        for (int rank = 0; rank < (kind == SCAN ? actor->rank + 1 : actor->size); rank++) {
            sum += contribution(call, rank, i);
            if (kind == ALLGATHER || kind == ALLTOALL)
                CHECK_EQUAL(call->in[rank * call->count + i],
                            contribution(call, rank, kind == ALLTOALL ? actor->rank * call->count + i : i));
        }
        if (kind == BCAST)
            CHECK_EQUAL(call->out[i], contribution(call, call->root, i));
        if (kind == ALLREDUCE || kind == SCAN || (kind == REDUCE && actor->rank == call->root))
            CHECK_EQUAL(call->in[i], sum);
    }
}

void run_collectives(struct actor *actor)
{
    struct collective calls[MOST_PENDING];
    MPI_Request requests[MOST_PENDING];
    int count = 1 + agreed(actor, MOST_PENDING);
    for (int i = 0; i < count; i++) {
        struct collective *call = &calls[i];
        call->kind = (enum kind)agreed(actor, KINDS);
        call->root = agreed(actor, actor->size);
        call->count = agreed_bytes(actor) / (int)sizeof(uint64_t) / actor->size;
        call->seed = random_next(&actor->script);
        call->out = test_allocate((size_t)call->count * (size_t)actor->size, sizeof(uint64_t));
        call->in = test_allocate((size_t)call->count * (size_t)actor->size, sizeof(uint64_t));
        for (int index = 0; index < call->count * actor->size; index++)
            call->out[index] = contribution(call, actor->rank, index);
        requests[i] = MPI_REQUEST_NULL;
        dawdle(actor);
        if (agreed(actor, 2))
            call_blocking(call, actor->comm);
        else
            start(call, actor->comm, &requests[i]);
    }
    dawdle(actor);
    complete(actor, count, requests);
    for (int i = 0; i < count; i++) {
        check(&calls[i], actor);
        free(calls[i].in);
        free(calls[i].out);
    }
}
