/* The loader is preloaded, and takes over where the C library would call the program's constructors and main(). It
 * starts MPI with mpix_world=endpoints, and gives each endpoint a thread and a copy of the program. */
#include "base/error.h"
#include "base/memory.h"
#include "base/settings.h"
#include "loader/debugger.h"
#include "loader/life.h"
#include "loader/linker_calls.h"
#include "loader/streams.h"
#include "runtime/loader_hook.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define LAST_PROCESS_VARIABLE                                                                                          \
    "WEFT_LAST_PROCESS" /* from mpiexec: the process that takes what is left over, and how many */

enum { UNLIMITED_STACK = 1024 * MIB, DEFAULT_POOL = 8 };

typedef int main_function(int argc, char **argv, char **environment);

static main_function *program_main;

static void note_if_mpi(struct object *needed, void *is_mpi)
{
    const char *name = basename(needed->path);
    *(bool *)is_mpi |= strncmp(name, "libmpi_abi.", strlen("libmpi_abi.")) == 0 ||
                       strncmp(name, "libweft-as-", strlen("libweft-as-")) == 0;
}

/* A shell or a debugger between the launcher and the program passes the loader on, and is itself left alone. */
static bool is_mpi_program(void)
{
    bool is_mpi = false;
    objects_survey();
    for (int index = 0; index < objects_count(); index++)
        object_visit_needed(object_at(index), note_if_mpi, &is_mpi);
    return is_mpi;
}

static void refuse_what_cannot_be_copied(void)
{
    const struct object *program = object_at(0);
    const char *cause = NULL;
    if (program->base == 0)
        cause = "it is linked to a fixed address; rebuild it with Weft's mpicc, or with -fPIE -pie";
    else if (dlsym(RTLD_DEFAULT, "__asan_init") || dlsym(RTLD_DEFAULT, "__tsan_init"))
        cause = "a sanitizer would not know the ranks' copies of it; run it as processes";
    else if (object_around((uintptr_t)malloc) == program)
        cause = "it holds its own malloc, and the ranks must share one; link the allocator as a shared library";
    else if (!getenv("LD_BIND_NOW"))
        cause = "its symbols are not all bound; set LD_BIND_NOW=1 wherever the loader is preloaded";
    if (cause)
        die("%s cannot run as thread ranks: %s", program->path, cause);
    dlerror();
}

