#include "net/fabric.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/job.h"
#include "runtime/kin.h"
#include "runtime/machine.h"
#include "scheduler/scheduler.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

/* Receive buffers of one transport, each of which pins up to 8 KiB. */
enum { BUFFERS_PER_NODE = 64 * 1024, LONGEST_QUEUE = 4095, SHORTEST_QUEUE = 64 };
enum { BUFFER_BYTES = 11 * KIB, SPARE_BUFFERS = 320 }; /* as measured for RC and UD together, with those for sending */

struct fabric fabric;

static bool has_tcp;

const char *fabric_blame_memory_limit(void)
{
    static THREAD_LOCAL char sentence[128];
    struct rlimit pinned;
    if (getrlimit(RLIMIT_MEMLOCK, &pinned) != 0 || pinned.rlim_cur == RLIM_INFINITY ||
        access("/dev/infiniband", F_OK) != 0)
        return "";
    snprintf(sentence, sizeof sentence, ". RDMA pins memory, and ulimit -l allows only %llu KiB; make it unlimited",
             (unsigned long long)pinned.rlim_cur / KIB);
    return sentence;
}

/* An RDMA driver takes commands only from the process that opened it, and a runner is another. */
bool fabric_allow_syscalls(void)
{
    return fabric.has_rdma || scheduler_allow_syscalls();
}

int fabric_failure(const char *action, const char *cause)
{
    return fail(MPI_ERR_OTHER,
                "UCX cannot %s: %s; check the UCX_ settings, the limit on open files (ulimit -n) and WEFT_FIFOS%s",
                action, cause, fabric_blame_memory_limit());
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
        ucp_context_print_info(fabric.context, stream);
    fclose(stream);
    return text;
}

/* Changes a setting that neither the environment nor a ucx.conf has moved from UCX's `standard`. */
static bool prefer(ucp_config_t *config, const char *name, const char *standard, const char *value)
{
    char variable[64];
    char untouched[128];
    char *text = describe(config);
    snprintf(variable, sizeof variable, "UCX_%s", name);
    snprintf(untouched, sizeof untouched, "%s=%s", variable, standard);
    const char *found = strstr(text, untouched);
    bool is_ours = !getenv(variable) && found && found[strlen(untouched)] != ',';
    free(text);
    return is_ours && ucp_config_modify(config, name, value) == UCS_OK;
}

static void survey_transports(void)
{
    char *text = describe(NULL);
    bool has_puts = strstr(text, " rc_") || strstr(text, " dc_") || strstr(text, " ugni_");
    has_tcp = strstr(text, " tcp/");
    fabric.lacks_events = strstr(text, " srd/");
    fabric.has_rdma = has_puts || fabric.lacks_events || strstr(text, " ud_");
    fabric.reaches_memory = settings.rdma == RDMA_AUTO ? has_puts : settings.rdma == RDMA_ON;
    free(text);
}

