/* The options that say where processes run: hosts, mapping and binding. */
#include "option_values.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

static void read_hosts(struct reading *reading, const char *text, bool is_cycled)
{
    char *problem = hosts_parse_option(text, &reading->part->hosts);
    if (problem)
        refuse("cannot read %s \"%.200s\": %s", reading->typed, text, problem);
    reading->part->hosts.is_cycled |= is_cycled;
}

void take_hosts(struct reading *reading, char *values[])
{
    read_hosts(reading, values[0], false);
}

/* A script that names its hosts in Hydra's way counts on Hydra's default. */
static void forward_all_variables(struct reading *reading)
{
    if (reading->inheritance == INHERIT_USUAL)
        reading->inheritance = INHERIT_ALL;
}

void take_cycled_hosts(struct reading *reading, char *values[])
{
    forward_all_variables(reading);
    read_hosts(reading, values[0], true);
}

static void read_file(const char *kind, const char *path, char *(*parse)(const char *, struct host_list *),
                      struct host_list *list)
{
    const char *problem = NULL;
    char *text = read_text_file(path, &problem);
    if (text)
        problem = parse(text, list);
    if (problem)
        refuse("cannot read the %s file \"%.200s\": %s", kind, path, problem);
    free(text);
}

void take_host_file(struct reading *reading, char *values[])
{
    read_file("host", values[0], hosts_parse_file, &reading->host_file);
    reading->host_file.slots_by_core = true;
}

void take_cycled_host_file(struct reading *reading, char *values[])
{
    forward_all_variables(reading);
    read_file("host", values[0], hosts_parse_file, &reading->host_file);
    reading->host_file.is_cycled = true;
}

void take_rank_file(struct reading *reading, char *values[])
{
    host_list_clear(&reading->job->rank_file);
    read_file("rank", values[0], hosts_parse_rank_file, &reading->job->rank_file);
}

void take_ranks_per_host(struct reading *reading, char *values[])
{
    reading->job->ranks_per_host = count_or_refuse(reading->typed, values[0], MOST_RANKS);
}

/* PRRTE 3 and Open MPI 4 each read their own variable. */
static void use_remote_shell(const char *command)
{
    setenv("PRTE_MCA_plm_ssh_agent", command, true);
    setenv("OMPI_MCA_plm_rsh_agent", command, true);
}

void take_remote_shell_kind(struct reading *reading, char *values[])
{
    if (is_one_of(values[0], "ssh rsh")) {
        setenv("PRTE_MCA_plm", "ssh", true);
        setenv("OMPI_MCA_plm", "rsh", true);
        if (!getenv("PRTE_MCA_plm_ssh_agent"))
            use_remote_shell(values[0]);
    } else if (is_one_of(values[0], "fork")) {
        reading->job->is_all_on_this_host = true;
    } else if (!is_one_of(values[0], "slurm lsf sge pbs pbsdsh ll")) {
        refuse_value(reading, values[0], "ssh, rsh, fork, slurm, lsf, sge or pbs");
    }
}

void take_remote_shell(struct reading *reading UNUSED, char *values[])
{
    use_remote_shell(values[0]);
}

void take_remote_shell_options(struct reading *reading UNUSED, char *values[])
{
    setenv("PRTE_MCA_plm_ssh_args", values[0], true);
    setenv("OMPI_MCA_plm_rsh_args", values[0], true);
}

void take_device(struct reading *reading, char *values[])
{
    variables_set(&reading->variables, "UCX_NET_DEVICES", "%s", values[0]);
}

void take_prterun_setting(struct reading *reading, char *values[])
{
    take_mca(reading, values);
    char *name = text_format("PRTE_MCA_%s", values[0]);
    setenv(name, values[1], true);
    free(name);
}

void take_prterun_option(struct reading *reading, char *values[])
{
    words_add_format(&reading->job->prterun_options, "--%s", reading->typed + strspn(reading->typed, "-"));
    words_add(&reading->job->prterun_options, values[0]);
}

static bool parse_object(const char *name, struct unit *unit)
{
    static const struct {
        const char *names;
        hwloc_obj_type_t type;
    } objects[] = {{"hwthread hwthreads pu thread cpu rr", HWLOC_OBJ_PU},
                   {"core cores", HWLOC_OBJ_CORE},
                   {"l1cache l1dcache l1ucache cache1", HWLOC_OBJ_L1CACHE},
                   {"l2cache l2dcache l2ucache cache2", HWLOC_OBJ_L2CACHE},
                   {"l3cache l3dcache l3ucache cache3 cache", HWLOC_OBJ_L3CACHE},
                   {"numa numanode", HWLOC_OBJ_NUMANODE},
                   {"package socket sock sockets", HWLOC_OBJ_PACKAGE},
                   {"none node board machine", HWLOC_OBJ_MACHINE}};
    for (size_t i = 0; i < LENGTH_OF(objects); i++) {
        if (is_one_of(name, objects[i].names)) {
            *unit = (struct unit){objects[i].type, 1};
            return true;
        }
    }
    return false;
}

