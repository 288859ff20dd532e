/* Makes and frees as many communicators as COMMUNICATORS says, one after another, and then keeps a tenth as many alive
 * at once. The heap in use must come back to where it was, and must grow only in proportion to the living. */
#include "members.h"

#include <stdlib.h>

enum { WAYS = 8, SLACK_BYTES = 64 * 1024, MOST_BYTES_EACH = 1024 };

static MPI_Comm make(MPI_Comm comm, int way)
{
    int rank = rank_in(comm), size = size_of(comm), next = (rank + 1) % size;
    MPI_Comm made, inter;
    MPI_Request request;
    MPI_Group group = group_of(comm, members_strided(size - 1, -1, size));
    switch (way % WAYS) {
    case 0:
        MPI_Comm_dup(comm, &made);
        break;
    case 1:
        MPI_Comm_idup(comm, &made, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        break;
    case 2:
        MPI_Comm_split(comm, 0, -rank, &made);
        break;
    case 3:
        MPI_Comm_create_group(comm, group, way, &made);
        break;
    case 4:
        MPI_Comm_create_from_group(group, "again", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
        break;
    case 5:
        MPI_Cart_create(comm, 1, &size, (int[]){1}, 0, &made);
        break;
    case 6:
        MPI_Dist_graph_create(comm, 1, &rank, (int[]){1}, &next, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &made);
        break;
    default:
        MPI_Intercomm_create(MPI_COMM_SELF, 0, comm, next, 0, &inter);
        MPI_Intercomm_merge(inter, rank, &made);
        MPI_Comm_free(&inter);
    }
    MPI_Group_free(&group);
    return made;
}

static void cycle(MPI_Comm comm, int count)
{
    for (int i = 0; i < count; i++) {
        MPI_Comm made = make(comm, i);
        if (i % (WAYS + 1) == 0) /* so that every way also leaves the state of a collective to be freed */
            MPI_Barrier(made);
        MPI_Comm_free(&made);
    }
}

/* A message waits on each, and they are received from the last to the first. */
static void check_all_alive_at_once(MPI_Comm comm, int count)
{
    MPI_Comm *comms = test_allocate((size_t)count, sizeof(MPI_Comm));
    MPI_Request *sends = test_allocate((size_t)count, sizeof(MPI_Request));
    int *numbers = test_allocate((size_t)count, sizeof *numbers);
    long long before = heap_in_use(comm);
    for (int i = 0; i < count; i++)
        comms[i] = make(comm, i);
    CHECK(heap_in_use(comm) - before <= (long long)count * size_of(comm) * MOST_BYTES_EACH);

    for (int i = 0; i < count; i++) {
        numbers[i] = i;
        MPI_Isend(&numbers[i], 1, MPI_INT, 1 - rank_in(comms[i]), 0, comms[i], &sends[i]);
    }
    for (int i = count - 1, received; i >= 0; i--) {
        MPI_Recv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(received, i);
        MPI_Comm_free(&comms[i]);
    }
    MPI_Waitall(count, sends, MPI_STATUSES_IGNORE);
    free(numbers);
    free(sends);
    free(comms);
}

void run_test(MPI_Comm comm)
{
    const char *setting = getenv("COMMUNICATORS");
    CHECK(setting && size_of(comm) == 2);
    int count = (int)strtol(setting, NULL, 10);
    cycle(comm, 1000); /* fills the pools and makes the connections */
    long long before = heap_in_use(comm);
    cycle(comm, count);
    long long growth = heap_in_use(comm) - before;
    if (growth > SLACK_BYTES)
        test_failed(__FILE__, __LINE__, "the heap grew by %lld bytes in %d cycles", growth, count);
    check_all_alive_at_once(comm, count / 10);
}
