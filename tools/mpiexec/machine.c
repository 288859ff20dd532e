#include "machine.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Numbers count the cores that are in the topology, from 0, as Open MPI's do. */
static void add_cores(hwloc_topology_t topology, hwloc_const_cpuset_t within, hwloc_obj_type_t type, const char *list,
                      hwloc_bitmap_t cpus)
{
    int count = hwloc_get_nbobjs_inside_cpuset_by_type(topology, within, type);
    struct words ranges = words_split(list, ",");
    for (size_t i = 0; i < ranges.count; i++) {
        char *last_text = ranges.items[i];
        const char *first_text = strsep(&last_text, "-");
        int first = 0, last = count - 1;
        bool is_valid = strcmp(first_text, "*") == 0 ||
                        (parse_number(first_text, count - 1, &first) &&
                         parse_number(last_text ? last_text : first_text, count - 1, &last) && first <= last);
        if (!is_valid)
            refuse("\"%.100s\" is no list of cores here; %s has 0 to %d there for this job", list, own_host_name(),
                   count - 1);
        for (int core = first; core <= last; core++)
            hwloc_bitmap_or(cpus, cpus,
                            hwloc_get_obj_inside_cpuset_by_type(topology, within, type, (unsigned)core)->cpuset);
    }
    words_clear(&ranges);
}

static void add_slot(const struct job *job, hwloc_topology_t topology, char *slot, hwloc_bitmap_t cpus)
{
    hwloc_const_cpuset_t within = hwloc_get_root_obj(topology)->cpuset;
    char *cores = strchr(slot, ':');
    if (!cores) {
        add_cores(topology, within, machine_core_type(job), slot, cpus);
        return;
    }
    *cores++ = '\0';
    int number;
    hwloc_obj_type_t type = machine_usable_type(job, HWLOC_OBJ_PACKAGE);
    int packages = hwloc_get_nbobjs_by_type(topology, type);
    if (!parse_number(slot, packages - 1, &number))
        refuse("there is no package \"%.100s\"; %s has 0 to %d for this job", slot, own_host_name(), packages - 1);
    within = hwloc_get_obj_by_type(topology, type, (unsigned)number)->cpuset;
    add_cores(topology, within, machine_core_type(job), cores, cpus);
}

hwloc_bitmap_t machine_cpus_of_slots(const struct job *job, const char *slots)
{
    /* In 0:1,1:0-2 a comma before a package's number separates as a semicolon does. */
    char *text = duplicate_text(slots);
    for (char *comma = strchr(text, ','); comma; comma = strchr(comma + 1, ','))
        if (comma[1 + strspn(comma + 1, "0123456789")] == ':')
            *comma = ';';
    struct words list = words_split(text, ";");
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    for (size_t i = 0; i < list.count; i++)
        add_slot(job, machine_topology(job), list.items[i], cpus);
    if (hwloc_bitmap_iszero(cpus))
        refuse("\"%.100s\" names no core", slots);
    words_clear(&list);
    free(text);
    return cpus;
}

/* Plug-ins only add devices, and take longer to load than all else in a launch. */
static void init_without_plugins(hwloc_topology_t *topology)
{
    bool is_chosen = getenv("HWLOC_PLUGINS_PATH");
    setenv("HWLOC_PLUGINS_PATH", "", false);
    if (hwloc_topology_init(topology) != 0)
        refuse("hwloc cannot start: %s", strerror(errno));
    if (!is_chosen)
        unsetenv("HWLOC_PLUGINS_PATH");
}

hwloc_topology_t machine_topology(const struct job *job)
{
    static hwloc_topology_t topology;
    if (topology)
        return topology;
    init_without_plugins(&topology);
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    if (hwloc_topology_load(topology) != 0)
        refuse("hwloc cannot describe this machine: %s", strerror(errno));
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    if (hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_THREAD) == 0)
        hwloc_topology_restrict(topology, cpus, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);
    hwloc_bitmap_free(cpus);
    if (job->cpu_list) {
        cpus = machine_cpus_of_slots(job, job->cpu_list);
        hwloc_topology_restrict(topology, cpus, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);
        hwloc_bitmap_free(cpus);
    }
    return topology;
}

hwloc_obj_type_t machine_core_type(const struct job *job)
{
    return job->binding.counts_hardware_threads ? HWLOC_OBJ_PU : machine_usable_type(job, HWLOC_OBJ_CORE);
}

hwloc_obj_type_t machine_usable_type(const struct job *job, hwloc_obj_type_t type)
{
    if (hwloc_get_nbobjs_by_type(machine_topology(job), type) > 0)
        return type;
    bool is_small = type == HWLOC_OBJ_CORE || type == HWLOC_OBJ_L1CACHE || type == HWLOC_OBJ_L2CACHE;
    return is_small ? HWLOC_OBJ_PU : HWLOC_OBJ_MACHINE;
}

/* The number at `position`, from 0, in a file of a control group; or 0. */
static long read_limit(const char *folder, const char *name, size_t position)
{
    const char *problem;
    char *path = text_format("%s/%s", folder, name), *text = read_text_file(path, &problem);
    struct words numbers = words_split(text ? text : "", " \n");
    long number = position < numbers.count ? strtol(numbers.items[position], NULL, 10) : 0;
    words_clear(&numbers);
    free(text);
    free(path);
    return number;
}

/* The tightest quota of a group and of those above it, in processors. */
static long quota_of_group(const char *mount, const char *group)
{
    long least = INT_MAX;
    char *folder = text_format("%s%s", mount, group);
    while (strlen(folder) >= strlen(mount)) {
        long time = read_limit(folder, "cpu.max", 0), period = read_limit(folder, "cpu.max", 1);
        if (period == 0) {
            time = read_limit(folder, "cpu.cfs_quota_us", 0);
            period = read_limit(folder, "cpu.cfs_period_us", 0);
        }
        if (time > 0 && period > 0 && (time + period - 1) / period < least)
            least = (time + period - 1) / period;
        *strrchr(folder, '/') = '\0';
    }
    free(folder);
    return least;
}

/* Each line of /proc/self/cgroup is NUMBER:CONTROLLERS:GROUP, with no controllers in version 2. */
static int cpu_quota(void)
{
    const char *problem;
    char *text = read_text_file("/proc/self/cgroup", &problem);
    struct words lines = words_split(text ? text : "", "\n");
    long least = INT_MAX;
    for (size_t i = 0; i < lines.count; i++) {
        char *group = lines.items[i];
        strsep(&group, ":");
        const char *controllers = strsep(&group, ":");
        if (!group || (*controllers && !is_one_of(controllers, "cpu cpu,cpuacct cpuacct,cpu")))
            continue;
        long quota = quota_of_group(*controllers ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup", group);
        least = quota < least ? quota : least;
    }
    words_clear(&lines);
    free(text);
    return (int)least;
}

int machine_count(const struct job *job, hwloc_obj_type_t type)
{
    bool is_processor = type == HWLOC_OBJ_CORE || type == HWLOC_OBJ_PU;
    type = type == HWLOC_OBJ_CORE ? machine_core_type(job) : machine_usable_type(job, type);
    int count = hwloc_get_nbobjs_by_type(machine_topology(job), type);
    int quota = is_processor ? cpu_quota() : count;
    return count < quota ? count : quota;
}
