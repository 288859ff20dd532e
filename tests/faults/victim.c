/* A job in which the last process comes to a bad end while all others wait for it:
 *
 *     victim kill|crash|error|wait|talk
 *     victim exit|abort CODE
 *
 * Each process prints its pid once all have exchanged messages. The end comes when the file "go" appears.
 * With "wait" and "talk" it never comes, and the ranks sleep or trade messages until something else ends them. */
#include "setting.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BLOCK = 1 << 20 };

static void trade_blocks(MPI_Comm comm)
{
    size_t bytes = (size_t)size_of(comm) * BLOCK;
    char *out = test_allocate(bytes, 1), *in = test_allocate(bytes, 1);
    MPI_Alltoall(out, BLOCK, MPI_BYTE, in, BLOCK, MPI_BYTE, comm);
    free(in);
    free(out);
}

static void *wait_in_vain(void *endpoint)
{
    MPIX_Attach_endpoint(endpoint);
    MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, MPIX_COMM_ENDPOINTS, MPI_STATUS_IGNORE);
    test_failed(__FILE__, __LINE__, "a message came that nobody sent");
}

static void start_waiting_thread(void)
{
    MPIX_Endpoint endpoints[2];
    pthread_t thread;
    MPIX_Create_endpoints(2, MPI_INFO_NULL, endpoints);
    CHECK_EQUAL(pthread_create(&thread, NULL, wait_in_vain, endpoints[1]), 0);
}

static void come_to_an_end(MPI_Comm comm, const char *how, const char *code)
{
    while (access("go", F_OK) != 0)
        sleep_milliseconds(5);
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    else if (strcmp(how, "crash") == 0)
        *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
    else if (strcmp(how, "abort") == 0)
        MPI_Abort(comm, (int)strtol(code, NULL, 10));
    else if (strcmp(how, "error") == 0)
        MPI_Send(NULL, 0, MPI_BYTE, size_of(comm), 0, comm);
    else if (strcmp(how, "exit") == 0)
        exit((int)strtol(code, NULL, 10)); // NOLINT(concurrency-mt-unsafe): that is the fault
}

int main(int argc, char **argv)
{
    MPI_Comm comm = setting_start(argv[0]);
    CHECK(argc >= 2);
    if (!setting_is("session"))
        start_waiting_thread();
    MPI_Win window;
    void *memory;
    MPI_Win_allocate(BLOCK, 1, MPI_INFO_NULL, comm, &memory, &window);
    trade_blocks(comm);
    MPI_Barrier(comm);
    printf("pid %d\n", (int)getpid());
    fflush(stdout);

    while (strcmp(argv[1], "talk") == 0) {
        trade_blocks(comm);
        sleep_milliseconds(20);
    }
    if (rank_in(comm) == size_of(comm) - 1)
        come_to_an_end(comm, argv[1], argv[2]);
    MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    test_failed(__FILE__, __LINE__, "a message came that nobody sent");
}
