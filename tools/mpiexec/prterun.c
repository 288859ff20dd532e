#include "prterun.h"

#include "base/launch_protocol.h"
#include "base/text.h"
#include "description.h"
#include "program.h"
#include "proxy.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_SPARE_SLOTS = 64 * 1024 };

static const char *demanded_name(void)
{
    static char *name;
    if (!name)
        name = duplicate_text(getenv("WEFT_LAUNCHER") ? getenv("WEFT_LAUNCHER") : "");
    return text_trim(name);
}

bool prterun_is_demanded(void)
{
    return *demanded_name() && !is_one_of(demanded_name(), "none");
}

const char *prterun_path(void)
{
    static char *path;
    const struct part anywhere = {0};
    if (!path && prterun_is_demanded()) {
        path = program_find(&anywhere, demanded_name());
        if (!path)
            refuse("WEFT_LAUNCHER is \"%s\", which is no program", demanded_name());
    }
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    char *installed = cache && *cache ? text_format("%s/weft/openmpi/bin/prterun", cache)
                                      : text_format("%s/.cache/weft/openmpi/bin/prterun", home ? home : "");
    const char *names[] = {"prterun", installed, "mpirun.openmpi"};
    for (size_t i = 0; i < LENGTH_OF(names) && !path; i++)
        path = program_find(&anywhere, names[i]);
    free(installed);
    if (!path)
        refuse("found no launcher for other hosts. Put prterun (in conda-forge's openmpi) on PATH, name it in "
               "WEFT_LAUNCHER, or install Debian's openmpi-bin");
    return path;
}

/* A line for each process, and then for each slot that is left, which spawns may use. */
static void list_hosts(const struct job *job, FILE *list)
{
    for (int i = 0; i < job->process_count; i++)
        fprintf(list, "%s\n", job->hosts[job->processes[i].host].name);
    for (const struct host *host = job->hosts; host < job->hosts + job->host_count; host++) {
        int spare = job->process_count > 0 ? MIN(host->slots - host->processes, MOST_SPARE_SLOTS) : 1;
        for (int i = 0; i < spare; i++)
            fprintf(list, "%s\n", host->name);
    }
}

static void add_input_option(const struct job *job, struct words *command)
{
    int taker = 0;
    while (taker < job->process_count && !process_takes_input(&job->processes[taker]))
        taker++;
    words_add(command, "--stdin");
    if (taker == job->process_count)
        words_add(command, "none");
    else
        words_add_format(command, "%d", taker);
}

/* Every flag means the same to both launchers. */
struct words prterun_command(struct job *job, char *secret)
{
    int list = memfd_create("hosts", MFD_CLOEXEC);
    FILE *file = list >= 0 ? fdopen(list, "w") : NULL;
    if (!file)
        refuse("cannot write the list of hosts: %s", strerror(errno));
    list_hosts(job, file);
    fflush(file);

    struct words command = {0}, exports = {0};
    words_add(&command, prterun_path());
    words_add_all(&command, (char *[]){"--map-by", "seq:OVERSUBSCRIBE", "--bind-to", "none", "--hostfile", NULL});
    words_add_format(&command, "/proc/%d/fd/%d", getpid(), list);
    if (geteuid() == 0)
        words_add(&command, "--allow-run-as-root");
    add_input_option(job, &command);
    words_add_all(&command, job->prterun_options.items);

    description_export(job, secret, &exports);
    /* Left unset, this would have the other hosts load the UCX and PMIx in prterun's own lib folder. */
    words_add_format(&exports, "LD_LIBRARY_PATH=%s", getenv("LD_LIBRARY_PATH") ? getenv("LD_LIBRARY_PATH") : "");
    for (size_t i = 0; i < exports.count; i++)
        words_add_all(&command, (char *[]){"-x", exports.items[i], NULL});
    words_clear(&exports);
    words_add(&command, "-n");
    words_add_format(&command, "%d", job->process_count > 0 ? job->process_count : job->host_count);
    words_add_format(&command, "%s/mpiexec", own_folder());
    words_add(&command, job->process_count > 0 ? PROXY_OPTION : COUNT_OPTION);
    return command;
}

struct words prterun_environment(void)
{
    static const char forwarded[] =
        "SIGUSR1,SIGUSR2,SIGALRM,SIGURG,SIGXCPU,SIGTSTP,SIGCONT,SIGVTALRM,SIGPROF,SIGXFSZ,SIGSYS";
    struct words variables = {0};
    for (char **own = environ; *own; own++)
        if (!is_launchers_variable(*own) || starts_with(*own, "OMPI_MCA_plm") || starts_with(*own, PROXY_VARIABLE "_"))
            words_add(&variables, *own);
    variables_remove(&variables, "WEFT_RANKS_PER_PROCESS="); /* which programs that the job spawns would inherit */
    variables_set(&variables, "PRTE_MCA_ess_base_forward_signals", forwarded);
    variables_set(&variables, "OMPI_MCA_ess_base_forward_signals", forwarded);
    /* Within a step of Slurm's, as in a spawn, the step of prterun's daemons would wait for that one's cores. */
    if (getenv("SLURM_STEP_ID"))
        variables_set(&variables, "SLURM_OVERLAP", "1");
    /* PRRTE 3.0's daemons start processes from a pool of threads. If one ends before its thread has reported the
     * start, the report marks it as running again, and the job never ends. */
    if (!getenv("PRTE_MCA_odls_base_max_threads"))
        variables_set(&variables, "PRTE_MCA_odls_base_max_threads", "0");
    return variables;
}
