/* A loop's schedules are kept, even after many calls that never recur, and even if there is no room for all of them. */
#include "harness.h"

#include <string.h>

enum { MOST_COUNT = 200, CALLS = 240, MOST_ALGORITHMS = 100 };

/* Makes CALLS allreduces, whose counts go round `period` values from `first`. Gives how many were planned. */
static unsigned long long plans_of_loop(MPI_Comm comm, int first, int period)
{
    MPI_T_pvar_session session;
    MPI_T_pvar_handle handles[MOST_ALGORITHMS];
    int variables, algorithms = 0;
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_get_num(&variables);
    for (int index = 0; index < variables; index++) {
        char name[64];
        int length = sizeof name, count;
        MPI_T_pvar_get_info(index, name, &length, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
        if (strstr(name, "algorithm_allreduce_") == name)
            MPI_T_pvar_handle_alloc(session, index, NULL, &handles[algorithms++], &count);
    }
    MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
    for (int call = 0; call < CALLS; call++) {
        int count = first + call % period, numbers[MOST_COUNT] = {0};
        numbers[count - 1] = call;
        MPI_Allreduce(MPI_IN_PLACE, numbers, count, MPI_INT, MPI_SUM, comm);
        CHECK_EQUAL(numbers[count - 1], call * size_of(comm));
    }
    unsigned long long plans = 0;
    for (int algorithm = 0; algorithm < algorithms; algorithm++) {
        unsigned long long value;
        MPI_T_pvar_read(session, handles[algorithm], &value);
        plans += value;
    }
    MPI_T_pvar_session_free(&session);
    return plans;
}

void run_test(MPI_Comm comm)
{
    int provided;
    MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQUAL(plans_of_loop(comm, 1, 8), 8);
    CHECK(plans_of_loop(comm, 10, 10) < CALLS * 2 / 3); /* keeping always the latest would find none */
    CHECK(plans_of_loop(comm, 20, 150) > CALLS / 2);
    CHECK(plans_of_loop(comm, MOST_COUNT, 1) <= 13);
    MPI_T_finalize();
}
