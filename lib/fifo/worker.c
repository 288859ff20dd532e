#include "fifo/worker.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"
#include "fifo/mailbox.h"
#include "fifo/pool.h"
#include "runtime/job.h"
#include "runtime/machine.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucp/api/ucp.h>
#include <ucs/debug/debug.h>
#include <unistd.h>

enum { HANDLER_PARCEL, HANDLER_STRIPE };

struct worker {
    alignas(CACHE_LINE) ucp_worker_h ucx;
    struct table connections; /* UCX endpoints, by the address of the FIFO that they lead to */
    struct table sentinels;   /* by node; see post_sentinel() */
    struct list parcels;
    int fifo;
    int descriptor;
    bool watched;
};

static ucp_context_h context;
static struct worker *workers;
static int worker_count;
static bool is_tcp_alone;
static _Atomic enum partings partings;

/* Some builds of UCX take no signals, and complain if asked for one back. It also stands in for sigaction(). */
static void return_signal(int signal)
{
    void *action[4] = {0}; /* the kernel's, which starts with the handler */
    Dl_info owner;
    syscall(SYS_rt_sigaction, signal, NULL, action, sizeof(uint64_t));
    if (dladdr(action[0], &owner) && strstr(owner.dli_fname, "libucs"))
        ucs_debug_disable_signal(signal);
}

/* UCX takes over these signals as it loads, to print a backtrace or raise its log level. They are the program's,
 * unless a setting asks for that. */
__attribute__((constructor)) static void return_signals(void)
{
    if (!getenv("UCX_DEBUG_SIGNO"))
        return_signal(SIGHUP);
    static const int errors[] = {SIGILL, SIGSEGV, SIGBUS, SIGFPE};
    if (!getenv("UCX_HANDLE_ERRORS") && !getenv("UCX_ERROR_SIGNALS"))
        for (size_t i = 0; i < LENGTH_OF(errors); i++)
            return_signal(errors[i]);
}

static int ucx_failure(const char *action, ucs_status_t status)
{
    return fail(MPI_ERR_OTHER,
                "UCX cannot %s: %s; check the UCX_ settings, the limit on open files (ulimit -n) and WEFT_FIFOS",
                action, ucs_status_string(status));
}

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
    return expected == PARTINGS_UNDER_WAY || ((expected == PARTINGS_POSSIBLE || strangers_were_met()) && has_hung_up);
}

static void check_transfer(ucs_status_t status)
{
    if (status == UCS_OK || is_expected(status))
        return;
    let_launcher_speak_first();
    die("a transfer over the network failed: %s; a process has died or a link is down", ucs_status_string(status));
}

static void connection_failed(void *process, ucp_ep_h connection, ucs_status_t status)
{
    (void)connection;
    /* Only TCP tells a peer that has left from one that cannot be reached. */
    if (is_expected(is_tcp_alone ? status : UCS_ERR_CONNECTION_RESET) ||
        (!job_includes((int)(intptr_t)process) && !stranger_is_connected((int)(intptr_t)process)))
        return;
    let_launcher_speak_first();
    die("the network connection to process %d failed: %s; it has died or the link is down",
        job_rank_of((int)(intptr_t)process), ucs_status_string(status));
}

static ucs_status_t parcel_arrived(void *state, const void *header, size_t header_bytes, void *data, size_t bytes,
                                   const ucp_am_recv_param_t *how)
{
    (void)header, (void)header_bytes, (void)how;
    struct worker *worker = state;
    struct parcel *parcel = allocate(sizeof *parcel + bytes); /* UCX's own copy is not aligned */
    parcel->bytes = bytes;
    memcpy(parcel->data, data, bytes);
    list_append(&worker->parcels, &parcel->link);
    return UCS_OK;
}

static void stripe_landed(void *request, ucs_status_t status, size_t bytes, void *landing)
{
    check_transfer(status);
    ((struct landing *)landing)->missing -= bytes;
    ucp_request_free(request);
}

