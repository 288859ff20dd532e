#include "net/payload.h"

#include "base/copy.h"
#include "base/error.h"
#include "base/memory.h"
#include "fifo/pool.h"
#include "net/fabric.h"
#include "net/listen.h"
#include "net/ucx_connection.h"
#include "runtime/job.h"
#include "scheduler/scheduler.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

struct stripe_header {
    uint64_t key;
    struct stripe stripe;
    int64_t process; /* the sender */
};

/* Fetching */

struct fetch {
    struct landing *landing;
    size_t bytes;
    int process;
};

static void finish_fetch(struct fetch *fetch, ucs_status_t status)
{
    if (check_outcome(status, fetch->process, LOSS_OF_TRANSFER))
        fetch->landing->missing -= fetch->bytes;
    free(fetch);
}

static void fetched(void *request, ucs_status_t status, size_t bytes UNUSED, void *fetch)
{
    finish_fetch(fetch, status);
    ucp_request_free(request);
}

static void start_fetch(struct worker *worker, void *descriptor, struct fetch what, size_t offset)
{
    struct fetch *fetch = allocate(sizeof *fetch);
    *fetch = what;
    ucp_request_param_t options = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                   .cb.recv_am = fetched,
                                   .user_data = fetch};
    bool were_allowed = fabric_allow_syscalls();
    ucs_status_ptr_t request =
        ucp_am_recv_data_nbx(worker->ucx, descriptor, what.landing->base + offset, what.bytes, &options);
    scheduler_trap_syscalls(were_allowed);
    if (!UCS_PTR_IS_PTR(request))
        finish_fetch(fetch, UCS_PTR_STATUS(request));
}

void worker_fetch_payload(struct worker *worker, struct borrowed *payload, struct landing *landing)
{
    if (payload->bytes != landing->missing) /* UCX would write past the buffer */
        die("process %d sent a malformed packet: its payload has %zu bytes, and it announces %zu",
            job_rank_of(payload->process), payload->bytes, landing->missing);
    struct fetch fetch = {landing, payload->bytes, payload->process};
    traffic_add_packet(&pool_slot(worker->fifo)->received, fetch.bytes);
    start_fetch(worker, borrowed_release(payload), fetch, 0);
}

struct declined {
    struct postponed release;
    struct worker *worker;
    void *descriptor;
};

static void release_declined(struct postponed *release)
{
    struct declined *declined = CONTAINER_OF(release, struct declined, release);
    ucp_am_data_release(declined->worker->ucx, declined->descriptor);
    free(declined);
}

/* UCX still uses a descriptor when the callback that brought it returns. */
void worker_decline_payload(struct worker *worker, struct borrowed *payload)
{
    struct declined *declined = allocate(sizeof *declined);
    *declined =
        (struct declined){.release.run = release_declined, .worker = worker, .descriptor = borrowed_release(payload)};
    if (worker->is_polling)
        worker_postpone(worker, &declined->release);
    else
        release_declined(&declined->release);
}

/* Landings that await stripes. One table serves the process, since a transfer's stripes come to several workers. */

struct open_landing {
    struct landing *landing;
    size_t size;
    size_t unclaimed;
};

static pthread_mutex_t landings_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table landings;
static uint64_t last_landing_number; /* none is used twice */

uint64_t landing_open(struct landing *landing)
{
    struct open_landing *open = allocate(sizeof *open);
    *open = (struct open_landing){landing, landing->missing, landing->missing};
    pthread_mutex_lock(&landings_lock);
    uint64_t number = ++last_landing_number;
    table_set(&landings, table_key_of(number), open);
    pthread_mutex_unlock(&landings_lock);
    return number;
}

static struct landing *claim_landing(struct stripe stripe, size_t bytes)
{
    pthread_mutex_lock(&landings_lock);
    struct open_landing *open = table_get(&landings, table_key_of(stripe.landing));
    if (!open)
        die("a malformed stripe came over the network: no transfer has the number %" PRIu64, stripe.landing);
    if (bytes == 0 || bytes > open->unclaimed || stripe.offset > open->size - bytes)
        die("a malformed stripe came over the network: it has %zu bytes for the offset %" PRIu64
            ", and its transfer lacks %zu of %zu",
            bytes, stripe.offset, open->unclaimed, open->size);
    struct landing *landing = open->landing;
    open->unclaimed -= bytes;
    if (open->unclaimed == 0) {
        table_remove(&landings, table_key_of(stripe.landing));
        free(open);
    }
    pthread_mutex_unlock(&landings_lock);
    return landing;
}

