#include "dynamic/program.h"

#include "base/bulletin.h"
#include "base/error.h"
#include "base/info.h"
#include "base/launch_protocol.h"
#include "base/memory.h"
#include "runtime/job.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void words_add(char ***words, const char *word)
{
    size_t count = 0;
    while (*words && (*words)[count])
        count++;
    *words = reallocate(*words, count + 2, sizeof **words);
    (*words)[count] = duplicate_text(word);
    (*words)[count + 1] = NULL;
}

void words_free(char **words)
{
    for (char **word = words; word && *word; word++)
        free(*word);
    free(words);
}

char **inherited_environment(void)
{
    char **kept = NULL;
    for (char **variable = environ; *variable; variable++)
        if (!is_launchers_variable(*variable) || (job.survives && strstr(*variable, ARBITER_VARIABLE "=") == *variable))
            words_add(&kept, *variable);
    return kept;
}

static char *text_of(const struct info *info, const char *key)
{
    char value[MPI_MAX_INFO_VAL + 1];
    const char *text = info_get_trimmed(info, key, value);
    return text && *text ? duplicate_text(text) : NULL;
}

struct range {
    long first, last, step;
};

/* COUNT, FIRST:LAST or FIRST:LAST:STEP. */
static bool parse_range(char *text, struct range *range)
{
    range->first = strtol(text, &text, 10);
    range->last = range->first;
    range->step = 1;
    if (*text == ':')
        range->last = strtol(text + 1, &text, 10);
    if (*text == ':')
        range->step = strtol(text + 1, &text, 10);
    text += strspn(text, " ");
    return !*text && range->step != 0 && labs(range->first / 2) <= INT_MAX && labs(range->last / 2) <= INT_MAX;
}

static bool range_has(struct range range, long count)
{
    if ((count - range.first) % range.step != 0)
        return false;
    if (range.step > 0)
        return range.first <= count && count <= range.last;
    return range.last <= count && count <= range.first;
}

/* The largest count up to *count in a list such as "1,2:16:2". */
static int soften(const char *list, int *count)
{
    char copy[MPI_MAX_INFO_VAL + 1];
    snprintf(copy, sizeof copy, "%s", list);
    int best = 0;
    for (char *rest = copy; rest;) {
        struct range range;
        if (!parse_range(strsep(&rest, ","), &range))
            return fail(MPI_ERR_INFO_VALUE,
                        "soft is \"%s\", but it takes COUNT, FIRST:LAST and FIRST:LAST:STEP, with commas between",
                        list);
        for (int candidate = *count; candidate > best; candidate--)
            if (range_has(range, candidate))
                best = candidate;
    }
    if (best == 0)
        return fail(MPI_ERR_SPAWN, "soft is \"%s\", which allows no count from 1 to %d", list, *count);
    *count = best;
    return MPI_SUCCESS;
}

static char *path_in(const char *folder, const char *name)
{
    if (*name == '/' || !*folder)
        return duplicate_text(name);
    size_t bytes = strlen(folder) + strlen(name) + sizeof "/";
    char *path = allocate(bytes);
    snprintf(path, bytes, "%s/%s", folder, name);
    return path;
}

/* Links stay as they are, for a program may go by the name that it was called by. */
static char *made_absolute(const char *folder, const char *name)
{
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        strcpy(here, "/");
    char *relative = path_in(folder, name);
    char *path = path_in(here, relative);
    free(relative);
    return path;
}

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* `folders` has colons between them, or is NULL. */
static char *find_in(const char *folders, const char *command)
{
    if (!folders)
        return NULL;
    char *copy = duplicate_text(folders);
    char *found = NULL;
    for (char *rest = copy; rest && !found;) {
        char *path = made_absolute(strsep(&rest, ":"), command);
        if (is_executable(path))
            found = path;
        else
            free(path);
    }
    free(copy);
    return found;
}

static char *seek_command(const char *command, const struct info *info, const char *working_folder)
{
    char value[MPI_MAX_INFO_VAL + 1];
    char *path = find_in(info_get_trimmed(info, "path", value), command);
    if (!path && !strchr(command, '/'))
        path = find_in(getenv("PATH"), command);
    if (!path)
        path = find_in("", command);
    if (!path)
        path = find_in(working_folder, command);
    return path;
}

/* A launcher that fails to start a program may end the whole job, so whatever can be checked here is. */
static int find_executable(const char *command, const struct info *info, struct program *program)
{
    struct stat status;
    char *path = seek_command(command, info, program->folder);
    bool is_found = path != NULL;
    words_add(&program->arguments, is_found ? path : command);
    free(path);
    if (program->hosts || program->host_file)
        return MPI_SUCCESS;
    if (!is_found)
        return fail(MPI_ERR_SPAWN,
                    "found no executable \"%.200s\" by the info key path, by PATH or in the working folder", command);
    if (stat(program->folder, &status) != 0 || !S_ISDIR(status.st_mode) || access(program->folder, X_OK) != 0)
        return fail(MPI_ERR_SPAWN, "wdir is \"%.200s\", which is no folder that you can enter", program->folder);
    return MPI_SUCCESS;
}

static void add_variables(char ***environment, char *lines)
{
    while (lines) {
        const char *variable = strsep(&lines, "\n");
        if (strchr(variable, '='))
            words_add(environment, variable);
    }
}

int program_describe(const char *command, char *const arguments[], int most, MPI_Info handle, struct program *program)
{
    struct info *info;
    char value[MPI_MAX_INFO_VAL + 1];
    REQUIRE_POINTER(command);
    if (most < 1 || most > MAX_PROCESSES / 2)
        return fail(MPI_ERR_ARG, "maxprocs is %d, outside 1..%d", most, MAX_PROCESSES / 2);
    TRY(info_resolve(handle, &info));
    program->processes = most;
    if (info_get(info, "soft", value))
        TRY(soften(value, &program->processes));

    program->hosts = text_of(info, "host");
    program->host_file = text_of(info, "hostfile");
    program->folder = made_absolute("", info_get(info, "wdir", value) ? value : "");
    program->environment = inherited_environment();
    if (info_get(info, "env", value))
        add_variables(&program->environment, value);
    TRY(find_executable(command, info, program));
    for (; arguments && *arguments; arguments++)
        words_add(&program->arguments, *arguments);
    return MPI_SUCCESS;
}

void program_clear(struct program *program)
{
    words_free(program->arguments);
    words_free(program->environment);
    free(program->folder);
    free(program->hosts);
    free(program->host_file);
}
