#include "environment.h"

#include "base/launch_protocol.h"
#include "runtime/loader_hook.h"
#include "runtime/other_abis.h"

#include <string.h>
#include <unistd.h>

static bool is_listed(const char *variable, const char *const starts[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (starts_with(variable, starts[i]))
            return true;
    return false;
}

static bool is_forwarded(const struct part *part, const char *variable)
{
    static const char *const usual[] = {"WEFT_", "OMP_", "GOMP_", "UCX_", "LD_LIBRARY_PATH="};
    static const char *const of_this_host[] = {"HOSTNAME=", "HOST=",   "DISPLAY=", "SSH_",    "XDG_",
                                               "SLURM_",    "SLURMD_", "PBS_",     "TMPDIR=", "PRTE_"};
    if (is_launchers_variable(variable) || part->inheritance == INHERIT_NONE)
        return false;
    if (part->inheritance == INHERIT_ALL)
        return !is_listed(variable, of_this_host, LENGTH_OF(of_this_host));
    return is_listed(variable, usual, LENGTH_OF(usual));
}

void environment_forward(struct part *part)
{
    struct words variables = {0};
    for (char **own = environ; *own; own++)
        if (is_forwarded(part, *own))
            words_add(&variables, *own);
    words_add_all(&variables, part->variables.items);
    words_clear(&part->variables);
    part->variables = variables;
}

static void remove_variable(struct words *variables, const char *name)
{
    size_t length = strcspn(name, "*");
    char *start = text_format("%.*s%s", (int)length, name, name[length] ? "" : "=");
    variables_remove(variables, start);
    free(start);
}

struct words environment_of_part(const struct part *part, bool keeps_launcher)
{
    struct words variables = {0};
    for (char **own = environ; *own; own++) {
        bool is_kept = is_launchers_variable(*own) ? keeps_launcher : part->inheritance != INHERIT_NONE;
        if (is_kept)
            words_add(&variables, *own);
    }
    for (size_t i = 0; i < part->variables.count; i++) {
        const char *item = part->variables.items[i];
        if (strchr(item, '='))
            variables_put(&variables, item);
        else
            remove_variable(&variables, item);
    }
    return variables;
}

void environment_add_rank(const struct process *process, struct words *variables)
{
    const struct job *job = process->job;
    const struct {
        const char *names;
        int value;
    } numbers[] = {
        {"WEFT_RANK OMPI_COMM_WORLD_RANK PMI_RANK", process->first_rank},
        {"WEFT_SIZE OMPI_COMM_WORLD_SIZE PMI_SIZE", job->rank_count},
        {"WEFT_LOCAL_RANK OMPI_COMM_WORLD_LOCAL_RANK OMPI_COMM_WORLD_NODE_RANK MPI_LOCALRANKID",
         process->first_local_rank},
        {"WEFT_LOCAL_SIZE OMPI_COMM_WORLD_LOCAL_SIZE MPI_LOCALNRANKS", job->hosts[process->host].ranks},
        {PART_VARIABLE, process->part},
    };
    for (size_t row = 0; row < LENGTH_OF(numbers); row++) {
        struct words names = words_split(numbers[row].names, " ");
        for (size_t i = 0; i < names.count; i++)
            variables_set(variables, names.items[i], "%d", numbers[row].value);
        words_clear(&names);
    }
    variables_set(variables, JOB_VARIABLE, "%s", job->name);
}

static void prepend(struct words *variables, const char *name, const char *item)
{
    const char *rest = variables_get(variables, name);
    if (rest && *rest)
        variables_set(variables, name, "%s:%s", item, rest);
    else
        variables_set(variables, name, "%s", item);
}

static void append(struct words *variables, const char *name, const char *item)
{
    const char *rest = variables_get(variables, name);
    if (rest && *rest)
        variables_set(variables, name, "%s:%s", rest, item);
    else
        variables_set(variables, name, "%s", item);
}

/* A preloaded library beats a program's run path. It comes after the user's own, which may take MPI's calls first. A
 * space would end its name, so then the folder is searched. */
static void preload(struct words *variables, const char *folder, const char *file)
{
    char *path = text_format("%s/%s", folder, file);
    if (access(path, R_OK) != 0)
        refuse("this Weft lacks %s; the libraries for other ABIs are built only where there is Python", path);
    bool has_space = strchr(folder, ' ');
    const char *searched = variables_get(variables, "LD_LIBRARY_PATH");
    if (has_space && !(searched && starts_with(searched, folder)))
        prepend(variables, "LD_LIBRARY_PATH", folder);
    append(variables, "LD_PRELOAD", has_space ? file : path);
    free(path);
}

static void preload_stand_ins(struct words *variables, const char *folder, const struct other_abi *abi)
{
    for (const char *const *library = abi->libraries; *library; library++) {
        char *file = text_format(STAND_IN_PREFIX "%s", *library);
        preload(variables, folder, file);
        free(file);
    }
}

/* A Weft that was built without Python has none. */
static void preload_chooser(struct words *variables, const char *folder)
{
    char *path = text_format("%s/" CHOOSER_FILE, folder);
    if (access(path, R_OK) == 0)
        preload(variables, folder, CHOOSER_FILE);
    free(path);
}

static bool asks_for_threads(const struct words *variables)
{
    const char *value = variables_get(variables, RANKS_VARIABLE);
    int count;
    return value && value[strspn(value, " \t")] && !(parse_number(value, 1, &count) && count == 1);
}

void environment_add_preloads(const struct part *part, int ranks, struct words *variables)
{
    const char *bin = own_folder();
    char *folder = text_format("%.*s/lib/weft", (int)(strrchr(bin, '/') - bin), bin);
    if (part->abi == ABI_MPICH)
        preload_stand_ins(variables, folder, &other_abis[OTHER_MPICH]);
    else if (part->abi == ABI_OPENMPI)
        preload_stand_ins(variables, folder, &other_abis[OTHER_OPENMPI]);
    else if (part->abi == ABI_UNKNOWN)
        preload_chooser(variables, folder);
    if (part->threads > 1)
        variables_set(variables, RANKS_VARIABLE, "%d", ranks);
    else if (part->threads == 1)
        remove_variable(variables, RANKS_VARIABLE);
    if (part->threads > 1 || asks_for_threads(variables))
        preload(variables, folder, LOADER_FILE);
    free(folder);
}
