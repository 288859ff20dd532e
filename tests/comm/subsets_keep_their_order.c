/* Every way to make an intracommunicator of some of the ranks. */
#include "members.h"

#include <limits.h>
#include <string.h>

static void check_split(MPI_Comm comm, int rank, int size)
{
    MPI_Comm part;
    MPI_Comm_split(comm, rank % 3, 0, &part); /* equal keys keep the old order */
    check_comm(comm, part, members_strided(rank % 3, 3, size));

    MPI_Comm_split(comm, INT_MAX, rank == 0 ? INT_MAX : rank == size - 1 ? INT_MIN : -rank, &part);
    CHECK_EQUAL(comparison_of(comm, part), size > 1 ? MPI_SIMILAR : MPI_CONGRUENT);
    MPI_Comm nested;
    MPI_Comm_split(part, rank_in(part) % 2 ? MPI_UNDEFINED : 0, 0, &nested);
    check_comm(comm, nested, members_strided(size - 1, -2, size));
    check_comm(comm, part, members_strided(size - 1, -1, size));

    MPI_Comm_split(comm, MPI_UNDEFINED, 0, &part);
    CHECK(part == MPI_COMM_NULL);
}

static void check_create(MPI_Comm comm, int rank, int size)
{
    /* The same group on all ranks, a group of its own on each half, and none. */
    struct members cases[] = {members_strided(size - 1, -2, size), members_strided(rank % 2, 2, size), {0}};
    for (int i = 0; i < 3; i++) {
        MPI_Group group = group_of(comm, cases[i]);
        MPI_Comm made[3];
        MPI_Comm_create(comm, group, &made[0]);
        MPI_Comm_create_group(comm, group, 0, &made[1]);
        MPI_Comm_create_from_group(group, "subsets", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made[2]);
        MPI_Group_free(&group);
        for (int way = 0; way < 3; way++)
            check_comm(comm, made[way], cases[i]);
    }
}

/* The others never call, and a wildcard receive on the parent sees nothing of it. */
static void check_only_members_take_part(MPI_Comm comm, int rank, int size)
{
    MPI_Request wildcard;
    int received = -1;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &wildcard);
    for (int first = 0; first <= rank; first++) {
        struct members members = members_strided(first, 1, size);
        MPI_Group group = group_of(comm, members);
        MPI_Comm made;
        MPI_Comm_create_group(comm, group, INT_MAX, &made);
        MPI_Group_free(&group);
        check_comm(comm, made, members);
    }
    MPI_Send(&rank, 1, MPI_INT, rank, 0, comm);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    CHECK_EQUAL(received, rank);
}

static void check_from_group_takes_settings(MPI_Comm comm, int size)
{
    char longest_tag[MPI_MAX_STRINGTAG_LEN + 1] = {0};
    memset(longest_tag, 't', MPI_MAX_STRINGTAG_LEN);
    struct members members = members_strided(size - 1, -1, size);
    MPI_Group group = group_of(comm, members);
    MPI_Info info = info_with("mpi_assert_exact_length", "true");
    MPI_Comm made;
    MPI_Comm_create_from_group(group, longest_tag, info, MPI_ERRORS_RETURN, &made);
    MPI_Info_free(&info);
    MPI_Group_free(&group);
    CHECK(has_hint(made, "mpi_assert_exact_length", "true"));
    CHECK_ERROR(MPI_Comm_size(made, NULL), MPI_ERR_ARG, "size");
    check_comm(comm, made, members);
}

void run_test(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm);
    check_split(comm, rank, size);
    check_create(comm, rank, size);
    check_only_members_take_part(comm, rank, size);
    check_from_group_takes_settings(comm, size);
}
