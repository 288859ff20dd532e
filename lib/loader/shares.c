#include "loader/shares.h"

#include "base/digest.h"
#include "base/memory.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <limits.h>
#include <mpi.h>
#include <string.h>
#include <strings.h>

/* The ranks, in all processes of this host, that have the same cores as ours; and how many of them come before ours. */
struct sharers {
    int count, before;
};

static struct sharers find_sharers(const struct share *allowed, int rank_count)
{
    char host[MPI_MAX_PROCESSOR_NAME];
    int length, with_ours;
    PMPI_Get_processor_name(host, &length);
    int words[sizeof *allowed / sizeof(int)];
    memcpy(words, allowed, sizeof words);
    uint64_t digest = digest_add_ints(digest_add_text(0, host), words, LENGTH_OF(words));
    MPI_Comm alike;
    struct sharers sharers;
    PMPI_Comm_split(MPI_COMM_WORLD, (int)(digest & INT_MAX), 0, &alike);
    PMPI_Allreduce(&rank_count, &sharers.count, 1, MPI_INT, MPI_SUM, alike);
    PMPI_Scan(&rank_count, &with_ours, 1, MPI_INT, MPI_SUM, alike);
    PMPI_Comm_free(&alike);
    sharers.before = with_ours - rank_count;
    return sharers;
}

static bool binding_is_off(void)
{
    const char *typed = getenv("WEFT_BIND_RANKS");
    return typed && strncasecmp(typed + strspn(typed, " \t"), "off", strlen("off")) == 0;
}

static long openmp_team(void)
{
    const char *typed = getenv("OMP_NUM_THREADS");
    long team = typed ? strtol(typed, NULL, 10) : 1;
    return team > 1 ? team : 1;
}

/* Whole cores if there are enough, and otherwise hardware threads. */
static void divide(hwloc_topology_t topology, struct sharers sharers, struct share shares[], int rank_count)
{
    hwloc_obj_type_t type =
        hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) >= sharers.count ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU;
    long units = hwloc_get_nbobjs_by_type(topology, type);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    for (int place = 0; place < rank_count; place++) {
        long turn = sharers.before + place, first = turn * units / sharers.count;
        hwloc_bitmap_zero(cpus);
        for (long unit = first; unit < first + units / sharers.count; unit++)
            hwloc_bitmap_or(cpus, cpus, hwloc_get_obj_by_type(topology, type, (unsigned)unit)->cpuset);
        hwloc_cpuset_to_glibc_sched_affinity(topology, cpus, shares[place].cpus, sizeof shares[place].cpus);
    }
    hwloc_bitmap_free(cpus);
}

struct share *shares_deal(int rank_count)
{
    struct share own = {0};
    sched_getaffinity(0, sizeof own.cpus, own.cpus);
    struct sharers sharers = find_sharers(&own, rank_count);
    int cpu_count = CPU_COUNT_S(sizeof own.cpus, own.cpus);
    hwloc_topology_t topology;
    if (binding_is_off() || sharers.count == 1 || openmp_team() > cpu_count / sharers.count ||
        hwloc_topology_init(&topology) != 0)
        return NULL;

    struct share *shares = NULL;
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    if (hwloc_topology_load(topology) == 0 && hwloc_topology_is_thissystem(topology)) {
        hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
        hwloc_cpuset_from_glibc_sched_affinity(topology, allowed, own.cpus, sizeof own.cpus);
        if (hwloc_topology_restrict(topology, allowed, 0) == 0) {
            shares = allocate_zeroed((size_t)rank_count, sizeof *shares);
            divide(topology, sharers, shares, rank_count);
        }
        hwloc_bitmap_free(allowed);
    }
    hwloc_topology_destroy(topology);
    return shares;
}
