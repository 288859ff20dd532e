/* Counts and element counts of messages that end inside a type, and of those too large for an int. */
#include "harness.h"

#include <limits.h>

static int as_int(MPI_Count count)
{
    return count > INT_MAX ? MPI_UNDEFINED : (int)count;
}

static void check_counts(const MPI_Status *status, MPI_Datatype type, MPI_Count count, MPI_Count elements)
{
    int narrow;
    MPI_Count wide;
    MPI_Get_count(status, type, &narrow);
    CHECK_EQUAL(narrow, as_int(count));
    MPI_Get_count_c(status, type, &wide);
    CHECK_EQUAL(wide, count);
    MPI_Get_elements(status, type, &narrow);
    CHECK_EQUAL(narrow, as_int(elements));
    MPI_Get_elements_c(status, type, &wide);
    CHECK_EQUAL(wide, elements);
    MPI_Get_elements_x(status, type, &wide);
    CHECK_EQUAL(wide, elements);
}

static void pair_and_a_half(MPI_Comm comm)
{
    char packed[20];
    MPI_Count position = 0, bound;
    MPI_Pack_c(&(double){1.5}, 1, MPI_DOUBLE, packed, sizeof packed, &position, comm);
    MPI_Pack_c(&(int){7}, 1, MPI_INT, packed, sizeof packed, &position, comm);
    MPI_Pack_c(&(double){2.5}, 1, MPI_DOUBLE, packed, sizeof packed, &position, comm);
    CHECK_EQUAL(position, sizeof packed);
    MPI_Pack_size_c(3, MPI_DOUBLE_INT, comm, &bound);
    CHECK_EQUAL(bound, 36);

    struct {
        double value;
        int index;
    } pairs[2] = {{0, -1}, {0, -1}};
    MPI_Status status;
    int other = 1 - rank_in(comm), index;
    MPI_Sendrecv(packed, sizeof packed, MPI_PACKED, other, 0, pairs, 2, MPI_DOUBLE_INT, other, 0, comm, &status);
    CHECK(pairs[0].value == 1.5 && pairs[0].index == 7 && pairs[1].value == 2.5 && pairs[1].index == -1);
    check_counts(&status, MPI_DOUBLE_INT, MPI_UNDEFINED, 3);
    check_counts(&status, MPI_DOUBLE, MPI_UNDEFINED, MPI_UNDEFINED);

    position = sizeof(double);
    MPI_Unpack_c(packed, sizeof packed, &position, &index, 1, MPI_INT, comm);
    CHECK(index == 7 && position == sizeof(double) + sizeof(int));
}

void run_test(MPI_Comm comm)
{
    pair_and_a_half(comm);

    const MPI_Count many = 3L << 32;
    MPI_Status status;
    MPI_Datatype triple, empty;
    MPI_Type_vector(3, 1, 2, MPI_FLOAT, &triple);
    MPI_Type_commit(&triple);
    MPI_Status_set_elements(&status, triple, 6);
    check_counts(&status, triple, 2, 6);
    MPI_Status_set_elements_c(&status, triple, many);
    check_counts(&status, triple, many / 3, many);
    MPI_Status_set_elements_x(&status, triple, many + 1);
    check_counts(&status, triple, MPI_UNDEFINED, many + 1);
    check_counts(&status, MPI_FLOAT, many + 1, many + 1);

    int bound;
    MPI_Pack_size(INT_MAX, triple, comm, &bound);
    CHECK_EQUAL(bound, MPI_UNDEFINED);
    MPI_Type_free(&triple);

    MPI_Type_contiguous(0, MPI_INT, &empty);
    MPI_Type_commit(&empty);
    MPI_Sendrecv(NULL, 5, empty, rank_in(comm), 0, NULL, 5, empty, rank_in(comm), 0, comm, &status);
    check_counts(&status, empty, 0, 0);
    MPI_Type_free(&empty);
}
