#include "loader/launch.h"

#include "base/error.h"
#include "base/futex.h"
#include "base/memory.h"
#include "loader/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SYSTEM_CALL_CLOSE_RANGE = 436, /* from Linux 5.9 */
    UNSHARE_FIRST = 2,             /* CLOSE_RANGE_UNSHARE */
    KERNEL_SIGNALS = 64,
    FIRST_STACK = 128 * KIB,
};

static const size_t largest_plot = (size_t)128 << 30;

static struct {
    int *descriptors; /* in order */
    int descriptor_count;
    struct rlimit descriptor_limit;
    uint64_t blocked, ignored;
    bool has_terminal;
} inherited;

static struct {
    const struct origin *origin;
    char **arguments;
    const char *linker_path;
    int stack_protection;
    uintptr_t first_plot;
    size_t plot_bytes;
    int no_input;     /* /dev/null */
    int highest_kept; /* of the descriptors that every rank gets */
    int table_size;   /* the host has none beyond */
    _Atomic uint32_t is_released;
} common;

/* The kernel's form of it. */
struct signal_action {
    void (*handler)(int);
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* What a new task needs before it runs the dynamic linker. It lies on the task's own stack. */
struct birth {
    struct rank *rank;
    struct image linker;
    void *frame;
    int standard[STDERR_FILENO + 1]; /* what each becomes, or -1 to close it */
    const struct share *share;
    pid_t host;
};

/* In order. */
static int *list_descriptors(int *count)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        die("thread ranks need /proc, which cannot be read: %s", strerror(errno));
    int *numbers = NULL;
    *count = 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        int number = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] == '.' || number == dirfd(folder))
            continue;
        numbers = reallocate(numbers, (size_t)*count + 1, sizeof *numbers);
        numbers[(*count)++] = number;
    }
    closedir(folder);
    return numbers;
}

void launch_note_inheritance(void)
{
    inherited.descriptors = list_descriptors(&inherited.descriptor_count);
    getrlimit(RLIMIT_NOFILE, &inherited.descriptor_limit);
    inherited.has_terminal =
        tcgetpgrp(STDIN_FILENO) >= 0 || tcgetpgrp(STDOUT_FILENO) >= 0 || tcgetpgrp(STDERR_FILENO) >= 0;
    SYSTEM_CALL(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &inherited.blocked, sizeof(uint64_t));
    for (int number = 1; number <= KERNEL_SIGNALS; number++) {
        struct signal_action action = {0};
        SYSTEM_CALL(SYS_rt_sigaction, number, NULL, &action, sizeof(uint64_t));
        if (action.handler == SIG_IGN)
            inherited.ignored |= UINT64_C(1) << (number - 1);
    }
}

