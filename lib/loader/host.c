/* The host starts MPI with mpix_world=endpoints, and gives each endpoint to a rank. See contract.h. */
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/rank_host.h"
#include "base/settings.h"
#include "endpoint/comm_core.h"
#include "loader/capacity.h"
#include "loader/claims.h"
#include "loader/debugger.h"
#include "loader/deputy.h"
#include "loader/descriptors.h"
#include "loader/environment.h"
#include "loader/facade.h"
#include "loader/launch.h"
#include "loader/libraries.h"
#include "loader/linker_calls.h"
#include "loader/output.h"
#include "loader/overlay.h"
#include "loader/service.h"
#include "loader/supervisor.h"
#include "runtime/loader_hook.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <mpix.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucm/api/ucm.h>
#include <unistd.h>

/* From mpiexec. */
#define LAST_PROCESS_VARIABLE "WEFT_LAST_PROCESS" /* the process that takes what is left over, and how many */
#define OUTPUTS_VARIABLE "WEFT_RANK_OUTPUTS"      /* "5,6 7,8": descriptors 1 and 2 of each rank after the first */

enum { DEFAULT_POOL = 8, FEW_RANKS = 16, RANKS_IN_BATCH = 32 };

static struct rank *ranks;
static char *program_path;

/* What the ranks call. */

static void arrive(struct rank_link *link, void *overlay, void *overlay_image, const char *libc_version)
{
    struct rank *rank = CONTAINER_OF(link, struct rank, link);
    overlay_fill(rank, overlay, overlay_image);
    rank->random[0] = random_number();
    rank->random[1] = random_number();
    if (strcmp(libc_version, gnu_get_libc_version()) != 0)
        die("%s cannot run as thread ranks: it brings glibc %s, and Weft runs on %s; build both for the same, or run "
            "it as processes",
            program_path, libc_version, gnu_get_libc_version());
    if (link->host->pages_leave && !link->reports_pages)
        die("thread ranks cannot tell UCX of memory that they free, since this system forbids writes to "
            "/proc/self/mem; set UCX_MEM_EVENTS=no, or run the program as processes");
    debugger_add(link->objects, program_path);
    launch_wait_for_others(rank);
}

static void thread_ends(void)
{
    struct rank *rank = current_rank();
    overlay_thread_ends();
    if (syscall(SYS_gettid) == rank->pid)
        rank->main_thread_has_ended = true;
}

static void stop(const char *call, const char *cause)
{
    die("%s %s, or run the program as processes", call, cause);
}

static struct host_calls calls_of_ranks = {.arrive = arrive,
                                           .thread_ends = thread_ends,
                                           .stop = stop,
                                           .claim_addresses = claims_add,
                                           .release_addresses = claims_drop,
                                           .find_object = host_find_object,
                                           .visit_objects = host_visit_objects};

/* What the library calls. */

static struct endpoint *endpoint_of_thread(void)
{
    return current_rank() ? current_rank()->endpoint : NULL;
}

static int rank_of_thread(void)
{
    return current_rank() ? current_rank()->number : -1;
}

static void expect_callbacks(void)
{
    if (current_rank())
        deputy_start(current_rank());
}

static void run_on_thread_of(const struct endpoint *endpoint, void (*run)(void *argument), void *argument)
{
    if (!ranks || endpoint == endpoint_of_thread())
        run(argument);
    else
        deputy_run(&ranks[endpoint->index], run, argument);
}

static long run_and_succeed(void (*run)(void *argument), void *argument)
{
    run(argument);
    return 0;
}

static void run_on_own_thread(void (*run)(void *argument), void *argument)
{
    if (IN_HOST(CALL_MAY_BLOCK, run_and_succeed, (long)run, (long)argument) != 0)
        die("this rank has no descriptor left for MPI; close some, or raise ulimit -n");
}

static void use_own_descriptors(bool has_them)
{
    overlay_note_runner(!has_them);
}

static struct runner_account *account_of_thread(void)
{
    return current_rank() ? &current_rank()->link.runner_account : NULL;
}

static void follow_forks(const struct fork_handlers *handlers)
{
    calls_of_ranks.forks = handlers;
}

