#include "dynamic/own_launcher.h"

#include "base/descriptors.h"
#include "base/error.h"
#include "base/launch_protocol.h"
#include "base/memory.h"
#include "comm/library_state.h"
#include "dynamic/program.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t children_lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t *children;
static size_t child_count;

bool own_launcher_has_ended(pid_t launcher)
{
    return waitpid(launcher, NULL, WNOHANG) != 0;
}

static void adopt(pid_t launcher)
{
    size_t running = 0;
    pthread_mutex_lock(&children_lock);
    for (size_t i = 0; i < child_count; i++)
        if (!own_launcher_has_ended(children[i]))
            children[running++] = children[i];
    children = reallocate(children, child_count = running + 1, sizeof *children);
    children[running] = launcher;
    pthread_mutex_unlock(&children_lock);
}

/* As a launcher would, so that their output is complete. After a failure they are waiting for us to go. */
__attribute__((destructor)) static void await_children(void)
{
    for (size_t i = 0; world_state() == WORLD_FINALIZED && i < child_count; i++)
        TEMP_FAILURE_RETRY(waitpid(children[i], NULL, 0));
}

/* The one that was installed with this library, or else any on PATH. */
static void find_mpiexec(char path[PATH_MAX])
{
    static const char *const ways[] = {"../bin", "../../bin"};
    Dl_info library;
    const char *last_slash = dladdr(&children, &library) ? strrchr(library.dli_fname, '/') : NULL;
    for (size_t i = 0; i < LENGTH_OF(ways) && last_slash; i++) {
        snprintf(path, PATH_MAX, "%.*s/%s/mpiexec", (int)(last_slash - library.dli_fname), library.dli_fname, ways[i]);
        if (access(path, X_OK) == 0)
            return;
    }
    snprintf(path, PATH_MAX, "mpiexec");
}

/* What is preloaded is for the children, and might upset the launcher. */
static bool is_preload(const char *variable)
{
    return strncmp(variable, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0;
}

static bool is_inherited(const char *variable)
{
    for (char **own = environ; *own; own++)
        if (strcmp(*own, variable) == 0)
            return !is_preload(variable);
    return false;
}

static void write_word(FILE *orders, const char *word)
{
    fprintf(orders, "%c%s%c", MARK_WORD, word, '\0');
}

/* Nothing, if the value is NULL. */
static void write_option(FILE *orders, const char *option, const char *value)
{
    if (!value)
        return;
    write_word(orders, option);
    write_word(orders, value);
}

static void write_program(FILE *orders, const struct program *program)
{
    char count[sizeof "-2147483648"];
    snprintf(count, sizeof count, "%d", program->processes);
    write_option(orders, "-n", count);
    write_option(orders, "-host", program->hosts);
    write_option(orders, "-hostfile", program->host_file);
    write_option(orders, "-wdir", program->folder);
    for (char **variable = program->environment; *variable; variable++)
        if (!is_inherited(*variable))
            write_option(orders, "-env", *variable);
    write_word(orders, "--");
    for (char **argument = program->arguments; *argument; argument++)
        write_word(orders, *argument);
}

static void write_orders(FILE *orders, const struct program programs[], int count)
{
    write_word(orders, "-genvall");
    write_option(orders, "-bind-to", "none");
    write_option(orders, "-stdin", "none");
    for (int i = 0; i < count; i++) {
        if (i > 0)
            fprintf(orders, "%c%c", MARK_NEXT_PROGRAM, '\0');
        write_program(orders, &programs[i]);
    }
}

static int run_mpiexec(int orders, pid_t *launcher)
{
    char path[PATH_MAX], **environment = inherited_environment();
    find_mpiexec(path);
    for (char **variable = environment; variable && *variable; variable++)
        if (is_preload(*variable))
            (*variable)[strlen("LD_PRELOAD=")] = '\0';
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, orders, STDIN_FILENO);
    int reason = posix_spawnp(launcher, path, &files, NULL, (char *[]){path, SPAWN_OPTION, NULL}, environment);
    posix_spawn_file_actions_destroy(&files);
    words_free(environment);
    if (reason != 0)
        return fail(MPI_ERR_SPAWN, "cannot run %.200s: %s", path, strerror(reason));
    adopt(*launcher);
    return MPI_SUCCESS;
}

int own_launcher_start(const struct program programs[], int count, pid_t *launcher)
{
    int file = descriptor_raise(memfd_create("spawn", MFD_CLOEXEC));
    FILE *orders = file >= 0 ? fdopen(file, "w") : NULL;
    if (!orders)
        return fail(MPI_ERR_SPAWN, "cannot make a file for mpiexec's orders: %s; check ulimit -n", strerror(errno));
    write_orders(orders, programs, count);
    int code = fflush(orders) == 0 && lseek(file, 0, SEEK_SET) == 0
                   ? run_mpiexec(file, launcher)
                   : fail(MPI_ERR_SPAWN, "cannot write mpiexec's orders: %s", strerror(errno));
    fclose(orders);
    return code;
}