#define OBJECTS "hwthread, core, l1cache, l2cache, l3cache, numa or package"

void take_bind_to(struct reading *reading, char *values[])
{
    struct job *job = reading->job;
    struct words words = words_split(values[0], ":, ");
    if (words.count > 1 && is_one_of(words.items[0], "user")) {
        job->user_cpus = strchr(values[0], ':');
        if (!job->user_cpus || job->user_cpus[strspn(job->user_cpus, ":0123456789+,-")])
            refuse_value(reading, values[0], "a list of processors for each process, as in user:0+1,2+3");
        job->user_cpus++;
        job->binding.grain.count = 0;
    } else if (words.count > 0 && is_one_of(words.items[0], "cpu-list cpulist")) {
        job->binding.grain = (struct unit){HWLOC_OBJ_CORE, 1};
    } else if (words.count == 0 || !parse_object(words.items[0], &job->binding.grain)) {
        refuse_value(reading, values[0], "none, user:LIST, " OBJECTS);
    }
    for (size_t i = 1; i < words.count && !job->user_cpus; i++) {
        const char *word = words.items[i];
        if (isdigit((unsigned char)*word))
            job->binding.grain.count = count_or_refuse(reading->typed, word, MOST_RANKS);
        else if (is_one_of(word, "report"))
            job->binding.is_reported = true;
        else if (!is_one_of(word, "overload-allowed overload no-overload if-supported ordered"))
            refuse("%s has \"%.100s\"; after the colon it accepts a count, report, overload-allowed or if-supported",
                   reading->typed, word);
    }
    words_clear(&words);
}

static void take_qualifier(struct reading *reading, char *word)
{
    struct job *job = reading->job;
    char *value = word;
    const char *key = strsep(&value, "=");
    if (value && is_one_of(key, "pe"))
        job->binding.cores_each = count_or_refuse("PE", value, MOST_RANKS);
    else if (value && is_one_of(key, "pe-list"))
        job->cpu_list = duplicate_text(value);
    else if (value && is_one_of(key, "file") && reading->is_sequential)
        take_cycled_host_file(reading, &value);
    else if (value && is_one_of(key, "file"))
        take_rank_file(reading, &value);
    else if (is_one_of(key, "oversubscribe nooversubscribe"))
        job->refuses_crowding = is_one_of(key, "nooversubscribe");
    else if (is_one_of(key, "hwtcpus corecpus"))
        job->binding.counts_hardware_threads = is_one_of(key, "hwtcpus");
    else if (is_one_of(key, "nolocal"))
        job->avoids_this_host = true;
    else if (is_one_of(key, "span"))
        job->deals_by_host = true;
    else if (is_one_of(key, "display"))
        job->shows_plan = true;
    else if (isdigit((unsigned char)*key) && job->binding.domain.count)
        job->binding.domain.count = count_or_refuse(reading->typed, key, MOST_RANKS);
    else if (!is_one_of(key, "inherit noinherit ordered"))
        refuse("%s has \"%.100s\"; after a colon it accepts PE=CORES, PE-LIST=LIST, HWTCPUS, NOLOCAL, SPAN, "
               "OVERSUBSCRIBE and NOOVERSUBSCRIBE",
               reading->typed, key);
}

/* Commas part qualifiers as colons do, except within a list of cores or a file's name. */
static void take_qualifiers(struct reading *reading, char *text)
{
    while (text) {
        bool has_commas =
            strncasecmp(text, "pe-list=", strlen("pe-list=")) == 0 || strncasecmp(text, "file=", strlen("file=")) == 0;
        char *word = text_trim(strsep(&text, has_commas ? ":" : ":,"));
        if (*word)
            take_qualifier(reading, word);
    }
}

/* COUNT:WHAT. Gives what follows. */
static char *take_per_domain(struct reading *reading, char *text)
{
    const char *count_text = text ? strsep(&text, ":") : "", *name = text ? strsep(&text, ":,") : "";
    int count = count_or_refuse("the count of ppr", count_text, MOST_RANKS);
    struct unit domain;
    if (!parse_object(name, &domain))
        refuse("ppr has \"%.100s\"; it accepts node, " OBJECTS, name);
    if (domain.type == HWLOC_OBJ_MACHINE) {
        reading->job->ranks_per_host = count;
    } else {
        reading->job->binding.domain = domain;
        reading->job->binding.per_domain = count;
    }
    return text;
}

