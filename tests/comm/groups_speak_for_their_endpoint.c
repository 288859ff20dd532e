/* A member of a group is an endpoint, and a group answers for the one that it came from, on whichever thread. */
#include "members.h"

#include <pthread.h>

struct visit {
    MPI_Group group;
    int rank;
    int unattached_error;
    MPI_Comm made;
};

static void *visit_unattached(void *argument)
{
    struct visit *visit = argument;
    MPI_Group_rank(visit->group, &visit->rank);
    MPI_Comm_create_from_group(visit->group, "visit", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &visit->made);
    int rank;
    visit->unattached_error = MPI_Comm_rank(MPIX_COMM_ENDPOINTS, &rank);
    return NULL;
}

static void check_on_another_thread(MPI_Comm comm, MPI_Group everyone)
{
    return_errors(comm);
    MPI_Barrier(comm); /* endpoint 0 has set the handler that unattached threads use */
    struct visit visit = {.group = everyone};
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, visit_unattached, &visit), 0);
    pthread_join(thread, NULL);
    CHECK_EQUAL(visit.rank, rank_in(comm));
    CHECK_ERROR(visit.unattached_error, MPI_ERR_COMM, "attach it with MPIX_Attach_endpoint");
    check_comm(comm, visit.made, members_strided(0, 1, size_of(comm)));
}

static int rank_in_union(MPI_Group first, MPI_Group second)
{
    MPI_Group both;
    int rank;
    MPI_Group_union(first, second, &both);
    MPI_Group_rank(both, &rank);
    MPI_Group_free(&both);
    return rank;
}

void run_test(MPI_Comm comm)
{
    int rank = rank_in(comm), process = rank_in(MPI_COMM_WORLD), processes[MOST_RANKS];
    MPI_Allgather(&process, 1, MPI_INT, processes, 1, MPI_INT, comm);
    MPI_Group everyone, world;
    MPI_Comm_group(comm, &everyone);
    MPI_Comm_group(MPI_COMM_WORLD, &world);

    for (int member = 0; member < size_of(comm); member++) {
        int translated;
        bool is_first = member == 0 || processes[member] != processes[member - 1];
        MPI_Group_translate_ranks(everyone, 1, &member, world, &translated);
        CHECK_EQUAL(translated, is_first ? processes[member] : MPI_UNDEFINED);
    }
    CHECK_EQUAL(rank_in_union(everyone, world), rank);
    CHECK_EQUAL(rank_in_union(world, everyone), process);
    CHECK_EQUAL(rank_in_union(MPI_GROUP_EMPTY, everyone), rank);

    /* A communicator belongs to the endpoint of its parent, whoever made the group. */
    MPI_Comm made;
    MPI_Comm_create(comm, world, &made);
    bool is_first = rank == 0 || processes[rank - 1] != process;
    CHECK_EQUAL(made != MPI_COMM_NULL, is_first);
    if (is_first) {
        CHECK_EQUAL(comparison_of(made, MPI_COMM_WORLD), MPI_CONGRUENT);
        MPI_Comm_free(&made);
    }
    check_on_another_thread(comm, everyone);
    MPI_Group_free(&everyone);
    MPI_Group_free(&world);
}
