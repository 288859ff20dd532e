#include "dynamic/program.h"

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
        if (!is_launchers_variable(*variable))
            words_add(&kept, *variable);
    return kept;
}

static char *text_of(const struct info *info, const char *key)
{
    char value[MPI_MAX_INFO_VAL + 1];
    const char *text = info_get_trimmed(info, key, value);
    return text && *text ? duplicate_text(text) : NULL;
}

/* The largest count up to *count in a list such as "1,2:16:2". */
static int soften(const char *list, int *count)
{
    long best = 0;
    for (char *at = (char *)list;; at++) {
        long first = strtol(at, &at, 10), last = *at == ':' ? strtol(at + 1, &at, 10) : first,
             step = *at == ':' ? strtol(at + 1, &at, 10) : 1;
        at += strspn(at, " ");
        if (step == 0 || (*at && *at != ',') || labs(first / 2) > INT_MAX || labs(last / 2) > INT_MAX)
            return fail(MPI_ERR_INFO_VALUE,
                        "soft is \"%s\", but it takes COUNT, FIRST:LAST and FIRST:LAST:STEP, with commas between",
                        list);
        for (long candidate = *count; candidate > best; candidate--)
            if ((candidate - first) % step == 0 &&
                (step > 0 ? first <= candidate && candidate <= last : last <= candidate && candidate <= first))
                best = candidate;
        if (!*at)
            break;
    }
    if (best == 0)
        return fail(MPI_ERR_SPAWN, "soft is \"%s\", which allows no count from 1 to %d", list, *count);
    *count = (int)best;
    return MPI_SUCCESS;
}

/* Links stay as they are, for a program may go by the name that it was called by. */
static char *made_absolute(const char *folder, size_t length, const char *name)
{
    char here[PATH_MAX] = "", *path;
    bool is_relative = *name != '/' && (length == 0 || *folder != '/');
    length = *name == '/' ? 0 : length;
    if (asprintf(&path, "%s%s%.*s%s%s", is_relative && getcwd(here, sizeof here) ? here : "", is_relative ? "/" : "",
                 (int)length, folder, length ? "/" : "", name) < 0)
        die("out of memory");
    return path;
}

static char *find_in(const char *folders, const char *command)
{
    for (const char *at = folders; at; at = strchr(at, ':') ? strchr(at, ':') + 1 : NULL) {
        struct stat status;
        char *path = made_absolute(at, strcspn(at, ":"), command);
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

/* A launcher that fails to start a program may end the whole job, so whatever can be checked here is. */
static int find_executable(const char *command, const struct info *info, struct program *program)
{
    struct stat status;
    char value[MPI_MAX_INFO_VAL + 1], *path = NULL;
    const char *places[] = {info_get_trimmed(info, "path", value), strchr(command, '/') ? NULL : getenv("PATH"), "",
                            program->folder};
    for (size_t i = 0; i < LENGTH_OF(places) && !path; i++)
        path = find_in(places[i], command);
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
    program->folder = made_absolute("", 0, info_get(info, "wdir", value) ? value : "");
    program->environment = inherited_environment();
    if (info_get(info, "env", value))
        for (char *rest = value, *variable; (variable = strsep(&rest, "\n"));)
            if (strchr(variable, '='))
                words_add(&program->environment, variable);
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
