/* The client of a PMIx launcher: Weft's mpiexec, prterun or srun. */
#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "runtime/job.h"
#include "runtime/protocol.h"
#include "runtime/proxy.h"

#include <ctype.h>
#include <dirent.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pmix.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pmix_proc_t own_name;
static int joins; /* part of the card's key, since a launcher keeps what an earlier start published */

/* Whether a process of this job has committed its card. */
struct start {
    _Atomic enum { START_UNKNOWN, START_ASKED, START_KNOWN } state;
    uint64_t asked_at;
};

static struct start *starts; /* by rank */

/* Static, since PMIx may still report on a fence that we have given up. */
static struct fence {
    _Atomic enum { FENCE_UNUSED, FENCE_PENDING, FENCE_PASSED, FENCE_FAILED } state;
    pmix_status_t status;
    void (*on_end)(void);
} start_fence, end_fence;

static int pmix_failure(const char *action, pmix_status_t status)
{
    return fail(MPI_ERR_OTHER, "cannot %s: PMIx says %s", action, PMIx_Error_string(status));
}

/* NULL if the launcher has no value of that type. */
static pmix_value_t *get(pmix_rank_t rank, const char *key, pmix_data_type_t type)
{
    pmix_proc_t name = own_name;
    name.rank = rank;
    pmix_value_t *value = NULL;
    if (PMIx_Get(&name, key, NULL, 0, &value) != PMIX_SUCCESS)
        return NULL;
    if (value->type == type)
        return value;
    PMIX_VALUE_RELEASE(value);
    return NULL;
}

static int integer_in(const pmix_value_t *value, int otherwise)
{
    switch (value->type) {
    case PMIX_INT:
        return value->data.integer;
    case PMIX_INT8:
        return value->data.int8;
    case PMIX_INT16:
        return value->data.int16;
    case PMIX_INT32:
        return value->data.int32;
    case PMIX_INT64:
        return (int)value->data.int64;
    case PMIX_UINT:
        return (int)value->data.uint;
    case PMIX_UINT8:
        return value->data.uint8;
    case PMIX_UINT16:
        return value->data.uint16;
    case PMIX_UINT32:
        return (int)value->data.uint32;
    case PMIX_UINT64:
        return (int)value->data.uint64;
    case PMIX_SIZE:
        return (int)value->data.size;
    case PMIX_PROC_RANK:
        return (int)value->data.rank;
    default:
        return otherwise;
    }
}

/* Launchers differ in the type: Slurm gives PMIX_APPNUM as an int. */
static int get_number(pmix_rank_t rank, const char *key, int otherwise)
{
    pmix_proc_t name = own_name;
    name.rank = rank;
    pmix_value_t *value = NULL;
    if (PMIx_Get(&name, key, NULL, 0, &value) != PMIX_SUCCESS)
        return otherwise;
    int number = integer_in(value, otherwise);
    PMIX_VALUE_RELEASE(value);
    return number;
}

static char *get_text(pmix_rank_t rank, const char *key)
{
    pmix_value_t *value = get(rank, key, PMIX_STRING);
    if (!value)
        return NULL;
    char *text = value->data.string ? duplicate_text(value->data.string) : NULL;
    PMIX_VALUE_RELEASE(value);
    return text;
}

static int find_host_ranks(struct launch_facts *facts)
{
    char *list = get_text(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS);
    if (!list)
        return fail(MPI_ERR_OTHER, "the launcher does not say which processes share this node (PMIX_LOCAL_PEERS)");
    facts->host_ranks = allocate_zeroed(strlen(list) + 1, sizeof(int));
    for (char *rest = list; rest;)
        facts->host_ranks[facts->host_size++] = (int)strtol(strsep(&rest, ","), NULL, 10);
    free(list);
    for (int place = 0; place < facts->host_size; place++)
        if (facts->host_ranks[place] == facts->rank)
            return MPI_SUCCESS;
    return fail(MPI_ERR_OTHER, "the launcher does not count rank %d among those on its own node (PMIX_LOCAL_PEERS)",
                facts->rank);
}

