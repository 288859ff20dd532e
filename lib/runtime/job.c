#include "runtime/job.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/settings.h"
#include "runtime/kin.h"
#include "runtime/proxy.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <pmix.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct job job;

static pmix_proc_t own_name;
static int joins; /* part of every key, since a launcher keeps what an earlier start published */

static pthread_mutex_t card_lock = PTHREAD_MUTEX_INITIALIZER;
static struct card *own_card;
static bool has_committed;

/* What we know of a process of this job. */
struct member {
    _Atomic enum { START_UNKNOWN, START_ASKED, START_KNOWN } start;
    uint64_t asked_at;
    struct location location;
};

static pthread_mutex_t locations_lock = PTHREAD_MUTEX_INITIALIZER; /* for writers */
static struct member *members;                                     /* by rank */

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

static int find_host_processes(void)
{
    char *list = get_text(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS);
    if (!list)
        return fail(MPI_ERR_OTHER, "the launcher does not say which processes share this node (PMIX_LOCAL_PEERS)");
    job.host_processes = allocate_zeroed(strlen(list), sizeof(int));
    job.host_size = 0;
    for (char *rest = list, *rank; (rank = strsep(&rest, ","));)
        job.host_processes[job.host_size++] = job.first + (int)strtol(rank, NULL, 10);
    free(list);
    qsort(job.host_processes, (size_t)job.host_size, sizeof(int), compare_ints);
    return MPI_SUCCESS;
}

int job_place_on_host(int process)
{
    const int *found = bsearch(&process, job.host_processes, (size_t)job.host_size, sizeof(int), compare_ints);
    return found ? (int)(found - job.host_processes) : -1;
}

static void launcher_is_gone(size_t handler UNUSED, pmix_status_t status UNUSED, const pmix_proc_t *source UNUSED,
                             pmix_info_t info[] UNUSED, size_t info_count UNUSED, pmix_info_t results[] UNUSED,
                             size_t result_count UNUSED, pmix_event_notification_cbfunc_fn_t done UNUSED,
                             void *state UNUSED)
{
    die("the launcher is gone, so this process ends too");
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
    for (int rank = 0; members && rank < job.size; rank++)
        if (atomic_load(&members[rank].start) == START_ASKED)
            atomic_store(&members[rank].start, START_UNKNOWN);
}

/* A PMIx server counts its clients wrongly for ever once one has left, so after that no fence can be trusted. */
static bool has_start_fence(void)
{
    return job.host_size < job.size && joins == 1;
}

bool job_may_detach(void)
{
    return !has_start_fence() || atomic_load(&start_fence.state) != FENCE_UNUSED;
}

void job_detach(void)
{
    pthread_mutex_lock(&attachment_lock);
    detach();
    pthread_mutex_unlock(&attachment_lock);
}

int job_reattach(void)
{
    pthread_mutex_lock(&attachment_lock);
    job.has_reattached |= job.launched && !is_attached;
    int error = job.launched && !is_attached ? attach() : MPI_SUCCESS;
    pthread_mutex_unlock(&attachment_lock);
    return error;
}

int job_size_at_any_time(void)
{
    pthread_mutex_lock(&attachment_lock);
    int size = job.size;
    if (size == 0 && getenv("PMIX_NAMESPACE") && (is_attached || attach() == MPI_SUCCESS)) {
        early_asker = getpid();
        size = get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, 0);
    }
    pthread_mutex_unlock(&attachment_lock);
    return size > 0 ? size : 1;
}

/* One that has only asked stays attached until now, or the launcher would let the others pass their fence without it.
 */
__attribute__((destructor)) static void detach_if_never_joined(void)
{
    if (joins == 0 && early_asker == getpid())
        job_detach();
}

