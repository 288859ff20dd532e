#include "runtime/loader_hook.h"

#include "base/error.h"
#include "base/rank_host.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static bool asks_for_ranks(void)
{
    const char *value = secure_getenv(RANKS_VARIABLE);
    value = value ? value + strspn(value, " \t") : "";
    return *value && (*value != '1' || value[1 + strspn(value + 1, " \t")]);
}

static void prepend(const char *variable, const char *item, int length)
{
    char *list;
    const char *rest = getenv(variable);
    if (asprintf(&list, "%.*s%s%s", length, item, rest && *rest ? ":" : "", rest ? rest : "") < 0)
        die("there is no memory to set %s", variable);
    setenv(variable, list, true);
    free(list);
}

/* Starts the program again, with the loader preloaded. A library that the program opens while it runs is not yet in the
 * global scope here, and must not do that. */
static void bring_in_loader(int argc, char **argv)
{
    static const char anchor;
    Dl_info self;
    char *path;
    (void)argc;
    if (!asks_for_ranks() || ranks_are_hosted() || dlopen(LOADER_FILE, RTLD_NOW | RTLD_NOLOAD) ||
        !dlsym(dlopen(NULL, RTLD_NOW), "PMPIX_Attach_endpoint"))
        return;
    dladdr(&anchor, &self);
    int folder_length = (int)(strrchr(self.dli_fname, '/') - self.dli_fname);
    if (asprintf(&path, "%.*s/weft/" LOADER_FILE, folder_length, self.dli_fname) < 0 || access(path, R_OK) != 0)
        die(RANKS_VARIABLE " needs weft/" LOADER_FILE " beside %s", self.dli_fname);
    bool is_split = strchr(path, ' '); /* by LD_PRELOAD */
    if (is_split)
        prepend("LD_LIBRARY_PATH", path, folder_length + (int)strlen("/weft"));
    prepend("LD_PRELOAD", is_split ? LOADER_FILE : path, PATH_MAX);
    execv((const char *)getauxval(AT_EXECFN), argv);
    die("cannot start the program again with the loader of thread ranks: %s", strerror(errno));
}

/* Not a constructor by attribute: link-time optimisation merges those into one, which passes no arguments on. */
__attribute__((section(".init_array"), used)) static void (*at_load)(int, char **) = bring_in_loader;

/* A process may leave MPI to a program that it runs, but a thread rank cannot. Only its host knows whether it has. */
static void tell_host_of_this_program(void)
{
    const char *rank = getenv(HOST_VARIABLE);
    int host, place;
    if (rank && sscanf(rank, "%d %d", &host, &place) == 2 && host > 1)
        sigqueue(host, SIGURG, (union sigval){.sival_int = place});
    unsetenv(HOST_VARIABLE);
}

int check_loader_was_not_missed(void)
{
    if (getauxval(AT_WEFT) && !ranks_are_hosted())
        return fail(MPI_ERR_OTHER, "this thread rank has opened a second copy of the MPI library; open it with dlopen "
                                   "by the name libmpi_abi.so.1, or run the program as processes");
    tell_host_of_this_program();
    if (!asks_for_ranks())
        return MPI_SUCCESS;
    return fail(
        MPI_ERR_OTHER,
        RANKS_VARIABLE
        " is set, but the program loaded MPI after it had begun; start it with mpiexec and " INTERPRETERS_VARIABLE
        "=%.100s, or run it as processes",
        program_invocation_short_name);
}