const struct rank_host weft_rank_host = {.endpoint_of_caller = endpoint_of_thread,
                                         .rank_of_caller = rank_of_thread,
                                         .expect_callbacks = expect_callbacks,
                                         .run_in_rank = run_on_thread_of,
                                         .run_in_host = run_on_own_thread,
                                         .use_own_descriptors = use_own_descriptors,
                                         .share_descriptor = service_share,
                                         .account_of_caller = account_of_thread,
                                         .follow_forks = follow_forks};

/* The start. */

static int count_ranks(const char *typed)
{
    char word[8] = "", extra, *end;
    struct share allowed;
    if (sscanf(typed, "%7s %c", word, &extra) == 1 && strcasecmp(word, "auto") == 0 &&
        sched_getaffinity(0, sizeof allowed.cpus, allowed.cpus) == 0)
        return CPU_COUNT_S(sizeof allowed.cpus, allowed.cpus);
    long count = strtol(typed, &end, 10);
    if (end[strspn(end, " \t")] || count < 1 || count > MAX_FIFOS)
        die(RANKS_VARIABLE "=\"%.100s\" is not valid; it accepts auto or a number from 1 to %d", typed, MAX_FIFOS);
    return (int)count;
}

/* The host needs two descriptors for each rank's output, and none of them may be 0, 1 or 2. */
static void make_room_for_descriptors(int rank_count)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
    descriptors_start();
    /* Once there are threads, each growth of the table takes the kernel many milliseconds. */
    close(fcntl(STDIN_FILENO, F_DUPFD, output_descriptors_end(rank_count)));
}

/* Gives the number of ranks, which in the last process may be lower. */
static int start_mpi(int count)
{
    char *last = environment_take(LAST_PROCESS_VARIABLE);
    int process, last_process, left_over;
    if (count > DEFAULT_POOL)
        environment_suggest("WEFT_FIFOS", count);
    PMPI_Init(NULL, NULL);
    PMPI_Comm_rank(MPI_COMM_WORLD, &process);
    if (last && sscanf(last, "%d %d", &last_process, &left_over) == 2 && process == last_process && left_over > 0)
        count = left_over < count ? left_over : count;
    free(last);
    return count;
}

static void create_ranks(int count)
{
    MPIX_Endpoint *endpoints = (MPIX_Endpoint *)allocate_zeroed((size_t)count, sizeof *endpoints);
    MPI_Info info;
    PMPI_Info_create(&info);
    PMPI_Info_set(info, "mpix_world", "endpoints");
    PMPIX_Create_endpoints(count, info, endpoints);
    PMPI_Info_free(&info);
    struct rank *all = allocate_zeroed((size_t)count, sizeof *all);
    for (int place = 0; place < count; place++) {
        struct rank *rank = &all[place];
        rank->link.host = &calls_of_ranks;
        rank->place = place;
        rank->endpoint = (struct endpoint *)endpoints[place];
        rank->number = rank->endpoint->everyone->rank;
        pthread_mutex_init(&rank->borrowings.lock, NULL);
        pthread_mutex_init(&rank->deputy.lock, NULL);
    }
    free((void *)endpoints);
    ranks = all;
}

static void note_pages_leave(void *start, size_t bytes)
{
    ucm_vm_munmap(start, bytes);
}

/* UCX caches registrations only for an adapter, and only if it may watch the memory. */
static bool adapters_may_hold_pages(void)
{
    const char *events = getenv("UCX_MEM_EVENTS");
    return access("/dev/infiniband", F_OK) == 0 && !(events && strchr("nN0", events[0]));
}

/* The launcher has pipes of its own for each rank if it labels their lines. Gives NULL otherwise. */
static int (*read_outputs(const char *list, int count))[2]
{
    if (!list)
        return NULL;
    int(*outputs)[2] = allocate_zeroed((size_t)count, sizeof *outputs);
    outputs[0][0] = STDOUT_FILENO;
    outputs[0][1] = STDERR_FILENO;
    for (int place = 1, length; place < count; place++, list += length) {
        if (sscanf(list, "%d,%d%n", &outputs[place][0], &outputs[place][1], &length) != 2)
            die(OUTPUTS_VARIABLE " has no descriptors for rank %d of %d; leave that variable to mpiexec", place, count);
        launch_withhold(outputs[place][0]);
        launch_withhold(outputs[place][1]);
    }
    return outputs;
}

/* What the ranks that have yet to start are given. */
struct start {
    struct preloads preloads;
    const struct share *shares; /* or NULL */
    int (*given_outputs)[2];    /* the same */
    bool saves_mappings;
    int started;
};