/* Such a launcher starts processes that know nothing of each other. A farm of lone tasks may be meant. */
static void warn_if_launcher_lacks_pmix(const char *launcher, const char *size_variable, const char *rank_variable,
                                        const char *cure)
{
    const char *tasks = getenv(size_variable), *task = getenv(rank_variable);
    if (joins == 1 && tasks && task && strcmp(tasks, "1") != 0 && strcmp(task, "0") == 0)
        warning("%s started %s tasks without PMIx, so each is a job of one process; launch with %s", launcher, tasks,
                cure);
}

/* As the enclosing user namespace knows it, since each process of a job may have its own. */
static uint64_t outer_user(void)
{
    uint64_t user = getuid();
    FILE *stream = fopen("/proc/self/uid_map", "re");
    if (!stream)
        return user;
    char line[64];
    while (fgets(line, sizeof line, stream)) {
        char *rest;
        uint64_t inside = strtoull(line, &rest, 10);
        uint64_t outside = strtoull(rest, &rest, 10);
        if (user - inside < strtoull(rest, NULL, 10)) {
            user = outside + (user - inside);
            break;
        }
    }
    fclose(stream);
    return user;
}

/* One kernel, one network namespace, one user, and one host as the launcher sees it. PMIx 4.2 knows no PMIX_NODEID for
 * processes on other nodes, and that would mean nothing to another job. */
static uint64_t identify_node(void)
{
    char boot[64] = "", name[HOST_NAME_MAX + 1] = "",
         *given = job.launched ? get_text(own_name.rank, PMIX_HOSTNAME) : NULL;
    struct stat network = {0};
    FILE *stream = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (stream) {
        boot[fread(boot, 1, sizeof boot - 1, stream)] = '\0';
        fclose(stream);
    }
    stat("/proc/self/ns/net", &network);
    gethostname(name, sizeof name - 1);
    char *host = given ? given : name;
    if (!isdigit((unsigned char)*host))
        host[strcspn(host, ".")] = '\0';
    uint64_t node = digest_add_text(digest_add_text(digest_add(network.st_ino, outer_user()), boot), host);
    free(given);
    return node;
}

/* All processes must come to the same number without a word. */
static int choose_numbers(void)
{
    if (job.size > MAX_PROCESSES)
        return fail(MPI_ERR_OTHER, "the job has %d processes, and the limit is %d", job.size, MAX_PROCESSES);
    uint64_t first = job.launched ? digest_add_text(0, job.name) : random_number();
    char *parent = getenv(PARENT_VARIABLE);
    if (parent) {
        first = strtoul(parent, &parent, 10);
        job.parent_port = duplicate_text(parent);
        unsetenv(PARENT_VARIABLE); /* it is not for the programs that this one runs */
    }
    job.first = (int)(first % (uint64_t)(MAX_PROCESSES - job.size + 1));
    job.process = job.first + job.rank;
    return MPI_SUCCESS;
}

static int join_alone(void)
{
    warn_if_launcher_lacks_pmix("another MPI's launcher", "PMI_SIZE", "PMI_RANK", "Weft's mpiexec");
    warn_if_launcher_lacks_pmix("srun", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "srun --mpi=pmix");
    snprintf(job.name, sizeof job.name, "alone-%d", (int)getpid());
    TRY(choose_numbers());
    job.host_processes = memcpy(allocate(sizeof(int)), &job.process, sizeof(int));
    return MPI_SUCCESS;
}

static int join_by_launcher(void)
{
    if (!is_attached)
        TRY(attach());
    job.launched = true;
    job.rank = (int)own_name.rank;
    error_set_process(job.rank);
    snprintf(job.name, sizeof job.name, "%s", own_name.nspace);
    job.size = get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, 0);
    if (job.size < 1)
        return fail(MPI_ERR_OTHER, "the launcher does not give the size of the job (PMIX_JOB_SIZE)");
    job.universe_size = get_number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE, job.size);
    if (job.universe_size < job.size)
        job.universe_size = job.size;
    job.application = get_number(own_name.rank, PMIX_APPNUM, 0);
    if (getenv(PROXY_VARIABLE) && getenv(PART_VARIABLE))
        job.application = (int)strtol(getenv(PART_VARIABLE), NULL, 10);
    TRY(choose_numbers());
    return find_host_processes();
}

