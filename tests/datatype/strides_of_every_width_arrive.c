/* Each width of run has its own inner loop. All of them copy their bytes and no others. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

static void check_vector(int count, int width, int stride, MPI_Comm comm)
{
    MPI_Datatype vector;
    MPI_Type_vector(count, width, stride, MPI_BYTE, &vector);
    MPI_Type_commit(&vector);
    size_t reach = (size_t)(count - 1) * (size_t)abs(stride), span = reach + (size_t)width;
    size_t first = stride < 0 ? reach : 0;
    char *source = test_allocate(span, 1), *actual = test_allocate(span, 1), *expected = test_allocate(span, 1);
    pattern_fill(source, span, (uint64_t)width);
    for (long i = 0; i < count; i++)
        memcpy(expected + first + i * stride, source + first + i * stride, (size_t)width);

    int other = 1 - rank_in(comm);
    MPI_Sendrecv(source + first, 1, vector, other, 0, actual + first, 1, vector, other, 0, comm, MPI_STATUS_IGNORE);
    CHECK(memcmp(actual, expected, span) == 0);
    free(expected);
    free(actual);
    free(source);
    MPI_Type_free(&vector);
}

static void check_absolute_addresses(MPI_Comm comm)
{
    int rank = rank_in(comm), *number = test_allocate(1, sizeof *number);
    double values[3] = {0};
    MPI_Aint places[2], last;
    MPI_Get_address(number, &places[0]);
    MPI_Get_address(values, &places[1]);
    MPI_Get_address(&values[2], &last);
    CHECK_EQUAL(MPI_Aint_diff(last, places[1]), 2 * sizeof(double));
    CHECK_EQUAL(MPI_Aint_add(places[1], 2 * sizeof(double)), last);

    MPI_Datatype scattered;
    MPI_Type_create_struct(2, (int[]){1, 3}, places, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE}, &scattered);
    MPI_Type_commit(&scattered);
    if (rank == 0) {
        *number = 42;
        values[2] = 2.5;
        MPI_Send(MPI_BOTTOM, 1, scattered, 1, 0, comm);
    } else {
        MPI_Recv(MPI_BOTTOM, 1, scattered, 0, 0, comm, MPI_STATUS_IGNORE);
    }
    CHECK(*number == 42 && values[2] == 2.5);
    MPI_Type_free(&scattered);
    free(number);
}

void run_test(MPI_Comm comm)
{
    for (int width = 1; width <= 136; width++) {
        check_vector(7, width, width + 1, comm);
        check_vector(20000 / width, width, width % 2 ? -width - 5 : 2 * width, comm);
    }
    check_vector(1024, sizeof(double), 8 * sizeof(double), comm);
    check_vector(9, 30001, 40000, comm);
    check_absolute_addresses(comm);
}
