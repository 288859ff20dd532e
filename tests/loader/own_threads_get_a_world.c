/* With mpix_world=endpoints, each attached thread has its own MPI_COMM_WORLD, Init and Finalize. */
#include "harness.h"

#include <pthread.h>

enum { THREADS = 3 };

static void *run_rank(void *endpoint)
{
    int flag, sum;
    MPIX_Attach_endpoint(endpoint);
    MPI_Initialized(&flag);
    CHECK(!flag);
    MPI_Init(NULL, NULL);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQUAL(sum, 2 * THREADS);
    CHECK_EQUAL(rank_in(MPI_COMM_WORLD), rank_in(MPIX_COMM_ENDPOINTS));
    MPI_Finalize();
    MPI_Finalized(&flag);
    CHECK(flag);
    return NULL;
}

int main(void)
{
    MPIX_Endpoint endpoints[THREADS];
    pthread_t threads[THREADS];
    MPI_Info info;
    MPIX_Init_endpoints(NULL, NULL);
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpix_world", "endpoints");
    MPIX_Create_endpoints(THREADS, info, endpoints);
    MPI_Info_free(&info);
    CHECK_EQUAL(size_of(MPI_COMM_WORLD), 2);
    for (int i = 1; i < THREADS; i++)
        pthread_create(&threads[i], NULL, run_rank, endpoints[i]);
    run_rank(endpoints[0]);
    for (int i = 1; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return MPI_Finalize();
}