/* Workers and connections take descriptors, and over RDMA pinned memory. */
static void raise_limit(unsigned resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) == 0)
        setrlimit(resource, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static ucp_params_t context_parameters(void)
{
    size_t ranks_each = max_size(1, (size_t)machine_openmp_team());
    if (settings.fifos != SETTING_AUTO)
        ranks_each = (size_t)settings.fifos;
    return (ucp_params_t){.field_mask = UCP_PARAM_FIELD_FEATURES | UCP_PARAM_FIELD_MT_WORKERS_SHARED |
                                        UCP_PARAM_FIELD_ESTIMATED_NUM_EPS | UCP_PARAM_FIELD_ESTIMATED_NUM_PPN,
                          .features = UCP_FEATURE_AM | UCP_FEATURE_WAKEUP | UCP_FEATURE_RMA,
                          .mt_workers_shared = 1,
                          .estimated_num_eps = (size_t)job.size * ranks_each,
                          .estimated_num_ppn = (size_t)job.host_size * ranks_each};
}

/* Only a context tells what the network is, and TCP wants settings that a context must know from its start. */
static ucs_status_t make_context(ucp_config_t *config)
{
    bool adds_rails = prefer(config, "MAX_RNDV_RAILS", "2", "4");
    ucp_params_t wanted = context_parameters();
    ucs_status_t status = ucp_init(&wanted, config, &fabric.context);
    if (status != UCS_OK)
        return status;
    survey_transports();
    if (fabric.has_rdma)
        return UCS_OK;

    ucp_cleanup(fabric.context);
    prefer(config, "KEEPALIVE_INTERVAL", "20000000.00us", "inf"); /* it would talk on the sentinels */
    prefer(config, "RNDV_SCHEME", "auto", "put_zcopy");
    if (adds_rails)
        ucp_config_modify(config, "MAX_RNDV_RAILS", "2");
    if (!fabric.reaches_memory)
        wanted.features &= ~(uint64_t)UCP_FEATURE_RMA;
    return ucp_init(&wanted, config, &fabric.context);
}

int fabric_open(void)
{
    raise_limit(RLIMIT_NOFILE);
    raise_limit(RLIMIT_MEMLOCK);
    ucp_config_t *config;
    ucs_status_t status = ucp_config_read(NULL, NULL, &config);
    if (status != UCS_OK)
        return fabric_failure("read its settings", ucs_status_string(status));
    /* The rings carry the node's traffic, and these transports cost 4 MiB a worker. */
    bool is_off_node = prefer(config, "TLS", "all", "^sm,self");
    fabric = (struct fabric){.segment = SIZE_MAX};
    status = make_context(config);
    ucp_config_release(config);
    if (is_off_node || settings.transport != TRANSPORT_UCX)
        kin_admit_no_others(); /* UCX's cma module has let every process trace us, though it is not used */
    return status == UCS_OK ? MPI_SUCCESS : fabric_failure("start", ucs_status_string(status));
}

void fabric_close(void)
{
    ucp_cleanup(fabric.context);
}

/* A transport reads its own settings as each worker is made, and only from the environment in every version of UCX. */
struct proposals {
    const char *names[8];
    int count;
};

static void propose(struct proposals *made, const char *name, const char *value)
{
    if (!getenv(name) && setenv(name, value, 0) == 0)
        made->names[made->count++] = name;
}

/* Every host uses these sizes, whatever else it has, since a segment must fit the receiver's. */
static void size_tcp_segments(struct proposals *made)
{
    const char *given = getenv("UCX_TCP_RX_SEG_SIZE");
    if (!given)
        given = getenv("UCX_TCP_TX_SEG_SIZE");
    propose(made, "UCX_TCP_TX_SEG_SIZE", given ? given : "512K");
    propose(made, "UCX_TCP_RX_SEG_SIZE", given ? given : "512K");
}

/* The FIFOs that the node has cores to drive share its budget, and the rest get the least. */
static size_t queue_length(int fifo)
{
    size_t driven = max_size(1, (size_t)(machine_hardware_threads() / job.host_size));
    size_t length = (size_t)fifo < driven ? BUFFERS_PER_NODE / (driven * (size_t)job.host_size) : 0;
    return max_size(SHORTEST_QUEUE, min_size(length, LONGEST_QUEUE));
}

static bool may_pin(size_t bytes)
{
    void *trial = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    if (trial == MAP_FAILED)
        return errno != EAGAIN && errno != EPERM;
    munmap(trial, bytes);
    return true;
}

/* Without receive buffers, UCX would try to connect for ever. */
int fabric_check_memory_limit(int fifos)
{
    size_t first = (queue_length(0) + SPARE_BUFFERS) * BUFFER_BYTES;
    size_t all = 0;
    for (int fifo = 0; fifo < fifos; fifo++)
        all += (queue_length(fifo) + SPARE_BUFFERS) * BUFFER_BYTES;
    if (!fabric.has_rdma || getenv("UCX_IB_RX_QUEUE_LEN") || may_pin(all))
        return MPI_SUCCESS;
    if (!may_pin(first))
        return fail(MPI_ERR_NO_MEM, "a FIFO's queues take %zu KiB%s", first / KIB, fabric_blame_memory_limit());
    if (job.process == job.host_processes[0])
        warning("if all FIFOs come into use, their queues take %zu KiB%s", all / KIB, fabric_blame_memory_limit());
    return MPI_SUCCESS;
}

static void size_rdma_queues(struct proposals *made, int fifo)
{
    char text[16];
    size_t length = queue_length(fifo);
    snprintf(text, sizeof text, "%zu", length);
    propose(made, "UCX_IB_RX_QUEUE_LEN", text);
    snprintf(text, sizeof text, "%zu", length + length / 8); /* some are with the reader while the queue is refilled */
    propose(made, "UCX_IB_RX_BUFS_GROW", text);
    propose(made, "UCX_IB_TX_BUFS_GROW", "128");
}

/* UCX prefers the adapters that are near the thread which makes a worker, so it is made on the core that will use it.
 */
int fabric_make_worker(int fifo, ucp_worker_h *worker)
{
    ucp_worker_params_t wanted = {.field_mask =
                                      UCP_WORKER_PARAM_FIELD_THREAD_MODE | UCP_WORKER_PARAM_FIELD_AM_ALIGNMENT,
                                  .thread_mode = UCS_THREAD_MODE_SERIALIZED,
                                  .am_alignment = fabric.has_rdma ? sizeof(uint64_t) : 1};
    struct proposals made = {0};
    cpu_set_t binding[MACHINE_CPU_SETS];
    bool moves = fabric.has_rdma && sched_getaffinity(0, sizeof binding, binding) == 0 &&
                 machine_pin_thread(machine_first_own_core() + fifo) == MPI_SUCCESS;
    if (moves) {
        wanted.field_mask |= UCP_WORKER_PARAM_FIELD_CPU_MASK; /* where its interrupts go */
        size_t cpu = (size_t)sched_getcpu();
        UCS_CPU_SET(cpu, &wanted.cpu_mask);
    }
    if (fabric.has_rdma)
        size_rdma_queues(&made, fifo);
    if (has_tcp)
        size_tcp_segments(&made);
    ucs_status_t status = ucp_worker_create(fabric.context, &wanted, worker);
    while (made.count > 0)
        unsetenv(made.names[--made.count]);
    if (moves)
        sched_setaffinity(0, sizeof binding, binding);
    return status == UCS_OK ? MPI_SUCCESS : fabric_failure("make a worker for each FIFO", ucs_status_string(status));
}