/* False if one of them has ended while it was loaded. */
static bool load_batch(struct start *start, int count)
{
    struct rank *batch = &ranks[start->started];
    start->started += count;
    int outputs[RANKS_IN_BATCH][2];
    for (int i = 0; i < count; i++) {
        struct rank *rank = &batch[i];
        if (start->given_outputs)
            memcpy(outputs[i], start->given_outputs[rank->place], sizeof outputs[i]);
        else
            output_open(outputs[i]);
        rank->link.overlay_path = start->preloads.front;
        rank->link.library_path = start->preloads.library;
        rank->link.saves_mappings = start->saves_mappings;
        char **environment = environment_of_rank(rank, rank->endpoint->everyone->size, start->preloads.list);
        launch_rank(rank, environment, outputs[i], start->shares ? &start->shares[rank->place] : NULL);
        environment_free(environment);
    }
    bool are_loaded = true;
    for (int i = count - 1; i >= 0; i--) {
        are_loaded = launch_await_loading(&batch[i]) && are_loaded;
        for (int stream = 0; stream < 2; stream++)
            if (outputs[i][stream] > STDERR_FILENO)
                close(outputs[i][stream]);
    }
    return are_loaded;
}

/* What the whole process will have, if the ranks that are left take as many as the last batch did. */
static long mappings_expected(long before, int batch, int left)
{
    long now = mappings_in_use();
    return now + (now - before) * left / batch;
}

/* Stops if a rank fails. Of many ranks the first goes alone, to show how many mappings each takes. If that is too many,
 * the next batch shows whether saving them is enough. */
static void load_ranks(struct start *start, int count)
{
    if (count > FEW_RANKS) {
        long before = mappings_in_use();
        if (!load_batch(start, 1))
            return;
        start->saves_mappings = mappings_are_scarce(mappings_expected(before, 1, count - start->started));
    }
    if (start->saves_mappings) {
        long before = mappings_in_use();
        if (!load_batch(start, FEW_RANKS))
            return;
        mappings_check(mappings_expected(before, FEW_RANKS, count - start->started), count);
    }
    while (start->started < count)
        if (!load_batch(start, (int)min_size((size_t)(count - start->started), RANKS_IN_BATCH)))
            return;
}

/* Gives how many have started. */
static int start_ranks(const struct origin *origin, char **arguments, int count, const char *outputs_list)
{
    struct start start = {.shares = shares_deal(count)};
    create_ranks(count);
    service_start(overlay_capture);
    start.preloads = libraries_prepare(origin, overlay_bytes());
    debugger_start(origin);
    libraries_unmap_unused(origin);
    if (debugger_is_attached())
        calls_of_ranks.objects_change = debugger_notify;
    if (adapters_may_hold_pages())
        calls_of_ranks.pages_leave = note_pages_leave;
    start.given_outputs = read_outputs(outputs_list, count);
    if (!start.given_outputs)
        output_start(count);
    launch_prepare(origin, arguments, count);
    supervisor_start();
    load_ranks(&start, count);
    launch_release();
    free(start.given_outputs);
    return start.started;
}

/* Not called main, so that a debugger's breakpoint there is the program's alone. */
int host_main(int argument_count, char **arguments) __asm__("__wrap_main");
int host_main(int argument_count UNUSED, char **arguments)
{
    const struct origin *origin = (const struct origin *)getauxval(AT_WEFT);
    if (!origin)
        die(HOST_FILE " is a part of Weft's, which mpiexec -ranks-per-process runs");
    program_path = realpath("/proc/self/exe", NULL);
    overlay_locate(origin);
    linker_calls_start();
    launch_note_inheritance();
    char *typed = environment_take(RANKS_VARIABLE);
    int count = count_ranks(typed);
    free(typed);
    make_room_for_descriptors(count);
    capacity_check(count);
    libraries_check(origin, program_path);
    environment_restore_preload(origin);
    unsetenv(HOST_VARIABLE);
    libraries_load_shared(origin);

    char *outputs_list = environment_take(OUTPUTS_VARIABLE);
    count = start_mpi(count);
    count = start_ranks(origin, arguments, count, outputs_list);
    free(outputs_list);

    int status = supervise(ranks, count);
    PMPI_Finalize();
    if (WIFSIGNALED(status))
        end_as(status);
    return WEXITSTATUS(status);
}
