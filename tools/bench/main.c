/* The command line, and making the ranks. */
#include "measure.h"

#include <getopt.h>
#include <omp.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MOST_THREADS = 1024, LARGEST_BYTES = 1 << 30 };

static const struct bench_case *const case_lists[] = {message_cases, collective_cases, one_sided_cases};
static const char *const standard_choices[] = {"latency:8",  "latency:4K", "latency:64K", "latency:4M",  "stream",
                                               "bandwidth",  "strided",    "barrier",     "allreduce:8", "allreduce:1M",
                                               "iallreduce", "put-get",    "fetch-add"};

static struct plan plan = {.samples = 25};
static int threads = 1;
static cpu_set_t cpus;

void bench_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("weft-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _Exit(EXIT_FAILURE);
}

static void print_help(void)
{
    puts("usage: weft-bench [OPTION...] [CASE[:BYTES[..BYTES]]...]\n\n"
         "Times MPI operations, in nanoseconds each. Rank r runs on the rth processor that it may use, round and "
         "round.\n\n"
         "  --threads N     make N threads of each process into ranks\n"
         "  --samples N     take N samples of each case (25)\n"
         "  --iterations N  make each sample N iterations, not 4 ms, and time no bare line: for counting instructions\n"
         "  --raw           print each sample: case, bytes, ns, and the bare line's ns before and after it\n\n"
         "Cases (BYTES may end in K or M, and a range doubles):");
    for (size_t list = 0; list < sizeof case_lists / sizeof *case_lists; list++)
        for (const struct bench_case *which = case_lists[list]; which->name; which++)
            printf("  %-14s  %s\n", which->name, which->meaning);
    puts("\nExamples:\n  weft-bench --threads 2\n  mpiexec -n 2 weft-bench latency:1..64M stream");
}

static long parse_number(const char *what, const char *text, char **rest, long least, long most)
{
    char *end;
    long number = strtol(text, &end, 10);
    bool has_digits = end != text;
    long unit = *end == 'K' || *end == 'k' ? 1 << 10 : *end == 'M' || *end == 'm' ? 1 << 20 : 1;
    end += unit > 1;
    if (!has_digits || (!rest && *end) || number < least || number > most / unit)
        bench_fail("%s is \"%s\", and must be a number from %ld to %ld", what, text, least, most);
    if (rest)
        *rest = end;
    return number * unit;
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
    if (text[length] && !which->has_sizes)
        bench_fail("the case %s takes no size", which->name);
    if (text[length]) {
        char *rest;
        first = last = (size_t)parse_number("a size", text + length + 1, &rest, 0, LARGEST_BYTES);
        if (*rest)
            last = (size_t)parse_number("the end of a range", strncmp(rest, "..", 2) == 0 ? rest + 2 : rest, NULL, 1,
                                        LARGEST_BYTES);
    }
    for (size_t bytes = first; bytes <= last; bytes = bytes ? 2 * bytes : 1) {
        if (plan.choice_count == MOST_CHOICES)
            bench_fail("more than %d cases and sizes were chosen", MOST_CHOICES);
        plan.choices[plan.choice_count++] = (struct choice){which, bytes};
    }
}

static void read_command_line(int argc, char **argv)
{
    static const struct option options[] = {{"threads", required_argument, NULL, 't'},
                                            {"samples", required_argument, NULL, 's'},
                                            {"iterations", required_argument, NULL, 'i'},
                                            {"raw", no_argument, NULL, 'r'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 't')
            threads = (int)parse_number("--threads", optarg, NULL, 1, MOST_THREADS);
        else if (option == 's')
            plan.samples = (int)parse_number("--samples", optarg, NULL, 1, MOST_SAMPLES);
        else if (option == 'i')
            plan.iterations = parse_number("--iterations", optarg, NULL, 1, INT32_MAX);
        else if (option == 'r')
            plan.raw = true;
        else if (option == 'h')
            print_help(), exit(EXIT_SUCCESS);
        else
            bench_fail("--help shows the options");
    }
    for (int i = optind; i < argc; i++)
        choose(argv[i]);
    for (size_t i = 0; optind == argc && i < sizeof standard_choices / sizeof *standard_choices; i++)
        choose(standard_choices[i]);
}

static void pin_and_measure(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    int skip = rank % CPU_COUNT(&cpus);
    size_t cpu = 0;
    while (!CPU_ISSET(cpu, &cpus) || skip-- > 0)
        cpu++;
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(cpu, &own);
    sched_setaffinity(0, sizeof own, &own);
    measure(&plan, comm);
}

static void measure_on_threads(void)
{
    omp_set_dynamic(0);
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
    MPI_Init(&argc, &argv);
    sched_getaffinity(0, sizeof cpus, &cpus);
    plan.has_two_cores = CPU_COUNT(&cpus) > 1 || (threads == 1 && sysconf(_SC_NPROCESSORS_ONLN) > 1);
    if (threads > 1)
        measure_on_threads();
    else
        pin_and_measure(MPI_COMM_WORLD);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