static void launcher_is_gone(size_t handler UNUSED, pmix_status_t status UNUSED, const pmix_proc_t *source UNUSED,
                             pmix_info_t info[] UNUSED, size_t info_count UNUSED, pmix_info_t results[] UNUSED,
                             size_t result_count UNUSED, pmix_event_notification_cbfunc_fn_t done UNUSED,
                             void *state UNUSED)
{
    die("the launcher is gone, so this process ends too");
}

/* PMIx leaves Nagle's algorithm on, so a request that follows an unanswered one waits 40 ms. Nor does it tell its
 * socket, which is known by the server's port. */
static void hurry_requests(void)
{
    const char *server = getenv("PMIX_SERVER_URI21"), *port = server ? strrchr(server, ':') : NULL;
    DIR *descriptors = port ? opendir("/proc/self/fd") : NULL;
    if (!descriptors)
        return;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        int descriptor = isdigit((unsigned char)*entry->d_name) ? (int)strtol(entry->d_name, NULL, 10) : -1;
        struct sockaddr_in peer = {0};
        if (getpeername(descriptor, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0 &&
            peer.sin_family == AF_INET && ntohs(peer.sin_port) == strtol(port + 1, NULL, 10))
            setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    }
    closedir(descriptors);
}

static size_t launcher_watch;
static pthread_mutex_t attachment_lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_attached;
static pid_t early_asker;

static int attach(void)
{
    setenv("PMIX_MCA_gds", "hash", 0); /* the store in shared memory needs a fixed address, which may be taken */
    pmix_status_t status = PMIx_Init(&own_name, NULL, 0);
    if (status != PMIX_SUCCESS)
        return fail(
            MPI_ERR_OTHER,
            "cannot reach the launcher that PMIX_NAMESPACE points to: PMIx says %s; unset it if it is left from "
            "another job, or else check the limits on open files and memory (ulimit -n, -v)",
            PMIx_Error_string(status));
    is_attached = true;
    hurry_requests();
    pmix_status_t lost = PMIX_ERR_LOST_CONNECTION;
    status = PMIx_Register_event_handler(&lost, 1, NULL, 0, launcher_is_gone, NULL, NULL);
    if (status < 0)
        return pmix_failure("watch the launcher", status);
    launcher_watch = (size_t)status;
    return MPI_SUCCESS;
}

static void detach(void)
{
    if (!is_attached)
        return;
    PMIx_Deregister_event_handler(launcher_watch, NULL, NULL);
    PMIx_Finalize(NULL, 0);
    is_attached = false;
    for (int rank = 0; starts && rank < job.size; rank++)
        if (atomic_load(&starts[rank].state) == START_ASKED)
            atomic_store(&starts[rank].state, START_UNKNOWN);
}

static void detach_now(void)
{
    pthread_mutex_lock(&attachment_lock);
    detach();
    pthread_mutex_unlock(&attachment_lock);
}

static int reattach(void)
{
    pthread_mutex_lock(&attachment_lock);
    job.shuns_fence |= !is_attached;
    int error = is_attached ? MPI_SUCCESS : attach();
    pthread_mutex_unlock(&attachment_lock);
    return error;
}

static int ask_size(void)
{
    int size = 0;
    pthread_mutex_lock(&attachment_lock);
    if (is_attached || attach() == MPI_SUCCESS) {
        early_asker = getpid();
        size = get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, 0);
    }
    pthread_mutex_unlock(&attachment_lock);
    return size;
}

/* One that has only asked stays attached until now, or the launcher would let the others pass their fence without it.
 */
__attribute__((destructor)) static void detach_if_never_joined(void)
{
    if (joins == 0 && early_asker == getpid())
        detach_now();
}

