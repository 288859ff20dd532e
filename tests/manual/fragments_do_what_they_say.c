/* The manual's fragments of C, each set into what it takes for granted, and held to what its page says. */
#include "harness.h"

#include <string.h>

static void errors_carry_messages(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    char text[MPI_MAX_ERROR_STRING];
    int error_class, length;
#include "errors_1.inc"
    CHECK_EQUAL(error_class, MPI_ERR_INFO_NOKEY);
    CHECK(strcmp(text, "MPI_Info_delete: the info has no key \"colour\"") == 0);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
    MPI_Info_free(&info);
}

static void initialize(double *array)
{
    array[0] = array[1] = 0;
}

static void ordered_get_sees_its_put(MPI_Comm comm)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Win win;
    MPI_Aint bytes = 2 * sizeof(double), place = 1;
    int target = (rank_in(comm) + 1) % size_of(comm);
    double *array, value = 1 + target, back = 0;
#include "one_sided_1.inc"
    CHECK(back == value);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Info_free(&info);
}

static void compute(void)
{
}

static void schedule_adds_up(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), count = 1, steps = 3;
    double input[] = {rank}, incoming[1], total[1];
#include "schedules_1.inc"
    CHECK_EQUAL(total[0], size * (size - 1) / 2);
}

// NOLINTBEGIN(readability-redundant-declaration): that they agree with the header is the test
#include "steps_1.inc"
#include "threads_1.inc"
// NOLINTEND(readability-redundant-declaration)
#include "steps_2.inc"

static void relay_goes_three_ranks_on(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), value = rank;
    int left = (rank + size - 1) % size, right = (rank + 1) % size;
#include "steps_3.inc"
    CHECK_EQUAL(value, (rank + 3 * size - 3) % size);
}

void run_test(MPI_Comm comm)
{
    errors_carry_messages();
    ordered_get_sees_its_put(comm);
    schedule_adds_up(comm);
    relay_goes_three_ranks_on(comm);
}
