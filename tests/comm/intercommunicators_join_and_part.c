/* Joins ranks 0, 2 and 4 to ranks 1 and 3, and then uses every constructor on the result. */
#include "members.h"

static const struct members sides[] = {{3, {0, 2, 4}}, {2, {1, 3}}};

static void check_and_free(MPI_Comm comm, MPI_Comm inter, const struct members expected[2])
{
    int side = rank_in(comm) % 2;
    CHECK_EQUAL(inter == MPI_COMM_NULL, place_among(&expected[side], rank_in(comm)) == MPI_UNDEFINED);
    if (inter != MPI_COMM_NULL) {
        check_intercomm(comm, inter, expected[side], expected[!side]);
        MPI_Comm_free(&inter);
    }
}

/* The leaders are ranks 4 and 1. What only they need is nonsense on the others. */
static MPI_Comm join_through_peer(MPI_Comm comm, int rank)
{
    MPI_Comm half, inter;
    MPI_Comm_split(comm, rank % 2, 0, &half);
    bool leads = rank == 4 || rank == 1;
    MPI_Intercomm_create(half, rank % 2 ? 0 : 2, leads ? comm : MPI_COMM_NULL, leads ? 5 - rank : -9, 17, &inter);
    CHECK_EQUAL(comparison_of(half, inter), MPI_UNEQUAL);
    MPI_Comm_free(&half);
    return inter;
}

static void check_from_groups(MPI_Comm comm, int rank)
{
    int side = rank % 2, leaders[] = {1, 0};
    MPI_Group local = group_of(comm, sides[side]), remote = group_of(comm, sides[!side]);
    MPI_Info info = info_with("mpi_assert_exact_length", "true");
    MPI_Comm inter;
    bool leads = rank / 2 == leaders[side];
    MPI_Intercomm_create_from_groups(local, leaders[side], leads ? remote : MPI_GROUP_NULL, leaders[!side], "halves",
                                     info, MPI_ERRORS_RETURN, &inter);
    CHECK(has_hint(inter, "mpi_assert_exact_length", "true"));
    CHECK_ERROR(MPI_Comm_remote_size(inter, NULL), MPI_ERR_ARG, "size");
    check_and_free(comm, inter, sides);

    MPI_Intercomm_create_from_groups(local, 0, MPI_GROUP_EMPTY, 0, "none", info, MPI_ERRORS_ARE_FATAL, &inter);
    CHECK(inter == MPI_COMM_NULL);
    MPI_Info_free(&info);
    MPI_Group_free(&local);
    MPI_Group_free(&remote);
}

