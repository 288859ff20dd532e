/* One rank's wrong argument is named there, fails the call on the others too, and leaves the communicator usable. */
#include "members.h"

#include <limits.h>
#include <string.h>

enum { CULPRIT = 2 };

static void check_handles(MPI_Comm comm)
{
    int number;
    MPI_Comm handle = MPI_COMM_NULL;
    CHECK_ERROR(MPI_Comm_rank(MPI_COMM_NULL, &number), MPI_ERR_COMM, "MPI_COMM_NULL");
    CHECK_ERROR(MPI_Comm_size(NULL, &number), MPI_ERR_COMM, "null pointer");
    CHECK_ERROR(MPI_Comm_size((MPI_Comm)MPI_INT, &number), MPI_ERR_COMM, "not a communicator");
    CHECK_ERROR(MPI_Comm_compare(comm, MPI_COMM_NULL, &number), MPI_ERR_COMM, "MPI_COMM_NULL");
    CHECK_ERROR(MPI_Comm_free(&handle), MPI_ERR_COMM, "MPI_COMM_NULL");
    CHECK_ERROR(MPI_Comm_free(NULL), MPI_ERR_ARG, "NULL");
    CHECK_ERROR(MPI_Comm_set_name(comm, NULL), MPI_ERR_ARG, "comm_name");
    handle = comm;
    if (!runs_on_a_route(comm))
        CHECK_ERROR(MPI_Comm_free(&handle), MPI_ERR_COMM, "predefined");
    handle = MPI_COMM_SELF;
    CHECK_ERROR(MPI_Comm_disconnect(&handle), MPI_ERR_COMM, "MPI_COMM_SELF is predefined");
    CHECK(handle == MPI_COMM_SELF);
    if (comm == MPI_COMM_WORLD && !runs_under_the_loader())
        CHECK_ERROR(MPI_Comm_rank(MPIX_COMM_ENDPOINTS, &number), MPI_ERR_COMM, "call MPIX_Create_endpoints");

    MPI_Comm_dup(comm, &handle);
    MPI_Comm stale = handle;
    MPI_Comm_free(&handle);
    CHECK_ERROR(MPI_Comm_rank(stale, &number), MPI_ERR_COMM, "was freed");
    CHECK_ERROR(MPI_Comm_free(&stale), MPI_ERR_COMM, "was freed");
}

/* What this rank's message must hold. */
static const char *blame(MPI_Comm comm, const char *culprits_words)
{
    return rank_in(comm) == CULPRIT ? culprits_words : "rank 2 gave a wrong argument";
}

static void check_constructors(MPI_Comm comm, bool wrong)
{
    MPI_Comm made = comm;
    CHECK_ERROR(MPI_Comm_split(comm, wrong ? -7 : 0, 0, &made), MPI_ERR_ARG, blame(comm, "color -7"));
    CHECK(made == MPI_COMM_NULL);
    CHECK_ERROR(MPI_Comm_dup(comm, wrong ? NULL : &made), MPI_ERR_ARG, blame(comm, "NULL"));
    CHECK_ERROR(MPI_Comm_split_type(comm, wrong ? 99 : MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made), MPI_ERR_ARG,
                blame(comm, "type 99"));
    CHECK_ERROR(MPI_Comm_create(comm, wrong ? MPI_GROUP_NULL : MPI_GROUP_EMPTY, &made), MPI_ERR_GROUP,
                blame(comm, "MPI_GROUP_NULL"));

    MPI_Info info = info_with("mpi_assert_no_any_source", wrong ? "perhaps" : "true");
    CHECK_ERROR(MPI_Comm_dup_with_info(comm, info, &made), MPI_ERR_INFO_VALUE, blame(comm, "perhaps"));
    MPI_Info_set(info, "mpi_assert_no_any_source", "perhaps");
    MPI_Info_set(info, "mpi_assert_no_any_tag", "true");
    CHECK_ERROR(MPI_Comm_set_info(comm, info), MPI_ERR_INFO_VALUE, "perhaps");
    CHECK(has_hint(comm, "mpi_assert_no_any_tag", "false"));
    MPI_Info_free(&info);
}

static void check_fails_alone(bool wrong, int code, int error_class, const char *words, MPI_Comm *made)
{
    if (wrong) {
        CHECK_ERROR(code, error_class, words);
    } else {
        CHECK_EQUAL(code, MPI_SUCCESS);
        CHECK_EQUAL(MPI_Comm_free(made), MPI_SUCCESS);
    }
}

/* In these calls the others do not hear from the culprit, so they succeed. They must not wait for it in vain. */
static void check_one_way_constructors(MPI_Comm comm, bool wrong)
{
    MPI_Comm made;
    MPI_Request request = MPI_REQUEST_NULL;
    int code = MPI_Comm_idup(comm, &made, wrong ? NULL : &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_fails_alone(wrong, code, MPI_ERR_ARG, "request", &made);

    MPI_Group group = group_of(comm, (struct members){4, {CULPRIT, 0, 1, 3}});
    code = MPI_Comm_create_group(comm, group, 0, wrong ? NULL : &made);
    check_fails_alone(wrong, code, MPI_ERR_ARG, "NULL", &made);
    code = MPI_Comm_create_from_group(group, "", MPI_INFO_NULL, wrong ? MPI_ERRHANDLER_NULL : MPI_ERRORS_RETURN, &made);
    check_fails_alone(wrong, code, MPI_ERR_ERRHANDLER, "MPI_ERRHANDLER_NULL", &made);

    CHECK_ERROR(MPI_Comm_create_group(comm, group, -5, &made), MPI_ERR_TAG, "-5");
    CHECK_ERROR(MPI_Comm_create(MPI_COMM_SELF, group, &made), MPI_ERR_GROUP, "not in the communicator");

    char tag[MPI_MAX_STRINGTAG_LEN + 2] = {0};
    memset(tag, 't', sizeof tag - 1);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL); /* it is the handler given that counts */
    CHECK_ERROR(MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &made), MPI_ERR_ARG, "1025");
    CHECK_ERROR(MPI_Intercomm_create_from_groups(group, 0, group, 0, NULL, MPI_INFO_NULL, MPI_ERRORS_RETURN, &made),
                MPI_ERR_ARG, "string tag");
    return_errors(comm);
    MPI_Group_free(&group);
}

