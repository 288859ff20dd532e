/* The machine is described to hwloc as two packages of two cores. Ranks bind themselves to processors 0 and 1. */
#include "members.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define RESOURCE_KEY "mpi_hw_resource_type"

/* The ranks that share memory with the caller, and that give the same label, from the highest down. */
static struct members neighbours_alike(MPI_Comm comm, int label)
{
    struct whereabouts {
        char host[MPI_MAX_PROCESSOR_NAME];
        int process; /* where each counts as a node */
        int label;
    } mine = {.label = label}, all[MOST_RANKS];
    int length;
    MPI_Get_processor_name(mine.host, &length);
    const char *transport = getenv("WEFT_TRANSPORT");
    if (transport && strcmp(transport, "ucx") == 0)
        mine.process = rank_in(MPI_COMM_WORLD);
    MPI_Allgather(&mine, sizeof mine, MPI_BYTE, all, sizeof mine, MPI_BYTE, comm);
    struct members members = {0};
    for (int rank = size_of(comm) - 1; rank >= 0; rank--)
        if (strcmp(all[rank].host, mine.host) == 0 && all[rank].process == mine.process && all[rank].label == label)
            members.ranks[members.count++] = rank;
    return members;
}

static MPI_Comm split_guided(MPI_Comm comm, int type, const char *key, const char *value)
{
    MPI_Info info = info_with(key, value);
    MPI_Comm part;
    MPI_Comm_split_type(comm, type, -rank_in(comm), info, &part);
    MPI_Info_free(&info);
    return part;
}

static void check_without_binding(MPI_Comm comm, int rank)
{
    MPI_Comm part;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &part);
    check_comm(comm, part, neighbours_alike(comm, 0));
    MPI_Comm_split_type(comm, rank == 1 ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &part);
    struct members others = neighbours_alike(comm, rank == 1);
    check_comm(comm, part, rank == 1 ? (struct members){0} : others);

    part = split_guided(comm, MPI_COMM_TYPE_HW_GUIDED, RESOURCE_KEY, "mpi_shared_memory");
    check_comm(comm, part, neighbours_alike(comm, 0));
    part = split_guided(comm, MPI_COMM_TYPE_RESOURCE_GUIDED, RESOURCE_KEY, "hwloc://NUMANode");
    check_comm(comm, part, neighbours_alike(comm, 0));
    CHECK(split_guided(comm, MPI_COMM_TYPE_HW_GUIDED, RESOURCE_KEY, "teapot") == MPI_COMM_NULL);
    CHECK(split_guided(comm, MPI_COMM_TYPE_HW_GUIDED, RESOURCE_KEY, "L3Cache") == MPI_COMM_NULL);
    CHECK(split_guided(comm, MPI_COMM_TYPE_HW_GUIDED, "another_key", "core") == MPI_COMM_NULL);
    CHECK(split_guided(comm, MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://WORLD") == MPI_COMM_NULL);
}

static void check_process_sets(MPI_Comm comm)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm world;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "psets", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &world);
    MPI_Group_free(&group);
    check_comm(comm, split_guided(world, MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://WORLD"),
               members_strided(size_of(comm) - 1, -1, size_of(comm)));
    check_comm(comm, split_guided(world, MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://SELF"),
               (struct members){1, {rank_in(comm)}});
    CHECK(split_guided(world, MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "app://none") == MPI_COMM_NULL);
    MPI_Comm_free(&world);
    MPI_Session_finalize(&session);
}

static bool bind_to(int first, int last)
{
    cpu_set_t wanted, got;
    CPU_ZERO(&wanted);
    CPU_SET(first, &wanted);
    CPU_SET(last, &wanted);
    return sched_setaffinity(0, sizeof wanted, &wanted) == 0 && sched_getaffinity(0, sizeof got, &got) == 0 &&
           CPU_EQUAL(&wanted, &got);
}

static MPI_Comm split_unguided(MPI_Comm comm, const char *expected_resource)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Comm part;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_HW_UNGUIDED, 0, info, &part);
    char resource[64];
    int length = sizeof resource, found;
    MPI_Info_get_string(info, RESOURCE_KEY, &length, resource, &found);
    CHECK_EQUAL(found, part != MPI_COMM_NULL);
    CHECK(!found || strcmp(resource, expected_resource) == 0);
    MPI_Info_free(&info);
    return part;
}

/* Ranks 0 and 2 are on core 0, rank 1 is on core 1, and rank 3 may run on either. */
static void check_with_binding(MPI_Comm comm, int rank)
{
    int core = rank == 3 ? -1 : rank % 2;
    CHECK(core < 0 ? bind_to(0, 1) : bind_to(core, core));
    struct members node = neighbours_alike(comm, 0), same_core = neighbours_alike(comm, core);
    if (core < 0)
        same_core.count = 0;
    check_comm(comm, split_guided(comm, MPI_COMM_TYPE_HW_GUIDED, RESOURCE_KEY, "hwloc://Core"), same_core);
    check_comm(comm, split_guided(comm, MPI_COMM_TYPE_RESOURCE_GUIDED, RESOURCE_KEY, " core "), same_core);
    check_comm(comm, split_guided(comm, MPI_COMM_TYPE_HW_GUIDED, RESOURCE_KEY, "PACKAGE"), node);

    MPI_Comm level;
    MPI_Comm_split(comm, 0, -rank, &level);
    if (node.count < size_of(comm)) {
        MPI_Comm whole = level;
        level = split_unguided(whole, "hwloc://Machine");
        MPI_Comm_free(&whole);
    }
    MPI_Comm cores = split_unguided(level, "hwloc://Core");
    if (cores != MPI_COMM_NULL)
        CHECK(split_unguided(cores, "nothing divides one core") == MPI_COMM_NULL);
    check_comm(comm, cores, same_core.count < node.count ? same_core : (struct members){0});
    check_comm(comm, level, node);
}

void run_test(MPI_Comm comm)
{
    check_without_binding(comm, rank_in(comm));
    if (comm == MPI_COMM_WORLD)
        check_process_sets(comm);
    int can_bind = bind_to(0, 1);
    MPI_Allreduce(MPI_IN_PLACE, &can_bind, 1, MPI_INT, MPI_LAND, comm);
    if (can_bind) /* not where the job is confined to other processors */
        check_with_binding(comm, rank_in(comm));
}
