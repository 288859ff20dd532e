#include "runtime/job.h"

#include "base/bulletin.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/futex.h"
#include "base/launch_protocol.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/settings.h"
#include "base/table.h"
#include "base/thread.h"
#include "runtime/claim.h"
#include "runtime/pmi_link.h"
#include "runtime/protocol.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TIME_TO_TELL_OF_ABORT (2 * SECONDS)
#define NO_ABORT INT64_MIN

struct job job;

static _Atomic int64_t abort_status = NO_ABORT; /* of the first thread that aborts */
static _Atomic uint32_t abort_is_told;

static const struct launcher_protocol *launcher; /* or NULL */
static bool is_below_a_rank;                     /* so that the launcher's variables are not meant for us */
static pthread_once_t launcher_choice = PTHREAD_ONCE_INIT;
static bool has_joined_before;

static pthread_mutex_t card_lock = PTHREAD_MUTEX_INITIALIZER;
static struct card *own_card;

static pthread_mutex_t locations_lock = PTHREAD_MUTEX_INITIALIZER; /* for writers */
static struct location *locations;                                 /* by rank */
static pthread_mutex_t identities_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table identities; /* by process, in place of pointers */

/* Where the variables of both protocols are set, one launcher has started the other. */
static void choose_launcher(void)
{
    bool is_under_mpiexec = getenv(JOB_VARIABLE), has_pmix = getenv("PMIX_NAMESPACE");
    bool may_be_pmi = !is_under_mpiexec && !getenv("PRTE_LAUNCHED");
    bool is_first = claim_rank();
    if (may_be_pmi && (pmi_descriptor_is_open() || (is_first && getenv("PMI_PORT"))))
        launcher = &pmi_protocol;
    else if (has_pmix && is_first)
        launcher = &pmix_protocol;
    else
        is_below_a_rank = !is_first || is_under_mpiexec;
}

int job_place_on_host(int process)
{
    const int *found = bsearch(&process, job.host_processes, (size_t)job.host_size, sizeof(int), compare_ints);
    return found ? (int)(found - job.host_processes) : -1;
}

void job_detach(void)
{
    if (launcher)
        launcher->detach();
}

int job_reattach(void)
{
    return launcher ? launcher->reattach() : MPI_SUCCESS;
}

int job_size_at_any_time(void)
{
    pthread_once(&launcher_choice, choose_launcher);
    int size = job.size;
    if (size == 0 && launcher)
        size = launcher->size();
    return size > 0 ? size : 1;
}

/* Each would be a job of one rank, and they would overwrite each other's files. */
static int refuse_unserved_launcher(void)
{
    static const struct {
        const char *size_variable, *launcher, *cure;
    } launchers[] = {
        {"PMI_SIZE", "a launcher", "Weft's mpiexec, and let no script between close the descriptor PMI_FD"},
        {"OMPI_COMM_WORLD_SIZE", "a launcher", "Weft's mpiexec"},
        {"MV2_COMM_WORLD_SIZE", "mpirun_rsh", "Weft's mpiexec"},
        {"SLURM_STEP_NUM_TASKS", "srun", "srun --mpi=pmix or --mpi=pmi2"},
    };
    if (is_below_a_rank || getenv("SLURM_PTY_PORT")) /* which marks an interactive shell */
        return MPI_SUCCESS;
    for (size_t i = 0; i < LENGTH_OF(launchers); i++) {
        const char *size = getenv(launchers[i].size_variable);
        if (size && strtol(size, NULL, 10) > 1)
            return fail(
                MPI_ERR_OTHER,
                "%s started %.20s processes, and gave them neither PMIx nor PMI-1; use %s; or unset %s, if each "
                "is meant to be a job of its own",
                launchers[i].launcher, size, launchers[i].cure, launchers[i].size_variable);
    }
    return MPI_SUCCESS;
}

