/* A duplicate has the members, attributes and error handler of its parent, and messages, hints and a name of its own.
 */
#include "members.h"

#include <stdlib.h>
#include <string.h>

static void check_messages_stay_apart(MPI_Comm comm)
{
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    CHECK_EQUAL(comparison_of(comm, comm), MPI_IDENT);
    CHECK_EQUAL(comparison_of(comm, copy), MPI_CONGRUENT);
    CHECK_EQUAL(comparison_of(comm, MPI_COMM_SELF), MPI_UNEQUAL);

    int next = (rank_in(comm) + 1) % size_of(comm), sent[] = {1, 2}, received[2];
    MPI_Request requests[3];
    MPI_Isend(&sent[0], 1, MPI_INT, next, 0, copy, &requests[0]);
    MPI_Isend(&sent[1], 1, MPI_INT, next, 0, comm, &requests[1]);
    MPI_Recv(&received[1], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
    MPI_Irecv(&received[0], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, copy, &requests[2]);
    MPI_Comm_free(&copy); /* what is pending goes on */
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    CHECK(received[0] == 1 && received[1] == 2);
}

/* Rank 0 frees before it lets the others do so. */
static void check_free_does_not_wait(MPI_Comm comm)
{
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    if (rank_in(comm) == 0)
        MPI_Comm_free(&copy);
    MPI_Barrier(comm);
    if (rank_in(comm) != 0)
        MPI_Comm_free(&copy);
    CHECK(copy == MPI_COMM_NULL);
}

static void check_disconnect_delivers(MPI_Comm comm)
{
    enum { BYTES = 1 << 20 };
    int sender = 0, receiver = size_of(comm) - 1;
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    char *data = test_allocate(BYTES, 1);
    if (rank_in(comm) == sender) {
        MPI_Request request;
        pattern_fill(data, BYTES, 5);
        MPI_Isend(data, BYTES, MPI_CHAR, receiver, 0, copy, &request);
        MPI_Request_free(&request);
    } else if (rank_in(comm) == receiver) {
        sleep_milliseconds(20);
        MPI_Recv(data, BYTES, MPI_CHAR, sender, 0, copy, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(data, BYTES, 5));
    }
    MPI_Comm_disconnect(&copy);
    CHECK(copy == MPI_COMM_NULL);
    pattern_fill(data, BYTES, 6);
    free(data);
}

/* The ranks start the duplicates of two parents in different orders, and rank 0 waits for a message meanwhile. */
static void check_overlapping_idups(MPI_Comm comm)
{
    enum { EACH = 8 };
    MPI_Comm parents[2], copies[2][EACH];
    MPI_Request requests[2 * EACH];
    MPI_Comm_dup(comm, &parents[0]);
    MPI_Comm_dup(comm, &parents[1]);
    int rank = rank_in(comm);
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, comm, MPI_STATUS_IGNORE);
    for (int turn = 0; turn < 2; turn++) {
        int which = (turn + rank) % 2;
        for (int i = 0; i < EACH; i++)
            MPI_Comm_idup(parents[which], &copies[which][i], &requests[which * EACH + i]);
        MPI_Comm_free(&parents[which]);
    }
    if (rank == 1)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, comm);
    MPI_Waitall(2 * EACH, requests, MPI_STATUSES_IGNORE);

    int next = (rank + 1) % size_of(comm), numbers[2 * EACH], received;
    for (int i = 0; i < 2 * EACH; i++) {
        numbers[i] = i;
        MPI_Isend(&numbers[i], 1, MPI_INT, next, 0, copies[i / EACH][i % EACH], &requests[i]);
    }
    for (int i = 2 * EACH - 1; i >= 0; i--) {
        MPI_Recv(&received, 1, MPI_INT, MPI_ANY_SOURCE, 0, copies[i / EACH][i % EACH], MPI_STATUS_IGNORE);
        CHECK_EQUAL(received, i);
    }
    MPI_Waitall(2 * EACH, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier(comm);
    for (int i = 0; i < 2 * EACH; i++)
        check_comm(comm, copies[i / EACH][i % EACH], members_strided(0, 1, size_of(comm)));
}

static bool has_name(MPI_Comm comm, const char *expected)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(comm, name, &length);
    return length == (int)strlen(expected) && strcmp(name, expected) == 0;
}

static void check_names(MPI_Comm comm)
{
    CHECK(has_name(MPI_COMM_WORLD, "MPI_COMM_WORLD"));
    CHECK(has_name(MPI_COMM_SELF, "MPI_COMM_SELF"));
    CHECK(has_name(MPI_COMM_NULL, "MPI_COMM_NULL"));
    MPI_Comm copy;
    MPI_Comm_dup(comm, &copy);
    CHECK(has_name(copy, ""));
    const char *typed[] = {" \"even\" %s  ", "odd"}, *kept[] = {" \"even\" %s", "odd"};
    MPI_Comm_set_name(copy, typed[rank_in(comm) % 2]);
    MPI_Barrier(comm);
    CHECK(has_name(copy, kept[rank_in(comm) % 2]));

    char long_name[2 * MPI_MAX_OBJECT_NAME] = {0};
    memset(long_name, 'x', sizeof long_name - 1);
    MPI_Comm_set_name(copy, long_name);
    long_name[MPI_MAX_OBJECT_NAME - 1] = '\0';
    CHECK(has_name(copy, long_name));
    MPI_Comm_free(&copy);
}

