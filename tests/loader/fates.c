/* What may happen to a rank, chosen by the first argument. Rank 1 is the one that misbehaves. */
#include "harness.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

enum { MOST_RANKS = 4 };

static int rank;
static volatile sig_atomic_t signals_seen;

static void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void count_signal(int number)
{
    (void)number;
    signals_seen++;
}

/* Once the file exists, the script sends SIGRTMIN, which queues so that a second one would show, and then SIGUSR1. */
static void await_signals(void)
{
    sigset_t last;
    int number;
    sigemptyset(&last);
    sigaddset(&last, SIGUSR1);
    sigprocmask(SIG_BLOCK, &last, NULL);
    signal(SIGRTMIN, count_signal);
    meet();
    if (rank == 0)
        fclose(fopen("ready", "w"));
    sigwait(&last, &number);
    while (!signals_seen)
        usleep(1000);
    meet();
    printf("rank %d saw %d\n", rank, signals_seen);
}

static void save_and_end(int number)
{
    static const char text[] = "saved\n";
    _exit(write(STDOUT_FILENO, text, sizeof text - 1) > 0 ? number : 1);
}

static void crash(void)
{
    signal(SIGTERM, save_and_end);
    printf("rank %d flushed", rank);
    fflush(stdout);
    meet();
    if (rank == 1)
        raise(SIGSEGV);
    meet();
}

static void abort_job(void)
{
    if (rank == 1) {
        printf("unflushed");
        MPI_Abort(MPI_COMM_WORLD, 3);
    }
    meet();
}

static void make_mistake(void)
{
    if (rank == 1)
        MPI_Send(NULL, 0, MPI_INT, 99, 0, MPI_COMM_WORLD);
    meet();
}

static void hang(void)
{
    if (rank == 1)
        dprintf(open("ready", O_WRONLY | O_CREAT, 0600), "%d\n", (int)getpid());
    MPI_Recv(NULL, 0, MPI_INT, (rank + 1) % size_of(MPI_COMM_WORLD), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void write_many_lines(void)
{
    for (int line = 0; line < 3000; line++)
        printf("%d %0*d end\n", rank, 1 + line % 200, 0);
}

static int descend(int depth)
{
    volatile char frame[1 << 20];
    frame[0] = 1;
    return depth == 0 ? 0 : descend(depth - 1) + frame[0];
}

static void use_own_resources(void)
{
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    stack.rlim_cur = 32 << 20;
    if (setrlimit(RLIMIT_STACK, &stack) == 0)
        CHECK_EQUAL(descend(20), 20);

    /* The heap keeps what is freed, and shrinks on request as only one with a program break does. */
    enum { BLOCKS = 1000, BLOCK_BYTES = 10000 };
    static void *blocks[BLOCKS];
    char *before = sbrk(0);
    for (int i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(BLOCK_BYTES);
    CHECK((char *)sbrk(0) - before > BLOCKS / 2 * BLOCK_BYTES);
    for (int i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    CHECK((char *)sbrk(0) - before > BLOCKS / 2 * BLOCK_BYTES);
    malloc_trim(0);
    CHECK((char *)sbrk(0) - before < BLOCKS / 2 * BLOCK_BYTES);

    uint64_t own[2], all[MOST_RANKS][2];
    memcpy(own, (const void *)getauxval(AT_RANDOM), sizeof own);
    MPI_Allgather(own, 2, MPI_UINT64_T, all, 2, MPI_UINT64_T, MPI_COMM_WORLD);
    CHECK(all[0][0] != all[1][0] && all[0][1] != all[1][1]);

    puts("own");
}

static double seconds_in(const struct rusage *used)
{
    struct timeval sum;
    timeradd(&used->ru_utime, &used->ru_stime, &sum);
    return (double)sum.tv_sec + (double)sum.tv_usec * 1e-6;
}

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    CHECK_EQUAL(clock_gettime(clock, &now), 0);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* With a wait after each small part, and no system call, a scheduled rank does this on a runner. */
static void work(bool waits)
{
    for (int part = 0; part < 1000; part++) {
        for (volatile double sum = 1; sum < 30000;)
            sum = sum + 1;
        if (waits)
            meet();
    }
}

static void read_processor_time(void)
{
    double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    work(false);
    double alone = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - start;
    work(true);
    double total = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    CHECK(total - start - alone > alone / 5);

    struct rusage process, thread;
    struct tms ticks;
    clockid_t by_pid, by_thread;
    CHECK(getrusage(RUSAGE_SELF, &process) == 0 && getrusage(RUSAGE_THREAD, &thread) == 0 && times(&ticks) != -1);
    CHECK(clock_getcpuclockid(getpid(), &by_pid) == 0 && pthread_getcpuclockid(pthread_self(), &by_thread) == 0);
    double readings[] = {seconds_in(&process),
                         seconds_in(&thread),
                         (double)(ticks.tms_utime + ticks.tms_stime + 2) / (double)sysconf(_SC_CLK_TCK),
                         (double)clock() / CLOCKS_PER_SEC,
                         seconds_on(CLOCK_THREAD_CPUTIME_ID),
                         seconds_on(by_pid),
                         seconds_on(by_thread)};
    for (size_t i = 0; i < sizeof readings / sizeof *readings; i++)
        CHECK(readings[i] > total - 0.005 && readings[i] < total + 0.03);
    puts("counted");
}

static void await_processor_timers(void)
{
    enum { DELAY_MICROSECONDS = 10000 };
    timer_t timer;
    signal(SIGRTMIN, count_signal);
    signal(SIGPROF, count_signal);
    if (rank == 1) {
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = DELAY_MICROSECONDS}, NULL);
    } else {
        timer_create(CLOCK_PROCESS_CPUTIME_ID, &(struct sigevent){.sigev_signo = SIGRTMIN}, &timer);
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = DELAY_MICROSECONDS * 1000L}, NULL);
    }
    work(true);
    printf("saw %d\n", signals_seen);
}

