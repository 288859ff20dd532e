/* The command line, and making the ranks. */
#include "load.h"

#include <getopt.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_THREADS = 1024, LEAST_DEFAULT_POOL = 8, LARGEST_COUNT = 100000000, LONGEST_PAUSE = 3600000 };

static const struct load *const load_lists[] = {queue_loads, blocked_loads, crowd_loads, counted_loads};

static const struct load *chosen;
static long count, pause_milliseconds = 2000;
static int threads = 1;
static MPIX_Endpoint endpoints[MOST_THREADS];
static pthread_barrier_t meeting;

void report(const struct rank *rank, const char *name, double value)
{
    if (rank->number == 0)
        printf("%s %.*f\n", name, value == (double)(long long)value ? 0 : 6, value);
}

double sum_over_processes(const struct rank *rank, double value)
{
    double share = rank->speaks_for_process ? value : 0, sum;
    MPI_Allreduce(&share, &sum, 1, MPI_DOUBLE, MPI_SUM, rank->comm);
    return sum;
}

double largest_of_ranks(const struct rank *rank, double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, rank->comm);
    return value;
}

void require_one_host(const struct rank *rank)
{
    char ours[MPI_MAX_PROCESSOR_NAME] = "", first[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(ours, &length);
    memcpy(first, ours, sizeof first);
    MPI_Bcast(first, sizeof first, MPI_CHAR, 0, rank->comm);
    if (largest_of_ranks(rank, strcmp(ours, first) != 0) > 0)
        bench_fail("%s needs all ranks on one host; WEFT_TRANSPORT=ucx takes the network's path there", chosen->name);
}

void expect(const char *what, uint64_t found, uint64_t wanted)
{
    if (found != wanted)
        bench_fail("%s is %llu and should be %llu", what, (unsigned long long)found, (unsigned long long)wanted);
}

void meet_in_process(void)
{
    pthread_barrier_wait(&meeting);
}

static void print_help(void)
{
    puts("usage: weft-load [--threads N] [--pause MS] LOAD [COUNT]\n\n"
         "Puts one load on Weft, and prints what it cost in bytes and seconds. tools/load runs them all.\n\n"
         "  --threads N  make N threads of this process into ranks (1)\n"
         "  --pause MS   how long a rank keeps the others waiting (2000)\n\n"
         "Loads, with the usual COUNT:");
    for (size_t list = 0; list < sizeof load_lists / sizeof *load_lists; list++)
        for (const struct load *load = load_lists[list]; load->name; load++)
            printf("  %-14s %7ld  %s\n", load->name, load->usual_count, load->meaning);
    puts("\nExamples:\n  weft-load --threads 4 flood\n  mpiexec -n 8 weft-load --threads 64 alltoall 1K");
}

static const struct load *load_named(const char *name)
{
    for (size_t list = 0; list < sizeof load_lists / sizeof *load_lists; list++)
        for (const struct load *load = load_lists[list]; load->name; load++)
            if (strcasecmp(load->name, name) == 0)
                return load;
    bench_fail("there is no load \"%s\"; --help lists them", name);
}

static void read_command_line(int argc, char **argv)
{
    static const struct option options[] = {{"threads", required_argument, NULL, 't'},
                                            {"pause", required_argument, NULL, 'p'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 't')
            threads = (int)parse_number("--threads", optarg, NULL, 1, MOST_THREADS);
        else if (option == 'p')
            pause_milliseconds = parse_number("--pause", optarg, NULL, 1, LONGEST_PAUSE);
        else if (option == 'h')
            print_help(), exit(EXIT_SUCCESS);
        else
            bench_fail("--help shows the options");
    }
    if (optind == argc || argc - optind > 2)
        bench_fail("give one load and at most a count; --help lists the loads");
    chosen = load_named(argv[optind]);
    count =
        argv[optind + 1] ? parse_number("the count", argv[optind + 1], NULL, 1, LARGEST_COUNT) : chosen->usual_count;
}

static void *run_rank(void *endpoint)
{
    MPIX_Attach_endpoint(*(MPIX_Endpoint *)endpoint);
    struct rank rank = {.comm = MPIX_COMM_ENDPOINTS,
                        .speaks_for_process = endpoint == endpoints,
                        .count = count,
                        .pause = 1e6 * (double)pause_milliseconds};
    MPI_Comm_rank(rank.comm, &rank.number);
    MPI_Comm_size(rank.comm, &rank.size);
    if (rank.size < chosen->least_ranks || rank.size > chosen->most_ranks)
        bench_fail("%s needs %s %d ranks and has %d; set them with mpiexec -n and --threads", chosen->name,
                   rank.size < chosen->least_ranks ? "at least" : "at most",
                   rank.size < chosen->least_ranks ? chosen->least_ranks : chosen->most_ranks, rank.size);
    chosen->run(&rank);
    return NULL;
}

int main(int argc, char **argv)
{
    read_command_line(argc, argv);
    char fifos[16];
    snprintf(fifos, sizeof fifos, "%d", threads);
    if (threads > LEAST_DEFAULT_POOL)
        setenv("WEFT_FIFOS", fifos, false);
    MPIX_Init_endpoints(&argc, &argv);
    MPIX_Create_endpoints(threads, MPI_INFO_NULL, endpoints);

    static pthread_t others[MOST_THREADS];
    pthread_barrier_init(&meeting, NULL, (unsigned)threads);
    for (int i = 1; i < threads; i++)
        if (pthread_create(&others[i], NULL, run_rank, &endpoints[i]) != 0)
            bench_fail("cannot start thread %d of %d; raise ulimit -u", i + 1, threads);
    run_rank(endpoints);
    for (int i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    pthread_barrier_destroy(&meeting);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
