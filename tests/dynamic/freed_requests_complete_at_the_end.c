/* freed_requests_complete_at_the_end ENDING, where ENDING is disconnect, finalize, session, spawn or endpoints.
 *
 * Every rank frees sends to the next and receives from the one before. Right after the call that ends the communicator
 * it has all its data, and overwrites what it sent. Receives that have no match hold nobody up. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

enum way { PLAIN, ANY_SOURCE, PERSISTENT, EXCHANGE, WAYS };
enum { SIZES = 3, MESSAGES = WAYS * SIZES, UNMATCHED_TAG = MESSAGES, GREETING_TAG };

static const int sizes[SIZES] = {8, 40000, 3000000};

struct traffic {
    char *sent[MESSAGES], *received[MESSAGES];
    int before;
    int never_written[2];
};

static void start_pair(MPI_Comm comm, struct traffic *traffic, int tag)
{
    int bytes = sizes[tag % SIZES], next = (rank_in(comm) + 1) % size_of(comm);
    char *sent = traffic->sent[tag] = test_allocate((size_t)bytes, 1);
    char *received = traffic->received[tag] = test_allocate((size_t)bytes, 1);
    pattern_fill(sent, (size_t)bytes, (uint64_t)rank_in(comm) * MESSAGES + (uint64_t)tag);
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    enum way way = (enum way)(tag / SIZES);
    if (way == EXCHANGE) {
        MPI_Isendrecv(sent, bytes, MPI_BYTE, next, tag, received, bytes, MPI_BYTE, traffic->before, tag, comm,
                      &requests[0]);
    } else if (way == PERSISTENT) {
        MPI_Recv_init(received, bytes, MPI_BYTE, traffic->before, tag, comm, &requests[0]);
        MPI_Send_init(sent, bytes, MPI_BYTE, next, tag, comm, &requests[1]);
        MPI_Startall(2, requests);
    } else {
        MPI_Irecv(received, bytes, MPI_BYTE, way == PLAIN ? traffic->before : MPI_ANY_SOURCE, tag, comm, &requests[0]);
        MPI_Isend(sent, bytes, MPI_BYTE, next, tag, comm, &requests[1]);
    }
    for (int i = 0; i < 2; i++)
        if (requests[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&requests[i]);
}

/* Rank 0 is late, so that its receiver has long been waiting. */
static void start_traffic(MPI_Comm comm, struct traffic *traffic)
{
    *traffic = (struct traffic){.before = (rank_in(comm) + size_of(comm) - 1) % size_of(comm)};
    if (rank_in(comm) == 0)
        sleep_milliseconds(50);
    for (int tag = 0; tag < MESSAGES; tag++)
        start_pair(comm, traffic, tag);
    int sources[] = {traffic->before, MPI_ANY_SOURCE};
    for (int i = 0; i < 2 && rank_in(comm) == 1; i++) {
        MPI_Request request;
        MPI_Irecv(&traffic->never_written[i], 1, MPI_INT, sources[i], UNMATCHED_TAG, comm, &request);
        MPI_Request_free(&request);
    }
}

static void check_traffic(struct traffic *traffic)
{
    for (int tag = 0; tag < MESSAGES; tag++)
        memset(traffic->sent[tag], 0, (size_t)sizes[tag % SIZES]);
    for (int tag = MESSAGES - 1; tag >= 0; tag--) {
        CHECK(pattern_holds(traffic->received[tag], (size_t)sizes[tag % SIZES],
                            (uint64_t)traffic->before * MESSAGES + (uint64_t)tag));
        free(traffic->sent[tag]);
        free(traffic->received[tag]);
    }
    CHECK(traffic->never_written[0] == 0 && traffic->never_written[1] == 0);
}

/* A sender that may leave is asked only over a connection that exists. */
static void connect_to_rank_1(MPI_Comm comm)
{
    if (rank_in(comm) != 1)
        MPI_Send(NULL, 0, MPI_BYTE, 1, GREETING_TAG, comm);
    for (int others = 1; rank_in(comm) == 1 && others < size_of(comm); others++)
        MPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, GREETING_TAG, comm, MPI_STATUS_IGNORE);
}

static void end_by_disconnect(void)
{
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Info hints;
    MPI_Info_create(&hints);
    for (int has_route_for_each_tag = 0; has_route_for_each_tag < 2; has_route_for_each_tag++) {
        MPI_Comm comm;
        struct traffic traffic;
        MPI_Info_set(hints, "mpi_assert_no_any_tag", has_route_for_each_tag ? "true" : "false");
        MPI_Comm_dup_with_info(MPI_COMM_WORLD, hints, &comm);
        start_traffic(comm, &traffic);
        MPI_Comm_disconnect(&comm);
        check_traffic(&traffic);
    }
    MPI_Info_free(&hints);
    MPI_Finalize();
}

static void end_by_finalize(void)
{
    MPI_Comm freed;
    struct traffic on_world, on_freed;
    MPI_Init(NULL, NULL);
    MPI_Comm_dup(MPI_COMM_WORLD, &freed);
    start_traffic(MPI_COMM_WORLD, &on_world);
    start_traffic(freed, &on_freed);
    MPI_Comm_free(&freed);
    MPI_Finalize();
    check_traffic(&on_world);
    check_traffic(&on_freed);
}

static void end_by_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    struct traffic traffic;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "ring", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    connect_to_rank_1(comm);
    start_traffic(comm, &traffic);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    check_traffic(&traffic);
}

/* The two jobs finalize while they are connected. */
static void end_with_children(char **argv)
{
    static MPI_Comm between, family; /* they are never freed, which LeakSanitizer must not count */
    struct traffic traffic;
    MPI_Init(NULL, NULL);
    MPI_Comm_get_parent(&between);
    bool is_child = between != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(argv[0], argv + 1, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &between, MPI_ERRCODES_IGNORE);
    MPI_Intercomm_merge(between, is_child, &family);
    connect_to_rank_1(family);
    start_traffic(family, &traffic);
    MPI_Finalize();
    check_traffic(&traffic);
}

/* All but rank 1 have given their second endpoint back by the time that it asks them. */
static void end_after_endpoints(void)
{
    MPI_Comm comms[2];
    struct traffic traffic[2];
    MPI_Init(NULL, NULL);
    MPIX_Comm_create_endpoints(MPI_COMM_WORLD, 2, MPI_INFO_NULL, comms);
    for (int i = 0; i < 2; i++)
        start_traffic(comms[i], &traffic[i]);
    sleep_milliseconds(100);
    for (int i = 0; i < 2; i++)
        MPI_Comm_free(&comms[i]);
    MPI_Finalize();
    for (int i = 0; i < 2; i++)
        check_traffic(&traffic[i]);
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    if (strcmp(argv[1], "disconnect") == 0)
        end_by_disconnect();
    else if (strcmp(argv[1], "finalize") == 0)
        end_by_finalize();
    else if (strcmp(argv[1], "session") == 0)
        end_by_session();
    else if (strcmp(argv[1], "spawn") == 0)
        end_with_children(argv);
    else
        end_after_endpoints();
    return 0;
}
