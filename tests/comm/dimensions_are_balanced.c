/* Holds MPI_Dims_create against a search of all factorizations, and tries it on the ints with the most divisors. */
#include "harness.h"

#include <limits.h>

enum { MOST_DIMENSIONS = 40 };

/* The greatest that the last of `count` factors can be, when none is above `limit`, or 0 if there are none. */
static int greatest_last_factor(int number, int count, int limit)
{
    if (count == 1)
        return number <= limit ? number : 0;
    int greatest = 0;
    for (int factor = 1; factor <= limit && factor <= number; factor++) {
        int last = number % factor == 0 ? greatest_last_factor(number / factor, count - 1, factor) : 0;
        greatest = last > greatest ? last : greatest;
    }
    return greatest;
}

static int least_spread(int number, int count)
{
    int least = INT_MAX;
    for (int first = 1; first <= number; first++) {
        int last = number % first == 0 ? greatest_last_factor(number / first, count - 1, first) : 0;
        if (last > 0 && first - last < least)
            least = first - last;
    }
    return least;
}

static int chosen_spread(int number, int count)
{
    int dimensions[MOST_DIMENSIONS] = {0};
    MPI_Dims_create(number, count, dimensions);
    long long product = 1;
    for (int i = 0; i < count; i++) {
        CHECK(i == 0 || dimensions[i] <= dimensions[i - 1]);
        product *= dimensions[i];
    }
    CHECK_EQUAL(product, number);
    return dimensions[0] - dimensions[count - 1];
}

static void check_choice(int number, int count, int dimensions[], const int expected[])
{
    MPI_Dims_create(number, count, dimensions);
    for (int i = 0; i < count; i++)
        CHECK_EQUAL(dimensions[i], expected[i]);
}

void run_test(MPI_Comm comm)
{
    for (int number = 1; number <= 2600; number++)
        for (int count = 2; count <= 6; count++)
            CHECK_EQUAL(chosen_spread(number, count), least_spread(number, count));

    const int hard[] = {2095133040, 1396755360, 735134400, 1 << 30, 46337 * 46337, 1021 << 21, INT_MAX};
    for (size_t i = 0; i < sizeof hard / sizeof *hard; i++)
        for (int count = 1; count <= MOST_DIMENSIONS; count++)
            chosen_spread(hard[i], count);

    check_choice(72, 2, (int[]){0, 0}, (int[]){9, 8});
    check_choice(5040, 3, (int[]){0, 0, 0}, (int[]){21, 16, 15}); /* as even as 20, 18 and 14 */
    check_choice(98784, 5, (int[]){0, 0, 0, 0, 0}, (int[]){14, 14, 9, 8, 7});
    check_choice(6, 3, (int[]){0, 3, 0}, (int[]){2, 3, 1});
    check_choice(240, 4, (int[]){0, 0, 10, 0}, (int[]){4, 3, 10, 2});
    check_choice(1 << 30, 3, (int[]){0, 0, 0}, (int[]){1024, 1024, 1024});
    check_choice(12, 2, (int[]){3, 4}, (int[]){3, 4});
    check_choice(1, 0, NULL, NULL);

    return_errors(comm);
    int dimensions[] = {0, 3, 0};
    CHECK_ERROR(MPI_Dims_create(7, 3, dimensions), MPI_ERR_DIMS, "7 ranks are no multiple of 3");
    CHECK(dimensions[0] == 0 && dimensions[2] == 0);
    CHECK_ERROR(MPI_Dims_create(12, 2, (int[]){2, 3}), MPI_ERR_DIMS, "6 ranks, not 12");
    CHECK_ERROR(MPI_Dims_create(4, 2, (int[]){0, -2}), MPI_ERR_DIMS, "-2");
    CHECK_ERROR(MPI_Dims_create(4, -1, dimensions), MPI_ERR_DIMS, "-1");
    CHECK_ERROR(MPI_Dims_create(0, 1, dimensions), MPI_ERR_ARG, "0 ranks");
    CHECK_ERROR(MPI_Dims_create(4, 1, NULL), MPI_ERR_ARG, "NULL");
}
