/* What a program may ask about the library, the machine and the time. */
#include "api/raise.h"
#include "base/clock.h"
#include "comm/lifetime.h"
#include "runtime/machine.h"

#include <stdio.h>
#include <sys/utsname.h>

static int get_version(int *version, int *subversion)
{
    REQUIRE_POINTER(version);
    REQUIRE_POINTER(subversion);
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

int PMPI_Get_version(int *version, int *subversion)
{
    return ON_SELF(get_version(version, subversion));
}

static int get_library_version(char *version, int *resultlen)
{
    REQUIRE_POINTER(version);
    REQUIRE_POINTER(resultlen);
    *resultlen = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "Weft %s (MPI %d.%d, standard ABI %d.%d)",
                          WEFT_VERSION, MPI_VERSION, MPI_SUBVERSION, MPI_ABI_VERSION, MPI_ABI_SUBVERSION);
    return MPI_SUCCESS;
}

int PMPI_Get_library_version(char *version, int *resultlen)
{
    return ON_SELF(get_library_version(version, resultlen));
}

static int get_processor_name(char *name, int *resultlen)
{
    REQUIRE_POINTER(name);
    REQUIRE_POINTER(resultlen);
    struct utsname system;
    static_assert(sizeof system.nodename <= MPI_MAX_PROCESSOR_NAME, "a host name is never cut");
    uname(&system);
    *resultlen = snprintf(name, MPI_MAX_PROCESSOR_NAME, "%s", system.nodename);
    return MPI_SUCCESS;
}

int PMPI_Get_processor_name(char *name, int *resultlen)
{
    return ON_SELF(get_processor_name(name, resultlen));
}

static bool lies_within_one(hwloc_obj_type_t type, hwloc_const_cpuset_t cpus)
{
    hwloc_obj_t part = hwloc_get_next_obj_by_type(machine.topology, type, NULL);
    while (part && !hwloc_bitmap_isincluded(cpus, part->cpuset))
        part = hwloc_get_next_obj_by_type(machine.topology, type, part);
    return part != NULL;
}

/* Says of each kind of resource whether the calling thread is confined to one, as MPI_Comm_split_type sees it. */
static int get_hardware(MPI_Info *hw_info)
{
    static const hwloc_obj_type_t types[] = {HWLOC_OBJ_MACHINE, HWLOC_OBJ_PACKAGE, HWLOC_OBJ_NUMANODE,
                                             HWLOC_OBJ_DIE,     HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE,
                                             HWLOC_OBJ_L1CACHE, HWLOC_OBJ_CORE,    HWLOC_OBJ_PU};
    TRY(library_require());
    REQUIRE_POINTER(hw_info);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    if (hwloc_get_cpubind(machine.topology, cpus, HWLOC_CPUBIND_THREAD) != 0)
        hwloc_bitmap_fill(cpus);
    hwloc_bitmap_and(cpus, cpus, hwloc_topology_get_topology_cpuset(machine.topology));
    struct info *resources = info_create();
    for (size_t i = 0; i < LENGTH_OF(types); i++) {
        char key[MPI_MAX_INFO_KEY];
        snprintf(key, sizeof key, "hwloc://%s", hwloc_obj_type_string(types[i]));
        if (hwloc_get_nbobjs_by_type(machine.topology, types[i]) > 0)
            info_set_flag(resources, key, lies_within_one(types[i], cpus));
    }
    hwloc_bitmap_free(cpus);
    *hw_info = info_handle(resources);
    return MPI_SUCCESS;
}

int PMPI_Get_hw_resource_info(MPI_Info *hw_info)
{
    return ON_SELF(get_hardware(hw_info));
}

static int get_parent(MPI_Comm *parent)
{
    TRY(library_require());
    REQUIRE_POINTER(parent);
    *parent = comm_handle(comm_parent);
    return MPI_SUCCESS;
}

int PMPI_Comm_get_parent(MPI_Comm *parent)
{
    return ON_SELF(get_parent(parent));
}

double PMPI_Wtime(void)
{
    return (double)clock_nanoseconds() / (double)SECONDS;
}

double PMPI_Wtick(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC, &tick);
    return (double)tick.tv_sec + (double)tick.tv_nsec / (double)SECONDS;
}

/* It exists for a profiler to replace. */
int PMPI_Pcontrol(const int level UNUSED, ...)
{
    return MPI_SUCCESS;
}
