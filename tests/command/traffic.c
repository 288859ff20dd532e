/* traffic ENDPOINTS INDEX BYTES: two processes create endpoints, and those at INDEX exchange a message. Each step waits
 * for its cue. */
#include "cues.h"
#include "harness.h"

enum { MOST_ENDPOINTS = 8 };

static void exchange(int partner, int bytes)
{
    char *sent = test_allocate((size_t)bytes, 1), *received = test_allocate((size_t)bytes, 1);
    pattern_fill(sent, (size_t)bytes, (uint64_t)partner);
    MPI_Sendrecv(sent, bytes, MPI_BYTE, partner, 0, received, bytes, MPI_BYTE, partner, 0, MPIX_COMM_ENDPOINTS,
                 MPI_STATUS_IGNORE);
    CHECK(pattern_holds(received, (size_t)bytes, (uint64_t)rank_in(MPIX_COMM_ENDPOINTS)));
    free(sent);
    free(received);
}

int main(int argc, char **argv)
{
    alarm(120); /* in case the script is killed */
    MPIX_Init_endpoints(&argc, &argv);
    CHECK_EQUAL(argc, 4);
    int count = (int)strtol(argv[1], NULL, 10), index = (int)strtol(argv[2], NULL, 10);
    int process = rank_in(MPI_COMM_WORLD), partner = (1 - process) * count + index;
    CHECK(count <= MOST_ENDPOINTS);
    give_cue("pid", getpid());

    await_cue("create");
    MPIX_Endpoint endpoints[MOST_ENDPOINTS];
    MPIX_Create_endpoints(count, MPI_INFO_NULL, endpoints);
    MPIX_Attach_endpoint(endpoints[index]);

    await_cue("send");
    exchange(partner, (int)strtol(argv[3], NULL, 10));
    give_cue("sent", process);

    await_cue("chatter");
    for (;;) {
        exchange(partner, 64);
        sleep_milliseconds(5);
    }
}