static int count_descriptors(void)
{
    int count = 0;
    for (int number = 0; number < 1000; number++)
        count += fcntl(number, F_GETFD) >= 0;
    return count;
}

static void write_files(void)
{
    int before = 0;
    for (int round = 0; round < 20; round++) {
        MPI_File file;
        MPI_Request request;
        int back = -1, value = 100 * round + rank;
        CHECK_EQUAL(MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file),
                    MPI_SUCCESS);
        CHECK_EQUAL(MPI_File_iwrite_at_all(file, 4 * (MPI_Offset)rank, &value, 1, MPI_INT, &request), MPI_SUCCESS);
        CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
        CHECK_EQUAL(MPI_File_read_at(file, 4 * (MPI_Offset)rank, &back, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_SUCCESS);
        CHECK_EQUAL(back, value);
        CHECK_EQUAL(MPI_File_close(&file), MPI_SUCCESS);
        if (round == 1)
            before = count_descriptors();
    }
    CHECK(count_descriptors() < before + 10);
    puts("written");
}

static void *finish(void *unused)
{
    usleep(10000);
    meet();
    MPI_Finalize();
    puts("finished");
    return unused;
}

static void leave_to_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, finish, NULL);
    pthread_exit(NULL);
}

static const struct {
    const char *name;
    void (*run)(void);
} fates[] = {{"signals", await_signals},
             {"crash", crash},
             {"abort", abort_job},
             {"mistake", make_mistake},
             {"hang", hang},
             {"lines", write_many_lines},
             {"resources", use_own_resources},
             {"files", write_files},
             {"thread", leave_to_thread},
             {"time", read_processor_time},
             {"timers", await_processor_timers}};

int main(int argc, char **argv)
{
    int provided;
    if (strcmp(argv[1], "exec") == 0)
        execl(argv[0], argv[0], "lines", NULL);
    if (strcmp(argv[1], "absent") == 0 && open("first", O_CREAT | O_EXCL, 0600) >= 0)
        return 0;
    if (strcmp(argv[1], "help") == 0)
        return puts("usage") < 0;
    for (int number = STDERR_FILENO + 1; strcmp(argv[1], "files") == 0 && number < 100; number++)
        dup2(STDIN_FILENO, number);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    rank = rank_in(MPI_COMM_WORLD);
    for (size_t i = 0; i < sizeof fates / sizeof *fates; i++)
        if (strcmp(argv[1], fates[i].name) == 0)
            fates[i].run();
    return MPI_Finalize();
}
