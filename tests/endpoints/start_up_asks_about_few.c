/* A process asks PMIx for a few values of the job's, and for the addresses of those that it talks to. */
#include "harness.h"

#include <dlfcn.h>
#include <pmix.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { MOST_FOR_ANY_JOB = 20, MOST_ADDRESSES_FOR_EACH = 3 };

static _Atomic int addresses, others;

pmix_status_t PMIx_Get(const pmix_proc_t *proc, const char key[], const pmix_info_t info[], size_t ninfo,
                       pmix_value_t **val)
{
    __typeof__(PMIx_Get) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "PMIx_Get");
    atomic_fetch_add(key && strstr(key, "workers") ? &addresses : &others, 1);
    return real(proc, key, info, ninfo, val);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    int at_start = others;
    MPI_Barrier(MPI_COMM_WORLD);
    int counts[] = {others, addresses}, most[2], total;
    MPI_Reduce(counts, most, 2, MPI_INT, MPI_MAX, 0, MPI_COMM_WORLD);
    MPI_Reduce(&counts[1], &total, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    CHECK_EQUAL(others, at_start);
    if (rank_in(MPI_COMM_WORLD) == 0) {
        printf("at most %d values and %d addresses; %d addresses in all\n", most[0], most[1], total);
        CHECK(most[0] > 0 && most[0] <= MOST_FOR_ANY_JOB);
        CHECK(most[1] < size_of(MPI_COMM_WORLD) / 4 + 4 && total <= MOST_ADDRESSES_FOR_EACH * size_of(MPI_COMM_WORLD));
    }
    return MPI_Finalize();
}
