#include "child.h"

#include "signals.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdalign.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CPU_SETS = 8 }; /* hold the 8192 processors that Linux can have */

enum { STACK_BYTES = 8 * MIB }; /* execvpe() may copy the list of arguments there */

struct attempt {
    const struct child *child;
    pid_t parent;
    const char *failed_step; /* or NULL */
    int reason;
};

static struct rlimit old_limit;

void child_raise_descriptor_limit(void)
{
    getrlimit(RLIMIT_NOFILE, &old_limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){old_limit.rlim_max, old_limit.rlim_max});
}

static bool bind_to(hwloc_const_bitmap_t cpus)
{
    cpu_set_t mask[CPU_SETS];
    CPU_ZERO_S(sizeof mask, mask);
    for (int cpu = hwloc_bitmap_first(cpus); cpu >= 0; cpu = hwloc_bitmap_next(cpus, cpu))
        CPU_SET_S((size_t)cpu, sizeof mask, mask);
    return sched_setaffinity(0, sizeof mask, mask) == 0;
}

/* Other threads may hold locks, so this only makes system calls. Returns the step that failed. */
static const char *become(const struct child *child, pid_t parent)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, child->signal_if_orphaned);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    for (int i = 0; i < 3; i++)
        if (child->streams[i] != i && dup2(child->streams[i], i) < 0)
            return "hand over the standard streams of";
    for (size_t i = 0; i < child->kept_count; i++)
        fcntl(child->kept[i], F_SETFD, 0);
    if (child->cpus && !bind_to(child->cpus))
        return "bind";
    if (child->folder && chdir(child->folder) != 0)
        return "enter the folder of";
    if (old_limit.rlim_cur)
        setrlimit(RLIMIT_NOFILE, &old_limit);
    signals_restore();
    execvpe(child->executable, child->arguments, child->environment);
    return "run";
}

static int run_attempt(void *state)
{
    struct attempt *attempt = state;
    attempt->failed_step = become(attempt->child, attempt->parent);
    attempt->reason = errno;
    _exit(EXIT_CANNOT_RUN);
}

/* Until its exec the child shares our memory, which spares a copy of it, and this thread waits. */
pid_t child_start(const struct child *child, const char **step)
{
    alignas(max_align_t) static char stack[STACK_BYTES];
    struct attempt attempt = {.child = child, .parent = getpid()};
    *step = "start";
    pid_t pid = clone(run_attempt, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &attempt);
    if (!attempt.failed_step)
        return pid;
    waitpid(pid, NULL, 0);
    *step = attempt.failed_step;
    errno = attempt.reason;
    return -1;
}

int child_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? EXIT_BY_SIGNAL + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
