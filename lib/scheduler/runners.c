#include "scheduler/runners.h"

#include "base/direct_syscall.h"
#include "base/error.h"
#include "base/futex.h"
#include "base/memory.h"
#include "base/thread.h"
#include "scheduler/grain.h"
#include "scheduler/hand_over.h"
#include "scheduler/ready.h"
#include "scheduler/trap.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { STACK_BYTES = 64 * KIB, SIGNAL_STACK_BYTES = 64 * KIB, MOST_CPUS = 8192 };

static struct {
    pthread_t parent;
    pid_t process_id;
    const int *cpus;
    _Atomic uint32_t starting; /* how many have yet to say whether they work */
    _Atomic bool any_failed;
} runners;

static void note_started(bool works)
{
    if (!works)
        atomic_store(&runners.any_failed, true);
    atomic_fetch_sub(&runners.starting, 1);
    futex_wake_all(&runners.starting);
}

static void pin_to(int cpu)
{
    uint64_t mask[MOST_CPUS / 64] = {0};
    if (cpu < 0 || cpu >= MOST_CPUS)
        return;
    mask[cpu / 64] = UINT64_C(1) << cpu % 64;
    DIRECT_SYSCALL(SYS_sched_setaffinity, 0, sizeof mask, (long)mask);
}

/* It has its parent's thread pointer while it is idle, and so uses no thread-local variable. */
static int run(void *argument)
{
    struct runner *runner = argument;
    DIRECT_SYSCALL(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    DIRECT_SYSCALL(SYS_prctl, PR_SET_NAME, (long)"weft-runner");
    pin_to(runners.cpus[runner->index]);
    atomic_store(&runner->process_id, (pid_t)DIRECT_SYSCALL(SYS_getpid, 0));
    runner->idle.thread_pointer = cpu_thread_pointer();
    bool works = DIRECT_SYSCALL(SYS_getppid, 0) == runners.process_id &&
                 traps_install(runner, runner->stacks + STACK_BYTES, SIGNAL_STACK_BYTES);
    note_started(works);
    if (works)
        runner_serve(runner);
    return (int)DIRECT_SYSCALL(SYS_exit, 0);
}

static void *be_parent(void *unused UNUSED)
{
    int children = 0;
    for (int index = 0; index < scheduler.runner_count; index++) {
        struct runner *runner = &scheduler.runners[index];
        if (clone(run, runner->stacks + STACK_BYTES, CLONE_VM | CLONE_FILES | CLONE_FS, runner) > 0)
            children++;
        else
            note_started(false);
    }
    for (; children > 0; children--) {
        int status = 0;
        while (waitpid(-1, &status, (int)(__WCLONE | __WNOTHREAD)) < 0 && errno == EINTR)
            continue;
        if (status != 0)
            die("a task that runs this process's ranks has ended of signal %d; WEFT_SCHEDULE=kernel does without such "
                "tasks",
                WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128);
    }
    return NULL;
}

static void make_runners(int count)
{
    scheduler.runners = allocate_lines((size_t)count * sizeof *scheduler.runners);
    scheduler.runner_count = count;
    for (int index = 0; index < count; index++) {
        struct runner *runner = &scheduler.runners[index];
        runner->index = index;
        grain_init(runner);
        list_init(&runner->ready.fibers);
        list_init(&runner->polling.fibers);
        runner->distances = allocate_lines((size_t)count * sizeof *runner->distances);
        runner->stacks = allocate(STACK_BYTES + SIGNAL_STACK_BYTES);
    }
}

static void free_runners(void)
{
    for (int index = 0; index < scheduler.runner_count; index++) {
        free(scheduler.runners[index].distances);
        free(scheduler.runners[index].stacks);
    }
    free(scheduler.runners);
    scheduler.runners = NULL;
    scheduler.runner_count = 0;
}

bool runners_start(int count, const int cpus[])
{
    make_runners(count);
    runners.process_id = (pid_t)DIRECT_SYSCALL(SYS_getpid, 0);
    runners.cpus = cpus;
    atomic_store(&runners.starting, (uint32_t)count);
    atomic_store(&runners.any_failed, false);
    if (thread_start("weft-runners", be_parent, NULL, &runners.parent) != MPI_SUCCESS) {
        free_runners();
        return false;
    }
    for (uint32_t starting = (uint32_t)count; starting > 0; starting = atomic_load(&runners.starting))
        futex_wait(&runners.starting, starting, SECONDS);
    if (!atomic_load(&runners.any_failed))
        return true;
    atomic_store(&scheduler.is_stopping, true);
    runners_stop();
    return false;
}

void runners_stop(void)
{
    ready_rouse_all();
    pthread_join(runners.parent, NULL);
    free_runners();
}
