/* One thread has all the ranks of its process, and drives them through a single schedule on the first. */
#include "harness.h"

enum { ENDPOINTS = 3 };

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
    CHECK(*count == 1 && *type == MPI_INT);
    *(int *)inout += *(int *)in;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm comms[ENDPOINTS];
    MPI_Op op;
    MPIX_Schedule schedule;
    MPI_Request request;
    int numbers[ENDPOINTS];
    MPIX_Comm_create_endpoints(MPI_COMM_WORLD, ENDPOINTS, MPI_INFO_NULL, comms);
    MPI_Op_create(add, true, &op);
    MPIX_Schedule_create(comms[ENDPOINTS - 1], &schedule);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < ENDPOINTS; i++) {
            MPI_Allreduce_init(MPI_IN_PLACE, &numbers[i], 1, MPI_INT, round ? op : MPI_SUM, comms[i], MPI_INFO_NULL,
                               &request);
            MPIX_Schedule_request(schedule, request);
            MPI_Request_free(&request);
        }
        MPIX_Schedule_next_round(schedule);
    }
    MPIX_Schedule_commit(&schedule, &request);

    int size = size_of(comms[0]);
    for (int run = 0; run < 20; run++) {
        for (int i = 0; i < ENDPOINTS; i++)
            numbers[i] = run + rank_in(comms[i]);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; i < ENDPOINTS; i++)
            CHECK_EQUAL(numbers[i], size * (size * run + size * (size - 1) / 2));
    }
    MPI_Request_free(&request);
    MPI_Op_free(&op);
    for (int i = 0; i < ENDPOINTS; i++)
        MPI_Comm_free(&comms[i]);
    return MPI_Finalize();
}
