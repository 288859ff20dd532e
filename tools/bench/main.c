/* The command line, and making the ranks. */
#include "floor.h"
#include "measure.h"

#include <getopt.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { LARGEST_BYTES = 1 << 30, LONGEST_STRETCH = 10000000 };

static const struct bench_case *const case_lists[] = {
#ifdef BENCH_FORTRAN
    fortran_cases,
#endif
    message_cases, halo_cases, collective_cases, block_cases, one_sided_cases, epoch_cases, file_cases, solver_cases};

/* What runs when no case is named. */
static const char *const standard_choices[] = {"latency:8",  "latency:4K", "latency:64K", "latency:4M",  "stream",
                                               "bandwidth",  "strided",    "barrier",     "allreduce:8", "allreduce:1M",
                                               "iallreduce", "put-get",    "fetch-add",   NULL};
static const char *const sharing_choices[] = {"latency", "stream", "bandwidth", NULL};
static const char *const overlap_choices[] = {"iallreduce:8", "iallreduce:1M", "user-op:1M", NULL};

static struct plan plan = {.samples = 25, .sample_milliseconds = 4};
static int threads = 1;
static bool shares_world, is_unpinned;
static cpu_set_t cpus;

static void print_help(void)
{
    puts("usage: weft-bench [OPTION...] [CASE[:BYTES[..BYTES]]...]\n\n"
         "Times MPI operations, in nanoseconds each. Rank r runs on the rth processor that it may use, round and "
         "round.\n\n"
         "  --threads N     make N threads of each process into ranks\n"
         "  --share-world   let those threads share MPI_COMM_WORLD instead, with a tag each; for point-to-point cases\n"
         "  --unpinned      leave the ranks wherever the launcher and the kernel put them\n"
         "  --floor         time each case's reads and writes on 2 ranks without MPI, by the quickest bare copy\n"
         "  --tcp-floor     the same through a bare TCP socket on loopback\n"
         "  --compute US,.. show how much of a nonblocking collective overlaps with so many microseconds of computing\n"
         "  --sleep US,..   the same with sleep, which leaves the core to a progress thread\n"
         "  --samples N     take N samples of each case (25)\n"
         "  --brief N       make each sample N ms (4), and take fewer where one iteration is far longer\n"
         "  --iterations N  make each sample N iterations, not 4 ms, and time no bare line: for counting instructions\n"
         "  --cues PIPE     run the case whose place each rank reads from PIPE as an int, until that ends\n"
         "  --raw           print each sample: case, bytes, ns, and the bare line's ns before and after it\n\n"
         "Cases (BYTES may end in K or M, and a range doubles):");
    for (size_t list = 0; list < sizeof case_lists / sizeof *case_lists; list++)
        for (const struct bench_case *which = case_lists[list]; which->name; which++)
            printf("  %-16s  %s\n", which->name, which->meaning);
    puts("\nExamples:\n  weft-bench --threads 2\n  mpiexec -n 2 weft-bench latency:1..64M stream\n"
         "  WEFT_PROGRESS=thread weft-bench --threads 2 --compute 1000,20000 iallreduce:1M");
}

static const struct bench_case *case_named(const char *name, size_t length)
{
    for (size_t list = 0; list < sizeof case_lists / sizeof *case_lists; list++)
        for (const struct bench_case *which = case_lists[list]; which->name; which++)
            if (strlen(which->name) == length && strncasecmp(which->name, name, length) == 0)
                return which;
    bench_fail("there is no case \"%.*s\"; --help lists them", (int)length, name);
}

static void choose(const char *text)
{
    size_t length = strcspn(text, ":");
    const struct bench_case *which = case_named(text, length);
    size_t first = which->default_bytes, last = first;
    if (shares_world && !which->threads_may_share)
        bench_fail("--share-world is for point-to-point cases, and %s is none", which->name);
    if (plan.stretch_count > 0 && !which->overlap)
        bench_fail("--compute and --sleep are for nonblocking collectives, and %s is none", which->name);
    if (plan.prepare_floor && which->traffic.direction == NO_FLOOR && !which->iterate_bare)
        bench_fail("the case %s has no floor", which->name);
    if (text[length] && !which->has_sizes)
        bench_fail("the case %s takes no size", which->name);
    if (text[length]) {
        char *rest;
        first = last = (size_t)parse_number("a size", text + length + 1, &rest, 0, LARGEST_BYTES);
        if (strncmp(rest, "..", 2) == 0)
            last = (size_t)parse_number("the end of a range", rest + 2, NULL, 1, LARGEST_BYTES);
        else if (*rest)
            bench_fail("\"%s\" is not CASE:BYTES or CASE:BYTES..BYTES, such as latency:8..4K", text);
    }
    if (last < first)
        bench_fail("the range of \"%s\" ends before it starts", text);
    for (size_t bytes = first; bytes <= last; bytes = bytes ? 2 * bytes : 1) {
        if (plan.choice_count == MOST_CHOICES)
            bench_fail("more than %d cases and sizes were chosen", MOST_CHOICES);
        plan.choices[plan.choice_count++] = (struct choice){which, bytes};
    }
}

static void choose_stretches(char *list, bool sleeps)
{
    if (plan.stretch_count > 0)
        bench_fail("give --compute or --sleep once, with commas between the times");
    plan.stretches_sleep = sleeps;
    for (const char *item; (item = strsep(&list, ","));) {
        if (plan.stretch_count == MOST_STRETCHES)
            bench_fail("more than %d stretches were given", MOST_STRETCHES);
        plan.stretch_microseconds[plan.stretch_count++] =
            parse_number("a stretch in microseconds", item, NULL, 1, LONGEST_STRETCH);
    }
}

