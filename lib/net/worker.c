#include "net/worker.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/text.h"
#include "fifo/mailbox.h"
#include "fifo/pool.h"
#include "net/fabric.h"
#include "runtime/job.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <ucp/api/ucp.h>

enum { HANDLER_ACTIVE_MESSAGE, HANDLER_STRIPE, HANDLER_OFFER };
enum { MOST_OFFERS = 256 }; /* each takes a receive buffer at its peer until it is answered */

struct worker {
    alignas(CACHE_LINE) ucp_worker_h ucx;
    struct table connections; /* UCX endpoints, by the address of the FIFO that they lead to */
    struct table sentinels;   /* by node; see post_sentinel() */
    struct list active_messages;
    struct list finished;          /* rdma_transfers */
    struct list payloads, keys;    /* that are in use, since UCX wants them back before the worker ends */
    active_message_opener *opener; /* during a poll */
    void *opener_state;
    unsigned offers;
    int fifo;
    int descriptor;
    bool watched;
};

/* Something of UCX's that others hold for a while. */
struct borrowed {
    struct list link;
    void *object;
};

static struct worker *workers;
static int worker_count;

static _Atomic enum partings partings;

/* If a peer has died, the launcher ends us meanwhile, and the job has that peer's status and message instead of ours.
 */
static void let_launcher_speak_first(void)
{
    struct timespec span = clock_span(2 * SECONDS);
    nanosleep(&span, NULL);
}

static bool is_expected(ucs_status_t failure)
{
    enum partings expected = atomic_load(&partings);
    bool has_hung_up =
        failure == UCS_ERR_CONNECTION_RESET || failure == UCS_ERR_ENDPOINT_TIMEOUT; /* on a read, a write */
    return expected == PARTINGS_UNDER_WAY || ((expected == PARTINGS_POSSIBLE || contacts_were_met()) && has_hung_up);
}

static void check_transfer(ucs_status_t status)
{
    if (status == UCS_OK || is_expected(status))
        return;
    let_launcher_speak_first();
    die("a transfer over the network failed: %s; a process has died or a link is down%s", ucs_status_string(status),
        fabric_blame_memory_limit());
}

static void connection_failed(void *process, ucp_ep_h connection UNUSED, ucs_status_t status)
{
    /* Only TCP tells a peer that has left from one that cannot be reached. */
    if (is_expected(fabric.has_rdma ? UCS_ERR_CONNECTION_RESET : status) ||
        (!job_includes((int)(intptr_t)process) && !contact_is_connected((int)(intptr_t)process)))
        return;
    let_launcher_speak_first();
    die("the network connection to process %d failed: %s; it has died or the link is down",
        job_rank_of((int)(intptr_t)process), ucs_status_string(status));
}

static struct borrowed *borrow(struct list *list, void *object)
{
    struct borrowed *borrowed = allocate(sizeof *borrowed);
    borrowed->object = object;
    list_append(list, &borrowed->link);
    return borrowed;
}

static void *give_back(struct borrowed *borrowed)
{
    void *object = borrowed->object;
    list_remove(&borrowed->link);
    free(borrowed);
    return object;
}

static void keep_active_message(struct worker *worker, const void *data, size_t bytes, struct borrowed *payload)
{
    struct active_message *active_message = allocate(sizeof *active_message + bytes);
    active_message->bytes = bytes;
    active_message->payload = payload;
    memcpy(active_message->data, data, bytes);
    list_append(&worker->active_messages, &active_message->link);
}

static ucs_status_t active_message_arrived(void *state, const void *header UNUSED, size_t header_bytes UNUSED,
                                           void *data, size_t bytes, const ucp_am_recv_param_t *how UNUSED)
{
    struct worker *worker = state;
    if (!worker->opener || (uintptr_t)data % sizeof(uint64_t) || !worker->opener(worker->opener_state, data, bytes))
        keep_active_message(worker, data, bytes, NULL);
    return UCS_OK;
}

static ucs_status_t offer_arrived(void *state, const void *header, size_t header_bytes, void *data, size_t bytes UNUSED,
                                  const ucp_am_recv_param_t *how)
{
    struct worker *worker = state;
    bool waits = how->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV;
    keep_active_message(worker, header, header_bytes, waits ? borrow(&worker->payloads, data) : NULL);
    return waits ? UCS_INPROGRESS : UCS_OK;
}

