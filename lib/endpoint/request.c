#include "endpoint/request.h"

#include "base/memory.h"

enum { REQUESTS_PER_BLOCK = 32 };

struct request_block {
    struct request requests[REQUESTS_PER_BLOCK];
    struct request_block *next;
};

struct request *request_pool_grow(struct endpoint *endpoint)
{
    struct request_block *block = allocate_lines(sizeof *block);
    block->next = endpoint->request_blocks;
    endpoint->request_blocks = block;
    for (int i = 0; i + 1 < REQUESTS_PER_BLOCK; i++)
        block->requests[i].next_spare = &block->requests[i + 1];
    return &block->requests[0];
}

void request_pool_destroy(struct endpoint *endpoint)
{
    for (struct request_block *block = endpoint->request_blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
}

bool request_is_pooled(const struct request *request)
{
    for (const struct request_block *block = request->endpoint->request_blocks; block; block = block->next)
        if ((uintptr_t)request - (uintptr_t)block->requests < sizeof block->requests)
            return true;
    return false;
}

void request_pool_visit(struct endpoint *endpoint, enum request_state wanted,
                        void (*visit)(struct request *request, void *state), void *state)
{
    for (struct request_block *block = endpoint->request_blocks; block; block = block->next)
        for (int i = 0; i < REQUESTS_PER_BLOCK; i++)
            if (request_state(&block->requests[i]) == wanted)
                visit(&block->requests[i], state);
}

void request_count_abandoned(const struct request *request, long change)
{
    if (request->class->is_send && !request->on_complete && request->comm)
        comm_core_count_unwatched_send(request->comm, change);
}

void request_destroy_abandoned(struct request *request)
{
    request_count_abandoned(request, -1);
    request_destroy(request);
}

int request_start(struct request *request)
{
    if (!request->persistent)
        return fail(MPI_ERR_REQUEST, "the request is not persistent, so it cannot be started");
    if (request_state(request) != REQUEST_INACTIVE)
        return fail(MPI_ERR_REQUEST, "the request is still active; wait for it before starting it again");
    request->outcome = EMPTY_OUTCOME;
    request_set_state(request, REQUEST_ACTIVE);
    int error = request->class->start(request);
    if (error)
        request_set_state(request, REQUEST_INACTIVE);
    return error;
}
