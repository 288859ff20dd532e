#include "runtime/machine.h"

#include "base/error.h"
#include "base/memory.h"
#include "runtime/job.h"

#include <errno.h>
#include <hwloc/glibc-sched.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* Weak, so that Weft asks the program's own OpenMP library and brings none. */
extern int omp_get_max_threads(void) __attribute__((weak));
extern int omp_get_num_places(void) __attribute__((weak));
extern int omp_get_place_num_procs(int place) __attribute__((weak));
extern void omp_get_place_proc_ids(int place, int *ids) __attribute__((weak));

struct machine machine;

static void add_openmp_places(hwloc_bitmap_t cpus)
{
    int places = omp_get_num_places ? omp_get_num_places() : 0;
    for (int place = 0; place < places; place++) {
        int count = omp_get_place_num_procs(place);
        int *ids = allocate_zeroed((size_t)count, sizeof *ids);
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++)
            hwloc_bitmap_set(cpus, (unsigned)ids[i]);
        free(ids);
    }
}

/* Under OMP_PROC_BIND the first thread is pinned before main(), and only the places still show the whole set. */
static void find_cpus(void)
{
    hwloc_const_bitmap_t allowed = hwloc_topology_get_allowed_cpuset(machine.topology);
    machine.cpus = hwloc_bitmap_alloc();
    hwloc_get_cpubind(machine.topology, machine.cpus, HWLOC_CPUBIND_PROCESS);
    add_openmp_places(machine.cpus);
    hwloc_bitmap_and(machine.cpus, machine.cpus, allowed);
    if (hwloc_bitmap_iszero(machine.cpus))
        hwloc_bitmap_copy(machine.cpus, allowed);
    machine.bound_by_launcher = job_is_bound() && !hwloc_bitmap_isequal(machine.cpus, allowed);
}

static void find_caches(void)
{
    machine.private_cache_bytes = 512 * KIB; /* these two are for a machine that hides its caches */
    machine.last_cache_bytes = 32 * MIB;
    hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(machine.topology, (unsigned)hwloc_bitmap_first(machine.cpus));
    for (hwloc_obj_t above = unit; above; above = above->parent) {
        if (!hwloc_obj_type_is_dcache(above->type) || above->attr->cache.size == 0)
            continue;
        if (above->type == HWLOC_OBJ_L2CACHE)
            machine.private_cache_bytes = above->attr->cache.size;
        if (above->type != HWLOC_OBJ_L1CACHE)
            machine.last_cache_bytes = above->attr->cache.size;
    }
}

static void find_domains(void)
{
    hwloc_obj_t root = hwloc_get_root_obj(machine.topology), cache = NULL, memory = NULL;
    hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(machine.topology, (unsigned)hwloc_bitmap_first(machine.cpus));
    for (hwloc_obj_t above = unit; above; above = above->parent) {
        cache = above->type == HWLOC_OBJ_L3CACHE ? above : cache;
        memory = !memory && above->memory_arity > 0 ? above : memory;
    }
    hwloc_obj_t domains[] = {cache ? cache : root, memory ? memory : root};
    for (int level = 0; level < DOMAIN_LEVELS; level++) {
        hwloc_const_cpuset_t cpus = domains[level ^ (domains[0]->depth < domains[1]->depth)]->cpuset;
        int cores = hwloc_get_nbobjs_inside_cpuset_by_type(machine.topology, cpus, HWLOC_OBJ_CORE);
        job.location.domains[level] = hwloc_bitmap_isincluded(machine.cpus, cpus) ? hwloc_bitmap_first(cpus) : -cores;
    }
}

/* These two plug-ins would load libxml2, ICU and X11, for a sixth of a process's start. The others stay, since the
 * program's own topologies get the same set as ours. */