static void stripe_landed(void *request, ucs_status_t status, size_t bytes, void *landing)
{
    check_transfer(status);
    ((struct landing *)landing)->missing -= bytes;
    ucp_request_free(request);
}

static void fetch(struct worker *worker, void *descriptor, struct landing *landing, size_t offset, size_t bytes)
{
    ucp_request_param_t options = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                   .cb.recv_am = stripe_landed,
                                   .user_data = landing};
    ucs_status_ptr_t request = ucp_am_recv_data_nbx(worker->ucx, descriptor, landing->base + offset, bytes, &options);
    if (!request)
        landing->missing -= bytes;
    else if (UCS_PTR_IS_ERR(request))
        check_transfer(UCS_PTR_STATUS(request));
}

void worker_fetch_payload(struct worker *worker, struct borrowed *payload, struct landing *landing)
{
    traffic_add_packet(&pool_slot(worker->fifo)->received, landing->missing);
    fetch(worker, give_back(payload), landing, 0, landing->missing);
}

void worker_decline_payload(struct worker *worker, struct borrowed *payload)
{
    ucp_am_data_release(worker->ucx, give_back(payload));
}

static ucs_status_t stripe_announced(void *state, const void *header, size_t header_bytes UNUSED, void *data,
                                     size_t bytes, const ucp_am_recv_param_t *how)
{
    struct worker *worker = state;
    struct stripe stripe;
    memcpy(&stripe, header, sizeof stripe);
    struct landing *landing = (struct landing *)(uintptr_t)stripe.landing;
    traffic_add_packet(&pool_slot(worker->fifo)->received, bytes);
    if (how->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV) {
        fetch(worker, data, landing, stripe.offset, bytes);
        return UCS_INPROGRESS;
    }
    memcpy(landing->base + stripe.offset, data, bytes);
    landing->missing -= bytes;
    return UCS_OK;
}

static ucs_status_t set_handler(struct worker *worker, unsigned id, ucp_am_recv_callback_t callback)
{
    ucp_am_handler_param_t handler = {.field_mask = UCP_AM_HANDLER_PARAM_FIELD_ID | UCP_AM_HANDLER_PARAM_FIELD_CB |
                                                    UCP_AM_HANDLER_PARAM_FIELD_ARG | UCP_AM_HANDLER_PARAM_FIELD_FLAGS,
                                      .id = id,
                                      .cb = callback,
                                      .arg = worker,
                                      .flags = UCP_AM_FLAG_WHOLE_MSG};
    return ucp_worker_set_am_recv_handler(worker->ucx, &handler);
}

/* Appends the worker's address to `directory`, behind its length. */
static int open_worker(struct worker *worker, FILE *directory)
{
    list_init(&worker->active_messages);
    list_init(&worker->finished);
    list_init(&worker->payloads);
    list_init(&worker->keys);
    TRY(fabric_make_worker(worker->fifo, &worker->ucx));
    ucp_worker_attr_t found = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS | UCP_WORKER_ATTR_FIELD_MAX_AM_HEADER};
    ucs_status_t status;
    if ((status = set_handler(worker, HANDLER_ACTIVE_MESSAGE, active_message_arrived)) != UCS_OK ||
        (status = set_handler(worker, HANDLER_STRIPE, stripe_announced)) != UCS_OK ||
        (status = set_handler(worker, HANDLER_OFFER, offer_arrived)) != UCS_OK ||
        (status = ucp_worker_get_efd(worker->ucx, &worker->descriptor)) != UCS_OK ||
        (status = ucp_worker_query(worker->ucx, &found)) != UCS_OK)
        return fabric_failure("make a worker for each FIFO", ucs_status_string(status));
    if (fabric.has_rdma) /* TCP's segments are as large as we ask */
        fabric.segment = found.max_am_header;
    uint32_t length = (uint32_t)found.address_length;
    fwrite(&length, sizeof length, 1, directory);
    fwrite(found.address, 1, length, directory);
    ucp_worker_release_address(worker->ucx, found.address);
    return MPI_SUCCESS;
}