static void check_duplicates(MPI_Comm comm, MPI_Comm inter)
{
    MPI_Comm copy;
    MPI_Comm_dup(inter, &copy);
    CHECK_EQUAL(comparison_of(inter, copy), MPI_CONGRUENT);
    check_and_free(comm, copy, sides);
    MPI_Request request;
    MPI_Comm_idup(inter, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_and_free(comm, copy, sides);
}

static void check_subsets(MPI_Comm comm, MPI_Comm inter, int rank)
{
    MPI_Comm part;
    MPI_Comm_split(inter, 0, rank % 2 ? -rank : rank, &part);
    CHECK_EQUAL(comparison_of(inter, part), MPI_SIMILAR);
    check_and_free(comm, part, (struct members[]){sides[0], {2, {3, 1}}});

    MPI_Comm_split(inter, rank / 2, 0, &part); /* rank 4's color is not on the other side */
    int pair = rank < 4 ? rank / 2 * 2 : 0;
    check_and_free(comm, part, (struct members[]){{1, {pair}}, {1, {pair + 1}}});

    const struct members chosen[] = {{2, {4, 0}}, {1, {3}}};
    MPI_Group group = group_of(comm, chosen[rank % 2]);
    MPI_Comm_create(inter, group, &part);
    check_and_free(comm, part, chosen);
    MPI_Comm_create(inter, rank % 2 ? MPI_GROUP_EMPTY : group, &part);
    CHECK(part == MPI_COMM_NULL);
    MPI_Group_free(&group);
}

static void check_merges(MPI_Comm comm, MPI_Comm inter, int rank)
{
    const struct members evens_first = {5, {0, 2, 4, 1, 3}}, odds_first = {5, {1, 3, 0, 2, 4}};
    MPI_Comm merged;
    MPI_Intercomm_merge(inter, rank % 2 * rank, &merged); /* any value but 0 is high */
    check_comm(comm, merged, evens_first);
    MPI_Intercomm_merge(inter, rank % 2 == 0, &merged);
    check_comm(comm, merged, odds_first);
    for (int high = 0; high < 2; high++) { /* either order will do, if all see the same */
        MPI_Intercomm_merge(inter, high, &merged);
        int first = rank;
        MPI_Bcast(&first, 1, MPI_INT, 0, merged);
        check_comm(comm, merged, first == 0 ? evens_first : odds_first);
    }
}

/* Ranks 0 and 1 join their own MPI_COMM_SELF, with an intercommunicator as the peer. */
static void check_peer_may_be_inter(MPI_Comm comm, MPI_Comm inter, int rank)
{
    MPI_Comm pair = MPI_COMM_NULL;
    if (rank < 2)
        MPI_Intercomm_create(MPI_COMM_SELF, 0, inter, 0, 0, &pair);
    check_and_free(comm, pair, (struct members[]){{1, {0}}, {1, {1}}});
}

static void check_errors(MPI_Comm comm, MPI_Comm inter, int rank)
{
    return_errors(comm);
    return_errors(inter);
    MPI_Comm half, made;
    MPI_Comm_split(comm, rank % 2, 0, &half);
    int other = !(rank % 2), number;
    CHECK_ERROR(MPI_Intercomm_create(half, 0, comm, other, 1, rank == 4 ? NULL : &made), MPI_ERR_ARG,
                rank == 4  ? "NULL"
                : rank % 2 ? "remote group"
                           : "rank 2 gave");
    CHECK_ERROR(MPI_Intercomm_create(half, 0, comm, 5, 1, &made), MPI_ERR_RANK, rank < 2 ? "leader 5" : "rank 0 gave");
    CHECK_ERROR(MPI_Intercomm_create(half, 3, comm, other, 1, &made), MPI_ERR_RANK, "local leader 3");
    CHECK_ERROR(MPI_Intercomm_create(half, 0, comm, other, MPI_ANY_TAG, &made), MPI_ERR_TAG, "MPI_ANY_TAG");
    CHECK_ERROR(MPI_Intercomm_create(comm, 0, comm, 1, 1, &made), MPI_ERR_RANK, rank == 0 ? "overlap" : "rank 0");
    CHECK_ERROR(MPI_Intercomm_create(inter, 0, comm, other, 1, &made), MPI_ERR_COMM, "is an intercommunicator");
    CHECK_ERROR(MPI_Intercomm_merge(inter, rank == 2, &made), MPI_ERR_ARG, "same value of high");
    CHECK_ERROR(MPI_Intercomm_merge(comm, 0, &made), MPI_ERR_COMM, "is an intracommunicator");
    CHECK_ERROR(MPI_Comm_split(inter, rank == 3 ? -1 : 0, 0, &made), MPI_ERR_ARG,
                rank == 3   ? "color -1"
                : rank == 1 ? "rank 1 gave"
                            : "rank 1 of the remote group");
    CHECK_ERROR(MPI_Comm_remote_size(comm, &number), MPI_ERR_COMM, "is an intracommunicator");
    CHECK_ERROR(MPI_Comm_create_group(inter, MPI_GROUP_EMPTY, 0, &made), MPI_ERR_COMM, "is an intercommunicator");
    CHECK_ERROR(MPI_Cart_create(inter, 0, NULL, NULL, 0, &made), MPI_ERR_COMM, "is an intercommunicator");
    CHECK_EQUAL(MPI_Intercomm_create(half, 0, comm, other, 1, &made), MPI_SUCCESS);
    check_and_free(comm, made, sides);
    MPI_Comm_free(&half);
}

void run_test(MPI_Comm comm)
{
    CHECK_EQUAL(size_of(comm), 5);
    int rank = rank_in(comm);
    MPI_Comm inter = join_through_peer(comm, rank);
    check_intercomm(comm, inter, sides[rank % 2], sides[!(rank % 2)]);
    check_from_groups(comm, rank);
    check_duplicates(comm, inter);
    check_subsets(comm, inter, rank);
    check_merges(comm, inter, rank);
    check_peer_may_be_inter(comm, inter, rank);
    check_errors(comm, inter, rank);
    MPI_Comm_disconnect(&inter);
    CHECK(inter == MPI_COMM_NULL);
}