void take_map_by(struct reading *reading, char *values[])
{
    char *text = duplicate_text(values[0]), *rest = text;
    bool is_qualifier = strcspn(text, "=") < strcspn(text, ":");
    const char *name = is_qualifier ? "" : text_trim(strsep(&rest, ":"));
    if (is_one_of(name, "ppr"))
        rest = take_per_domain(reading, rest);
    else if (is_one_of(name, "node"))
        reading->job->deals_by_host = true;
    else if (is_one_of(name, "seq"))
        reading->is_sequential = true;
    else if (*name && !is_one_of(name, "slot rankfile none board") &&
             !parse_object(name, &reading->job->binding.domain))
        refuse_value(reading, values[0], "slot, node, seq, rankfile, ppr:COUNT:WHAT, " OBJECTS);
    reading->has_mapping |= *name != '\0';
    take_qualifiers(reading, rest);
    if (is_one_of(name, "rankfile") && reading->job->rank_file.count == 0)
        refuse_value(reading, values[0], "rankfile:file=FILE");
    free(text);
}

void take_rank_by(struct reading *reading, char *values[])
{
    struct unit unit;
    char *qualifier = values[0];
    const char *name = strsep(&qualifier, ":");
    if (is_one_of(name, "node span"))
        reading->job->deals_by_host = true;
    else if (is_one_of(name, "slot core hwthread fill") || (qualifier && is_one_of(qualifier, "fill")))
        reading->job->binding.ranks_in_blocks = true;
    else if (!parse_object(name, &unit))
        refuse_value(reading, name, "slot, node, fill, span, " OBJECTS);
}

void take_cores_each(struct reading *reading, char *values[])
{
    reading->job->binding.cores_each = count_or_refuse(reading->typed, values[0], MOST_RANKS);
}

void take_per_package(struct reading *reading, char *values[])
{
    reading->job->binding.per_domain = count_or_refuse(reading->typed, values[0], MOST_RANKS);
    reading->job->binding.domain = (struct unit){HWLOC_OBJ_PACKAGE, 1};
}

void take_pattern(struct reading *reading, char *values[])
{
    take_qualifiers(reading, take_per_domain(reading, values[0]));
}

void take_pinning(struct reading *reading, char *values[])
{
    if (is_one_of(values[0], "0 no off disable false"))
        reading->job->binding.grain = (struct unit){HWLOC_OBJ_MACHINE, 1};
}

/* Such as [3,c]: a hexadecimal mask for each process of a host. */
static void take_masks(struct reading *reading, const char *text)
{
    size_t bytes;
    FILE *list = open_text(&reading->job->user_cpus, &bytes);
    struct words masks = words_split(text, "[], ");
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    for (size_t i = 0; i < masks.count; i++) {
        if (hwloc_bitmap_taskset_sscanf(cpus, masks.items[i]) != 0 || hwloc_bitmap_weight(cpus) < 1)
            refuse_value(reading, text, "hexadecimal masks, as in [3,c]");
        for (int cpu = hwloc_bitmap_first(cpus); cpu >= 0; cpu = hwloc_bitmap_next(cpus, cpu))
            fprintf(list, "%d%c", cpu, cpu == hwloc_bitmap_last(cpus) ? ',' : '+');
    }
    if (masks.count == 0)
        refuse_value(reading, text, "hexadecimal masks, as in [3,c]");
    fclose(list);
    hwloc_bitmap_free(cpus);
    words_clear(&masks);
}

/* The layout, behind a colon, is always compact. Equal shares serve for auto and omp. */
void take_pin_domain(struct reading *reading, char *values[])
{
    char *layout = values[0];
    const char *size = strsep(&layout, ":");
    struct binding *binding = &reading->job->binding;
    if (*size == '[')
        take_masks(reading, size);
    else if (isdigit((unsigned char)*size))
        binding->grain = (struct unit){HWLOC_OBJ_PU, count_or_refuse(reading->typed, size, MOST_RANKS)};
    else if (!is_one_of(size, "auto omp") && !parse_object(size, &binding->grain))
        refuse_value(reading, size, "auto, omp, a count, [MASK,...], node, " OBJECTS);
    reading->has_pin_domain = true;
}