void landings_discard(void)
{
    size_t cursor = 0;
    for (void *open = table_next(&landings, &cursor); open; open = table_next(&landings, &cursor))
        free(open);
    table_clear(&landings);
}

static ucs_status_t stripe_arrived(void *state, const void *raw_header, size_t header_bytes, void *data, size_t bytes,
                                   const ucp_am_recv_param_t *how)
{
    struct worker *worker = state;
    struct stripe_header header;
    if (!worker_admits(worker, raw_header, header_bytes))
        return UCS_OK;
    if (header_bytes != sizeof header)
        die("a malformed stripe came over the network: its header has %zu bytes, not %zu", header_bytes, sizeof header);
    memcpy(&header, raw_header, sizeof header);
    struct landing *landing = claim_landing(header.stripe, bytes);
    traffic_add_packet(&pool_slot(worker->fifo)->received, bytes);
    if (data_is_still_remote(how)) {
        start_fetch(worker, data, (struct fetch){landing, bytes, (int)header.process}, header.stripe.offset);
        return UCS_INPROGRESS;
    }
    copy_data(landing->base + header.stripe.offset, data, bytes);
    landing->missing -= bytes;
    return UCS_OK;
}

int stripes_listen(struct worker *worker)
{
    return listen_for(worker, HANDLER_STRIPE, stripe_arrived);
}

/* Sending stripes */

struct outgoing_stripe {
    struct postponed start;
    struct worker *worker;
    address_t to;
    const void *data;
    size_t bytes;
    unsigned *pending;
    struct stripe_header header; /* UCX needs it to the end */
};

static void finish_stripe(struct outgoing_stripe *stripe, ucs_status_t status)
{
    if (check_outcome(status, address_process(stripe->to), LOSS_OF_TRANSFER))
        --*stripe->pending;
    free(stripe);
}

static void stripe_sent(void *request, ucs_status_t status, void *stripe)
{
    finish_stripe(stripe, status);
    ucp_request_free(request);
}

static void start_stripe(struct postponed *start)
{
    struct outgoing_stripe *stripe = CONTAINER_OF(start, struct outgoing_stripe, start);
    struct ucx_connection *connection = ucx_connection_to(stripe->worker, stripe->to);
    if (!connection) {
        worker_postpone(stripe->worker, start);
        return;
    }
    if (connection->has_failed) {
        finish_stripe(stripe, UCS_ERR_NOT_CONNECTED);
        return;
    }
    stripe->header.key = connection->key;
    ucp_request_param_t options = send_options(UCP_AM_SEND_FLAG_RNDV, stripe_sent, stripe);
    bool were_allowed = fabric_allow_syscalls();
    ucs_status_ptr_t request = ucp_am_send_nbx(connection->ucx, HANDLER_STRIPE, &stripe->header, sizeof stripe->header,
                                               stripe->data, stripe->bytes, &options);
    scheduler_trap_syscalls(were_allowed);
    if (!UCS_PTR_IS_PTR(request))
        finish_stripe(stripe, UCS_PTR_STATUS(request));
}

void worker_send_stripe(struct worker *worker, address_t to, struct stripe stripe, const void *data, size_t bytes,
                        unsigned *pending)
{
    struct outgoing_stripe *outgoing = allocate(sizeof *outgoing);
    *outgoing = (struct outgoing_stripe){.start.run = start_stripe,
                                         .worker = worker,
                                         .to = to,
                                         .data = data,
                                         .bytes = bytes,
                                         .pending = pending,
                                         .header = {.stripe = stripe, .process = job.process}};
    ++*pending;
    traffic_add_packet(&pool_slot(worker->fifo)->sent, bytes);
    start_stripe(&outgoing->start);
}
