#include "loader/environment.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/loader_hook.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* What a launcher tells a process of its place. For a process of thread ranks, it speaks of the first. */
static const char *const rank_names[] = {"WEFT_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", NULL};
static const char *const size_names[] = {"WEFT_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", NULL};
static const char *const local_rank_names[] = {"WEFT_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK",
                                               "OMPI_COMM_WORLD_NODE_RANK", "MPI_LOCALRANKID", NULL};

static const char *suggested[2];

static PRINTF_LIKE(1) char *text_of(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        die("there is no memory for a rank's environment");
    va_end(arguments);
    return text;
}

char *environment_take(const char *name)
{
    const char *value = getenv(name);
    char *copy = value ? duplicate_text(value) : NULL;
    unsetenv(name);
    return copy;
}

/* The name of the list's that a NAME=VALUE has, or NULL. */
static const char *name_among(const char *entry, const char *const names[])
{
    for (; *names; names++)
        if (strncmp(entry, *names, strlen(*names)) == 0 && entry[strlen(*names)] == '=')
            return *names;
    return NULL;
}

void environment_restore_preload(const struct origin *origin)
{
    for (char **entry = origin->environment; *entry; entry++) {
        if (!name_among(*entry, (const char *const[]){"LD_PRELOAD", NULL}))
            continue;
        char *list = duplicate_text(strchr(*entry, '=') + 1), *rest = list;
        char *kept = allocate_zeroed(strlen(list) + 1, 1), *end = kept;
        while (rest) {
            const char *path = strsep(&rest, ": ");
            if (*path && strcmp(basename(path), LOADER_FILE) != 0)
                end += sprintf(end, "%s%s", end == kept ? "" : ":", path);
        }
        if (*kept)
            setenv("LD_PRELOAD", kept, true);
        free(kept);
        free(list);
    }
}

void environment_suggest(const char *name, int value)
{
    if (getenv(name))
        return;
    char *text = text_of("%d", value);
    setenv(name, text, true);
    free(text);
    suggested[0] = name;
}

static char *entry_for(const struct rank *rank, int world_size, const char *entry)
{
    const char *name = name_among(entry, rank_names);
    if (name)
        return text_of("%s=%d", name, rank->number);
    name = name_among(entry, size_names);
    if (name)
        return text_of("%s=%d", name, world_size);
    name = name_among(entry, local_rank_names);
    if (name)
        return text_of("%s=%ld", name, strtol(strchr(entry, '=') + 1, NULL, 10) + rank->place);
    return duplicate_text(entry);
}

char **environment_of_rank(const struct rank *rank, int world_size, const char *preload)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **environment = (char **)allocate_zeroed(count + 3, sizeof *environment), **end = environment;
    for (char **entry = environ; *entry; entry++)
        if (!name_among(*entry, suggested))
            *end++ = entry_for(rank, world_size, *entry);
    *end++ = text_of(HOST_VARIABLE "=%d %d", (int)getpid(), rank->place);
    *end = text_of("LD_PRELOAD=%s", preload);
    return environment;
}

void environment_free(char **environment)
{
    for (char **entry = environment; *entry; entry++)
        free(*entry);
    free((void *)environment);
}
