/* A signal's handler runs on its rank's own thread, whether the rank was waiting, spinning or faulting on a runner. */
#include "crowd.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PAGE = 4096 };

const int crowd_size = 5;

static _Thread_local volatile long handled_on;
static _Thread_local volatile int value_received;
static _Thread_local sigjmp_buf escape;
static _Atomic int signals_handled;

static void note_signal(int signal, siginfo_t *info, void *frame)
{
    (void)signal, (void)frame;
    value_received = info->si_value.sival_int;
    handled_on = syscall(SYS_gettid);
    signals_handled++;
}

static void open_page(int signal, siginfo_t *info, void *frame)
{
    (void)signal, (void)frame;
    handled_on = syscall(SYS_gettid);
    mprotect(info->si_addr, PAGE, PROT_READ | PROT_WRITE);
}

static void jump_out(int signal)
{
    siglongjmp(escape, signal);
}

void crowd_prepare(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = open_page, .sa_flags = SA_SIGINFO}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = jump_out}, NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = jump_out}, NULL);
}

static pthread_t thread_of(int rank, MPI_Comm comm)
{
    pthread_t thread = pthread_self();
    MPI_Bcast(&thread, sizeof thread, MPI_BYTE, rank, comm);
    return thread;
}

static void signal_a_waiter(MPI_Comm comm, long own_thread)
{
    pthread_t waiter = thread_of(1, comm);
    int before = signals_handled;
    handled_on = 0;
    get_onto_runners(comm);
    if (rank_in(comm) == 0) {
        pthread_sigqueue(waiter, SIGUSR1, (union sigval){.sival_int = 42});
        while (signals_handled == before)
            sleep_milliseconds(1);
    }
    MPI_Barrier(comm);
    CHECK_EQUAL(handled_on, rank_in(comm) == 1 ? own_thread : 0);
    CHECK(rank_in(comm) != 1 || value_received == 42);
}

static void signal_a_spinner(MPI_Comm comm)
{
    pthread_t spinner = thread_of(2, comm);
    if (sigsetjmp(escape, true) == 0) {
        get_onto_runners(comm);
        if (rank_in(comm) == 2) {
            MPI_Send(NULL, 0, MPI_INT, 0, 0, comm);
            for (volatile bool spins = true; spins;)
                continue;
        }
    }
    if (rank_in(comm) == 0) {
        MPI_Recv(NULL, 0, MPI_INT, 2, 0, comm, MPI_STATUS_IGNORE);
        sleep_milliseconds(2);
        pthread_kill(spinner, SIGUSR2);
    }
    MPI_Barrier(comm);
}

static void fault(MPI_Comm comm, long own_thread)
{
    volatile int *page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handled_on = 0;
    get_onto_runners(comm);
    *page = rank_in(comm);
    CHECK_EQUAL(*page, rank_in(comm));
    CHECK_EQUAL(handled_on, own_thread);
    munmap((void *)page, PAGE);
#if defined(__x86_64__)
    if (sigsetjmp(escape, true) == 0) {
        get_onto_runners(comm);
        __asm__ volatile("int3");
        CHECK(!"the breakpoint was passed");
    }
#endif
}

void run_test(MPI_Comm comm)
{
    long own_thread = syscall(SYS_gettid);
    signal_a_waiter(comm, own_thread);
    signal_a_spinner(comm);
    fault(comm, own_thread);
}