static int count_ranks(const char *typed)
{
    char word[8] = "", extra, *end;
    cpu_set_t cpus;
    if (sscanf(typed, "%7s %c", word, &extra) == 1 && strcasecmp(word, "auto") == 0 &&
        sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        return CPU_COUNT(&cpus);
    long count = strtol(typed, &end, 10);
    if (end[strspn(end, " \t")] || count < 1 || count > MAX_FIFOS)
        die(RANKS_VARIABLE "=\"%.100s\" is not valid; it accepts auto or a number from 1 to %d", typed, MAX_FIFOS);
    return (int)count;
}

/* Gives the number of ranks, and leaves an environment that makes no thread ranks of the programs that this one starts.
 */
static int start_mpi(int count)
{
    char *rest = getenv(LAST_PROCESS_VARIABLE), number[16];
    long last_process = rest ? strtol(rest, &rest, 10) : -1, left_over = rest ? strtol(rest, NULL, 10) : 0;
    unsetenv(LAST_PROCESS_VARIABLE);
    unsetenv(RANKS_VARIABLE);
    unsetenv("LD_BIND_NOW");
    snprintf(number, sizeof number, "%d", count);
    if (count > DEFAULT_POOL)
        setenv("WEFT_FIFOS", number, false);

    void *library = dlopen("libmpi_abi.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!library)
        die("cannot find Weft's main library in the program");
#define FIND_CALL(name) mpi.name = (__typeof__(name) *)dlsym(library, #name);
    FOR_EACH_MPI_CALL(FIND_CALL)
    int process;
    mpi.PMPI_Init(NULL, NULL);
    mpi.PMPI_Comm_rank(MPI_COMM_WORLD, &process);
    return process == last_process && left_over > 0 && left_over < count ? (int)left_over : count;
}

static void create_endpoints(struct rank ranks[], int count)
{
    MPIX_Endpoint endpoints[MAX_FIFOS];
    MPI_Info info;
    mpi.PMPI_Info_create(&info);
    mpi.PMPI_Info_set(info, "mpix_world", "endpoints");
    mpi.PMPIX_Create_endpoints(count, info, endpoints);
    mpi.PMPI_Info_free(&info);
    for (int place = 0; place < count; place++)
        ranks[place].endpoint = endpoints[place];
}

static char **duplicate_words(char **words, bool with_text)
{
    size_t count = 0;
    while (words[count])
        count++;
    char **copy = (char **)allocate_zeroed(count + 1, sizeof *copy);
    for (size_t i = 0; i < count; i++)
        copy[i] = with_text ? duplicate_text(words[i]) : words[i];
    return copy;
}

static void *run_rank(void *state)
{
    struct rank *rank = state;
    rank_enter(rank);
    char ***environment = (char ***)rank_version_of(rank, (void *)&environ);
    copies_construct(&rank->copies, rank->argc, rank->argv, *environment);
    exit(((main_function *)rank_version_of(rank, (void *)program_main))(rank->argc, rank->argv, *environment));
}

static int run_first_rank(int argc, char **argv, char **environment)
{
    exit(program_main(argc, argv, environment));
}

static void start_thread(struct rank *rank)
{
    struct rlimit stack;
    pthread_attr_t attributes;
    pthread_t thread;
    getrlimit(RLIMIT_STACK, &stack);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack.rlim_cur == RLIM_INFINITY ? UNLIMITED_STACK : stack.rlim_cur);
    pthread_attr_setguardsize(&attributes, MIB); /* as below a process's stack */
    int error = pthread_create(&thread, &attributes, run_rank, rank);
    if (error)
        die("cannot start a rank's thread: %s; check ulimit -s, -u and -v", strerror(error));
    pthread_attr_destroy(&attributes);
}

static void preloaded_become_private(void)
{
    char *list = duplicate_text(getenv("LD_PRELOAD") ? getenv("LD_PRELOAD") : ""), *rest = list;
    for (const char *name; (name = strsep(&rest, ": "));)
        if (*name && object_named(name))
            objects_make_private(object_named(name));
    free(list);
}

static void start_ranks(const char *asked, int argc, char **argv)
{
    refuse_what_cannot_be_copied();
    int count = count_ranks(asked);
    objects_make_private(object_at(0));
    preloaded_become_private();
    count = start_mpi(count);
    struct rank *ranks = allocate_zeroed((size_t)count, sizeof *ranks);
    create_endpoints(ranks, count);
    ranks[0].copies.are_originals = true;
    for (struct rank *rank = ranks; rank < ranks + count; rank++) {
        if (rank != ranks) {
            copies_add(&rank->copies, object_at(0), linker_redirections);
            *(char ***)rank_version_of(rank, (void *)&environ) = duplicate_words(environ, false);
        }
        rank->argc = argc;
        rank->argv = duplicate_words(argv, true);
        streams_open(rank);
    }
    debugger_notify();
    life_begin(ranks, count);
    for (int place = 1; place < count; place++)
        start_thread(&ranks[place]);
    rank_enter(&ranks[0]);
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
EXPORTED int __libc_start_main(main_function *entry, int argc, char **argv, void *init, void *fini, void *linker_fini,
                               void *stack_end);
int __libc_start_main(main_function *entry, int argc, char **argv, void *init, void *fini, void *linker_fini,
                      void *stack_end)
{
    const char *asked = getenv(RANKS_VARIABLE);
    if (asked && is_mpi_program()) {
        program_main = entry;
        entry = run_first_rank;
        start_ranks(asked, argc, argv);
    }
    return REAL(__libc_start_main)(entry, argc, argv, init, fini, linker_fini, stack_end);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
