#include "bare_socket.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int checked(int result, const char *action)
{
    if (result < 0)
        bench_fail("cannot %s on loopback: %s", action, strerror(errno));
    return result;
}

int bare_socket_open(MPI_Comm comm)
{
    int rank, own = checked(socket(AF_INET, SOCK_STREAM, 0), "make a socket"), connection = own;
    MPI_Comm_rank(comm, &rank);
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (rank == 0) {
        checked(bind(own, (struct sockaddr *)&place, sizeof place), "bind");
        checked(listen(own, 1), "listen");
        getsockname(own, (struct sockaddr *)&place, &(socklen_t){sizeof place});
    }
    MPI_Bcast(&place, sizeof place, MPI_BYTE, 0, comm);
    if (rank == 0) {
        connection = checked(accept(own, NULL, NULL), "accept");
        close(own);
    } else {
        checked(connect(own, (struct sockaddr *)&place, sizeof place), "connect");
    }
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return connection;
}

static size_t bytes_moved(ssize_t result)
{
    if (result == 0 || (result < 0 && errno != EAGAIN))
        bench_fail("the bare socket has closed");
    return result < 0 ? 0 : (size_t)result;
}

void bare_socket_swap(int connection, const char *out, size_t out_bytes, char *in, size_t in_bytes)
{
    for (size_t sent = 0, received = 0; sent < out_bytes || received < in_bytes;) {
        if (sent < out_bytes)
            sent += bytes_moved(send(connection, out + sent, out_bytes - sent, MSG_DONTWAIT | MSG_NOSIGNAL));
        if (received < in_bytes)
            received += bytes_moved(recv(connection, in + received, in_bytes - received, MSG_DONTWAIT));
    }
}
