/* The adapter keeps no order, among its own operations or against packets. So on an ordered window each operation
 * drains the connection before the next may leave, and none goes this way while packets are still to be applied. */
#include "rma/rdma.h"

#include "base/memory.h"
#include "coll/collective.h"
#include "comm/rank_table.h"
#include "endpoint/network.h"
#include "net/rdma_transfer.h"
#include "net/registration.h"
#include "transfer/choice.h"

#include <string.h>

struct published_key {
    uint64_t base; /* 0 if the rank has registered nothing */
    char packed[];
};

struct rdma_operation {
    struct rdma_transfer rdma_transfer;
    struct departure departure;
    struct target *target;
    uint64_t number;
    enum rdma_step step;
    struct buffer here; /* each holds a reference to its type, unless this only drains */
    struct buffer there;
    size_t bytes;
    char *copy;              /* of data that UCX could not register, or NULL */
    struct request *request; /* or NULL */

    /* While it is cut into blocks. */
    size_t offset;
    uint64_t address;
};

int rdma_open(struct window *window, struct comm_core *parent)
{
    if (window->own.size > 0)
        window->registration = fabric_register(window->own.base, (size_t)window->own.size);
    const struct registration *own = window->registration;
    uint64_t key_bytes = own ? own->key_bytes : 0;
    struct buffer longest = {&key_bytes, 1, datatype_predefined(MPI_UINT64_T)};
    TRY(coll_allreduce(parent, BOTH_SIDES, (struct buffer){.base = MPI_IN_PLACE}, longest, op_predefined(MPI_MAX)));
    if (key_bytes == 0)
        return MPI_SUCCESS;
    size_t bytes = sizeof(struct published_key) + round_up(key_bytes, sizeof(uint64_t));
    struct published_key *key = allocate_zeroed(1, bytes);
    if (own) {
        key->base = (uintptr_t)window->own.base;
        memcpy(key->packed, own->key, own->key_bytes);
    }
    int error = rank_table_gather(parent, BOTH_SIDES, key, bytes, &window->keys);
    free(key);
    return error;
}

void rdma_close(struct window *window)
{
    size_t cursor = 0;
    for (struct target *target; (target = table_next(&window->targets, &cursor));)
        if (target->key)
            worker_drop_key(target->key);
    if (window->registration)
        fabric_deregister(window->registration);
    rank_table_release(window->keys);
}

/* Whether its end proves that it and all before it have taken effect, which was not known. A get needs no drain. */
static bool ends_drained(const struct rdma_operation *operation)
{
    const struct target *target = operation->target;
    if (operation->step == RDMA_DRAIN || operation->departure.holds_up)
        return operation->number > target->drained;
    bool is_oldest = operation->number == target->drained + 1;
    return operation->step == RDMA_GET && is_oldest && target->draining < operation->number;
}

static void finish(struct rdma_transfer *rdma_transfer)
{
    struct rdma_operation *operation = CONTAINER_OF(rdma_transfer, struct rdma_operation, rdma_transfer);
    struct target *target = operation->target;
    if (ends_drained(operation))
        atomic_store_explicit(&target->drained, operation->number,
                              memory_order_release); /* hands over what was fetched */
    if (operation->step != RDMA_DRAIN) {
        target->moving--;
        datatype_release(operation->here.type);
        datatype_release(operation->there.type);
    }
    if (operation->departure.holds_up)
        target_release(target);
    target_leave_busy_list(target);
    if (operation->request)
        request_complete(operation->request);
    free(operation->copy);
    free(operation);
}

static void move_block(void *state, char *here, size_t bytes)
{
    struct rdma_operation *operation = state;
    rdma_transfer_add(&operation->rdma_transfer, operation->step, here, operation->address, bytes);
    operation->address += bytes;
}

static void move_run(void *state, char *there, size_t bytes)
{
    struct rdma_operation *operation = state;
    operation->address = (uintptr_t)there;
    buffer_visit_runs(&operation->here, operation->offset, bytes, move_block, operation);
    operation->offset += bytes;
}

static bool push_operation(struct outgoing *outgoing, struct peer *peer)
{
    struct rdma_operation *operation = CONTAINER_OF(outgoing, struct rdma_operation, departure.outgoing);
    peer_show_sending(peer);
    if (operation->step != RDMA_DRAIN)
        buffer_visit_runs(&operation->there, 0, operation->bytes, move_run, operation);
    if (operation->step == RDMA_DRAIN || operation->departure.holds_up)
        rdma_transfer_add(&operation->rdma_transfer, RDMA_DRAIN, NULL, 0, 0);
    if (operation->rdma_transfer.pending > 0)
        network_expect_events(peer->endpoint->network);
    else
        finish(&operation->rdma_transfer);
    return true;
}

static struct rdma_operation *new_operation(struct target *target, enum rdma_step step)
{
    struct comm_core *core = &target->window->core;
    struct rdma_operation *operation = allocate(sizeof *operation);
    *operation = (struct rdma_operation){.rdma_transfer = {.worker = network_worker(core->endpoint->network),
                                                           .key = target->key,
                                                           .to = comm_core_address(core, core->local, target->rank),
                                                           .finish = finish},
                                         .departure.outgoing.push = push_operation,
                                         .target = target,
                                         .number = target->moved,
                                         .step = step};
    return operation;
}

static const struct published_key *key_of(const struct target *target)
{
    return rank_table_entry(target->window->keys, target->rank);
}

bool rdma_reaches(struct target *target)
{
    struct comm_core *core = &target->window->core;
    if (!target->key && target->window->keys && key_of(target)->base)
        target->key = worker_unpack_key(network_worker(core->endpoint->network),
                                        comm_core_address(core, core->local, target->rank), key_of(target)->packed);
    return target->key != NULL;
}

/* UCX copies so little data by itself. */
static bool adapter_can_read(const struct buffer *buffer, size_t bytes)
{
    if (bytes < SMALLEST_RDMA_BLOCK)
        return true;
    MPI_Count lowest;
    size_t span;
    buffer_span(buffer, &lowest, &span);
    return fabric_can_pin(address_plus(buffer->base, lowest), span);
}

void rdma_send(struct target *target, const struct access *access, MPI_Request *request)
{
    target->moved++;
    target->moving++;
    struct rdma_operation *operation = new_operation(target, access->action == ACTION_PUT ? RDMA_PUT : RDMA_GET);
    operation->here = *access_local_buffer(access);
    if (access->action == ACTION_PUT && !adapter_can_read(&access->origin, access->bytes)) {
        operation->copy = allocate(access->bytes);
        buffer_pack(&access->origin, 0, operation->copy, access->bytes);
        operation->here = buffer_of_bytes(operation->copy, access->bytes);
    }
    operation->there = access->target;
    operation->there.base = address_plus(access->target.base, (MPI_Count)key_of(target)->base);
    operation->bytes = access->bytes;
    operation->request = request ? target_new_request(target, request) : NULL;
    datatype_retain(operation->here.type);
    datatype_retain(operation->there.type);
    operation->departure.holds_up = target->window->ordered;
    if (operation->departure.holds_up)
        target->draining = target->moved;
    target_submit(target, &operation->departure);
}

void rdma_drain(struct target *target)
{
    if (target->draining == target->moved || target->drained == target->moved)
        return;
    target->draining = target->moved;
    target_submit(target, &new_operation(target, RDMA_DRAIN)->departure);
}
