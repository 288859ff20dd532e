/* The host is cut into domains (--map-by), to which its processes are dealt. Within its domain each takes the next
 * grains (--bind-to), going round again when they run out. With neither given, each process gets an equal share. */
#include "binding.h"

#include "machine.h"

#include <errno.h>
#include <string.h>

static int count_within(hwloc_topology_t topology, hwloc_const_cpuset_t within, hwloc_obj_type_t type)
{
    return hwloc_get_nbobjs_inside_cpuset_by_type(topology, within, type);
}

/* The processors of `count` objects from the `first`, counted round and round. */
static hwloc_bitmap_t take(hwloc_topology_t topology, hwloc_const_cpuset_t within, hwloc_obj_type_t type, long first,
                           long count)
{
    int there = count_within(topology, within, type);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    for (long i = 0; i < count && i < there; i++) {
        unsigned index = (unsigned)((first + i) % there);
        hwloc_bitmap_or(cpus, cpus, hwloc_get_obj_inside_cpuset_by_type(topology, within, type, index)->cpuset);
    }
    return cpus;
}

static hwloc_bitmap_t cover(hwloc_topology_t topology, hwloc_const_cpuset_t inner, hwloc_obj_type_t type)
{
    hwloc_bitmap_t cpus = hwloc_bitmap_dup(inner);
    for (int i = 0; i < hwloc_get_nbobjs_by_type(topology, type); i++) {
        hwloc_const_cpuset_t outer = hwloc_get_obj_by_type(topology, type, (unsigned)i)->cpuset;
        if (hwloc_bitmap_intersects(outer, inner))
            hwloc_bitmap_or(cpus, cpus, outer);
    }
    return cpus;
}

static long openmp_team(const struct part *part)
{
    const char *team = variables_get(&part->variables, "OMP_NUM_THREADS");
    if (!team)
        team = getenv("OMP_NUM_THREADS");
    return team ? strtol(team, NULL, 10) : 1;
}

/* Threads need cores, so shares are taken only where they come out even, and hold the teams that were asked for. */
static hwloc_bitmap_t take_share(const struct process *process)
{
    const struct job *job = process->job;
    const struct host *host = &job->hosts[process->host];
    if (host->processes == 1)
        return NULL;
    hwloc_topology_t topology = machine_topology(job);
    hwloc_const_cpuset_t all = hwloc_get_root_obj(topology)->cpuset;
    hwloc_obj_type_t core = machine_core_type(job);
    long cores = count_within(topology, all, core);
    bool are_alike = true;
    for (int i = 0; i < job->process_count; i++) {
        const struct process *other = &job->processes[i];
        if (other->host != process->host)
            continue;
        are_alike &= other->ranks == process->ranks;
        if (openmp_team(&job->parts[other->part]) > hwloc_bitmap_weight(all) / host->processes)
            return NULL;
    }
    if (cores % (are_alike ? host->processes : host->ranks) != 0)
        return NULL;
    return take(topology, all, core, cores * process->first_local_rank / host->ranks,
                cores * process->ranks / host->ranks);
}

/* Hydra's list gives each process of the host its processors, by the kernel's numbers: 0+1,2-3,4. */
static hwloc_bitmap_t take_from_user_list(const struct process *process)
{
    struct words list = words_split(process->job->user_cpus, ",");
    char *own = list.items[(size_t)process->local_index % list.count];
    for (char *plus = strchr(own, '+'); plus; plus = strchr(plus, '+'))
        *plus = ',';
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    hwloc_const_cpuset_t all = hwloc_get_root_obj(machine_topology(process->job))->cpuset;
    if (hwloc_bitmap_list_sscanf(cpus, own) != 0 || hwloc_bitmap_iszero(cpus) || !hwloc_bitmap_isincluded(cpus, all))
        refuse("-bind-to user: asks for \"%.100s\", but this job has %s on %s", own, binding_describe(all),
               own_host_name());
    words_clear(&list);
    return cpus;
}

