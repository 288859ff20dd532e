/* The request behind the Isendrecv calls, when their send cannot go at once. */
#include "p2p/exchange.h"

#include "base/hooks.h"
#include "base/memory.h"
#include "protocol/message.h"

struct exchange {
    struct request request;
    struct request *send;
    struct request *receive;
    int unfinished;
    void *copy; /* of the outgoing data, if the incoming replaces it */
};

static struct exchange *exchange_of(const struct request *request)
{
    return CONTAINER_OF(request, struct exchange, request);
}

static void part_completed(struct request *part)
{
    struct exchange *exchange = part->owner;
    if (--exchange->unfinished > 0)
        return;
    exchange->request.outcome = exchange->receive->outcome;
    if (exchange->request.outcome.error == MPI_SUCCESS)
        exchange->request.outcome.error = exchange->send->outcome.error;
    request_complete(&exchange->request);
}

static void destroy(struct request *request)
{
    struct exchange *exchange = exchange_of(request);
    request_release(exchange->send);
    request_release(exchange->receive);
    free(exchange->copy);
    free(exchange);
}

static void visit_awaited(const struct request *request, awaited_visitor *visit, void *state)
{
    const struct request *parts[] = {exchange_of(request)->receive, exchange_of(request)->send};
    for (size_t i = 0; i < LENGTH_OF(parts); i++)
        if (!request_is_done(parts[i]))
            parts[i]->class->visit_awaited(parts[i], visit, state);
}

/* The status tells of the receive alone, so that is the half which is withdrawn. */
static int cancel(struct request *request)
{
    struct request *receive = exchange_of(request)->receive;
    return receive->class->cancel(receive);
}

static int retire(struct request *request)
{
    if (watching())
        watch_arrival(request->comm, request->outcome);
    return MPI_SUCCESS;
}

static const struct request_class exchange_class = {
    .destroy = destroy, .visit_awaited = visit_awaited, .cancel = cancel, .retire = retire};

int exchange_copy_aside(struct buffer *outgoing, void **copy)
{
    size_t bytes = buffer_bytes(outgoing);
    TRY(try_allocate(bytes, "a copy of the data to be replaced", copy));
    buffer_pack(outgoing, 0, *copy, bytes);
    *outgoing = buffer_of_bytes(*copy, bytes);
    return MPI_SUCCESS;
}

struct request *exchange_start(struct request *send, struct request *receive, void *copy)
{
    struct exchange *exchange = allocate(sizeof *exchange);
    exchange->copy = copy;
    request_init_counted(&exchange->request, receive->endpoint, receive->comm, &exchange_class);
    request_set_state(&exchange->request, REQUEST_ACTIVE);
    exchange->send = send;
    exchange->receive = receive;
    exchange->unfinished = 2;
    send->on_complete = receive->on_complete = part_completed;
    send->owner = receive->owner = exchange;
    send_start(send);
    receive_start(receive);
    return &exchange->request;
}
