#include "dynamic/own_launcher.h"

#include "base/error.h"
#include "base/memory.h"
#include "comm/library_state.h"
#include "dynamic/program.h"
#include "runtime/job.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

static void add_mpiexec(char ***words)
{
    static const char *const ways[] = {"../bin", "../../bin"};
    Dl_info library;
    char path[PATH_MAX];
    for (size_t i = 0; i < LENGTH_OF(ways) && dladdr(&children, &library) && strrchr(library.dli_fname, '/'); i++) {
        snprintf(path, sizeof path, "%.*s/%s/mpiexec", (int)(strrchr(library.dli_fname, '/') - library.dli_fname),
                 library.dli_fname, ways[i]);
        if (access(path, X_OK) == 0) {
            words_add(words, path);
            return;
        }
    }
    words_add(words, "mpiexec");
}

/* Launchers give meanings to colons, quotes and empty words. So each word travels as octal escapes, behind an x. */
static void add_escaped(char ***words, const char *word)
{
    char *escaped = allocate(sizeof "\\0777" * strlen(word) + sizeof "x"), *end = stpcpy(escaped, "x");
    for (const unsigned char *at = (const unsigned char *)word; *at; at++)
        end += sprintf(end, isascii(*at) && isalnum(*at) ? "%c" : "\\0%03o", *at);
    words_add(words, escaped);
    free(escaped);
}

/* What is preloaded is for the children, and might upset the launcher. */
static bool is_preload(const char *variable)
{
    return strncmp(variable, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0;
}

/* It holds the port's secret, and every user can read a command line. So it travels in the launcher's environment,
 * under a name that means nothing to the jobs that the children spawn in turn. */
#define CARRIER "_" PARENT_VARIABLE

static bool is_about_parent(const char *variable)
{
    return strncmp(variable, PARENT_VARIABLE "=", strlen(PARENT_VARIABLE "=")) == 0;
}

static void add_carrier(char ***environment, const struct program *program)
{
    char carrier[2 * MPI_MAX_PORT_NAME] = "";
    for (char **variable = program->environment; *variable; variable++)
        if (is_about_parent(*variable))
            snprintf(carrier, sizeof carrier, "_%s", *variable);
    words_add(environment, carrier);
}

static bool is_inherited(const char *variable)
{
    for (char **own = environ; *own; own++)
        if (strcmp(*own, variable) == 0)
            return !is_preload(variable);
    return false;
}

static void add_program(char ***words, const struct program *program)
{
    static const char unescape[] =
        "export " PARENT_VARIABLE "=\"$" CARRIER "\"; unset " CARRIER "; "
        "for w; do printf -v w %b $w; a+=(\"${w#x}\"); done; cd -- \"${a[0]}\" && exec env \"${a[@]:1}\";";
    char count[sizeof "-2147483648"];
    snprintf(count, sizeof count, "%d", program->processes);
    const char *options[][2] = {
        {"-n", count}, {"-host", program->hosts}, {"-file", program->host_file}, {"bash", "-c"}, {unescape, "weft"}};
    for (size_t i = 0; i < LENGTH_OF(options); i++)
        for (size_t half = 0; half < 2 && options[i][1]; half++)
            words_add(words, options[i][half]);
    add_escaped(words, program->folder);
    for (char **variable = program->environment; *variable; variable++)
        if (!is_inherited(*variable) && !is_about_parent(*variable))
            add_escaped(words, *variable);
    for (char **argument = program->arguments; *argument; argument++)
        add_escaped(words, *argument);
}

int own_launcher_start(const struct program programs[], int count, pid_t *launcher)
{
    char **words = NULL, **environment = inherited_environment();
    for (char **variable = environment; variable && *variable; variable++)
        if (is_preload(*variable))
            (*variable)[strlen("LD_PRELOAD=")] = '\0';
    add_carrier(&environment, &programs[0]);
    add_mpiexec(&words);
    words_add(&words, "-x");
    words_add(&words, CARRIER);
    words_add(&words, "--bind-to=none");
    for (int i = 0; i < count; i++) {
        if (i > 0)
            words_add(&words, ":");
        add_program(&words, &programs[i]);
    }
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int reason = posix_spawnp(launcher, words[0], &files, NULL, words, environment);
    posix_spawn_file_actions_destroy(&files);
    int code = reason ? fail(MPI_ERR_SPAWN, "cannot run %.200s: %s", words[0], strerror(reason)) : MPI_SUCCESS;
    if (code == MPI_SUCCESS)
        adopt(*launcher);
    words_free(words);
    words_free(environment);
    return code;
}