int workers_open(int count)
{
    TRY(fabric_open());
    TRY(fabric_check_memory_limit(count));
    workers = allocate_lines((size_t)count * sizeof *workers);
    worker_count = count;
    char *addresses = NULL;
    size_t bytes = 0;
    FILE *directory = open_memstream(&addresses, &bytes);
    if (!directory)
        return fail(MPI_ERR_NO_MEM, "out of memory for the addresses of %d FIFOs", count);
    fwrite(&job.location.node, sizeof(uint64_t), 1, directory);
    int error = MPI_SUCCESS;
    for (int fifo = 0; fifo < count && !error; fifo++) {
        workers[fifo].fifo = fifo;
        error = open_worker(&workers[fifo], directory);
    }
    fclose(directory);
    if (!error)
        error = job_publish("workers", addresses, bytes);
    free(addresses);
    return error;
}

void workers_expect(enum partings expected)
{
    atomic_store(&partings, expected);
}

static void disconnect(struct worker *worker, struct table *connections)
{
    size_t cursor = 0;
    for (ucp_ep_h connection; (connection = table_next(connections, &cursor));) {
        /* By force, since a flush would wait for a peer that may have gone. */
        ucp_request_param_t options = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS, .flags = UCP_EP_CLOSE_FLAG_FORCE};
        ucs_status_ptr_t closing = ucp_ep_close_nbx(connection, &options);
        if (!UCS_PTR_IS_PTR(closing))
            continue;
        while (ucp_request_check_status(closing) == UCS_INPROGRESS)
            ucp_worker_progress(worker->ucx);
        ucp_request_free(closing);
    }
    table_clear(connections);
}

static void close_worker(struct worker *worker)
{
    LIST_FOR_EACH (link, &worker->payloads)
        worker_decline_payload(worker, (struct borrowed *)link);
    LIST_FOR_EACH (link, &worker->keys)
        worker_drop_key((struct borrowed *)link);
    disconnect(worker, &worker->connections);
    disconnect(worker, &worker->sentinels);
    ucp_worker_destroy(worker->ucx);
    for (struct active_message *active_message; (active_message = worker_take_active_message(worker));)
        free(active_message);
}

void workers_close(void)
{
    for (int fifo = 0; fifo < worker_count; fifo++)
        close_worker(&workers[fifo]);
    fabric_close();
    free(workers);
    workers = NULL;
}

struct worker *worker_at(int fifo)
{
    return &workers[fifo];
}

/* A directory starts with its process's node. */
static const char *address_in(const char *directory, int fifo)
{
    uint32_t length;
    directory += sizeof(uint64_t);
    for (; fifo > 0; fifo--) {
        memcpy(&length, directory, sizeof length);
        directory += sizeof length + length;
    }
    return directory + sizeof length;
}

static ucp_ep_h connect_anew(struct worker *worker, address_t to, uint64_t *node)
{
    ucp_ep_h connection;
    int process = address_process(to);
    void *directory;
    size_t bytes;
    if (job_fetch(process, "workers", &directory, &bytes) != MPI_SUCCESS)
        die("the launcher has lost the network addresses of process %d", job_rank_of(process));
    ucp_ep_params_t wanted = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                                            UCP_EP_PARAM_FIELD_ERR_HANDLER,
                              .address = (const ucp_address_t *)(const void *)address_in(directory, address_index(to)),
                              .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                              .err_handler = {connection_failed, (void *)(intptr_t)process}};
    ucs_status_t status = ucp_ep_create(worker->ucx, &wanted, &connection);
    memcpy(node, directory, sizeof *node);
    free(directory);
    if (status != UCS_OK)
        die("cannot connect to process %d: %s; check the link, UCX_NET_DEVICES and the limit on open files (ulimit "
            "-n)%s",
            job_rank_of(process), ucs_status_string(status), fabric_blame_memory_limit());
    return connection;
}

/* TCP probes only a connection that has nothing to send, and with data it retries a dead link for a quarter of an hour.
 * So one further connection to each host stays silent, and its probes fail within half a minute. */
