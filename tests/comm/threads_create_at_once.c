/* Several threads share each rank, and all make communicators at once: from parents of their own, from one parent with
 * different tags, and from no parent with long string tags that differ only at the end. */
#include "members.h"

#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, ROUNDS = 3 };

struct worker {
    pthread_t thread;
    int number;
    MPI_Comm shared;
    MPI_Comm own;
};

/* Communicators that were mixed up would bring different workers together. */
static void check_same_worker(const struct worker *worker, MPI_Comm made)
{
    int mine[] = {worker->number, -worker->number}, highest[2];
    MPI_Allreduce(mine, highest, 2, MPI_INT, MPI_MAX, made);
    CHECK(highest[0] == mine[0] && highest[1] == mine[1]);
}

static void check_made(const struct worker *worker, MPI_Comm made, struct members expected)
{
    check_same_worker(worker, made);
    check_comm(worker->shared, made, expected);
}

static void create_intracommunicators(const struct worker *worker, const char *string_tag)
{
    int size = size_of(worker->own);
    struct members forward = members_strided(0, 1, size), backward = members_strided(size - 1, -1, size);
    MPI_Group group = group_of(worker->shared, backward);
    MPI_Comm made, later;
    MPI_Request request;
    MPI_Comm_idup(worker->own, &later, &request);
    MPI_Comm_create_group(worker->shared, group, worker->number, &made);
    check_made(worker, made, backward);
    MPI_Comm_create_from_group(group, string_tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
    check_made(worker, made, backward);
    MPI_Comm_create(worker->own, group, &made);
    check_made(worker, made, backward);
    MPI_Comm_dup(worker->own, &made);
    check_made(worker, made, forward);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_made(worker, later, forward);
    MPI_Group_free(&group);
}

static void create_intercommunicators(const struct worker *worker, const char *string_tag)
{
    int side = rank_in(worker->own) % 2, size = size_of(worker->own);
    struct members ours = members_strided(side, 2, size), theirs = members_strided(!side, 2, size);
    MPI_Group local = group_of(worker->shared, ours), remote = group_of(worker->shared, theirs);
    MPI_Comm half, made[2];
    MPI_Comm_split(worker->own, side, 0, &half);
    MPI_Intercomm_create(half, 0, worker->shared, !side, worker->number, &made[0]);
    MPI_Intercomm_create_from_groups(local, 0, remote, 0, string_tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made[1]);
    for (int way = 0; way < 2; way++) {
        check_same_worker(worker, made[way]);
        check_intercomm(worker->shared, made[way], ours, theirs);
        MPI_Comm_free(&made[way]);
    }
    check_made(worker, half, ours);
    MPI_Group_free(&local);
    MPI_Group_free(&remote);
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    char string_tag[MPI_MAX_STRINGTAG_LEN];
    snprintf(string_tag, sizeof string_tag, "%01000d", worker->number);
    uint64_t seed = (uint64_t)rank_in(worker->own) * THREADS + (uint64_t)worker->number;
    for (int round = 0; round < ROUNDS; round++) {
        sleep_milliseconds((int)(random_next(&seed) % 4)); /* so that each rank's threads come in another order */
        create_intracommunicators(worker, string_tag);
        create_intercommunicators(worker, string_tag);
    }
    return NULL;
}

void run_test(MPI_Comm comm)
{
    MPI_Comm shared;
    MPI_Comm_dup(comm, &shared);
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.number = i, .shared = shared};
        MPI_Comm_dup(comm, &workers[i].own);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK_EQUAL(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        MPI_Comm_free(&workers[i].own);
    }
    MPI_Comm_free(&shared);
}