static int init_topology(void)
{
    bool is_chosen = getenv("HWLOC_PLUGINS_BLACKLIST");
    setenv("HWLOC_PLUGINS_BLACKLIST", "hwloc_xml_libxml,hwloc_gl", false);
    int result = hwloc_topology_init(&machine.topology);
    if (!is_chosen)
        unsetenv("HWLOC_PLUGINS_BLACKLIST");
    return result;
}

int machine_load(void)
{
    if (init_topology() != 0 ||
        hwloc_topology_set_flags(machine.topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) != 0 ||
        hwloc_topology_load(machine.topology) != 0)
        return fail(MPI_ERR_OTHER, "hwloc cannot describe this machine: %s", strerror(errno));
    find_cpus();
    find_caches();
    find_domains();
    job.location.hardware_threads = (int64_t)min_size(
        (size_t)machine_hardware_threads(), (size_t)job.host_size * (size_t)hwloc_bitmap_weight(machine.cpus));
    return MPI_SUCCESS;
}

void machine_unload(void)
{
    hwloc_bitmap_free(machine.cpus);
    hwloc_topology_destroy(machine.topology);
    machine = (struct machine){0};
}

int machine_openmp_team(void)
{
    return omp_get_max_threads ? omp_get_max_threads() : 0;
}

int machine_hardware_threads(void)
{
    return hwloc_bitmap_weight(hwloc_topology_get_allowed_cpuset(machine.topology));
}

int machine_sharers(void)
{
    int sharers = job.host_size * hwloc_bitmap_weight(machine.cpus) / machine_hardware_threads();
    return sharers > 1 ? sharers : 1;
}

int machine_first_own_core(void)
{
    int cores = hwloc_get_nbobjs_inside_cpuset_by_type(machine.topology, machine.cpus, HWLOC_OBJ_CORE);
    int sharers = machine_sharers();
    return sharers > 1 && cores > 0 ? job_place_on_host(job.process) % sharers * cores / sharers : 0;
}

int machine_pin_thread(int turn)
{
    hwloc_obj_type_t type =
        hwloc_get_nbobjs_by_type(machine.topology, HWLOC_OBJ_CORE) > 0 ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU;
    hwloc_obj_t core = NULL;
    for (int passed = 0; passed <= turn; passed += core != NULL) /* NULL ends one round and starts the next */
        core = hwloc_get_next_obj_covering_cpuset_by_type(machine.topology, machine.cpus, type, core);
    hwloc_bitmap_t cpus = hwloc_bitmap_dup(machine.cpus);
    if (core)
        hwloc_bitmap_and(cpus, cpus, core->cpuset);
    int error = MPI_SUCCESS;
    if (hwloc_set_cpubind(machine.topology, cpus, HWLOC_CPUBIND_THREAD) != 0)
        error = fail(MPI_ERR_OTHER, "cannot pin this thread to processor %d for mpix_bind=core: %s",
                     hwloc_bitmap_first(cpus), strerror(errno));
    hwloc_bitmap_free(cpus);
    return error;
}

/* Not by hwloc_set_cpubind(), which crashes if a new thread's first allocation is refused. */
void machine_unpin_thread(void)
{
    cpu_set_t mask[MACHINE_CPU_SETS];
    hwloc_cpuset_to_glibc_sched_affinity(machine.topology, machine.cpus, mask, sizeof mask);
    if (hwloc_topology_is_thissystem(machine.topology))
        sched_setaffinity(0, sizeof mask, mask);
}

bool machine_has_far_memory(void)
{
    return hwloc_get_nbobjs_by_type(machine.topology, HWLOC_OBJ_NUMANODE) > 1;
}

void machine_place_near_thread(void *memory, size_t bytes)
{
    if (!machine_has_far_memory())
        return;
    hwloc_bitmap_t here = hwloc_bitmap_alloc();
    if (hwloc_get_last_cpu_location(machine.topology, here, HWLOC_CPUBIND_THREAD) == 0)
        hwloc_set_area_membind(machine.topology, memory, bytes, here, HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_MIGRATE);
    hwloc_bitmap_free(here);
}
