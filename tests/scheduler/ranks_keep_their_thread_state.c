/* Whatever a thread has to itself stays with its rank, while ranks change cores and tasks. */
#include "crowd.h"

#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

const int crowd_size = 6;

static _Thread_local int own_rank;

void crowd_prepare(void)
{
}

static void check_user_state(MPI_Comm comm)
{
    static const int roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD};
    int rank = rank_in(comm);
    pthread_t self = pthread_self();
    volatile long double zero = 0, quotient;
    own_rank = rank;
    fesetround(roundings[rank % 3]);
    feclearexcept(FE_ALL_EXCEPT);
    if (rank % 2 == 1)
        quotient = 1 / zero; /* the x87's flag */
    get_onto_runners(comm);
    CHECK_EQUAL(own_rank, rank);
    CHECK(pthread_equal(self, pthread_self()));
    CHECK_EQUAL(fegetround(), roundings[rank % 3]);
    CHECK_EQUAL(fetestexcept(FE_DIVBYZERO) != 0, rank % 2);
    volatile double one = 1, tiny = 1e-30;
    CHECK_EQUAL(one + tiny > one, roundings[rank % 3] == FE_UPWARD);
    CHECK_EQUAL(close(-1), -1);
    CHECK_EQUAL(errno, EBADF);
    CHECK_EQUAL(fegetround(), roundings[rank % 3]);
    fesetround(FE_TONEAREST);
    (void)quotient;
}

static void check_kernel_state(MPI_Comm comm)
{
    int rank = rank_in(comm);
    long thread = syscall(SYS_gettid), process = getpid();
    const char *folder = rank % 2 ? "/" : "/dev";
    bool has_own_folder = unshare(CLONE_FS) == 0 && chdir(folder) == 0;
    stack_t stack = {.ss_sp = test_allocate(1, 1 << 16), .ss_size = 1 << 16}, stack_after;
    sigset_t blocked, blocked_after;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGRTMIN + rank);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    sigaltstack(&stack, NULL);

    get_onto_runners(comm);
    CHECK_EQUAL(syscall(SYS_gettid), thread);
    get_onto_runners(comm);
    CHECK_EQUAL(getpid(), process);
    pthread_sigmask(SIG_SETMASK, NULL, &blocked_after);
    for (int signal = 1; signal < SIGRTMAX; signal++)
        CHECK_EQUAL(sigismember(&blocked_after, signal) == 1, signal == SIGRTMIN + rank);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &stack_after);
    CHECK(stack_after.ss_sp == stack.ss_sp);
    free(stack.ss_sp);
    get_onto_runners(comm);
    char seen[64];
    CHECK(!has_own_folder || strcmp(getcwd(seen, sizeof seen), folder) == 0);
}

static void *say_own_rank(void *rank)
{
    *(int *)rank = own_rank;
    return NULL;
}

static void start_thread_and_child(MPI_Comm comm)
{
    pthread_t thread;
    int seen = -1, status;
    get_onto_runners(comm);
    CHECK_EQUAL(pthread_create(&thread, NULL, say_own_rank, &seen), 0);
    pthread_join(thread, NULL);
    CHECK_EQUAL(seen, 0);
    get_onto_runners(comm);
    pid_t child = fork();
    if (child == 0)
        _exit(own_rank);
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK_EQUAL(WEXITSTATUS(status), rank_in(comm));
    get_onto_runners(comm);
    if (rank_in(comm) == 0) /* glibc has every thread take a signal for this */
        CHECK_EQUAL(setgid(getgid()), 0);
    MPI_Barrier(comm);
}

static __attribute__((noinline)) double sum_in_registers(long terms)
{
    double sums[4] = {0};
    for (long term = 0; term < terms; term++)
        for (int i = 0; i < 4; i++)
            sums[i] += i + 1;
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* It is sent back to its own thread in mid-loop. */
static void compute_for_long(MPI_Comm comm)
{
    const volatile long terms = 50 * 1000 * 1000;
    get_onto_runners(comm);
    if (rank_in(comm) == 1)
        CHECK(sum_in_registers(terms) == 10.0 * (double)terms);
}

void run_test(MPI_Comm comm)
{
    check_user_state(comm);
    check_kernel_state(comm);
    start_thread_and_child(comm);
    compute_for_long(comm);
    get_onto_runners(comm);
}
