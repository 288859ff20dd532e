/* The host starts MPI with mpix_world=endpoints, and gives each endpoint to a rank. See contract.h. */
#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/rank_host.h"
#include "base/settings.h"
#include "endpoint/comm_core.h"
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

enum { DEFAULT_POOL = 8 };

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

const struct rank_host weft_rank_host = {endpoint_of_thread, rank_of_thread,    expect_callbacks,
                                         run_on_thread_of,   run_on_own_thread, use_own_descriptors};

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
static void make_room_for_descriptors(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC);
    descriptors_start();
}

/* Gives the number of ranks. */
static int start_mpi(void)
{
    char *typed = environment_take(RANKS_VARIABLE), *last = environment_take(LAST_PROCESS_VARIABLE);
    int count = count_ranks(typed), process, last_process, left_over;
    if (count > DEFAULT_POOL)
        environment_suggest("WEFT_FIFOS", count);
    PMPI_Init(NULL, NULL);
    PMPI_Comm_rank(MPI_COMM_WORLD, &process);
    if (last && sscanf(last, "%d %d", &last_process, &left_over) == 2 && process == last_process && left_over > 0)
        count = left_over < count ? left_over : count;
    free(typed);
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

static void start_ranks(const struct origin *origin, char **arguments, int count, const char *outputs_list)
{
    struct share *shares = shares_deal(count);
    create_ranks(count);
    service_start(overlay_capture);
    struct preloads preloads = libraries_prepare(origin, overlay_bytes());
    debugger_start(origin);
    libraries_unmap_unused(origin);
    if (debugger_is_attached())
        calls_of_ranks.objects_change = debugger_notify;
    if (adapters_may_hold_pages())
        calls_of_ranks.pages_leave = note_pages_leave;
    int(*given_outputs)[2] = read_outputs(outputs_list, count);
    if (!given_outputs)
        output_start(count);
    launch_prepare(origin, arguments, count);
    supervisor_start();

    for (struct rank *rank = ranks; rank < ranks + count; rank++) {
        int outputs[2];
        if (given_outputs)
            memcpy(outputs, given_outputs[rank->place], sizeof outputs);
        else
            output_open(outputs);
        rank->link.overlay_path = preloads.front;
        rank->link.library_path = preloads.library;
        char **environment = environment_of_rank(rank, rank->endpoint->everyone->size, preloads.list);
        launch_rank(rank, environment, outputs, shares ? &shares[rank->place] : NULL);
        environment_free(environment);
        for (int i = 0; i < 2; i++)
            if (outputs[i] > STDERR_FILENO)
                close(outputs[i]);
    }
    free(given_outputs);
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
    make_room_for_descriptors();
    libraries_check(origin, program_path);
    environment_restore_preload(origin);
    unsetenv(HOST_VARIABLE);
    libraries_load_shared(origin);

    char *outputs_list = environment_take(OUTPUTS_VARIABLE);
    int count = start_mpi();
    start_ranks(origin, arguments, count, outputs_list);
    free(outputs_list);

    int status = supervise(ranks, count);
    PMPI_Finalize();
    if (WIFSIGNALED(status))
        end_as(status);
    return WEXITSTATUS(status);
}
