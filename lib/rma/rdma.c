/* The card keeps no order, among its own operations or against packets. So on an ordered window each operation drains
 * the connection before the next may leave, and none goes this way while packets are still to be applied. */
#include "rma/rdma.h"

#include "base/futex.h"
#include "base/memory.h"
#include "coll/collective.h"
#include "comm/rank_table.h"
#include "endpoint/network.h"
#include "net/rdma_transfer.h"
#include "net/registration.h"

#include <string.h>

enum { SMALLEST_BLOCK = 512 }; /* on average; packing beats an operation for each shorter one */

struct published_key {
    uint64_t base; /* 0 if the rank has registered nothing */
    char packed[];
};

struct move {
    struct rdma_transfer rdma_transfer;
    struct departure departure;
    struct target *target;
    uint64_t number;
    enum rdma_step step;
    struct buffer here, there; /* each holds a reference to its type, unless this only drains */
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

static void finish(struct rdma_transfer *rdma_transfer)
{
    struct move *move = CONTAINER_OF(rdma_transfer, struct move, rdma_transfer);
    struct target *target = move->target;
    bool has_drained = move->step == RDMA_DRAIN || move->departure.holds_up;
    bool needs_no_drain =
        move->step == RDMA_GET && move->number == target->drained + 1 && target->draining < move->number;
    if (has_drained ? move->number > target->drained : needs_no_drain)
        atomic_store_explicit(&target->drained, move->number, memory_order_release); /* hands over what was fetched */
    if (move->step != RDMA_DRAIN) {
        target->moving--;
        datatype_release(move->here.type);
        datatype_release(move->there.type);
    }
    if (move->departure.holds_up)
        target_release(target);
    target_leave_busy_list(target);
    if (move->request)
        request_complete(move->request);
    free(move->copy);
    free(move);
}

static void move_block(void *state, char *here, size_t bytes)
{
    struct move *move = state;
    rdma_transfer_add(&move->rdma_transfer, move->step, here, move->address, bytes);
    move->address += bytes;
}

static void move_run(void *state, char *there, size_t bytes)
{
    struct move *move = state;
    move->address = (uintptr_t)there;
    buffer_visit_runs(&move->here, move->offset, bytes, move_block, move);
    move->offset += bytes;
}

static bool push_move(struct outgoing *outgoing, struct peer *peer)
{
    struct move *move = CONTAINER_OF(outgoing, struct move, departure.outgoing);
    peer_show_sending(peer);
    if (move->step != RDMA_DRAIN)
        buffer_visit_runs(&move->there, 0, move->bytes, move_run, move);
    if (move->step == RDMA_DRAIN || move->departure.holds_up)
        rdma_transfer_add(&move->rdma_transfer, RDMA_DRAIN, NULL, 0, 0);
    if (move->rdma_transfer.pending > 0)
        network_expect_events(peer->endpoint->network);
    else
        finish(&move->rdma_transfer);
    return true;
}

static struct move *new_move(struct target *target, enum rdma_step step)
{
    struct comm_core *core = &target->window->core;
    struct move *move = allocate(sizeof *move);
    *move = (struct move){.rdma_transfer = {.worker = network_worker(core->endpoint->network),
                                            .key = target->key,
                                            .to = comm_core_address(core, core->local, target->rank),
                                            .finish = finish},
                          .departure.outgoing.push = push_move,
                          .target = target,
                          .number = target->moved,
                          .step = step};
    return move;
}

static void count_runs(void *runs, char *start UNUSED, size_t bytes UNUSED, size_t count, MPI_Count stride UNUSED)
{
    *(size_t *)runs += count;
}

static bool has_large_blocks(const struct buffer *buffer, size_t bytes)
{
    size_t runs = 0;
    if (!buffer_is_contiguous(buffer))
        buffer_visit_strides(buffer, 0, bytes, count_runs, &runs);
    return runs <= 1 || bytes / runs >= SMALLEST_BLOCK;
}

/* UCX registers all memory for writing, unless there is so little that it copies. */
static void check_writable(void *all_are, char *start, size_t bytes, size_t count, MPI_Count stride)
{
    *(bool *)all_are &=
        bytes < SMALLEST_BLOCK ||
        (page_is_writable(start) && page_is_writable(start + (MPI_Count)(count - 1) * stride + bytes - 1));
}

bool rdma_send(struct target *target, const struct access *access, MPI_Request *request)
{
    struct window *window = target->window;
    const struct buffer *here = access->action == ACTION_PUT ? &access->origin : &access->result;
    if (!window->keys || window->sites[target->rank].control ||
        (access->action != ACTION_PUT && access->action != ACTION_GET) || (window->ordered && target_is_behind(target)))
        return false;
    const struct published_key *key = rank_table_entry(window->keys, target->rank);
    if (!key->base || !has_large_blocks(here, access->bytes) || !has_large_blocks(&access->target, access->bytes))
        return false;
    if (!target->key)
        target->key =
            worker_unpack_key(network_worker(window->core.endpoint->network),
                              comm_core_address(&window->core, window->core.local, target->rank), key->packed);
    if (!target->key)
        return false;
    target->moved++;
    target->moving++;
    struct move *move = new_move(target, access->action == ACTION_PUT ? RDMA_PUT : RDMA_GET);
    move->here = *here;
    bool is_writable = true;
    if (access->action == ACTION_PUT)
        buffer_visit_strides(here, 0, access->bytes, check_writable, &is_writable);
    if (!is_writable) {
        buffer_pack(here, 0, move->copy = allocate(access->bytes), access->bytes);
        move->here = buffer_of_bytes(move->copy, access->bytes);
    }
    move->there = access->target;
    move->there.base = address_plus(access->target.base, (MPI_Count)key->base);
    move->bytes = access->bytes;
    move->request = request ? target_new_request(target, request) : NULL;
    datatype_retain(move->here.type);
    datatype_retain(move->there.type);
    if ((move->departure.holds_up = window->ordered))
        target->draining = target->moved;
    target_submit(target, &move->departure);
    return true;
}

void rdma_drain(struct target *target)
{
    if (target->draining == target->moved || target->drained == target->moved)
        return;
    target->draining = target->moved;
    target_submit(target, &new_move(target, RDMA_DRAIN)->departure);
}
