/* Holds the operations on groups, with random operands, against plain lists. */
#include "members.h"

#include <limits.h>

static struct members random_members(int size, uint64_t *seed)
{
    struct members members = members_strided(0, 1, size);
    for (int place = size - 1; place > 0; place--) {
        int other = (int)(random_next(seed) % (uint64_t)(place + 1)), rank = members.ranks[place];
        members.ranks[place] = members.ranks[other];
        members.ranks[other] = rank;
    }
    members.count = (int)(random_next(seed) % (uint64_t)(size + 1));
    return members;
}

/* Appends those of `from` whose membership in `filter` is as wanted. */
static struct members append(struct members list, struct members from, struct members filter, bool wanted)
{
    for (int place = 0; place < from.count; place++)
        if ((place_among(&filter, from.ranks[place]) != MPI_UNDEFINED) == wanted)
            list.ranks[list.count++] = from.ranks[place];
    return list;
}

static int expected_comparison(struct members a, struct members b)
{
    if (a.count != b.count || append((struct members){0}, a, b, false).count > 0)
        return MPI_UNEQUAL;
    for (int place = 0; place < a.count; place++)
        if (a.ranks[place] != b.ranks[place])
            return MPI_SIMILAR;
    return MPI_IDENT;
}

static void check_pair(MPI_Comm comm, struct members a, struct members b)
{
    const struct members none = {0};
    MPI_Group first = group_of(comm, a), second = group_of(comm, b), result;
    MPI_Group_union(first, second, &result);
    check_group(comm, result, append(a, b, a, false));
    MPI_Group_intersection(first, second, &result);
    check_group(comm, result, append(none, a, b, true));
    MPI_Group_difference(first, second, &result);
    check_group(comm, result, append(none, a, b, false));

    int comparison, translated[MOST_RANKS];
    MPI_Group_compare(first, second, &comparison);
    CHECK_EQUAL(comparison, expected_comparison(a, b));
    struct members places = members_strided(0, 1, a.count);
    places.ranks[a.count] = MPI_PROC_NULL;
    MPI_Group_translate_ranks(first, a.count + 1, places.ranks, second, translated);
    for (int place = 0; place < a.count; place++)
        CHECK_EQUAL(translated[place], place_among(&b, a.ranks[place]));
    CHECK_EQUAL(translated[a.count], MPI_PROC_NULL);

    check_group(comm, first, a);
    check_group(comm, second, b);
}

static void check_selections(MPI_Comm comm, MPI_Group everyone)
{
    MPI_Group result;
    MPI_Group_excl(everyone, 3, (int[]){5, 0, 3}, &result);
    check_group(comm, result, (struct members){4, {1, 2, 4, 6}});
    MPI_Group_excl(everyone, 0, NULL, &result);
    check_group(comm, result, members_strided(0, 1, 7));
    MPI_Group_range_incl(everyone, 3, (int[][3]){{6, 1, -2}, {1, 4, 2}, {0, 0, INT_MAX}}, &result);
    check_group(comm, result, (struct members){6, {6, 4, 2, 1, 3, 0}});
    MPI_Group_range_incl(everyone, 1, (int[][3]){{2, 7, 4}}, &result); /* only the ranks it reaches must be valid */
    check_group(comm, result, (struct members){2, {2, 6}});
    MPI_Group_range_excl(everyone, 2, (int[][3]){{6, 0, -3}, {1, 1, -1}}, &result);
    check_group(comm, result, (struct members){3, {2, 4, 5}});
    MPI_Group_range_excl(everyone, 1, (int[][3]){{0, 6, 1}}, &result);
    check_group(comm, result, (struct members){0});
}

static void check_errors(MPI_Group everyone)
{
    MPI_Group result;
    int number;
    CHECK_ERROR(MPI_Group_incl(everyone, 2, (int[]){0, 7}, &result), MPI_ERR_RANK, "7 is outside the group's 0..6");
    CHECK_ERROR(MPI_Group_excl(everyone, 2, (int[]){3, 3}, &result), MPI_ERR_RANK, "3 is named twice");
    CHECK_ERROR(MPI_Group_incl(everyone, -1, &number, &result), MPI_ERR_ARG, "-1");
    CHECK_ERROR(MPI_Group_incl(everyone, 1, NULL, &result), MPI_ERR_ARG, "NULL");
    CHECK_ERROR(MPI_Group_incl(MPI_GROUP_EMPTY, 1, (int[]){0}, &result), MPI_ERR_RANK, "empty");
    CHECK_ERROR(MPI_Group_range_incl(everyone, 1, (int[][3]){{0, 3, 0}}, &result), MPI_ERR_ARG, "stride of 0");
    CHECK_ERROR(MPI_Group_range_incl(everyone, 1, (int[][3]){{3, 0, 1}}, &result), MPI_ERR_ARG, "from 3 to 0");
    CHECK_ERROR(MPI_Group_range_excl(everyone, 1, (int[][3]){{0, INT_MAX, 1}}, &result), MPI_ERR_RANK, "rank 7");
    CHECK_ERROR(MPI_Group_range_excl(everyone, 2, (int[][3]){{0, 4, 2}, {4, 5, 1}}, &result), MPI_ERR_ARG, "twice");
    CHECK_ERROR(MPI_Group_translate_ranks(everyone, 1, (int[]){-1}, everyone, &number), MPI_ERR_RANK, "-1");
    CHECK_ERROR(MPI_Group_union(everyone, MPI_GROUP_NULL, &result), MPI_ERR_GROUP, "MPI_GROUP_NULL");
    CHECK_ERROR(MPI_Group_union(everyone, everyone, NULL), MPI_ERR_ARG, "newgroup");
    CHECK_ERROR(MPI_Group_size(everyone, NULL), MPI_ERR_ARG, "size");
    CHECK_ERROR(MPI_Group_rank((MPI_Group)MPI_COMM_WORLD, &number), MPI_ERR_GROUP, "not a group");
    CHECK_ERROR(MPI_Group_free(NULL), MPI_ERR_ARG, "NULL");
}

static void check_freed_group(MPI_Comm comm)
{
    MPI_Barrier(comm); /* so that no other thread is freeing groups by the hundred */
    MPI_Group group = group_of(comm, members_strided(0, 2, 7)), stale = group;
    MPI_Group_free(&group);
    CHECK_ERROR(MPI_Group_free(&stale), MPI_ERR_GROUP, "was freed");
}

void run_test(MPI_Comm comm)
{
    CHECK_EQUAL(size_of(comm), 7);
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        struct members a = random_members(7, &seed);
        check_pair(comm, a, random_members(7, &seed));
        check_pair(comm, a, a);
    }
    MPI_Group everyone;
    MPI_Comm_group(comm, &everyone);
    check_selections(comm, everyone);
    return_errors(comm);
    check_errors(everyone);
    MPI_Group_free(&everyone);
    check_freed_group(comm);
}