static void check_grids(MPI_Comm comm, bool wrong)
{
    MPI_Comm grid, made;
    int open[] = {0, 0}, number, pair[2];
    CHECK_ERROR(MPI_Cart_create(comm, 2, (int[]){2, wrong ? 3 : 2}, open, 0, &made), MPI_ERR_ARG,
                blame(comm, "6 ranks, but the communicator has only 4"));
    CHECK_ERROR(MPI_Cart_create(comm, 2, (int[]){2, wrong ? 1 : 2}, open, 0, &made), MPI_ERR_ARG, "same dims");
    CHECK_ERROR(MPI_Cart_create(comm, 2, (int[]){65536, 65536}, open, 0, &made), MPI_ERR_ARG, "4294967296");
    CHECK_ERROR(MPI_Cart_create(comm, 2, (int[]){2, 0}, open, 0, &made), MPI_ERR_DIMS, "length 0");
    CHECK_ERROR(MPI_Cart_map(comm, -1, open, open, &number), MPI_ERR_DIMS, "-1");
    CHECK_ERROR(MPI_Cartdim_get(comm, &number), MPI_ERR_TOPOLOGY, "has no topology");

    MPI_Cart_create(comm, 2, (int[]){2, 2}, open, 0, &grid);
    CHECK_ERROR(MPI_Cart_rank(grid, (int[]){0, 2}, &number), MPI_ERR_ARG, "2 is outside 0..1");
    CHECK_ERROR(MPI_Cart_coords(grid, 4, 2, pair), MPI_ERR_RANK, "4 is outside 0..3");
    CHECK_ERROR(MPI_Cart_coords(grid, 0, 1, pair), MPI_ERR_ARG, "maxdims is 1");
    CHECK_ERROR(MPI_Cart_get(grid, 2, NULL, pair, pair), MPI_ERR_ARG, "dims is NULL");
    CHECK_ERROR(MPI_Cart_shift(grid, 2, 1, &pair[0], &pair[1]), MPI_ERR_ARG, "direction 2");
    CHECK_ERROR(MPI_Cart_sub(grid, (int[]){wrong, 1}, &made), MPI_ERR_ARG, "same remain_dims");
    CHECK_ERROR(MPI_Graph_neighbors_count(grid, 0, &number), MPI_ERR_TOPOLOGY, "has a Cartesian topology");
    MPI_Comm_free(&grid);
}

static void check_graphs(MPI_Comm comm, bool wrong)
{
    MPI_Comm made;
    int zero = 0, one = 1, target = wrong ? 4 : 0, weight = wrong ? -1 : 1;
    CHECK_ERROR(MPI_Graph_create(comm, 5, &one, &zero, 0, &made), MPI_ERR_ARG, "5 nodes");
    CHECK_ERROR(MPI_Graph_create(comm, 1, &one, &target, 0, &made), MPI_ERR_ARG, blame(comm, "node 4"));
    CHECK_ERROR(MPI_Graph_create(comm, 2, (int[]){1, 0}, &zero, 0, &made), MPI_ERR_ARG, "index[1] is 0");
    CHECK_ERROR(MPI_Graph_create(comm, 2, (int[]){1, 1}, wrong ? &one : &zero, 0, &made), MPI_ERR_ARG, "same graph");
    CHECK_ERROR(MPI_Dist_graph_create(comm, 1, &zero, &one, &target, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &made),
                MPI_ERR_RANK, blame(comm, "destinations[0] is rank 4"));
    CHECK_ERROR(MPI_Dist_graph_create(comm, 1, &zero, &one, &zero, &weight, MPI_INFO_NULL, 0, &made), MPI_ERR_ARG,
                blame(comm, "weights[0] is -1"));
    CHECK_ERROR(
        MPI_Dist_graph_create(comm, 2, (int[]){0, 0}, (int[]){INT_MAX, 1}, &zero, &one, MPI_INFO_NULL, 0, &made),
        MPI_ERR_ARG, "2147483648 edges");
    CHECK_ERROR(MPI_Dist_graph_create_adjacent(comm, 1, &zero, &one, 1, &zero, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &made),
                MPI_ERR_ARG, "destweights is MPI_UNWEIGHTED");
    CHECK_ERROR(MPI_Dist_graph_create_adjacent(comm, -1, &zero, &one, 0, &zero, &one, MPI_INFO_NULL, 0, &made),
                MPI_ERR_ARG, "-1");
}

void run_test(MPI_Comm comm)
{
    return_errors(comm);
    bool wrong = rank_in(comm) == CULPRIT;
    check_handles(comm);
    check_constructors(comm, wrong);
    check_one_way_constructors(comm, wrong);
    check_grids(comm, wrong);
    check_graphs(comm, wrong);

    MPI_Comm copy;
    CHECK_EQUAL(MPI_Comm_dup(comm, &copy), MPI_SUCCESS);
    check_comm(comm, copy, members_strided(0, 1, size_of(comm)));
}