/* Such as allcores:map=scatter. */
static void take_pin_set(struct reading *reading, char *text)
{
    struct binding *binding = &reading->job->binding;
    const char *set = strsep(&text, ":");
    if (!is_one_of(set, "all allcores"))
        refuse_value(reading, set, "all, allcores, or processors as in 0,4-7");
    binding->grain = (struct unit){is_one_of(set, "all") ? HWLOC_OBJ_PU : HWLOC_OBJ_CORE, 1};
    if (text && is_one_of(text, "map=scatter map=spread"))
        binding->domain = (struct unit){HWLOC_OBJ_PACKAGE, 1};
    else if (text && !is_one_of(text, "map=bunch"))
        refuse_value(reading, text, "map=bunch, map=scatter or map=spread after the colon");
}

/* Such as 0,4-7: one processor for each process of a host. Intel's launcher ignores it beside a domain. */
void take_pin_list(struct reading *reading, char *values[])
{
    enum { MOST_CPUS = 8192 };
    if (reading->has_pin_domain)
        return;
    if (starts_with(values[0], "all")) {
        take_pin_set(reading, values[0]);
        return;
    }
    size_t bytes;
    FILE *list = open_text(&reading->job->user_cpus, &bytes);
    char *text = duplicate_text(values[0]);
    for (char *rest = text; rest;) {
        char *end = strsep(&rest, ",");
        const char *start = strsep(&end, "-");
        int first, last;
        if (!parse_number(start, MOST_CPUS, &first) || !parse_number(end ? end : start, MOST_CPUS, &last) ||
            last < first)
            refuse_value(reading, values[0], "all, allcores, or processors as in 0,4-7");
        for (int cpu = first; cpu <= last; cpu++)
            fprintf(list, "%d,", cpu);
    }
    free(text);
    fclose(list);
}

void take_intel_binding(struct reading *reading, char *values[])
{
    if (!strchr(values[0], '=')) {
        take_bind_to(reading, values);
        return;
    }
    for (char *rest = values[0]; rest;) {
        char *value = strsep(&rest, ";");
        const char *key = text_trim(strsep(&value, "="));
        if (value && is_one_of(key, "pin"))
            take_pinning(reading, &value);
        else if (value && is_one_of(key, "domain"))
            take_pin_domain(reading, &value);
        else if (value && is_one_of(key, "map"))
            take_pin_list(reading, &value);
        else if (value && is_one_of(key, "cell") && !reading->has_pin_domain)
            take_bind_to(reading, &(char *){is_one_of(value, "unit") ? "hwthread" : value});
        else if (*key && !is_one_of(key, "cell"))
            refuse_value(reading, key, "pin, domain, map and cell");
    }
}

void take_cpu_list(struct reading *reading, char *values[])
{
    reading->job->cpu_list = values[0];
}

void take_memory_policy(struct reading *reading, char *values[])
{
    struct binding *binding = &reading->job->binding;
    char *node = values[0];
    const char *name = strsep(&node, ":");
    if (is_one_of(name, "bind") && node)
        binding->memory_policy = HWLOC_MEMBIND_BIND;
    else if (is_one_of(name, "interleave"))
        binding->memory_policy = HWLOC_MEMBIND_INTERLEAVE;
    else if (!is_one_of(name, "none firsttouch"))
        refuse_value(reading, name, "none, firsttouch, bind:NODE or interleave[:NODE]");
    if (node && !parse_number(node, MOST_RANKS, &binding->memory_node))
        refuse_value(reading, node, "the number of one NUMA node after the colon");
}

void take_mca(struct reading *reading, char *values[])
{
    static const struct {
        const char *names;
        option_action *take;
    } obeyed[] = {{"plm_rsh_agent plm_ssh_agent orte_rsh_agent", take_remote_shell},
                  {"plm_rsh_args plm_ssh_args", take_remote_shell_options},
                  {"hwloc_base_binding_policy hwloc_default_binding_policy", take_bind_to},
                  {"rmaps_base_mapping_policy rmaps_default_mapping_policy", take_map_by},
                  {"orte_default_hostfile prte_default_hostfile", take_host_file},
                  {"rmaps_rank_file_path orte_rankfile", take_rank_file}};
    for (size_t i = 0; i < LENGTH_OF(obeyed); i++)
        if (is_one_of(values[0], obeyed[i].names))
            obeyed[i].take(reading, values + 1);
    if (is_one_of(values[0], "rmaps") && is_one_of(values[1], "seq"))
        reading->is_sequential = true;
    if (is_one_of(values[0], "mca_base_env_list")) {
        struct words exports = words_split(values[1], ";");
        for (size_t i = 0; i < exports.count; i++)
            take_export(reading, &exports.items[i]);
        words_clear(&exports);
    }
}
