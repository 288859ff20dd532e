#include "loader/life.h"

#include "base/error.h"
#include "base/memory.h"
#include "loader/streams.h"

#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <unistd.h>

THREAD_LOCAL struct rank *current_rank;
struct mpi_calls mpi;

static struct rank *all_ranks;
static int rank_count;
static pid_t process;
static _Atomic int ranks_left, first_failure;
static _Atomic int why_folders_are_shared; /* an errno */
static pthread_key_t thread_end;

static _Noreturn void end_process(int status)
{
    current_rank = NULL;
    REAL(fflush)(NULL);
    _exit(status);
}

static bool mpi_says(int (*ask)(int *flag))
{
    int flag;
    ask(&flag);
    return flag;
}

/* Such a rank would leave the others waiting for ever. */
static _Noreturn void watch_for_those_who_begin(void)
{
    for (int place = 0;; place = (place + 1) % rank_count) {
        usleep(1000000 / (unsigned)rank_count);
        pthread_mutex_lock(&objects_lock);
        mpi.PMPIX_Attach_endpoint(all_ranks[place].endpoint);
        if (mpi_says(mpi.PMPI_Initialized)) {
            error_print("a thread rank has ended without starting MPI; all ranks must call MPI_Init");
            end_process(EXIT_FAILURE);
        }
        mpi.PMPIX_Detach_endpoint();
        pthread_mutex_unlock(&objects_lock);
    }
}

static void run_exit_handlers(struct rank *rank)
{
    void (*destroy_thread_locals)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "__call_tls_dtors");
    if (destroy_thread_locals)
        destroy_thread_locals();
    for (struct exit_handler *handler; (handler = rank->exit_handlers);) {
        rank->exit_handlers = handler->earlier;
        handler->function(handler->argument);
        free(handler);
    }
    if (!rank->copies.are_originals) /* whose destructors the process runs */
        copies_destruct(&rank->copies);
    streams_flush(rank);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,readability-identifier-naming)

/* As under a launcher, a rank that fails or ends in the middle of MPI ends the job. The last rank ends the process. */
EXPORTED void exit(int status)
{
    struct rank *rank = current_rank;
    if (!rank || getpid() != process) {
        if (rank)
            run_exit_handlers(rank);
        REAL(exit)(status);
    }
    run_exit_handlers(rank);
    status &= 0xff;
    bool has_begun = mpi_says(mpi.PMPI_Initialized), has_finalized = mpi_says(mpi.PMPI_Finalized);
    if (has_begun && !has_finalized)
        error_print("a thread rank ended with the status %d, without calling MPI_Finalize", status);
    if (!has_finalized && (has_begun || status))
        end_process(status ? status : EXIT_FAILURE);
    atomic_compare_exchange_strong(&first_failure, &(int){0}, status);
    mpi.PMPIX_Detach_endpoint();
    current_rank = NULL;
    if (!atomic_exchange(&rank->is_ending, true) && --ranks_left == 0) {
        pthread_mutex_lock(&objects_lock);
        mpi.PMPI_Finalize();
        REAL(exit)(first_failure);
    }
    if (!has_begun)
        watch_for_those_who_begin();
    for (;;)
        pause();
}

EXPORTED int __cxa_atexit(void (*function)(void *argument), void *argument, void *object);
int __cxa_atexit(void (*function)(void *argument), void *argument, void *object)
{
    struct rank *rank = current_rank;
    const struct object *owner = rank ? object_around(copies_original_of(&rank->copies, (uintptr_t)object)) : NULL;
    if (!owner || !owner->is_private)
        return REAL(__cxa_atexit)(function, argument, object);
    struct exit_handler *handler = allocate(sizeof *handler);
    *handler = (struct exit_handler){function, argument, rank->exit_handlers};
    while (!atomic_compare_exchange_weak(&rank->exit_handlers, &handler->earlier, handler)) {
    }
    return 0;
}

EXPORTED int chdir(const char *path)
{
    if (current_rank && why_folders_are_shared && getpid() == process)
        die("a thread rank calls chdir, but this system refuses threads a working folder of their own (unshare: %s); "
            "allow that, or run the program as processes",
            strerror(why_folders_are_shared));
    return REAL(chdir)(path);
}

static void join_rank(struct rank *rank)
{
    current_rank = rank;
    pthread_setspecific(thread_end, rank);
    pthread_mutex_lock(&objects_lock);
    copies_start_thread(&rank->copies, 0);
    mpi.PMPIX_Attach_endpoint(rank->endpoint);
    pthread_mutex_unlock(&objects_lock);
}

/* A process whose last thread ends exits with 0. */
static void leave_rank(void *rank)
{
    if (--((struct rank *)rank)->thread_count == 0 && !((struct rank *)rank)->is_ending) {
        mpi.PMPIX_Attach_endpoint(((struct rank *)rank)->endpoint);
        exit(0);
    }
}

struct birth {
    struct rank *rank;
    void *(*run)(void *argument);
    void *argument;
};

static void *begin_thread(void *state)
{
    struct birth birth = *(struct birth *)state;
    free(state);
    join_rank(birth.rank);
    return birth.run(birth.argument);
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    struct rank *rank = current_rank;
    const struct object *owner = rank ? object_around((uintptr_t)run) : NULL;
    if (!rank || (owner && owner == object_around((uintptr_t)mpi.PMPI_Init))) /* a thread of Weft's own */
        return REAL(pthread_create)(thread, attributes, run, argument);
    struct birth *birth = allocate(sizeof *birth);
    *birth = (struct birth){rank, run, argument};
    rank->thread_count++;
    int error = REAL(pthread_create)(thread, attributes, begin_thread, birth);
    if (error) {
        rank->thread_count--;
        free(birth);
    }
    return error;
}

/* In glibc the two kinds of thread are one, and an int is returned where a pointer would be. */
EXPORTED int thrd_create(thrd_t *thread, thrd_start_t run, void *argument)
{
    return pthread_create(thread, NULL, (void *(*)(void *))(void (*)(void))run, argument) == 0 ? thrd_success
                                                                                               : thrd_error;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,readability-identifier-naming)

void life_begin(struct rank ranks[], int count)
{
    all_ranks = ranks;
    ranks_left = rank_count = count;
    process = getpid();
    pthread_key_create(&thread_end, leave_rank);
}

void rank_enter(struct rank *rank)
{
    if (unshare(CLONE_FS) != 0)
        why_folders_are_shared = errno;
    rank->thread_count = 1;
    join_rank(rank);
}
