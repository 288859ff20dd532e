#include "net/ucx_connection.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "fifo/pool.h"
#include "net/directory.h"
#include "net/fabric.h"
#include "runtime/job.h"

#include <stdio.h>
#include <string.h>

/* UCX reports it like a failure of the link. */
static void die_if_out_of_memory(ucs_status_t status, int process)
{
    if (status == UCS_ERR_NO_MEMORY)
        die("UCX is out of memory for its connection with process %d, here or there%s", job_rank_of(process),
            fabric_blame_memory_limit());
}

bool check_outcome(ucs_status_t status, int process, enum loss loss)
{
    if (likely(status == UCS_OK))
        return true;
    die_if_out_of_memory(status, process);
    if (status != UCS_ERR_CANCELED) /* only our own closing cancels */
        peer_failed(process, loss, ucs_status_string(status));
    return false;
}

static void connection_failed(void *state, ucp_ep_h ucx UNUSED, ucs_status_t status)
{
    struct ucx_connection *connection = state;
    die_if_out_of_memory(status, address_process(connection->to));
    connection->has_failed = true;
    peer_failed(address_process(connection->to), LOSS_OF_CONNECTION, ucs_status_string(status));
    if (connection->replacement.run)
        worker_postpone(connection->worker, &connection->replacement);
}

static void dial(struct ucx_connection *connection)
{
    int process = address_process(connection->to);
    struct directory *directory = directory_fetch(process);
    connection->key = directory->key;
    connection->node = directory->node;
    connection->convoy_fifo = (int)directory->convoy_fifo;
    ucp_ep_params_t wanted = {.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS | UCP_EP_PARAM_FIELD_ERR_HANDLING_MODE |
                                            UCP_EP_PARAM_FIELD_ERR_HANDLER,
                              .address = directory_look_up(directory, connection->to),
                              .err_mode = UCP_ERR_HANDLING_MODE_PEER,
                              .err_handler = {connection_failed, connection}};
    ucs_status_t status = ucp_ep_create(connection->worker->ucx, &wanted, &connection->ucx);
    free(directory);
    if (status == UCS_OK)
        return;
    die_if_out_of_memory(status, process);
    char cause[512];
    snprintf(cause, sizeof cause,
             "%s, while connecting (check UCX_NET_DEVICES and the limit on open files, ulimit -n%s)",
             ucs_status_string(status), fabric_blame_memory_limit());
    connection->ucx = NULL;
    peer_failed(process, LOSS_OF_CONNECTION, cause);
}

static struct ucx_connection *new_connection(struct worker *worker, address_t to)
{
    struct ucx_connection *connection = allocate(sizeof *connection);
    *connection = (struct ucx_connection){.to = to, .worker = worker};
    int process = address_process(to);
    if (liveness_has_hung_up(process))
        peer_failed(process, LOSS_OF_CONNECTION, "It has closed");
    else
        dial(connection);
    connection->has_failed = !connection->ucx;
    return connection;
}

/* By force, since a flush would wait for a peer that may have gone. */
static void close_connection(struct ucx_connection *connection)
{
    ucp_request_param_t options = {.op_attr_mask = UCP_OP_ATTR_FIELD_FLAGS, .flags = UCP_EP_CLOSE_FLAG_FORCE};
    ucs_status_ptr_t closing = connection->ucx ? ucp_ep_close_nbx(connection->ucx, &options) : NULL;
    if (UCS_PTR_IS_PTR(closing))
        ucp_request_free(closing); /* UCX finishes it in later polls, or as the worker ends */
    free(connection);
}

/* Sentinels. TCP probes only a connection that has nothing to send, and with data it retries a dead link for a quarter
 * of an hour. So one further connection to each host stays silent, and its probes fail within half a minute. */

static void replace_sentinel(struct postponed *replacement);

/* In a job that survives each process gets one, so that none has to be made among deaths. */
static struct table_key sentinel_key(const struct ucx_connection *connection)
{
    return table_key_of(job.survives ? (uint64_t)address_process(connection->to) : connection->node);
}

static void post_sentinel(const struct ucx_connection *beside)
{
    struct worker *worker = beside->worker;
    int process = address_process(beside->to);
    bool is_on_host = beside->node == job.location.node || job_shares_host_with(process);
    if (fabric.has_rdma || is_on_host || beside->has_failed)
        return;
    if (table_get(&worker->sentinels, sentinel_key(beside)) || liveness_is_gone(process))
        return;
    struct ucx_connection *sentinel = new_connection(worker, beside->to);
    if (sentinel->has_failed) {
        close_connection(sentinel);
        return;
    }
    sentinel->replacement.run = replace_sentinel;
    table_set(&worker->sentinels, sentinel_key(beside), sentinel);
}