static ucs_status_t stripe_announced(void *state, const void *header, size_t header_bytes, void *data, size_t bytes,
                                     const ucp_am_recv_param_t *how)
{
    (void)header_bytes;
    struct worker *worker = state;
    struct stripe stripe;
    memcpy(&stripe, header, sizeof stripe);
    struct landing *landing = (struct landing *)(uintptr_t)stripe.landing;
    traffic_add_packet(&pool_slot(worker->fifo)->received, bytes);
    if (!(how->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV)) {
        memcpy(landing->base + stripe.offset, data, bytes);
        landing->missing -= bytes;
        return UCS_OK;
    }
    ucp_request_param_t options = {.op_attr_mask = UCP_OP_ATTR_FIELD_CALLBACK | UCP_OP_ATTR_FIELD_USER_DATA,
                                   .cb.recv_am = stripe_landed,
                                   .user_data = landing};
    ucs_status_ptr_t request = ucp_am_recv_data_nbx(worker->ucx, data, landing->base + stripe.offset, bytes, &options);
    if (!request)
        landing->missing -= bytes;
    else if (UCS_PTR_IS_ERR(request))
        check_transfer(UCS_PTR_STATUS(request));
    return UCS_INPROGRESS;
}

bool workers_use_tcp_alone(void)
{
    return is_tcp_alone;
}

/* UCX tells its settings and its choices only as text, which the caller frees. */
static char *describe(const ucp_config_t *config)
{
    static char *text; /* gcc takes a pointer that open_memstream() fills for one into the stack */
    size_t bytes;
    FILE *stream = open_memstream(&text, &bytes);
    if (!stream)
        die("out of memory for UCX's settings");
    if (config)
        ucp_config_print(config, stream, NULL, UCS_CONFIG_PRINT_CONFIG);
    else
        ucp_context_print_info(context, stream);
    fclose(stream);
    return text;
}

/* Changes a setting that neither the environment nor a ucx.conf has moved from UCX's `standard`. */
static bool prefer(ucp_config_t *config, const char *name, const char *standard, const char *value)
{
    char variable[64], untouched[128], *text = describe(config);
    snprintf(variable, sizeof variable, "UCX_%s", name);
    snprintf(untouched, sizeof untouched, "%s=%s", variable, standard);
    const char *found = strstr(text, untouched);
    bool is_ours = !getenv(variable) && found && found[strlen(untouched)] != ',';
    free(text);
    return is_ours && ucp_config_modify(config, name, value) == UCS_OK;
}

static bool context_has_rdma(void)
{
    static const char *const transports[] = {" rc_", " ud_", " dc_", " srd/", " ugni_"};
    char *text = describe(NULL);
    bool found = false;
    for (size_t i = 0; i < LENGTH_OF(transports); i++)
        found |= strstr(text, transports[i]) != NULL;
    free(text);
    return found;
}

/* Every host uses these sizes, whatever else it has, since a segment must fit the receiver's. A transport's own
 * variables have no name that every UCX version accepts in ucp_config_modify(). */
static void size_tcp_segments(void)
{
    const char *given = getenv("UCX_TCP_RX_SEG_SIZE");
    if (!given)
        given = getenv("UCX_TCP_TX_SEG_SIZE");
    setenv("UCX_TCP_TX_SEG_SIZE", given ? given : "128K", 0);
    setenv("UCX_TCP_RX_SEG_SIZE", given ? given : "128K", 0);
}

static int open_context(void)
{
    size_tcp_segments();
    ucp_config_t *config;
    ucs_status_t status = ucp_config_read(NULL, NULL, &config);
    if (status != UCS_OK)
        return ucx_failure("read its settings", status);
    bool is_off_node =
        prefer(config, "TLS", "all", "^sm,self"); /* the rings carry that traffic, and these cost 4 MiB a worker */
    size_t ranks_each =
        settings.fifos != SETTING_AUTO ? (size_t)settings.fifos : max_size(1, (size_t)machine_openmp_team());
    ucp_params_t wanted = {.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED |
                                         UCP_PARAM_FIELD_ESTIMATED_NUM_EPS | UCP_PARAM_FIELD_ESTIMATED_NUM_PPN,
                           .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP,
                           .mt_workers_shared = 1,
                           .estimated_num_eps = (size_t)job.size * ranks_each,
                           .estimated_num_ppn = (size_t)job.host_size * ranks_each};
    status = ucp_init(&wanted, config, &context);
    is_tcp_alone = status == UCS_OK && !context_has_rdma();
    if (is_tcp_alone) { /* these must be known to a context from its start */
        ucp_cleanup(context);
        prefer(config, "KEEPALIVE_INTERVAL", "20000000.00us", "inf"); /* it would talk on the sentinels */
        prefer(config, "RNDV_SCHEME", "auto", "put_zcopy");
        status = ucp_init(&wanted, config, &context);
    }
    ucp_config_release(config);
    if (is_off_node || settings.transport != TRANSPORT_UCX)
        prctl(PR_SET_PTRACER, 0, 0, 0, 0); /* UCX's cma module has let every process trace us, though it is not used */
    return status == UCS_OK ? MPI_SUCCESS : ucx_failure("start", status);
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
    list_init(&worker->parcels);
    ucp_worker_params_t wanted = {.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                  .thread_mode = UCS_THREAD_MODE_SERIALIZED};
    ucp_worker_attr_t found = {.field_mask = UCP_WORKER_ATTR_FIELD_ADDRESS};
    ucs_status_t status;
    if ((status = ucp_worker_create(context, &wanted, &worker->ucx)) != UCS_OK ||
        (status = set_handler(worker, HANDLER_PARCEL, parcel_arrived)) != UCS_OK ||
        (status = set_handler(worker, HANDLER_STRIPE, stripe_announced)) != UCS_OK ||
        (status = ucp_worker_get_efd(worker->ucx, &worker->descriptor)) != UCS_OK ||
        (status = ucp_worker_query(worker->ucx, &found)) != UCS_OK)
        return ucx_failure("make a worker for each FIFO", status);
    uint32_t length = (uint32_t)found.address_length;
    fwrite(&length, sizeof length, 1, directory);
    fwrite(found.address, 1, length, directory);
    ucp_worker_release_address(worker->ucx, found.address);
    return MPI_SUCCESS;
}