static void read_command_line(int argc, char **argv)
{
    static const struct option options[] = {
        {"threads", required_argument, NULL, 't'}, {"share-world", no_argument, NULL, 'w'},
        {"unpinned", no_argument, NULL, 'u'},      {"floor", no_argument, NULL, 'f'},
        {"tcp-floor", no_argument, NULL, 'F'},     {"compute", required_argument, NULL, 'c'},
        {"sleep", required_argument, NULL, 'z'},   {"samples", required_argument, NULL, 's'},
        {"brief", required_argument, NULL, 'b'},   {"iterations", required_argument, NULL, 'i'},
        {"cues", required_argument, NULL, 'q'},    {"raw", no_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},          {0}};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 't')
            threads = (int)parse_number("--threads", optarg, NULL, 1, MOST_THREADS);
        else if (option == 'w')
            shares_world = true;
        else if (option == 'u')
            is_unpinned = true;
        else if (option == 'f')
            plan.prepare_floor = floor_prepare;
        else if (option == 'F')
            plan.prepare_floor = floor_prepare_for_tcp;
        else if (option == 'c' || option == 'z')
            choose_stretches(optarg, option == 'z');
        else if (option == 's')
            plan.samples = (int)parse_number("--samples", optarg, NULL, 1, MOST_SAMPLES);
        else if (option == 'b')
            plan.is_brief = true, plan.sample_milliseconds = (int)parse_number("--brief", optarg, NULL, 1, 1000);
        else if (option == 'i')
            plan.iterations = parse_number("--iterations", optarg, NULL, 1, INT32_MAX);
        else if (option == 'q')
            plan.cues = optarg;
        else if (option == 'r')
            plan.raw = true;
        else if (option == 'h')
            print_help(), exit(EXIT_SUCCESS);
        else
            bench_fail("--help shows the options");
    }
    if (plan.stretch_count > 0 && (shares_world || plan.raw || plan.iterations))
        bench_fail("--compute and --sleep do not go with --share-world, --raw or --iterations");
    if ((plan.prepare_floor || plan.cues) && shares_world)
        bench_fail("--floor and --cues do not go with --share-world");
    const char *const *usual = plan.stretch_count > 0 ? overlap_choices
                               : shares_world         ? sharing_choices
                                                      : standard_choices;
    for (const char *const *text = optind < argc ? (const char *const *)argv + optind : usual; *text; text++)
        choose(*text);
}

static void pin(int place)
{
    if (is_unpinned)
        return;
    int skip = place % CPU_COUNT(&cpus);
    size_t cpu = 0;
    while (!CPU_ISSET(cpu, &cpus) || skip-- > 0)
        cpu++;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
}

static void pin_and_measure(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    pin(rank);
    measure(&plan, comm);
}

/* Each thread runs where it would as an endpoint. */
static void measure_on_shared_world(void)
{
    int process;
    MPI_Comm_rank(MPI_COMM_WORLD, &process);
    static struct sharers sharers;
    sharers.count = threads;
    pthread_barrier_init(&sharers.meeting, NULL, (unsigned)threads);
#pragma omp parallel num_threads(threads)
    {
        pin(process * threads + omp_get_thread_num());
        measure_sharing(&plan, &sharers, omp_get_thread_num());
    }
    pthread_barrier_destroy(&sharers.meeting);
}

static void measure_on_threads(void)
{
#if defined(WEFT_VERSION)
    static MPIX_Endpoint endpoints[MOST_THREADS];
    MPIX_Create_endpoints(threads, MPI_INFO_NULL, endpoints);
#pragma omp parallel num_threads(threads)
    {
        MPIX_Attach_endpoint(endpoints[omp_get_thread_num()]);
        pin_and_measure(MPIX_COMM_ENDPOINTS);
    }
#elif defined(BENCH_THREADCOMM)
    MPI_Comm comm;
    MPIX_Threadcomm_init(MPI_COMM_WORLD, threads, &comm);
#pragma omp parallel num_threads(threads)
    {
        MPIX_Threadcomm_start(comm);
        pin_and_measure(comm);
        MPIX_Threadcomm_finish(comm);
    }
    MPIX_Threadcomm_free(&comm);
#else
    bench_fail("this MPI cannot make threads into ranks");
#endif
}

int main(int argc, char **argv)
{
    read_command_line(argc, argv);
    omp_set_num_threads(threads); /* sizes Weft's pool */
    omp_set_dynamic(0);
    if (omp_get_thread_limit() < threads)
        bench_fail("--threads is %d, but OMP_THREAD_LIMIT allows %d", threads, omp_get_thread_limit());
    int level = MPI_THREAD_MULTIPLE;
    if (shares_world)
        MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    else
        MPI_Init(&argc, &argv);
    if (level != MPI_THREAD_MULTIPLE)
        bench_fail("--share-world needs MPI_THREAD_MULTIPLE, which this MPI does not provide");
    sched_getaffinity(0, sizeof cpus, &cpus);
    bool has_two_cores = CPU_COUNT(&cpus) > 1 || (threads == 1 && sysconf(_SC_NPROCESSORS_ONLN) > 1);
    plan.has_two_cores = has_two_cores && !is_unpinned;
    if (shares_world)
        measure_on_shared_world();
    else if (threads > 1)
        measure_on_threads();
    else
        pin_and_measure(MPI_COMM_WORLD);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
