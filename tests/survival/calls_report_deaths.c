/* Rank 2 of four dies at a known moment, and each call must answer as the standard's draft says. The living then spawn
 * a replacement. With the argument "wait" they stay in a receive afterwards, for `weft why`. */
#include "harness.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { VICTIM = 2, LARGE = 1 << 20 };

static int count_dead(int (*ask)(MPI_Comm, MPI_Group *))
{
    MPI_Group dead;
    int count;
    CHECK_EQUAL(ask(MPI_COMM_WORLD, &dead), MPI_SUCCESS);
    MPI_Group_size(dead, &count);
    MPI_Group_free(&dead);
    return count;
}

static void check_calls_that_need_the_dead(MPI_Comm world)
{
    static char data[LARGE];
    int value = 0;
    CHECK_EQUAL(MPI_Recv(&value, 1, MPI_INT, VICTIM, 1, world, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_EQUAL(MPI_Recv(&value, 1, MPI_INT, VICTIM, 0, world, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQUAL(value, 42); /* its last words */
    CHECK_EQUAL(MPI_Send(&value, 1, MPI_INT, VICTIM, 0, world), MPIX_ERR_PROC_FAILED);
    CHECK_EQUAL(MPI_Send(data, LARGE, MPI_BYTE, VICTIM, 0, world), MPIX_ERR_PROC_FAILED);
    CHECK_EQUAL(MPI_Probe(VICTIM, 0, world, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_EQUAL(MPI_Barrier(world), MPIX_ERR_PROC_FAILED);
    CHECK_EQUAL(count_dead(MPIX_Comm_get_failed), 1);
    CHECK_EQUAL(count_dead(MPIX_Comm_failure_get_acked), 0);
}

static void check_acknowledging(MPI_Comm world, int rank)
{
    int flag = ~(1 << rank), value = -1;
    CHECK_EQUAL(MPIX_Comm_agree(world, &flag), MPIX_ERR_PROC_FAILED);
    CHECK_EQUAL(flag, ~0xb);

    MPI_Request request;
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 2, world, &request);
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
    CHECK_EQUAL(MPIX_Comm_failure_ack(world), MPI_SUCCESS);
    CHECK_EQUAL(count_dead(MPIX_Comm_failure_get_acked), 1);
    CHECK_EQUAL(MPIX_Comm_agree(world, &flag), MPI_SUCCESS);

    static const int next[] = {1, 3, -1, 0};
    CHECK_EQUAL(MPI_Send(&next[rank], 1, MPI_INT, next[rank], 2, world), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQUAL(value, rank);
}

static void check_revoking(MPI_Comm world, int rank)
{
    int is_revoked = true;
    MPIX_Comm_is_revoked(world, &is_revoked);
    CHECK(!is_revoked);
    MPIX_Comm_agree(world, &is_revoked);
    if (rank == 0)
        MPIX_Comm_revoke(world);
    CHECK_EQUAL(MPI_Recv(NULL, 0, MPI_INT, 0, 3, world, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    CHECK_EQUAL(MPI_Send(NULL, 0, MPI_INT, 1, 4, world), MPIX_ERR_REVOKED);
    CHECK_EQUAL(MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 4, world), MPIX_ERR_REVOKED);
    CHECK_EQUAL(MPI_Recv(NULL, 0, MPI_INT, MPI_PROC_NULL, 4, world, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    MPIX_Comm_is_revoked(world, &is_revoked);
    CHECK(is_revoked);
}

static void count_heads(MPI_Comm between, int is_new)
{
    MPI_Comm all;
    int heads = 1;
    CHECK_EQUAL(MPI_Intercomm_merge(between, is_new, &all), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Allreduce(MPI_IN_PLACE, &heads, 1, MPI_INT, MPI_SUM, all), MPI_SUCCESS);
    CHECK_EQUAL(heads, 4);
    if (rank_in(all) == 0)
        puts("the dead is replaced");
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&between);
}

static void outlive_victim(const char *program, bool stays)
{
    MPI_Comm world = MPI_COMM_WORLD, living, between;
    int rank = rank_in(world), *survives, is_known;
    MPI_Comm_get_attr(world, MPIX_FT, (void *)&survives, &is_known);
    CHECK(is_known && *survives);
    if (rank == VICTIM) {
        for (int other = 0; other < size_of(world); other++)
            MPI_Send(&(int){42}, 1, MPI_INT, other, 0, world);
        sleep_milliseconds(50);
        raise(SIGKILL);
    }
    check_calls_that_need_the_dead(world);
    check_acknowledging(world, rank);
    check_revoking(world, rank);
    CHECK_EQUAL(MPIX_Comm_shrink(world, &living), MPI_SUCCESS);
    CHECK(size_of(living) == 3 && rank_in(living) == rank - (rank > VICTIM));
    if (stays)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, living, MPI_STATUS_IGNORE);
    CHECK_EQUAL(MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, living, &between, MPI_ERRCODES_IGNORE),
                MPI_SUCCESS);
    count_heads(between, false);
    MPI_Comm_free(&living);
}

int main(int argc, char **argv)
{
    MPI_Comm parents;
    MPI_Init(&argc, &argv);
    return_errors(MPI_COMM_WORLD);
    MPI_Comm_get_parent(&parents);
    if (parents != MPI_COMM_NULL)
        count_heads(parents, true);
    else
        outlive_victim(argv[0], argc > 1 && strcmp(argv[1], "wait") == 0);
    return MPI_Finalize();
}