static int join_alone(struct launch_facts *facts)
{
    TRY(refuse_unserved_launcher());
    snprintf(facts->name, sizeof facts->name, "alone-%d", (int)getpid());
    facts->size = 1;
    facts->host_ranks = allocate_zeroed(1, sizeof(int));
    facts->host_size = 1;
    return MPI_SUCCESS;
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

/* One kernel, one network namespace, one user, and one host as the launcher sees it. */
static uint64_t identify_node(char *host)
{
    char boot[64] = "";
    struct stat network = {0};
    FILE *stream = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (stream) {
        boot[fread(boot, 1, sizeof boot - 1, stream)] = '\0';
        fclose(stream);
    }
    stat("/proc/self/ns/net", &network);
    if (!isdigit((unsigned char)*host))
        host[strcspn(host, ".")] = '\0';
    return digest_add_text(digest_add_text(digest_add(network.st_ino, outer_user()), boot), host);
}

/* All processes must come to the same number without a word. */
static int choose_numbers(void)
{
    if (job.size > MAX_PROCESSES)
        return fail(MPI_ERR_OTHER, "the job has %d processes, and the limit is %d", job.size, MAX_PROCESSES);
    uint64_t first = launcher ? digest_add_text(0, job.name) : random_number();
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

int job_join(void)
{
    pthread_once(&launcher_choice, choose_launcher);
    struct launch_facts facts = {0};
    gethostname(facts.host_name, HOST_NAME_MAX);
    TRY(launcher ? launcher->join(&facts) : join_alone(&facts));
    job = (struct job){.rank = facts.rank,
                       .size = facts.size,
                       .universe_size = facts.universe_size > facts.size ? facts.universe_size : facts.size,
                       .application = facts.application,
                       .host_size = facts.host_size,
                       .host_processes = facts.host_ranks,
                       .has_pmix = launcher == &pmix_protocol,
                       .survives = launcher == &pmix_protocol && getenv(ARBITER_VARIABLE),
                       .shuns_fence = has_joined_before || launcher == &pmi_protocol};
    has_joined_before = true;
    memcpy(job.name, facts.name, sizeof job.name);
    if (launcher)
        error_set_process(job.rank);
    TRY(choose_numbers());
    for (int place = 0; place < job.host_size; place++)
        job.host_processes[place] += job.first;
    qsort(job.host_processes, (size_t)job.host_size, sizeof(int), compare_ints);

    locations = allocate_zeroed((size_t)job.size, sizeof *locations);
    TRY(job_publish("identity", &(uint64_t){random_number() | 1}, sizeof(uint64_t)));
    job.location.node = identify_node(facts.host_name);
    return job_publish("node", &job.location.node, sizeof job.location.node);
}

void job_leave(void)
{
    if (launcher)
        launcher->leave();
    job.has_pmix = false;
    free(job.host_processes);
    job.host_processes = NULL;
    free(locations);
    locations = NULL;
    table_clear(&identities);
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
    if (locations[process - job.first].node == 0) /* others may be reading one that is known */
        locations[process - job.first] = location;
    pthread_mutex_unlock(&locations_lock);
}

struct location job_location_of(int process)
{
    if (settings.transport == TRANSPORT_UCX)
        return (struct location){.node = (uint64_t)process + 1};
    if (!job_includes(process))
        return (struct location){.node = fetch_number(process, "node")};
    return locations[process - job.first];
}

int job_rank_of(int process)
{
    return job_includes(process) ? process - job.first : contact_rank(process);
}

/* The launcher is asked only once, since PMIx 4.2 leaks memory with every answer. */
uint64_t job_identity_of(int process)
{
    if (!job_includes(process))
        return fetch_number(process, "identity");
    pthread_mutex_lock(&identities_lock);
    uint64_t identity = (uintptr_t)table_get(&identities, table_key_of((uint64_t)process));
    if (!identity) {
        identity = fetch_number(process, "identity");
        table_set(&identities, table_key_of((uint64_t)process), (void *)identity);
    }
    pthread_mutex_unlock(&identities_lock);
    return identity;
}

struct card *job_card(void)
{
    pthread_mutex_lock(&card_lock);
    struct card *card = memcpy(allocate(own_card->bytes), own_card, own_card->bytes);
    pthread_mutex_unlock(&card_lock);
    *card = (struct card){job_identity_of(job.process), job.process, job.rank, card->bytes};
    return card;
}

int job_publish(const char *key, const void *data, size_t bytes)
{
    pthread_mutex_lock(&card_lock);
    own_card = card_add(own_card, key, data, bytes);
    pthread_mutex_unlock(&card_lock);
    return MPI_SUCCESS;
}

int job_commit(void)
{
    return job.size > 1 ? launcher->commit(own_card) : MPI_SUCCESS;
}

bool job_has_started(int process)
{
    return process == job.process || launcher->has_started(process - job.first);
}

int job_fetch(int process, const char *key, void **data, size_t *bytes)
{
    if (process == job.process) {
        pthread_mutex_lock(&card_lock);
        *data = card_read(own_card, key, bytes);
        pthread_mutex_unlock(&card_lock);
    } else if (job_includes(process)) {
        *data = launcher->fetch(process - job.first, key, bytes);
    } else {
        *data = contact_read(process, key, bytes);
    }
    if (!*data)
        return fail(MPI_ERR_OTHER, "process %d published no \"%s\" at start-up; all processes must run the same Weft",
                    job_rank_of(process), key);
    return MPI_SUCCESS;
}

static void *tell_launcher_of_abort(void *unused UNUSED)
{
    launcher->abort((int)atomic_load(&abort_status));
    atomic_store(&abort_is_told, true);
    futex_wake_all(&abort_is_told);
    return NULL;
}

/* Any number of threads may come here. One new thread speaks for them all, so that they need not wait for ever where
 * the launcher or its client library is stuck. The exit then ends the job. */
void job_abort(int status, const char *reason)
{
    error_print("%s", reason);
    fflush(stdout);
    if (!launcher)
        _exit(status);
    pthread_t messenger;
    bool is_first = atomic_compare_exchange_strong(&abort_status, &(int64_t){NO_ABORT}, status);
    if (is_first && thread_start("weft-abort", tell_launcher_of_abort, NULL, &messenger) == MPI_SUCCESS)
        pthread_detach(messenger);
    else if (is_first)
        tell_launcher_of_abort(NULL);
    uint64_t deadline = clock_nanoseconds() + TIME_TO_TELL_OF_ABORT;
    for (uint64_t now = clock_nanoseconds(); !atomic_load(&abort_is_told) && now < deadline; now = clock_nanoseconds())
        futex_wait(&abort_is_told, false, deadline - now);
    _exit((int)atomic_load(&abort_status));
}