static void post_sentinel(struct worker *worker, address_t to, uint64_t node)
{
    if (!fabric.has_rdma && job_includes(address_process(to)) && !job_shares_host_with(address_process(to)) &&
        !table_get(&worker->sentinels, table_key_of(node)))
        table_set(&worker->sentinels, table_key_of(node), connect_anew(worker, to, &node));
}

/* Tells `weft` what UCX has chosen, which it prints as lines like "lane[0]:  1:rc_verbs/mlx5_0:1.0 md[1]". */
static void show_carriers(const struct worker *worker, ucp_ep_h connection)
{
    char text[4 * KIB] = "", name[64], *carriers = pool_slot(worker->fifo)->carriers;
    FILE *stream = fmemopen(text, sizeof text - 1, "w");
    if (!stream)
        return;
    ucp_ep_print_info(connection, stream);
    fclose(stream);
    for (const char *lane = text; (lane = strstr(lane + 1, "lane["));) {
        char *path = sscanf(lane, "lane[%*[^]]]: %*[^:]:%63s", name) == 1 ? strrchr(name, '.') : NULL;
        if (path)
            *path = '\0';
        if (path && !strstr(carriers, name))
            text_append(carriers, CARRIERS_SHOWN, ",", name);
    }
}

static ucp_ep_h connection_to(struct worker *worker, address_t to)
{
    ucp_ep_h connection = table_get(&worker->connections, table_key_of(to));
    if (likely(connection))
        return connection;
    uint64_t node;
    connection = connect_anew(worker, to, &node);
    if (worker->connections.count == 0)
        show_carriers(worker, connection);
    table_set(&worker->connections, table_key_of(to), connection);
    post_sentinel(worker, to, node);
    return connection;
}

static void sent(void *request, ucs_status_t status, void *pending)
{
    check_transfer(status);
    --*(unsigned *)pending;
    ucp_request_free(request);
}

static void send_with(struct worker *worker, address_t to, const struct stripe *stripe, const void *data, size_t bytes,
                      unsigned *pending)
{
    ucp_request_param_t options = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                                                   UCP_OP_ATTR_FIELD_FLAGS,
                                   .flags = stripe ? UCP_AM_SEND_FLAG_RNDV : UCP_AM_SEND_FLAG_EAGER,
                                   .cb.send = sent,
                                   .user_data = pending};
    ucs_status_ptr_t request =
        ucp_am_send_nbx(connection_to(worker, to), stripe ? HANDLER_STRIPE : HANDLER_ACTIVE_MESSAGE, stripe,
                        stripe ? sizeof *stripe : 0, data, bytes, &options);
    if (UCS_PTR_IS_ERR(request))
        check_transfer(UCS_PTR_STATUS(request));
    else if (request)
        ++*pending;
}

void worker_send(struct worker *worker, address_t to, const void *data, size_t bytes, unsigned *pending)
{
    send_with(worker, to, NULL, data, bytes, pending);
}

void worker_send_stripe(struct worker *worker, address_t to, const struct stripe *stripe, const void *data,
                        size_t bytes, unsigned *pending)
{
    traffic_add_packet(&pool_slot(worker->fifo)->sent, bytes);
    send_with(worker, to, stripe, data, bytes, pending);
}

/* UCX needs the header until the offer has been answered. */
struct offer {
    struct worker *worker;
    char header[];
};

static void offer_answered(void *request, ucs_status_t status, void *offer)
{
    check_transfer(status);
    ((struct offer *)offer)->worker->offers--;
    free(offer);
    if (request)
        ucp_request_free(request);
}

bool worker_may_offer(const struct worker *worker)
{
    return worker->offers < MOST_OFFERS;
}

void worker_offer(struct worker *worker, address_t to, const void *active_message, size_t active_message_bytes,
                  const void *payload, size_t payload_bytes)
{
    struct offer *offer = allocate(sizeof *offer + active_message_bytes);
    offer->worker = worker;
    worker->offers++;
    ucp_request_param_t options = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA |
                                                   UCP_OP_ATTR_FIELD_FLAGS,
                                   .flags = UCP_AM_SEND_FLAG_RNDV,
                                   .cb.send = offer_answered,
                                   .user_data = offer};
    ucs_status_ptr_t request = ucp_am_send_nbx(connection_to(worker, to), HANDLER_OFFER,
                                               memcpy(offer->header, active_message, active_message_bytes),
                                               active_message_bytes, payload, payload_bytes, &options);
    if (!UCS_PTR_IS_PTR(request))
        offer_answered(NULL, UCS_PTR_STATUS(request), offer);
}