static int join(struct launch_facts *facts)
{
    joins++;
    pthread_mutex_lock(&attachment_lock);
    int error = is_attached ? MPI_SUCCESS : attach();
    pthread_mutex_unlock(&attachment_lock);
    TRY(error);
    snprintf(facts->name, sizeof facts->name, "%s", own_name.nspace);
    facts->rank = (int)own_name.rank;
    facts->size = get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, 0);
    if (facts->size < 1)
        return fail(MPI_ERR_OTHER, "the launcher does not give the size of the job (PMIX_JOB_SIZE)");
    facts->universe_size = get_number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE, facts->size);
    facts->application = get_number(own_name.rank, PMIX_APPNUM, 0);
    const char *part = getenv(PART_VARIABLE);
    if (getenv(PROXY_VARIABLE) && part)
        facts->application = (int)strtol(part, NULL, 10);
    /* PMIx 4.2 knows no PMIX_NODEID for processes on other nodes, and that would mean nothing to another job. */
    char *host = get_text(own_name.rank, PMIX_HOSTNAME);
    if (host)
        snprintf(facts->host_name, sizeof facts->host_name, "%s", host);
    free(host);
    starts = allocate_zeroed((size_t)facts->size, sizeof *starts);
    return find_host_ranks(facts);
}

static void leave(void)
{
    detach_now();
    free(starts);
    starts = NULL;
    atomic_store(&start_fence.state, FENCE_UNUSED);
}

/* Static, since PMIx keeps a pointer to it while a question is open. */
static const char *card_key(void)
{
    static pmix_key_t key;
    static int key_is_for_join;
    if (key_is_for_join != joins)
        snprintf(key, sizeof key, "weft.%d.card", joins);
    key_is_for_join = joins;
    return key;
}

static int commit(const struct card *card)
{
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)card, card->bytes}};
    atomic_store(&starts[job.rank].state, START_KNOWN);
    pmix_status_t status = PMIx_Put(PMIX_GLOBAL, card_key(), &value);
    if (status == PMIX_SUCCESS)
        status = PMIx_Commit();
    return status == PMIX_SUCCESS ? MPI_SUCCESS : pmix_failure("publish start-up data", status);
}

/* A launcher may give up after a while, and is then asked again. */
static void hear_of_start(pmix_status_t status, pmix_value_t *value UNUSED, void *start)
{
    atomic_store(&((struct start *)start)->state, status == PMIX_SUCCESS ? START_KNOWN : START_UNKNOWN);
}

static void ask_about_start(int rank)
{
    static pmix_info_t refresh = {.key = PMIX_GET_REFRESH_CACHE, .value = {.type = PMIX_BOOL, .data.flag = true}};
    pmix_proc_t name = own_name;
    name.rank = (pmix_rank_t)rank;
    atomic_store(&starts[rank].state, START_ASKED);
    starts[rank].asked_at = clock_nanoseconds();
    /* Our server may hold what a process elsewhere published at an earlier start. It cannot refresh one of its own. */
    bool may_be_stale = joins > 1 && !job_shares_host_with(job.first + rank);
    if (PMIx_Get_nb(&name, card_key(), &refresh, may_be_stale ? 1 : 0, hear_of_start, &starts[rank]) != PMIX_SUCCESS)
        atomic_store(&starts[rank].state, START_UNKNOWN);
}

static bool has_started(int rank)
{
    if (atomic_load(&start_fence.state) == FENCE_PASSED)
        return true;
    pthread_mutex_lock(&attachment_lock);
    if (is_attached && atomic_load(&starts[rank].state) == START_UNKNOWN &&
        clock_nanoseconds() - starts[rank].asked_at > 50 * MILLISECONDS)
        ask_about_start(rank);
    pthread_mutex_unlock(&attachment_lock);
    return atomic_load(&starts[rank].state) == START_KNOWN;
}