int job_join(void)
{
    joins++;
    job = (struct job){.size = 1, .universe_size = 1, .host_size = 1, .has_reattached = joins > 1};
    TRY(getenv("PMIX_NAMESPACE") ? join_by_launcher() : join_alone());
    members = allocate_zeroed((size_t)job.size, sizeof *members);
    TRY(job_publish("identity", &(uint64_t){random_number() | 1}, sizeof(uint64_t)));
    job.location.node = identify_node();
    return job_publish("node", &job.location.node, sizeof job.location.node);
}

void job_leave(void)
{
    job_detach();
    job.launched = false;
    free(job.host_processes);
    job.host_processes = NULL;
    free(members);
    members = NULL;
    has_committed = false;
    atomic_store(&start_fence.state, FENCE_UNUSED);
    free(job.parent_port);
    job.parent_port = NULL;
    free(own_card);
    own_card = NULL;
    contacts_clear();
}

static uint64_t fetch_number(int process, const char *key)
{
    void *data;
    size_t bytes;
    if (job_fetch(process, key, &data, &bytes) != MPI_SUCCESS)
        die("process %d did not publish its %s", job_rank_of(process), key);
    uint64_t number = *(uint64_t *)data;
    free(data);
    return number;
}

void job_note_location(int process, struct location location)
{
    pthread_mutex_lock(&locations_lock);
    if (members[process - job.first].location.node == 0) /* others may be reading one that is known */
        members[process - job.first].location = location;
    pthread_mutex_unlock(&locations_lock);
}

struct location job_location_of(int process)
{
    if (settings.transport == TRANSPORT_UCX)
        return (struct location){.node = (uint64_t)process + 1};
    if (!job_includes(process))
        return (struct location){.node = fetch_number(process, "node")};
    return members[process - job.first].location;
}

int job_rank_of(int process)
{
    return job_includes(process) ? process - job.first : contact_rank(process);
}

uint64_t job_identity_of(int process)
{
    return fetch_number(process, "identity");
}

struct card *job_card(void)
{
    pthread_mutex_lock(&card_lock);
    struct card *card = memcpy(allocate(own_card->bytes), own_card, own_card->bytes);
    pthread_mutex_unlock(&card_lock);
    *card = (struct card){job_identity_of(job.process), job.process, job.rank, card->bytes};
    return card;
}

static void spell_key(const char *key, pmix_key_t spelled)
{
    snprintf(spelled, sizeof(pmix_key_t), "weft.%d.%s", joins, key);
}

int job_publish(const char *key, const void *data, size_t bytes)
{
    pthread_mutex_lock(&card_lock);
    own_card = card_add(own_card, key, data, bytes);
    pthread_mutex_unlock(&card_lock);
    if (job.size == 1)
        return MPI_SUCCESS;
    pmix_key_t spelled;
    spell_key(key, spelled);
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)data, bytes}};
    pmix_status_t status = PMIx_Put(PMIX_GLOBAL, spelled, &value);
    if (status != PMIX_SUCCESS)
        return pmix_failure("publish start-up data", status);
    return has_committed ? job_commit() : MPI_SUCCESS;
}

/* All at once, since another host keeps what it first hears of a process. */
int job_commit(void)
{
    has_committed = true;
    atomic_store(&members[job.rank].start, START_KNOWN);
    pmix_status_t status = job.size > 1 ? PMIx_Commit() : PMIX_SUCCESS;
    return status == PMIX_SUCCESS ? MPI_SUCCESS : pmix_failure("publish start-up data", status);
}

/* A launcher may give up after a while, and is then asked again. */
static void hear_of_start(pmix_status_t status, pmix_value_t *value UNUSED, void *member)
{
    atomic_store(&((struct member *)member)->start, status == PMIX_SUCCESS ? START_KNOWN : START_UNKNOWN);
}