void launch_withhold(int descriptor)
{
    int kept = 0;
    for (int i = 0; i < inherited.descriptor_count; i++)
        if (inherited.descriptors[i] != descriptor)
            inherited.descriptors[kept++] = inherited.descriptors[i];
    inherited.descriptor_count = kept;
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

bool ranks_lead_groups(void)
{
    return !inherited.has_terminal;
}

/* Every C library would take the kernel's one program break for its own, so a page above it keeps it where it is. */
static void wall_in_break(void)
{
    size_t page = (size_t)getpagesize();
    uintptr_t now = (uintptr_t)sbrk(0), end = round_up(now, page);
    if (sbrk((intptr_t)(end - now)) == (void *)-1)
        return;
    (void)mmap((void *)end, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static int larger(int one, int other)
{
    return one > other ? one : other;
}

void launch_prepare(const struct origin *origin, char **arguments, int rank_count)
{
    struct image program = image_of_process(origin->auxiliary);
    const ElfW(Phdr) *stack = image_segment(&program, PT_GNU_STACK);
    common.origin = origin;
    common.arguments = arguments;
    common.linker_path = image_contents(&program, PT_INTERP);
    common.stack_protection = PROT_READ | PROT_WRITE | (!stack || (stack->p_flags & PF_X) ? PROT_EXEC : 0);

    /* Each rank has a plot, in whose middle its stack grows down and its heap up. The plots lie in the lowest eighth of
     * the address space, where the kernel puts nothing by itself, and are as random as the host's stack. */
    uintptr_t here = (uintptr_t)&program;
    size_t sixteenth = (size_t)1 << (sizeof here * CHAR_BIT - (size_t)__builtin_clzl(here) - 4);
    common.first_plot = sixteenth / 2 + here / MIB * (size_t)(128 * MIB) % (sixteenth / 2);
    common.plot_bytes = largest_plot;
    while (common.plot_bytes > sixteenth / (size_t)rank_count)
        common.plot_bytes /= 2;

    wall_in_break();
    common.no_input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    common.highest_kept = common.no_input;
    for (int i = 0; i < inherited.descriptor_count; i++)
        common.highest_kept = larger(common.highest_kept, inherited.descriptors[i]);
    int count, *numbers = list_descriptors(&count);
    common.table_size = larger(numbers[count - 1], output_descriptors_end(rank_count));
    free(numbers);
}

/* From here to begin_rank(), the task still has the thread pointer of the host's thread, and must leave errno alone. */

static void close_between(int first, int last)
{
    if (first <= last && SYSTEM_CALL(SYSTEM_CALL_CLOSE_RANGE, first, last, 0) != 0)
        for (int number = first; number <= last; number++)
            SYSTEM_CALL(SYS_close, number);
}

static void arrange_descriptors(const struct birth *birth)
{
    /* The task starts in the host's table, which holds the pipes of all ranks. Linux 5.9 can copy only a part. */
    int last = larger(common.highest_kept, larger(birth->standard[STDOUT_FILENO], birth->standard[STDERR_FILENO]));
    if (SYSTEM_CALL(SYSTEM_CALL_CLOSE_RANGE, last + 1, UINT_MAX, UNSHARE_FIRST) != 0) {
        if (SYSTEM_CALL(SYS_unshare, CLONE_FILES) != 0)
            SYSTEM_CALL(SYS_exit, EXIT_FAILURE);
        last = larger(last, common.table_size);
    }
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++) {
        if (birth->standard[number] < 0)
            SYSTEM_CALL(SYS_close, number);
        else if (birth->standard[number] != number)
            SYSTEM_CALL(SYS_dup3, birth->standard[number], number, 0);
    }
    int next = STDERR_FILENO + 1;
    for (int i = 0; i < inherited.descriptor_count; i++) {
        if (inherited.descriptors[i] < next)
            continue;
        close_between(next, inherited.descriptors[i] - 1);
        next = inherited.descriptors[i] + 1;
    }
    close_between(next, last);
    SYSTEM_CALL(SYS_prlimit64, 0, RLIMIT_NOFILE, &inherited.descriptor_limit, NULL);
}

static void arrange_signals(void)
{
    for (int number = 1; number <= KERNEL_SIGNALS; number++) {
        struct signal_action action = {.handler = inherited.ignored >> (number - 1) & 1 ? SIG_IGN : SIG_DFL};
        SYSTEM_CALL(SYS_rt_sigaction, number, &action, NULL, sizeof(uint64_t));
    }
    SYSTEM_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &inherited.blocked, NULL, sizeof(uint64_t));
}

static int begin_rank(void *state)
{
    const struct birth *birth = state;
    birth->rank->pid = (pid_t)SYSTEM_CALL(SYS_getpid);
    SYSTEM_CALL(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (SYSTEM_CALL(SYS_getppid) != birth->host)
        return EXIT_FAILURE;
    if (ranks_lead_groups())
        SYSTEM_CALL(SYS_setpgid, 0, 0);
    if (birth->share)
        SYSTEM_CALL(SYS_sched_setaffinity, 0, sizeof birth->share->cpus, birth->share->cpus);
    arrange_descriptors(birth);
    arrange_signals();
    image_run(&birth->linker, birth->frame);
}

static _Noreturn void fail_to_map(const struct rank *rank, const char *what, int error)
{
    die("cannot map %s for rank %d: %s; run fewer ranks in each process, or raise ulimit -v and vm.max_map_count", what,
        rank->number, strerror(error));
}

/* The stack grows as a process's does, as far as the rank's own limit. Gives the place for that many bytes at its top.
 */
static char *map_stack(struct rank *rank, size_t frame_bytes)
{
    size_t page = (size_t)getpagesize(), bytes = round_up(frame_bytes + FIRST_STACK, page);
    size_t stagger =
        (size_t)(rank->place % 64) * page + MIB; /* so that ranks do not meet in the same sets of a cache */
    char *top = (char *)(common.first_plot + (size_t)rank->place * common.plot_bytes + common.plot_bytes / 2 + stagger);
    char *stack = mmap(top - bytes, bytes, common.stack_protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN, -1, 0);
    if (stack != top - bytes)
        fail_to_map(rank, "a stack", stack == MAP_FAILED ? errno : EEXIST);
    rank->link.heap = top + page;
    rank->link.heap_bytes = common.plot_bytes / 2 - 2 * stagger;
    return top - frame_bytes;
}

static int inherited_input(void)
{
    return inherited.descriptor_count > 0 && inherited.descriptors[0] == STDIN_FILENO ? STDIN_FILENO : -1;
}

void launch_rank(struct rank *rank, char **environment, const int outputs[2], const struct share *share)
{
    size_t page = (size_t)getpagesize();
    struct start_frame frame = {.arguments = common.arguments,
                                .environment = environment,
                                .auxiliary = common.origin->auxiliary,
                                .contract = &rank->link};
    /* The host's C library mangles pointers with a key from these bytes, which it reads from the calling thread. So
     * they are the host's until the rank's dynamic linker has used them. */
    frame.random = memcpy(rank->random, (const void *)auxiliary_value(frame.auxiliary, AT_RANDOM), sizeof rank->random);
    int error = image_map("/proc/self/exe", page, &frame.program);
    if (error)
        fail_to_map(rank, "the program", error);
    error = image_map(common.linker_path, page, &frame.linker);
    if (error)
        fail_to_map(rank, common.linker_path, error);
    char *top = map_stack(rank, start_frame_bytes(&frame));
    start_frame_write(&frame, top);

    struct birth *birth = (struct birth *)(top - round_up(sizeof *birth, 16));
    *birth =
        (struct birth){.rank = rank,
                       .linker = frame.linker,
                       .frame = top,
                       .standard = {rank->place == 0 ? inherited_input() : common.no_input, outputs[0], outputs[1]},
                       .share = share,
                       .host = getpid()};
    pid_t pid = clone(begin_rank, birth, CLONE_VM | CLONE_FILES | RANK_END_SIGNAL, birth);
    if (pid < 0)
        die("cannot start rank %d: %s; %s", rank->number, strerror(errno),
            errno == EINVAL ? "an emulator cannot run thread ranks, so run the program as processes"
                            : "raise ulimit -u, sysctl kernel.pid_max or the cgroup's pids.max, or run fewer ranks in "
                              "each process");
    rank->pid = pid;
    if (ranks_lead_groups()) /* whichever of us is first */
        setpgid(pid, pid);
}

bool launch_await_loading(struct rank *rank)
{
    for (;;) {
        futex_wait(&rank->is_loaded, false, 20 * MILLISECONDS);
        if (rank->is_loaded)
            return true;
        siginfo_t end = {0};
        waitid(P_PID, (id_t)rank->pid, &end, WEXITED | WNOHANG | WNOWAIT | __WALL);
        if (end.si_pid)
            return false;
    }
}

void launch_wait_for_others(struct rank *rank)
{
    rank->is_loaded = true;
    futex_wake_all(&rank->is_loaded);
    while (!common.is_released)
        futex_wait_directly(&common.is_released, false, 60 * SECONDS);
}

void launch_release(void)
{
    common.is_released = true;
    futex_wake_all(&common.is_released);
}
