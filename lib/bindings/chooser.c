/* mpiexec preloads this where it cannot see which MPI a program will load: behind a script, through a library, or by
 * dlopen(). The dynamic linker takes a library that is loaded already for any later need of its name, whatever the run
 * paths say. So the stand-ins must come first:
 *
 *   - A program that starts with another MPI's library is started again with that one's stand-ins preloaded, before any
 *     of its code has run.
 *   - Before a program's first dlopen(), all stand-ins are loaded outside the global scope, where their names do not
 *     meet. Fortran's sentinels must be in that scope, since a plug-in has copies of its own, so they are here.
 *
 * LD_AUDIT could do both, but under it a library with many thread-local variables, such as jemalloc, does not load. */
#include "base/compiler.h"
#include "bindings/export.h"
#include "runtime/loader_hook.h"
#include "runtime/other_abis.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

typedef void *opener(const char *path, int flags);

#define PRELOAD "LD_PRELOAD="
#define GIVE_UP(format, ...) (dprintf(STDERR_FILENO, "weft: " format "\n", __VA_ARGS__), _exit(1))

static const char *own_path(void)
{
    static const char anchor;
    Dl_info self;
    dladdr(&anchor, &self);
    return self.dli_fname;
}

static void path_of_stand_in(const char *library, char path[PATH_MAX])
{
    const char *own = own_path();
    snprintf(path, PATH_MAX, "%.*s" STAND_IN_PREFIX "%s", (int)(basename(own) - own), own, library);
}

/* Puts the stand-ins where this library was: after the user's own tools. A space would end a name, so in a folder that
 * has one they go by their file names, and mpiexec has put that folder into LD_LIBRARY_PATH. */
static void replace_in_preloads(const char *old, const struct other_abi *abi, char *replaced)
{
    const char *own = strstr(old, CHOOSER_FILE), *start = own;
    while (start > old + strlen(PRELOAD) && start[-1] != ':' && start[-1] != ' ')
        start--;
    char *end = mempcpy(replaced, old, (size_t)(start - old));
    for (const char *const *library = abi->libraries; *library; library++)
        end += sprintf(end, "%.*s" STAND_IN_PREFIX "%s:", (int)(own - start), start, *library);
    memcpy(end - 1, own + strlen(CHOOSER_FILE), strlen(own + strlen(CHOOSER_FILE)) + 1);
}

static _Noreturn void start_again(const struct other_abi *abi, char **arguments, char **environment)
{
    char **preloads = environment;
    while (*preloads && !(strncmp(*preloads, PRELOAD, strlen(PRELOAD)) == 0 && strstr(*preloads, CHOOSER_FILE)))
        preloads++;
    bool is_started_by_linker = getauxval(AT_BASE) == 0;
    if (!*preloads || is_started_by_linker || strstr(*preloads, "/vgpreload_"))
        GIVE_UP("%s needs %s, and cannot be started again under this tool; give mpiexec the option -abi %s",
                arguments[0], abi->libraries[0], abi->name);

    char replaced[strlen(*preloads) + (size_t)MOST_STAND_INS * PATH_MAX], program[PATH_MAX] = "";
    replace_in_preloads(*preloads, abi, replaced);
    *preloads = replaced;
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        execve(program, arguments, environment);
    GIVE_UP("cannot start %s again: %s; give mpiexec the option -abi %s", arguments[0], strerror(errno), abi->name);
}

/* It runs before the C library's own constructor, which sets `environ`. */
static void choose_at_start(int count UNUSED, char **arguments, char **environment)
{
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        const char *file = basename(object->l_name);
        if (other_abi_of(file))
            start_again(other_abi_of(file), arguments, environment);
        if (is_other_mpi(file))
            GIVE_UP(UNSERVED_ABI_MESSAGE, arguments[0], file);
    }
}

/* Not a constructor by attribute: link-time optimisation merges those into one, which passes no arguments on. */
__attribute__((section(".init_array"), used)) static void (*at_load)(int, char **, char **) = choose_at_start;

static void load_privately(opener *open_library, const char *path)
{
    if (!open_library(path, RTLD_NOW | RTLD_LOCAL))
        GIVE_UP("%s; install Weft whole", dlerror());
}

/* Threads that come here at once each load them all, which the dynamic linker does once. */
static void load_stand_ins(opener *open_library)
{
    if (getauxval(AT_WEFT) && getenv(FACADE_VARIABLE))
        load_privately(open_library, getenv(FACADE_VARIABLE));
    for (const struct other_abi *abi = other_abis; abi < other_abis + OTHER_ABIS; abi++) {
        for (const char *const *library = abi->libraries; *library; library++) {
            char path[PATH_MAX];
            path_of_stand_in(*library, path);
            load_privately(open_library, path);
        }
    }
}

static OUT_OF_LINE opener *prepare_to_open(void)
{
    static _Atomic(opener *) next;
    if (!next) {
        opener *found = (opener *)dlsym(RTLD_NEXT, "dlopen");
        load_stand_ins(found);
        next = found;
    }
    return next;
}

/* A path, or a link such as libmpi.so, would lead past the stand-ins. Only the dynamic linker knows where a link is. */
static OUT_OF_LINE const char *name_to_open(opener *open_library, const char *path)
{
    if (!path || strncmp(basename(path), "libmpi", strlen("libmpi")) != 0)
        return path;
    if (getauxval(AT_WEFT) && strncmp(basename(path), "libmpi_abi.so", strlen("libmpi_abi.so")) == 0)
        return "libmpi_abi.so.1"; /* the facade */
    const char *found = path;
    struct link_map *library = NULL;
    if (!strchr(path, '/') && is_other_mpi(path) && !other_abi_of(path))
        library = open_library(path, RTLD_LAZY | RTLD_LOCAL);
    if (library)
        found = library->l_name;
    char file[PATH_MAX];
    const struct other_abi *abi = strchr(found, '/') && realpath(found, file) ? other_abi_of(basename(file)) : NULL;
    return abi ? abi->libraries[0] : path;
}

/* It ends in a jump, since the C library searches the run path of whoever called it. */
EXPORTED void *dlopen(const char *path, int flags) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
    opener *open_library = prepare_to_open();
    return open_library(name_to_open(open_library, path), flags);
}