struct borrowed *worker_unpack_key(struct worker *worker, address_t to, const void *packed)
{
    ucp_rkey_h key;
    return ucp_ep_rkey_unpack(connection_to(worker, to), packed, &key) == UCS_OK ? borrow(&worker->keys, key) : NULL;
}

void worker_drop_key(struct borrowed *key)
{
    ucp_rkey_destroy(give_back(key));
}

static void rdma_transfer_advanced(void *request, ucs_status_t status, void *state)
{
    struct rdma_transfer *rdma_transfer = state;
    sent(request, status, &rdma_transfer->pending);
    if (rdma_transfer->pending == 0)
        list_append(&rdma_transfer->worker->finished, &rdma_transfer->link);
}

void rdma_transfer_add(struct rdma_transfer *rdma_transfer, enum rdma_step step, void *here, uint64_t there,
                       size_t bytes)
{
    ucp_request_param_t options = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                   .cb.send = rdma_transfer_advanced,
                                   .user_data = rdma_transfer};
    ucp_ep_h connection = connection_to(rdma_transfer->worker, rdma_transfer->to);
    ucp_rkey_h key = rdma_transfer->key->object;
    ucs_status_ptr_t request = step == RDMA_PUT   ? ucp_put_nbx(connection, here, bytes, there, key, &options)
                               : step == RDMA_GET ? ucp_get_nbx(connection, here, bytes, there, key, &options)
                                                  : ucp_ep_flush_nbx(connection, &options);
    if (UCS_PTR_IS_ERR(request))
        check_transfer(UCS_PTR_STATUS(request));
    rdma_transfer->pending += UCS_PTR_IS_PTR(request);
    struct fifo_slot *slot = pool_slot(rdma_transfer->worker->fifo);
    traffic_add_packet(step == RDMA_GET ? &slot->received : &slot->sent, bytes);
}

struct rdma_transfer *worker_take_rdma_transfer(struct worker *worker)
{
    return (struct rdma_transfer *)(void *)list_pop(&worker->finished);
}

static void flushed(void *request, ucs_status_t status UNUSED, void *pending)
{
    sent(request, UCS_OK, pending);
}

void worker_flush(struct worker *worker, unsigned *pending)
{
    ucp_request_param_t options = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                   .cb.send = flushed,
                                   .user_data = pending};
    size_t cursor = 0;
    for (ucp_ep_h connection; (connection = table_next(&worker->connections, &cursor));) {
        ucs_status_ptr_t request = ucp_ep_flush_nbx(connection, &options);
        *pending += UCS_PTR_IS_PTR(request);
    }
}

/* UCX closes them with the worker. */
void worker_forget(struct worker *worker, int process)
{
    for (int fifo = 0; fifo < MAX_FIFOS; fifo++)
        table_remove(&worker->connections, table_key_of(address_of(process, fifo)));
}

bool worker_has_sent(const struct worker *worker)
{
    return worker->connections.count > 0;
}

bool worker_poll(struct worker *worker, active_message_opener *opener, void *state)
{
    worker->opener = opener;
    worker->opener_state = state;
    bool happened = ucp_worker_progress(worker->ucx) > 0;
    worker->opener = NULL;
    return happened;
}

struct active_message *worker_take_active_message(struct worker *worker)
{
    return (struct active_message *)(void *)list_pop(&worker->active_messages);
}

bool worker_arm(struct worker *worker)
{
    ucs_status_t status = ucp_worker_arm(worker->ucx);
    if (status == UCS_ERR_BUSY)
        return false;
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data.fd = worker->fifo};
    if (status != UCS_OK ||
        epoll_ctl(mailbox.events, worker->watched ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, worker->descriptor, &event) != 0)
        die("cannot sleep on the network: %s", status != UCS_OK ? ucs_status_string(status) : strerror(errno));
    worker->watched = true;
    return true;
}
