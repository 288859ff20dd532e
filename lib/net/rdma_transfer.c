#include "net/rdma_transfer.h"

#include "fifo/pool.h"
#include "net/fabric.h"
#include "net/ucx_connection.h"
#include "scheduler/scheduler.h"

struct borrowed *worker_unpack_key(struct worker *worker, address_t to, const void *packed)
{
    struct ucx_connection *connection = ucx_connection_to(worker, to);
    ucp_rkey_h key;
    if (!connection || connection->has_failed || ucp_ep_rkey_unpack(connection->ucx, packed, &key) != UCS_OK)
        return NULL;
    return borrowed_new(&worker->keys, key, address_process(to));
}

void worker_drop_key(struct borrowed *key)
{
    ucp_rkey_destroy(borrowed_release(key));
}

static void step_finished(void *request, ucs_status_t status, void *state)
{
    struct rdma_transfer *transfer = state;
    ucp_request_free(request);
    if (!check_outcome(status, address_process(transfer->to), LOSS_OF_TRANSFER))
        return;
    transfer->pending--;
    if (transfer->pending == 0)
        list_append(&transfer->worker->finished, &transfer->link);
}

static ucs_status_ptr_t start_step(struct rdma_transfer *transfer, enum rdma_step step, void *here, uint64_t there,
                                   size_t bytes)
{
    ucp_request_param_t options = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                   .cb.send = step_finished,
                                   .user_data = transfer};
    const struct ucx_connection *connection = ucx_connection_to(transfer->worker, transfer->to); /* the key's */
    if (connection->has_failed)
        return UCS_STATUS_PTR(UCS_ERR_NOT_CONNECTED);
    if (step == RDMA_PUT)
        return ucp_put_nbx(connection->ucx, here, bytes, there, transfer->key->object, &options);
    if (step == RDMA_GET)
        return ucp_get_nbx(connection->ucx, here, bytes, there, transfer->key->object, &options);
    return ucp_ep_flush_nbx(connection->ucx, &options);
}

void rdma_transfer_add(struct rdma_transfer *transfer, enum rdma_step step, void *here, uint64_t there, size_t bytes)
{
    bool were_allowed = fabric_allow_syscalls();
    ucs_status_ptr_t request = start_step(transfer, step, here, there, bytes);
    scheduler_trap_syscalls(were_allowed);
    if (UCS_PTR_IS_ERR(request))
        check_outcome(UCS_PTR_STATUS(request), address_process(transfer->to), LOSS_OF_TRANSFER);
    if (request) /* a step that has failed stays pending */
        transfer->pending++;
    struct fifo_slot *slot = pool_slot(transfer->worker->fifo);
    traffic_add_packet(step == RDMA_GET ? &slot->received : &slot->sent, bytes);
}