static void *fetch(int rank, const char *key, size_t *bytes)
{
    pthread_mutex_lock(&attachment_lock);
    bool was_attached = is_attached;
    pmix_value_t *value = NULL;
    if (was_attached || attach() == MPI_SUCCESS)
        value = get((pmix_rank_t)rank, card_key(), PMIX_BYTE_OBJECT);
    if (!was_attached)
        detach();
    pthread_mutex_unlock(&attachment_lock);
    if (!value)
        return NULL;
    void *data = card_read((const struct card *)value->data.bo.bytes, key, bytes);
    PMIX_VALUE_RELEASE(value);
    return data;
}

/* A PMIx server counts its clients wrongly for ever once one has left, so after that no fence can be trusted. */
static bool has_start_fence(void)
{
    return job.has_pmix && job.host_size < job.size && joins == 1;
}

bool job_may_detach(void)
{
    return !has_start_fence() || atomic_load(&start_fence.state) != FENCE_UNUSED;
}

static void fence_ended(pmix_status_t status, void *state)
{
    struct fence *fence = state;
    fence->status = status;
    bool has_passed = status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED;
    atomic_store(&fence->state, has_passed ? FENCE_PASSED : FENCE_FAILED);
    if (fence->on_end)
        fence->on_end();
}

static void enter_fence(struct fence *fence)
{
    /* Even with nothing to collect: under Slurm 22.05, a fence that collects no data does not wait for other nodes. */
    static const pmix_info_t collect = {.key = PMIX_COLLECT_DATA, .value = {.type = PMIX_BOOL, .data.flag = true}};
    atomic_store(&fence->state, FENCE_PENDING);
    pmix_status_t status = PMIx_Fence_nb(NULL, 0, &collect, 1, fence_ended, fence);
    if (status != PMIX_SUCCESS)
        fence_ended(status, fence);
}

bool job_enter_start_fence(void (*on_end)(void))
{
    if (!has_start_fence() || atomic_load(&start_fence.state) != FENCE_UNUSED)
        return false;
    proxy_tell(REPORT_AWAITS_ALL);
    start_fence.on_end = on_end;
    enter_fence(&start_fence);
    return true;
}

bool job_start_fence_is_over(void)
{
    return atomic_load(&start_fence.state) != FENCE_PENDING;
}

int job_fence(void (*meanwhile)(void))
{
    if (job.size == 1)
        return MPI_SUCCESS;
    enter_fence(&end_fence);
    while (atomic_load(&end_fence.state) == FENCE_PENDING)
        meanwhile();
    if (atomic_load(&end_fence.state) == FENCE_FAILED)
        return pmix_failure("meet the other processes", end_fence.status);
    return MPI_SUCCESS;
}

bool job_is_bound(void)
{
    if (!job.has_pmix)
        return false;
    /* An unbound process has no such key, and asking the server for one waits two seconds. */
    pmix_info_t optional = {.key = PMIX_OPTIONAL, .value = {.type = PMIX_BOOL, .data.flag = true}};
    pmix_value_t *value = NULL;
    if (PMIx_Get(&own_name, PMIX_CPUSET, &optional, 1, &value) != PMIX_SUCCESS)
        return false;
    bool is_bound = value->type == PMIX_STRING && value->data.string;
    PMIX_VALUE_RELEASE(value);
    return is_bound;
}

static void abort_job(int status)
{
    proxy_tell(REPORT_ABORTS);
    /* prterun 3.0 may crash on an abort while the others are in a fence, and an exit ends the job as well. */
    bool is_past_fences = (!has_start_fence() || atomic_load(&start_fence.state) == FENCE_PASSED) &&
                          atomic_load(&end_fence.state) != FENCE_PENDING;
    if (is_attached && (is_past_fences || job.size <= 1 || status == 0))
        PMIx_Abort(status, "see the message above", NULL, 0);
}

const struct launcher_protocol pmix_protocol = {.size = ask_size,
                                                .join = join,
                                                .leave = leave,
                                                .detach = detach_now,
                                                .reattach = reattach,
                                                .commit = commit,
                                                .has_started = has_started,
                                                .fetch = fetch,
                                                .abort = abort_job};