/* Gives the process's domain, and how many processes came to that one before. */
static hwloc_bitmap_t find_domain(const struct process *process, struct unit domain, long *turn)
{
    const struct job *job = process->job;
    hwloc_topology_t topology = machine_topology(job);
    hwloc_const_cpuset_t all = hwloc_get_root_obj(topology)->cpuset;
    hwloc_obj_type_t type = machine_usable_type(job, domain.type);
    long domains = (count_within(topology, all, type) + domain.count - 1) / domain.count;
    long block = 1;
    if (job->binding.per_domain)
        block = job->binding.per_domain;
    else if (job->binding.ranks_in_blocks)
        block = (job->hosts[process->host].processes + domains - 1) / domains;
    long round = process->local_index / (block * domains);
    *turn = round * block + process->local_index % block;
    return take(topology, all, type, process->local_index / block % domains * domain.count, domain.count);
}

static bool is_core_or_less(struct unit unit)
{
    return unit.count == 1 && (unit.type == HWLOC_OBJ_CORE || unit.type == HWLOC_OBJ_PU);
}

static hwloc_bitmap_t take_as_asked(const struct process *process)
{
    const struct job *job = process->job;
    const struct binding *binding = &job->binding;
    hwloc_topology_t topology = machine_topology(job);
    struct unit domain = binding->domain, grain = binding->grain;
    if (binding->cores_each)
        grain = (struct unit){grain.count && grain.type == HWLOC_OBJ_PU ? HWLOC_OBJ_PU : machine_core_type(job),
                              binding->cores_each};
    else if (!grain.count)
        grain = domain;
    else if (is_core_or_less(grain) && job->parts[process->part].threads > 0)
        grain.count = job->parts[process->part].threads;
    bool outgrows_domain = is_core_or_less(domain) && grain.count > 1;
    if (!domain.count || outgrows_domain)
        domain = (struct unit){HWLOC_OBJ_MACHINE, 1};

    long turn;
    hwloc_bitmap_t within = find_domain(process, domain, &turn), cpus;
    hwloc_obj_type_t type = machine_usable_type(job, grain.type);
    if (count_within(topology, within, type) > 0)
        cpus = take(topology, within, type, turn * grain.count, grain.count);
    else
        cpus = cover(topology, within, type);
    hwloc_bitmap_free(within);
    return cpus;
}

static hwloc_bitmap_t choose(const struct process *process)
{
    const struct binding *binding = &process->job->binding;
    if (binding->grain.count && binding->grain.type == HWLOC_OBJ_MACHINE)
        return NULL;
    if (process->cpus)
        return machine_cpus_of_slots(process->job, process->cpus);
    if (process->job->user_cpus)
        return take_from_user_list(process);
    bool has_domains = binding->domain.count && !is_core_or_less(binding->domain);
    if (binding->grain.count || binding->cores_each || has_domains)
        return take_as_asked(process);
    return take_share(process);
}

hwloc_bitmap_t binding_of(const struct process *process)
{
    hwloc_bitmap_t cpus = choose(process);
    if (!cpus && process->job->cpu_list)
        return hwloc_bitmap_dup(hwloc_get_root_obj(machine_topology(process->job))->cpuset);
    return cpus;
}

char *binding_describe(hwloc_const_bitmap_t cpus)
{
    char *list;
    if (!cpus || hwloc_bitmap_list_asprintf(&list, cpus) < 0)
        return duplicate_text("all processors");
    char *text = text_format("%s %s", hwloc_bitmap_weight(cpus) == 1 ? "processor" : "processors", list);
    free(list);
    return text;
}

void binding_set_memory_policy(const struct job *job)
{
    if (job->binding.memory_policy == HWLOC_MEMBIND_DEFAULT)
        return;
    hwloc_topology_t topology = machine_topology(job);
    hwloc_const_nodeset_t nodes = hwloc_topology_get_topology_nodeset(topology);
    if (job->binding.memory_node >= 0) {
        hwloc_obj_t node = hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, (unsigned)job->binding.memory_node);
        if (!node)
            refuse("-membind names node %d, which this job does not have on %s", job->binding.memory_node,
                   own_host_name());
        nodes = node->nodeset;
    }
    if (hwloc_set_membind(topology, nodes, job->binding.memory_policy, HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET))
        say("-membind has no effect on %s: %s", own_host_name(), strerror(errno));
}