static void check_hints(MPI_Comm comm)
{
    CHECK(has_hint(comm, "mpi_assert_no_any_tag", "false"));
    CHECK(has_hint(comm, "mpi_memory_alloc_kinds", "mpi,system"));
    MPI_Comm hinted, plain;
    MPI_Info info = info_with("mpi_assert_no_any_tag", " True ");
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "system, mpi:alloc_mem");
    MPI_Info_set(info, "unheard_of", "1");
    MPI_Comm_dup_with_info(comm, info, &hinted);
    MPI_Info_free(&info);
    CHECK(has_hint(hinted, "mpi_assert_no_any_tag", "true"));
    CHECK(has_hint(hinted, "mpi_assert_memory_alloc_kinds", "system, mpi:alloc_mem"));
    CHECK(has_hint(hinted, "unheard_of", NULL));

    info = info_with("mpi_assert_allow_overtaking", "true");
    MPI_Comm_set_info(hinted, info);
    CHECK(has_hint(hinted, "mpi_assert_allow_overtaking", "true"));
    CHECK(has_hint(hinted, "mpi_assert_no_any_tag", "true"));
    MPI_Info_set(info, "mpi_assert_no_any_tag", "false");
    MPI_Comm_set_info(hinted, info);
    /* Tags that have been dealt to routes stay there, so the hint cannot be taken back. */
    CHECK(has_hint(hinted, "mpi_assert_no_any_tag", runs_on_a_route(comm) ? "true" : "false"));

    MPI_Comm_dup(hinted, &plain);
    CHECK(has_hint(plain, "mpi_assert_allow_overtaking", "false"));
    MPI_Comm_free(&hinted);
    MPI_Request request;
    MPI_Info_set(info, "mpi_assert_memory_alloc_kinds", "system,cuda:device");
    MPI_Comm_idup_with_info(plain, info, &hinted, &request);
    MPI_Info_free(&info);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(has_hint(hinted, "mpi_assert_allow_overtaking", "true"));
    CHECK(has_hint(hinted, "mpi_assert_memory_alloc_kinds", NULL));
    MPI_Comm_free(&hinted);
    MPI_Comm_free(&plain);
}

static int count_deletion(MPI_Comm comm, int keyval, void *value, void *deletions)
{
    (void)comm, (void)keyval, (void)value;
    ++*(int *)deletions;
    return MPI_SUCCESS;
}

static int refuse_copy(MPI_Comm comm, int keyval, void *state, void *value, void *copy, int *flag)
{
    (void)comm, (void)keyval, (void)state, (void)value, (void)copy, (void)flag;
    return MPI_ERR_OTHER;
}

static void check_inheritance(MPI_Comm comm)
{
    MPI_Comm parent, copy;
    MPI_Comm_dup(comm, &parent);
    MPI_Comm_set_errhandler(parent, MPI_ERRORS_RETURN);
    int keyval, refusing, deletions = 0, early, late, found;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, count_deletion, &keyval, &deletions);
    MPI_Comm_set_attr(parent, keyval, &early);
    MPI_Request request;
    MPI_Comm_idup(parent, &copy, &request);
    MPI_Comm_set_attr(parent, keyval, &late); /* too late for the copy */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    void *value;
    MPI_Comm_get_attr(copy, keyval, &value, &found);
    CHECK(found && value == &early);
    CHECK_ERROR(MPI_Comm_rank(copy, NULL), MPI_ERR_ARG, "rank");
    MPI_Comm_free(&copy);
    CHECK_EQUAL(deletions, 2);

    MPI_Comm_create_keyval(refuse_copy, MPI_COMM_NULL_DELETE_FN, &refusing, NULL);
    MPI_Comm_set_attr(parent, refusing, NULL);
    copy = comm;
    CHECK_ERROR(MPI_Comm_dup(parent, &copy), MPI_ERR_OTHER, "");
    CHECK(copy == MPI_COMM_NULL);
    MPI_Comm_free(&parent);
    MPI_Comm_free_keyval(&keyval);
    MPI_Comm_free_keyval(&refusing);
}

void run_test(MPI_Comm comm)
{
    check_messages_stay_apart(comm);
    check_free_does_not_wait(comm);
    check_disconnect_delivers(comm);
    check_overlapping_idups(comm);
    check_names(comm);
    check_hints(comm);
    check_inheritance(comm);

    MPI_Comm alone;
    MPI_Comm_dup(MPI_COMM_SELF, &alone);
    check_comm(comm, alone, (struct members){1, {rank_in(comm)}});
}
