/* The calls on groups. */
#include "comm/group.h"
#include "api/raise.h"

static int get_size(MPI_Group handle, int *size)
{
    struct group *group;
    TRY(group_resolve(handle, &group));
    REQUIRE_POINTER(size);
    *size = group->roster->size;
    return MPI_SUCCESS;
}

int PMPI_Group_size(MPI_Group group, int *size)
{
    return ON_SELF(get_size(group, size));
}

static int get_rank(MPI_Group handle, int *rank)
{
    struct group *group;
    TRY(group_resolve(handle, &group));
    REQUIRE_POINTER(rank);
    *rank = group_rank(group);
    return MPI_SUCCESS;
}

int PMPI_Group_rank(MPI_Group group, int *rank)
{
    return ON_SELF(get_rank(group, rank));
}

static int translate(MPI_Group from_handle, int count, const int ranks[], MPI_Group to_handle, int translated[])
{
    struct group *from, *to;
    TRY(group_resolve(from_handle, &from));
    TRY(group_resolve(to_handle, &to));
    return group_translate(from, count, ranks, to, translated);
}

int PMPI_Group_translate_ranks(MPI_Group group1, int n, const int ranks1[], MPI_Group group2, int ranks2[])
{
    return ON_SELF(translate(group1, n, ranks1, group2, ranks2));
}

static int compare(MPI_Group group1, MPI_Group group2, int *result)
{
    struct group *first, *second;
    TRY(group_resolve(group1, &first));
    TRY(group_resolve(group2, &second));
    REQUIRE_POINTER(result);
    *result = roster_compare(first->roster, second->roster);
    return MPI_SUCCESS;
}

int PMPI_Group_compare(MPI_Group group1, MPI_Group group2, int *result)
{
    return ON_SELF(compare(group1, group2, result));
}

static int combine(MPI_Group (*operation)(const struct group *, const struct group *), MPI_Group group1,
                   MPI_Group group2, MPI_Group *newgroup)
{
    struct group *first, *second;
    TRY(group_resolve(group1, &first));
    TRY(group_resolve(group2, &second));
    REQUIRE_POINTER(newgroup);
    *newgroup = operation(first, second);
    return MPI_SUCCESS;
}

int PMPI_Group_union(MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return ON_SELF(combine(group_union, group1, group2, newgroup));
}

int PMPI_Group_intersection(MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return ON_SELF(combine(group_intersection, group1, group2, newgroup));
}

int PMPI_Group_difference(MPI_Group group1, MPI_Group group2, MPI_Group *newgroup)
{
    return ON_SELF(combine(group_difference, group1, group2, newgroup));
}

static int select_ranks(MPI_Group handle, enum selection selection, int count, const int ranks[], MPI_Group *newgroup)
{
    struct group *group;
    TRY(group_resolve(handle, &group));
    REQUIRE_POINTER(newgroup);
    return group_select_ranks(group, selection, count, ranks, newgroup);
}

int PMPI_Group_incl(MPI_Group group, int n, const int ranks[], MPI_Group *newgroup)
{
    return ON_SELF(select_ranks(group, INCLUDE, n, ranks, newgroup));
}

int PMPI_Group_excl(MPI_Group group, int n, const int ranks[], MPI_Group *newgroup)
{
    return ON_SELF(select_ranks(group, EXCLUDE, n, ranks, newgroup));
}

static int select_ranges(MPI_Group handle, enum selection selection, int count, int ranges[][3], MPI_Group *newgroup)
{
    struct group *group;
    TRY(group_resolve(handle, &group));
    REQUIRE_POINTER(newgroup);
    return group_select_ranges(group, selection, count, ranges, newgroup);
}

int PMPI_Group_range_incl(MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return ON_SELF(select_ranges(group, INCLUDE, n, ranges, newgroup));
}

int PMPI_Group_range_excl(MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return ON_SELF(select_ranges(group, EXCLUDE, n, ranges, newgroup));
}

static int free_handle(MPI_Group *group)
{
    REQUIRE_POINTER(group);
    struct group *freed;
    TRY(group_resolve(*group, &freed));
    group_free(freed);
    *group = MPI_GROUP_NULL;
    return MPI_SUCCESS;
}

int PMPI_Group_free(MPI_Group *group)
{
    return ON_SELF(free_handle(group));
}
