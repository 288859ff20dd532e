/* Operations that are still pending when their endpoints, their session or the library come to an end. */
#include "harness.h"

#include <stdlib.h>
#include <string.h>

enum { LARGE = 1 << 20 };

static int send_to_self(MPI_Request request, void *state)
{
    MPI_Request send;
    int found = 0;
    MPI_Isend(NULL, 0, MPI_INT, 0, 5, MPI_COMM_SELF, &send);
    MPI_Request_free(&send);
    while (!found)
        MPI_Iprobe(0, 5, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
    *(bool *)state = true;
    return MPI_Grequest_complete(request);
}

static void step_has_its_endpoints_self(void)
{
    MPI_Comm comms[2];
    MPI_Request request;
    bool has_run = false;
    int found;
    MPIX_Comm_create_endpoints(MPI_COMM_WORLD, 2, MPI_INFO_NULL, comms);
    MPI_Grequest_start(NULL, NULL, NULL, NULL, &request);
    MPIX_Register_grequest(request, comms[1], send_to_self, &has_run);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Iprobe(0, 5, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
    CHECK(has_run && !found);
    MPI_Comm_free(&comms[0]);
    MPI_Comm_free(&comms[1]);
}

static void send_to_a_freed_endpoint_can_be_cancelled(void)
{
    MPIX_Endpoint endpoints[3];
    MPI_Request request;
    MPI_Status status;
    int cancelled;
    MPIX_Create_endpoints(3, MPI_INFO_NULL, endpoints);
    MPIX_Attach_endpoint(endpoints[0]);
    MPI_Issend(NULL, 0, MPI_INT, rank_in(MPIX_COMM_ENDPOINTS) + 2, 0, MPIX_COMM_ENDPOINTS, &request);
    MPIX_Free_endpoints(3, endpoints);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
}

static void session_ends_after_its_freed_sends(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Request request;
    char *data = test_allocate(LARGE, 1);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "loose ends", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    if (rank_in(comm) == 0) {
        pattern_fill(data, LARGE, 3);
        MPI_Isend(data, LARGE, MPI_BYTE, 1, 0, comm, &request);
        MPI_Request_free(&request);
    } else {
        sleep_milliseconds(50);
        MPI_Recv(data, LARGE, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(data, LARGE, 3));
    }
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    memset(data, 0, LARGE);
    sleep_milliseconds(100);
    free(data);
}

static int probe_for_ever(MPI_Request request, void *state)
{
    (void)request, (void)state;
    int found;
    return MPI_Iprobe(0, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static volatile MPI_Request endless; /* a copy of the handle stays here, so that it does not count as a leak */

int main(int argc, char **argv)
{
    session_ends_after_its_freed_sends();
    MPI_Init(&argc, &argv);
    step_has_its_endpoints_self();
    send_to_a_freed_endpoint_can_be_cancelled();

    MPI_Request request;
    MPI_Grequest_start(NULL, NULL, NULL, NULL, &request);
    endless = request;
    MPIX_Register_grequest(request, MPI_COMM_WORLD, probe_for_ever, NULL);
    MPI_Request_free(&request);
    CHECK_EQUAL(MPI_Finalize(), MPI_SUCCESS); /* the step must not run once its communicator is gone */
    return EXIT_SUCCESS;
}
