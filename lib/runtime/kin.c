#include "runtime/kin.h"

#include <dirent.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

struct kernel_task {
    char name[16];
    char state;
    pid_t parent;
};

/* All zero if it cannot be read. */
static struct kernel_task read_task(const char *folder, long id)
{
    struct kernel_task task = {0};
    char path[64], line[256] = "";
    snprintf(path, sizeof path, "%s/%ld/stat", folder, id);
    FILE *file = fopen(path, "re");
    if (!file)
        return task;
    line[fread(line, 1, sizeof line - 1, file)] = 0;
    fclose(file);
    const char *name = strchr(line, '('), *end = strrchr(line, ')');
    if (name && end && strlen(end) > 4) {
        snprintf(task.name, sizeof task.name, "%.*s", (int)(end - name - 1), name + 1);
        task.state = end[2];
        task.parent = (pid_t)strtol(end + 3, NULL, 10);
    }
    return task;
}

static bool descends_from(pid_t process, pid_t ancestor)
{
    while (process > 1 && process != ancestor)
        process = read_task("/proc", process).parent;
    return process == ancestor;
}

bool kin_is_self_or_ancestor(pid_t other)
{
    return other == getpid() || (other > 1 && descends_from(getppid(), other));
}

static _Atomic pid_t admitted;

void kin_admit_no_others(void)
{
    prctl(PR_SET_PTRACER, atomic_load(&admitted), 0, 0, 0);
}

void kin_admit(pid_t other)
{
    pid_t ancestor = admitted ? admitted : getppid();
    while (ancestor > 1 && !descends_from(other, ancestor))
        ancestor = read_task("/proc", ancestor).parent;
    if (ancestor <= 1) /* that would admit everyone */
        return;
    admitted = ancestor;
    kin_admit_no_others();
}

bool program_has_no_threads(void)
{
    if (read_task("/proc/self/task", getpid()).state != 'Z')
        return false;
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(tasks));) {
        struct kernel_task task = read_task("/proc/self/task", strtol(entry->d_name, NULL, 10));
        found =
            task.state && task.state != 'Z' && strcmp(task.name, "weft-helper") != 0 && strcmp(task.name, "async") != 0;
    }
    closedir(tasks);
    return !found;
}