/* Each worker takes descriptors, and so does each connection. */
static void allow_all_descriptors(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

int workers_open(int count)
{
    allow_all_descriptors();

    TRY(open_context());
    workers = allocate_lines((size_t)count * sizeof *workers);
    worker_count = count;
    char *addresses = NULL;
    size_t bytes = 0;
    FILE *directory = open_memstream(&addresses, &bytes);
    if (!directory)
        return fail(MPI_ERR_NO_MEM, "out of memory for the addresses of %d FIFOs", count);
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
    disconnect(worker, &worker->connections);
    disconnect(worker, &worker->sentinels);
    ucp_worker_destroy(worker->ucx);
    for (struct parcel *parcel; (parcel = worker_take_parcel(worker));)
        free(parcel);
}

void workers_close(void)
{
    for (int fifo = 0; fifo < worker_count; fifo++)
        close_worker(&workers[fifo]);
    ucp_cleanup(context);
    free(workers);
    workers = NULL;
}

struct worker *worker_at(int fifo)
{
    return &workers[fifo];
}

static const char *address_in(const char *directory, int fifo)
{
    uint32_t length;
    for (; fifo > 0; fifo--) {
        memcpy(&length, directory, sizeof length);
        directory += sizeof length + length;
    }
    return directory + sizeof length;
}

static ucp_ep_h connect_anew(struct worker *worker, address_t to)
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
    free(directory);
    if (status != UCS_OK)
        die("cannot connect to process %d: %s; check the link, UCX_NET_DEVICES and the limit on open files (ulimit -n)",
            job_rank_of(process), ucs_status_string(status));
    return connection;
}

/* TCP probes only a connection that has nothing to send, and with data it retries a dead link for a quarter of an hour.
 * So one further connection to each host stays silent, and its probes fail within half a minute. */
static void post_sentinel(struct worker *worker, address_t to)
{
    if (!is_tcp_alone || !job_includes(address_process(to)) || job_shares_host_with(address_process(to)))
        return;
    uint64_t node = job_node_of(address_process(to));
    if (!table_get(&worker->sentinels, table_key_of(node)))
        table_set(&worker->sentinels, table_key_of(node), connect_anew(worker, to));
}

static ucp_ep_h connection_to(struct worker *worker, address_t to)
{
    ucp_ep_h connection = table_get(&worker->connections, table_key_of(to));
    if (likely(connection))
        return connection;
    connection = connect_anew(worker, to);
    table_set(&worker->connections, table_key_of(to), connection);
    post_sentinel(worker, to);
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
    ucs_status_ptr_t request = ucp_am_send_nbx(connection_to(worker, to), stripe ? HANDLER_STRIPE : HANDLER_PARCEL,
                                               stripe, stripe ? sizeof *stripe : 0, data, bytes, &options);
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

static void flushed(void *request, ucs_status_t status, void *pending)
{
    (void)status;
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

bool worker_poll(struct worker *worker)
{
    return ucp_worker_progress(worker->ucx) > 0;
}

struct parcel *worker_take_parcel(struct worker *worker)
{
    return (struct parcel *)(void *)list_pop(&worker->parcels);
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
