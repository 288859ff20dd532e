#include "members.h"

#include <string.h>

struct members members_strided(int first, int stride, int size)
{
    struct members members = {0};
    for (int rank = first; rank >= 0 && rank < size; rank += stride)
        members.ranks[members.count++] = rank;
    return members;
}

int place_among(const struct members *members, int rank)
{
    for (int place = 0; place < members->count; place++)
        if (members->ranks[place] == rank)
            return place;
    return MPI_UNDEFINED;
}

MPI_Group group_of(MPI_Comm all, struct members members)
{
    MPI_Group everyone, group;
    MPI_Comm_group(all, &everyone);
    CHECK_EQUAL(MPI_Group_incl(everyone, members.count, members.ranks, &group), MPI_SUCCESS);
    MPI_Group_free(&everyone);
    return group;
}

void check_group(MPI_Comm all, MPI_Group group, struct members expected)
{
    int size, rank, translated[MOST_RANKS];
    MPI_Group_size(group, &size);
    CHECK_EQUAL(size, expected.count);
    CHECK_EQUAL(group == MPI_GROUP_EMPTY, size == 0);
    MPI_Group_rank(group, &rank);
    CHECK_EQUAL(rank, place_among(&expected, rank_in(all)));

    MPI_Group everyone;
    MPI_Comm_group(all, &everyone);
    struct members in_order = members_strided(0, 1, size);
    MPI_Group_translate_ranks(group, size, in_order.ranks, everyone, translated);
    for (int place = 0; place < size; place++)
        CHECK_EQUAL(translated[place], expected.ranks[place]);
    MPI_Group_free(&everyone);
    MPI_Group_free(&group);
    CHECK(group == MPI_GROUP_NULL);
}

static void check_local_group(MPI_Comm all, MPI_Comm comm, struct members expected, bool is_inter)
{
    int flag;
    MPI_Comm_test_inter(comm, &flag);
    CHECK_EQUAL(flag, is_inter);
    CHECK_EQUAL(size_of(comm), expected.count);
    CHECK_EQUAL(rank_in(comm), place_among(&expected, rank_in(all)));
    MPI_Group group;
    MPI_Comm_group(comm, &group);
    check_group(all, group, expected);
}

static void check_partners(MPI_Comm all, MPI_Comm comm, struct members expected)
{
    int me = rank_in(all), heard[MOST_RANKS];
    MPI_Request sends[MOST_RANKS];
    for (int rank = 0; rank < expected.count; rank++)
        MPI_Isend(&me, 1, MPI_INT, rank, 0, comm, &sends[rank]);
    for (int rank = 0; rank < expected.count; rank++) {
        MPI_Recv(&heard[rank], 1, MPI_INT, rank, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(heard[rank], expected.ranks[rank]);
    }
    MPI_Waitall(expected.count, sends, MPI_STATUSES_IGNORE);

    memset(heard, -1, sizeof heard);
    MPI_Allgather(&me, 1, MPI_INT, heard, 1, MPI_INT, comm);
    for (int rank = 0; rank < expected.count; rank++)
        CHECK_EQUAL(heard[rank], expected.ranks[rank]);
}

void check_comm(MPI_Comm all, MPI_Comm comm, struct members expected)
{
    CHECK_EQUAL(comm == MPI_COMM_NULL, place_among(&expected, rank_in(all)) == MPI_UNDEFINED);
    if (comm == MPI_COMM_NULL)
        return;
    check_local_group(all, comm, expected, false);
    check_partners(all, comm, expected);
    MPI_Comm_free(&comm);
    CHECK(comm == MPI_COMM_NULL);
}

void check_intercomm(MPI_Comm all, MPI_Comm inter, struct members local, struct members remote)
{
    check_local_group(all, inter, local, true);
    int remote_size;
    MPI_Comm_remote_size(inter, &remote_size);
    CHECK_EQUAL(remote_size, remote.count);
    MPI_Group group;
    MPI_Comm_remote_group(inter, &group);
    check_group(all, group, remote);
    check_partners(all, inter, remote);
}

int comparison_of(MPI_Comm first, MPI_Comm second)
{
    int result;
    MPI_Comm_compare(first, second, &result);
    return result;
}

MPI_Info info_with(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

bool has_hint(MPI_Comm comm, const char *key, const char *value)
{
    MPI_Info info;
    char reported[MPI_MAX_INFO_VAL];
    int length = sizeof reported, found;
    MPI_Comm_get_info(comm, &info);
    MPI_Info_get_string(info, key, &length, reported, &found);
    MPI_Info_free(&info);
    return value ? found && strcmp(reported, value) == 0 : !found;
}