static void ask_about_start(int rank)
{
    static pmix_key_t key; /* PMIx keeps pointers to these */
    static pmix_info_t refresh = {.key = PMIX_GET_REFRESH_CACHE, .value = {.type = PMIX_BOOL, .data.flag = true}};
    static int key_is_for_join;
    if (key_is_for_join != joins)
        spell_key("identity", key);
    key_is_for_join = joins;
    pmix_proc_t name = own_name;
    name.rank = (pmix_rank_t)rank;
    atomic_store(&members[rank].start, START_ASKED);
    members[rank].asked_at = clock_nanoseconds();
    /* Our server may hold what a process elsewhere published at an earlier start. It cannot refresh one of its own. */
    bool may_be_stale = joins > 1 && !job_shares_host_with(job.first + rank);
    if (PMIx_Get_nb(&name, key, &refresh, may_be_stale ? 1 : 0, hear_of_start, &members[rank]) != PMIX_SUCCESS)
        atomic_store(&members[rank].start, START_UNKNOWN);
}

bool job_has_started(int process)
{
    int rank = process - job.first;
    if (atomic_load(&start_fence.state) == FENCE_PASSED)
        return true;
    pthread_mutex_lock(&attachment_lock);
    if (is_attached && atomic_load(&members[rank].start) == START_UNKNOWN &&
        clock_nanoseconds() - members[rank].asked_at > 50 * MILLISECONDS)
        ask_about_start(rank);
    pthread_mutex_unlock(&attachment_lock);
    return atomic_load(&members[rank].start) == START_KNOWN;
}

/* PRRTE calls the state of an ended process undefined, and that of some living ones too. */
static bool has_ended(const pmix_proc_info_t *process, bool sees_pids)
{
    if (process->state == PMIX_PROC_STATE_UNDEF)
        return sees_pids && process->pid > 0 && kill(process->pid, 0) != 0 && errno == ESRCH;
    return process->state >= PMIX_PROC_STATE_TERMINATED;
}

/* The launcher's table of a job's processes, which the caller frees, or NULL. */
static pmix_proc_info_t *query_processes(const char *name, const char *which, size_t *rows)
{
    char *keys[] = {(char *)which, NULL};
    pmix_info_t qualifiers[] = {{.key = PMIX_NSPACE, .value = {.type = PMIX_STRING, .data.string = (char *)name}},
                                {.key = PMIX_QUERY_REFRESH_CACHE, .value = {.type = PMIX_BOOL, .data.flag = true}}};
    pmix_query_t query = {keys, qualifiers, LENGTH_OF(qualifiers)};
    pmix_info_t *results = NULL;
    pmix_proc_info_t *table = NULL;
    size_t count = *rows = 0;
    if (PMIx_Query_info(&query, 1, &results, &count) != PMIX_SUCCESS)
        return NULL;
    for (size_t result = 0; result < count && !table; result++) {
        const pmix_value_t *value = &results[result].value;
        if (value->type == PMIX_DATA_ARRAY && value->data.darray->type == PMIX_PROC_INFO) {
            *rows = value->data.darray->size;
            table = memcpy(allocate(*rows * sizeof *table), value->data.darray->array, *rows * sizeof *table);
        }
    }
    PMIX_INFO_FREE(results, count);
    return table;
}

/* The launcher's pids mean nothing in another pid namespace. In its own, we or a wrapper of ours have the pid that it
 * gave our rank. */
static bool sees_launcher_pids(void)
{
    size_t rows;
    bool sees = false;
    pmix_proc_info_t *table = query_processes(job.name, PMIX_QUERY_LOCAL_PROC_TABLE, &rows);
    for (size_t row = 0; row < rows; row++)
        sees |= table[row].proc.rank == own_name.rank && kin_is_self_or_ancestor(table[row].pid);
    free(table);
    return sees;
}

