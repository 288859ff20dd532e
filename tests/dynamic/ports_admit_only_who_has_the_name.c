/* Two halves of a job meet at a port and over a socket. A wrong, closed or unattended port is an error on every rank.
 */
#include "exercise.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* Rank 0 listens at a name that the kernel chooses, and rank 1 calls. */
static int socket_between_first_two(MPI_Comm comm)
{
    struct sockaddr_un place = {.sun_family = AF_UNIX};
    socklen_t bytes = sizeof place;
    int own = rank_in(comm) < 2 ? socket(AF_UNIX, SOCK_STREAM, 0) : -1;
    if (rank_in(comm) == 0) {
        CHECK(bind(own, (struct sockaddr *)&place, sizeof place.sun_family) == 0 && listen(own, 1) == 0);
        getsockname(own, (struct sockaddr *)&place, &bytes);
    }
    MPI_Bcast(&place, sizeof place, MPI_BYTE, 0, comm);
    MPI_Bcast(&bytes, sizeof bytes, MPI_BYTE, 0, comm);
    int is_in_reach = rank_in(comm) == 1 && connect(own, (struct sockaddr *)&place, bytes) == 0;
    MPI_Bcast(&is_in_reach, 1, MPI_INT, 1, comm);
    if (!is_in_reach) /* they are on different hosts */
        return -1;
    return rank_in(comm) == 0 ? accept(own, NULL, NULL) : own;
}

static void join_over_socket(MPI_Comm comm)
{
    MPI_Comm between;
    CHECK_ERROR(MPI_Comm_join(-1, &between), MPI_ERR_ARG, "not a stream socket");
    int end = socket_between_first_two(comm);
    if (end >= 0) {
        CHECK_EQUAL(MPI_Comm_join(end, &between), MPI_SUCCESS);
        exercise(between, rank_in(comm));
        MPI_Comm_disconnect(&between);
        CHECK(recv(end, &(char){0}, 1, MSG_DONTWAIT) < 0);
    }
}

void run_test(MPI_Comm comm)
{
    char port[MPI_MAX_PORT_NAME], found[MPI_MAX_PORT_NAME], service[2 * MPI_MAX_PORT_NAME];
    int rank = rank_in(comm), is_client = rank % 2;
    MPI_Comm half, between;
    return_errors(comm);
    MPI_Comm_split(comm, is_client, 0, &half);
    if (rank == 0)
        MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, comm);
    snprintf(service, sizeof service, "the service at %s", port);
    if (rank == 0) {
        CHECK_EQUAL(MPI_Publish_name(service, MPI_INFO_NULL, port), MPI_SUCCESS);
        CHECK_ERROR(MPI_Publish_name(service, MPI_INFO_NULL, port), MPI_ERR_SERVICE, "already");
    }
    MPI_Barrier(comm);
    CHECK_EQUAL(MPI_Lookup_name(service, MPI_INFO_NULL, found), MPI_SUCCESS);
    CHECK(strcmp(found, port) == 0);

    if (is_client) {
        MPI_Info brief;
        MPI_Info_create(&brief);
        MPI_Info_set(brief, "timeout", "1");
        CHECK_ERROR(MPI_Comm_connect(port, brief, 0, half, &between), MPI_ERR_PORT, "within 1 s");
        MPI_Info_free(&brief);
        char *last = found + strlen(found) - 1;
        *last = *last == '0' ? '1' : '0';
        CHECK_ERROR(MPI_Comm_connect(found, MPI_INFO_NULL, 0, half, &between), MPI_ERR_PORT, "no port with that name");
        CHECK_ERROR(MPI_Comm_connect("harbour", MPI_INFO_NULL, 0, half, &between), MPI_ERR_PORT, "harbour");
    }
    MPI_Barrier(comm);
    CHECK_EQUAL((is_client ? MPI_Comm_connect : MPI_Comm_accept)(port, MPI_INFO_NULL, 0, half, &between), MPI_SUCCESS);
    exercise(between, is_client);
    MPI_Comm_disconnect(&between);

    if (rank == 0) {
        CHECK_EQUAL(MPI_Unpublish_name(service, MPI_INFO_NULL, port), MPI_SUCCESS);
        CHECK_ERROR(MPI_Unpublish_name(service, MPI_INFO_NULL, port), MPI_ERR_SERVICE, "has not published");
        CHECK_EQUAL(MPI_Close_port(port), MPI_SUCCESS);
    }
    MPI_Barrier(comm);
    CHECK_ERROR(MPI_Lookup_name(service, MPI_INFO_NULL, found), MPI_ERR_NAME, "nobody has published");
    CHECK_ERROR((is_client ? MPI_Comm_connect : MPI_Comm_accept)(port, MPI_INFO_NULL, 0, half, &between), MPI_ERR_PORT,
                "open");
    MPI_Comm_free(&half);
    join_over_socket(comm);
}
