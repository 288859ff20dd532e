#include "net/batch.h"

#include "base/copy.h"
#include "base/error.h"
#include "base/memory.h"
#include "net/fabric.h"
#include "net/listen.h"
#include "net/ucx_connection.h"
#include "scheduler/scheduler.h"

#include <string.h>

enum { MOST_PAYLOADS_OUT = 256 }; /* each takes a receive buffer at its peer until it is answered */

static void batch_sent(void *request, ucs_status_t status, void *state)
{
    struct batch_sending *sending = state;
    check_outcome(status, sending->process, LOSS_OF_CONNECTION);
    sending->is_pending = false;
    ucp_request_free(request);
}

bool worker_send(struct worker *worker, address_t to, struct batch_header *batch, size_t bytes,
                 struct batch_sending *sending)
{
    struct ucx_connection *connection = ucx_connection_to(worker, to);
    if (unlikely(!connection))
        return false;
    *sending = (struct batch_sending){.process = address_process(to)};
    if (unlikely(connection->has_failed)) {
        peer_failed(sending->process, LOSS_OF_CONNECTION, "It has closed");
        return true;
    }
    batch->key = connection->key;
    ucp_request_param_t options = send_options(UCP_AM_SEND_FLAG_EAGER, batch_sent, sending);
    bool were_allowed = fabric_allow_syscalls();
    ucs_status_ptr_t request = ucp_am_send_nbx(connection->ucx, HANDLER_BATCH, NULL, 0, batch, bytes, &options);
    scheduler_trap_syscalls(were_allowed);
    if (unlikely(UCS_PTR_IS_ERR(request)))
        check_outcome(UCS_PTR_STATUS(request), sending->process, LOSS_OF_CONNECTION);
    sending->is_pending = UCS_PTR_IS_PTR(request);
    return true;
}

/* UCX needs the batch, which travels as the header, until the payload has been fetched or declined. */
struct outgoing_payload {
    struct worker *worker;
    int process;
    char batch[];
};

/* Its request completes by the receiver's packet, never by this. A failure that leaves the connection up is fatal too,
 * unless the receiver has left. */
static void finish_payload(struct outgoing_payload *outgoing, ucs_status_t status)
{
    check_outcome(status, outgoing->process, LOSS_OF_CONNECTION);
    outgoing->worker->payloads_out--;
    free(outgoing);
}

static void payload_answered(void *request, ucs_status_t status, void *outgoing)
{
    finish_payload(outgoing, status);
    ucp_request_free(request);
}

bool worker_send_with_payload(struct worker *worker, address_t to, const struct batch_header *batch, size_t bytes,
                              const void *payload, size_t payload_bytes)
{
    struct ucx_connection *connection = ucx_connection_to(worker, to);
    if (!connection || connection->has_failed || worker->payloads_out >= MOST_PAYLOADS_OUT)
        return false;
    struct outgoing_payload *outgoing = allocate(sizeof *outgoing + bytes);
    outgoing->worker = worker;
    outgoing->process = address_process(to);
    copy_data(outgoing->batch, batch, bytes);
    memcpy(outgoing->batch + offsetof(struct batch_header, key), &connection->key, sizeof connection->key);
    worker->payloads_out++;
    ucp_request_param_t options = send_options(UCP_AM_SEND_FLAG_RNDV, payload_answered, outgoing);
    bool were_allowed = fabric_allow_syscalls();
    ucs_status_ptr_t request =
        ucp_am_send_nbx(connection->ucx, HANDLER_PAYLOAD, outgoing->batch, bytes, payload, payload_bytes, &options);
    scheduler_trap_syscalls(were_allowed);
    if (!UCS_PTR_IS_PTR(request))
        finish_payload(outgoing, UCS_PTR_STATUS(request));
    return true;
}

static void require_header(size_t bytes)
{
    if (unlikely(bytes < sizeof(struct batch_header)))
        die("a malformed batch came over the network: it has %zu bytes, and its header takes %zu", bytes,
            sizeof(struct batch_header));
}

struct arrived_batch *batch_copy(const void *data, size_t bytes)
{
    require_header(bytes);
    struct arrived_batch *batch = allocate(sizeof *batch + bytes);
    batch->bytes = bytes;
    batch->payload = NULL;
    copy_data(batch->data, data, bytes);
    return batch;
}

static bool opens_at_once(struct worker *worker, const void *data, size_t bytes, struct borrowed *payload)
{
    return worker->opener && worker->opener(worker->opener_state, data, bytes, payload);
}

void worker_accept_handed_batches(struct worker *worker)
{
    struct list *later = &worker->batches;
    for (struct list *link = atomic_exchange(&worker->from_convoys, NULL), *older; link; link = older) {
        older = link->next;
        list_append(later, link);
        later = link;
    }
}

static ucs_status_t batch_arrived(void *state, const void *header UNUSED, size_t header_bytes UNUSED, void *data,
                                  size_t bytes, const ucp_am_recv_param_t *how)
{
    struct worker *worker = state;
    if (unlikely(data_is_still_remote(how) || !worker_admits(worker, data, bytes)))
        return UCS_OK;
    require_header(bytes);
    bool is_aligned = (uintptr_t)data % alignof(struct batch_header) == 0;
    if (!is_aligned || !opens_at_once(worker, data, bytes, NULL))
        list_append(&worker->batches, &batch_copy(data, bytes)->link);
    return UCS_OK;
}

/* The fetch must be asked for at once. The peer's own may come in the same read, and UCX answers that straight away, so
 * over TCP a later question would wait behind all our data, and the two directions would take turns. */
static ucs_status_t payload_arrived(void *state, const void *header, size_t header_bytes, void *data, size_t bytes,
                                    const ucp_am_recv_param_t *how)
{
    struct worker *worker = state;
    if (!worker_admits(worker, header, header_bytes))
        return UCS_OK;
    struct arrived_batch *batch = batch_copy(header, header_bytes);
    if (data_is_still_remote(how)) {
        const struct batch_header *kept = (const void *)batch->data;
        batch->payload = borrowed_new(&worker->payloads, data, address_process(kept->from));
        batch->payload->bytes = bytes;
    }
    if (opens_at_once(worker, batch->data, batch->bytes, batch->payload))
        free(batch);
    else
        list_append(&worker->batches, &batch->link);
    return data_is_still_remote(how) ? UCS_INPROGRESS : UCS_OK;
}

int batches_listen(struct worker *worker)
{
    TRY(listen_for(worker, HANDLER_BATCH, batch_arrived));
    return listen_for(worker, HANDLER_PAYLOAD, payload_arrived);
}
