#include "strays.h"

#include "base/launch_protocol.h"
#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PIDS = 4 * 1024 * 1024, WATCHDOG_ROUNDS = 100 };

/* The number of a group that has emptied may be used again, so an old one counts only for our own children. */
enum group { OTHER_GROUP, LIVING_GROUP, OLD_GROUP };

static unsigned char *groups; /* by number, and shared with the watchdog */
static char *mark;
static pid_t watchdog;

static bool has_mark(pid_t process)
{
    char path[64], *variable = NULL;
    snprintf(path, sizeof path, "/proc/%d/environ", process);
    FILE *file = fopen(path, "re");
    size_t capacity = 0;
    bool is_found = false;
    while (file && !is_found && getdelim(&variable, &capacity, '\0', file) > 0)
        is_found = starts_with(variable, mark);
    free(variable);
    if (file)
        fclose(file);
    return is_found;
}

static bool is_our_child(pid_t process)
{
    siginfo_t information = {0};
    return waitid(P_PID, (id_t)process, &information, WEXITED | WNOHANG | WNOWAIT) == 0 && information.si_pid == 0;
}

static bool is_stray(pid_t process)
{
    pid_t group = getpgid(process);
    if (group < 0 || process == getpid())
        return false;
    return (group < MOST_PIDS && groups[group] == OLD_GROUP && is_our_child(process)) || has_mark(process);
}

/* It may have been mounted for another pid namespace. */
static bool proc_has_our_pids(void)
{
    char self[16] = "";
    return readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

static int signal_all(int number)
{
    DIR *folder = proc_has_our_pids() ? opendir("/proc") : NULL;
    if (!folder)
        return 0;
    int count = 0;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 1 && is_stray(process) && kill(process, number) == 0)
            count++;
    }
    closedir(folder);
    return count;
}

/* In a group of its own, so that what kills ours spares it. */
static _Noreturn void keep_watch(int link)
{
    setpgid(0, 0);
    prctl(PR_SET_NAME, "weft-watchdog");
    for (int standard = 0; standard < 3; standard++)
        close(standard);
    char nothing;
    while (read(link, &nothing, 1) < 0 && errno == EINTR)
        continue;
    for (unsigned char *at = memchr(groups, LIVING_GROUP, MOST_PIDS); at;
         at = memchr(at + 1, LIVING_GROUP, (size_t)(groups + MOST_PIDS - at - 1)))
        kill(-(pid_t)(at - groups), SIGKILL);
    for (int round = 0; round < WATCHDOG_ROUNDS && signal_all(SIGKILL) > 0; round++)
        usleep(10000);
    _exit(EXIT_SUCCESS);
}

void strays_open(const char *job_name, bool with_watchdog)
{
    mark = text_format(JOB_VARIABLE "=%s", job_name);
    groups = mmap(NULL, MOST_PIDS, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (groups == MAP_FAILED)
        refuse("out of memory: %s; check ulimit -v", strerror(errno));
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (!with_watchdog)
        return;
    int link[2];
    make_pipe(link);
    watchdog = fork();
    if (watchdog < 0)
        refuse("cannot start a process: %s; check ulimit -u", strerror(errno));
    if (watchdog == 0) {
        close(link[1]);
        keep_watch(link[0]);
    }
    close(link[0]);
}

void strays_note_start(pid_t leader)
{
    groups[leader] = LIVING_GROUP;
}

void strays_note_end(pid_t leader)
{
    if (leader == watchdog)
        watchdog = 0;
    else if (groups[leader] == LIVING_GROUP)
        groups[leader] = OLD_GROUP;
}

int strays_signal(int number)
{
    if (watchdog) {
        kill(watchdog, SIGKILL);
        waitpid(watchdog, NULL, 0);
        watchdog = 0;
    }
    /* Orphans become our children, so with none of those there is no need to search. */
    pid_t reaped = 1;
    while (reaped > 0)
        reaped = waitpid(-1, NULL, WNOHANG);
    return reaped < 0 ? 0 : signal_all(number);
}