/* Returns the rank of one that has ended on this host, or -1. `rank` may be PMIX_RANK_WILDCARD, for any. */
static int find_ended(const char *name, pmix_rank_t rank)
{
    size_t rows;
    int ended = -1;
    bool sees_pids = sees_launcher_pids();
    pmix_proc_info_t *table = query_processes(name, PMIX_QUERY_LOCAL_PROC_TABLE, &rows);
    for (size_t row = 0; row < rows; row++)
        if ((rank == PMIX_RANK_WILDCARD || table[row].proc.rank == rank) && has_ended(&table[row], sees_pids))
            ended = (int)table[row].proc.rank;
    free(table);
    return ended;
}

bool job_has_ended(int process)
{
    return job_shares_host_with(process) && find_ended(job.name, (pmix_rank_t)(process - job.first)) >= 0;
}

int job_find_ended_process(void)
{
    int rank = find_ended(job.name, PMIX_RANK_WILDCARD);
    return rank >= 0 ? job.first + rank : -1;
}

static bool launcher_lists(const char *name)
{
    size_t rows;
    free(query_processes(name, PMIX_QUERY_PROC_TABLE, &rows));
    return rows > 0;
}

bool job_has_lost_a_process(const char *name)
{
    return find_ended(name, PMIX_RANK_WILDCARD) >= 0 || (!launcher_lists(name) && launcher_lists(job.name));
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
    pmix_status_t status = PMIX_OPERATION_SUCCEEDED;
    if (job.size > 1)
        status = PMIx_Fence_nb(NULL, 0, &collect, 1, fence_ended, fence);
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
    enter_fence(&end_fence);
    while (atomic_load(&end_fence.state) == FENCE_PENDING)
        meanwhile();
    if (atomic_load(&end_fence.state) == FENCE_FAILED)
        return pmix_failure("meet the other processes", end_fence.status);
    return MPI_SUCCESS;
}

static void *ask_launcher(int rank, const char *key, size_t *bytes)
{
    pmix_key_t spelled;
    spell_key(key, spelled);
    pthread_mutex_lock(&attachment_lock);
    bool was_attached = is_attached;
    pmix_value_t *value =
        was_attached || attach() == MPI_SUCCESS ? get((pmix_rank_t)rank, spelled, PMIX_BYTE_OBJECT) : NULL;
    if (!was_attached)
        detach();
    pthread_mutex_unlock(&attachment_lock);
    if (!value)
        return NULL;
    *bytes = value->data.bo.size;
    void *data = memcpy(allocate(*bytes), value->data.bo.bytes, *bytes);
    PMIX_VALUE_RELEASE(value);
    return data;
}

int job_fetch(int process, const char *key, void **data, size_t *bytes)
{
    if (process == job.process) {
        pthread_mutex_lock(&card_lock);
        *data = card_read(own_card, key, bytes);
        pthread_mutex_unlock(&card_lock);
    } else {
        *data =
            job_includes(process) ? ask_launcher(process - job.first, key, bytes) : contact_read(process, key, bytes);
    }
    if (!*data)
        return fail(MPI_ERR_OTHER, "process %d published no \"%s\" at start-up; all processes must run the same Weft",
                    job_rank_of(process), key);
    return MPI_SUCCESS;
}

bool job_is_bound(void)
{
    if (!job.launched)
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

void job_abort(int status, const char *reason)
{
    error_print("%s", reason);
    fflush(stdout);
    proxy_tell(REPORT_ABORTS);
    /* prterun 3.0 may crash on an abort while the others are in a fence, and an exit ends the job as well. */
    bool is_past_fences = (!has_start_fence() || atomic_load(&start_fence.state) == FENCE_PASSED) &&
                          atomic_load(&end_fence.state) != FENCE_PENDING;
    if (is_attached && (is_past_fences || job.size <= 1 || status == 0))
        PMIx_Abort(status, "see the message above", NULL, 0);
    _exit(status);
}