/* Its process has left, and others on that host may not have. */
static void replace_sentinel(struct postponed *replacement)
{
    struct ucx_connection *sentinel = CONTAINER_OF(replacement, struct ucx_connection, replacement);
    struct worker *worker = sentinel->worker;
    uint64_t node = sentinel->node;
    table_remove(&worker->sentinels, sentinel_key(sentinel));
    close_connection(sentinel);
    if (job.survives)
        return;
    size_t cursor = 0;
    for (const struct ucx_connection *other = table_next(&worker->connections, &cursor); other;
         other = table_next(&worker->connections, &cursor))
        if (other->node == node)
            post_sentinel(other);
}

/* Tells `weft` what UCX has chosen, which it prints as lines like "lane[0]:  1:rc_verbs/mlx5_0:1.0 md[1]". */
static void show_carriers(const struct ucx_connection *connection)
{
    char text[4 * KIB] = "";
    FILE *stream = fmemopen(text, sizeof text - 1, "w");
    if (!stream)
        return;
    ucp_ep_print_info(connection->ucx, stream);
    fclose(stream);

    char *carriers = pool_slot(connection->worker->fifo)->carriers;
    for (const char *lane = strstr(text, "lane["); lane; lane = strstr(lane + 1, "lane[")) {
        char name[64];
        if (sscanf(lane, "lane[%*[^]]]: %*[^:]:%63s", name) != 1)
            continue;
        char *path = strrchr(name, '.');
        if (!path)
            continue;
        *path = '\0';
        if (!strstr(carriers, name))
            text_append(carriers, CARRIERS_SHOWN, ",", name);
    }
}

static void greeting_sent(void *request, ucs_status_t status UNUSED, void *greeting)
{
    free(greeting);
    ucp_request_free(request);
}

/* If it is lost, the connection fails. */
void ucx_connection_greet(const struct ucx_connection *connection, enum greeting_kind kind, uint32_t meetings)
{
    if (connection->has_failed)
        return;
    struct greeting *greeting = allocate(sizeof *greeting);
    *greeting = (struct greeting){connection->key, kind, job.process, meetings};
    ucp_request_param_t options = send_options(UCP_AM_SEND_FLAG_EAGER, greeting_sent, greeting);
    ucs_status_ptr_t request =
        ucp_am_send_nbx(connection->ucx, HANDLER_GREETING, NULL, 0, greeting, sizeof *greeting, &options);
    if (!UCS_PTR_IS_PTR(request))
        free(greeting);
}

struct ucx_connection *ucx_connection_make(struct worker *worker, address_t to)
{
    liveness_note_greeting(address_process(to));
    struct ucx_connection *connection = new_connection(worker, to);
    if (worker->connections.count == 0 && !connection->has_failed && worker->fifo < pool.size)
        show_carriers(connection);
    table_set(&worker->connections, table_key_of(to), connection);
    ucx_connection_greet(connection, GREETING_HELLO, 0);
    post_sentinel(connection);
    return connection;
}

static void close_all(struct table *connections)
{
    size_t cursor = 0;
    for (void *connection = table_next(connections, &cursor); connection; connection = table_next(connections, &cursor))
        close_connection(connection);
    table_clear(connections);
}

void ucx_connections_close(struct worker *worker)
{
    list_init(&worker->postponed);
    close_all(&worker->connections);
    close_all(&worker->sentinels);
}

static struct ucx_connection *any_connection_to(const struct worker *worker, int process)
{
    size_t cursor = 0;
    struct ucx_connection *connection = table_next(&worker->connections, &cursor);
    while (connection && address_process(connection->to) != process)
        connection = table_next(&worker->connections, &cursor);
    return connection;
}

void ucx_connections_forget(struct worker *worker, int process)
{
    for (struct ucx_connection *connection; (connection = any_connection_to(worker, process));) {
        struct ucx_connection *sentinel = table_get(&worker->sentinels, sentinel_key(connection));
        table_remove(&worker->connections, table_key_of(connection->to));
        close_connection(connection);
        if (sentinel && address_process(sentinel->to) == process)
            replace_sentinel(&sentinel->replacement);
    }
}
