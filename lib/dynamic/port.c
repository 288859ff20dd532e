#include "dynamic/port.h"

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "dynamic/link.h"
#include "dynamic/porter.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <inttypes.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

enum { SECRET_LENGTH = 32, ADDRESS_LIST_BYTES = 128, SECONDS_TO_ANSWER = 10 };

/* The three words of a greeting, once the caller has sent the secret. */
static const char admitted = 'a', your_turn = 't', still_here = 'h';

struct port_name {
    char addresses[ADDRESS_LIST_BYTES];
    uint16_t number;
    char secret[SECRET_LENGTH + 1];
};

struct port {
    struct post post;
    char secret[SECRET_LENGTH + 1];
    int queue[2]; /* a pipe, which carries the descriptors of admitted callers */
};

struct caller {
    struct post post;
    char secret[SECRET_LENGTH + 1];
    size_t heard;
};

static int parse(const char *text, struct port_name *name)
{
    int end = 0;
    if (!text)
        return fail(MPI_ERR_PORT, "the port's name is NULL");
    /* NOLINTNEXTLINE(cert-err34-c): five digits cannot overflow, and a wrong number only finds no port */
    sscanf(text, " weft://%127[0-9.,]:%5" SCNu16 "/%32[0-9a-f] %n", name->addresses, &name->number, name->secret, &end);
    if (end == 0 || text[end] || strlen(name->secret) != SECRET_LENGTH)
        return fail(MPI_ERR_PORT, "\"%.200s\" is not a name that MPI_Open_port gives", text);
    return MPI_SUCCESS;
}

static void attend_port(struct post *post);

/* Needs the porter's lock. */
static struct port *port_with(const char *secret)
{
    size_t cursor = 0;
    for (struct post *post; (post = porter_next(attend_port, &cursor));) {
        unsigned difference = 0; /* the time taken tells nothing */
        for (size_t i = 0; i < SECRET_LENGTH; i++)
            difference |= (unsigned char)(secret[i] ^ ((struct port *)post)->secret[i]);
        if (!difference)
            return (struct port *)post;
    }
    return NULL;
}

static void attend_caller(struct post *post)
{
    struct caller *caller = (struct caller *)post;
    ssize_t got = recv(post->socket, caller->secret + caller->heard, SECRET_LENGTH - caller->heard, MSG_DONTWAIT);
    if ((got < 0 && errno == EAGAIN) || (got > 0 && (caller->heard += (size_t)got) < SECRET_LENGTH))
        return;
    const struct port *port = got > 0 ? port_with(caller->secret) : NULL;
    int link = port ? fcntl(post->socket, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    if (link >= 0 && (send(link, &admitted, 1, MSG_NOSIGNAL) < 0 || write(port->queue[1], &link, sizeof link) < 0))
        close(link);
    porter_close(post);
}

static void attend_port(struct post *post)
{
    int link = descriptor_raise(accept4(post->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (link < 0)
        return;
    struct caller *caller = allocate_zeroed(1, sizeof *caller);
    caller->post = (struct post){link, clock_nanoseconds() + SECONDS_TO_ANSWER * SECONDS, attend_caller, NULL};
    porter_add(&caller->post);
}

static void withdraw_port(struct post *post)
{
    struct port *port = (struct port *)post;
    shutdown(post->socket, SHUT_RDWR); /* the porter's poll() would keep it listening for a moment */
    for (int link; read(port->queue[0], &link, sizeof link) == sizeof link;)
        close(link);
    close(port->queue[0]);
    close(port->queue[1]);
}

static bool is_listed(const char *list, const char *device)
{
    for (const char *at = list; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL)
        if (strcspn(at, ",") == strlen(device) && strncmp(at, device, strlen(device)) == 0)
            return true;
    return false;
}

/* Those of the devices that UCX_NET_DEVICES names, or else of all but the loopback, or else of that. */
static void list_addresses(char addresses[ADDRESS_LIST_BYTES])
{
    char chosen[ADDRESS_LIST_BYTES] = "", outer[ADDRESS_LIST_BYTES] = "", text[INET_ADDRSTRLEN];
    struct ifaddrs *devices = NULL;
    getifaddrs(&devices);
    for (const struct ifaddrs *device = devices; device; device = device->ifa_next) {
        if (!device->ifa_addr || device->ifa_addr->sa_family != AF_INET || !(device->ifa_flags & IFF_RUNNING))
            continue;
        inet_ntop(AF_INET, &((const struct sockaddr_in *)(const void *)device->ifa_addr)->sin_addr, text, sizeof text);
        char *list = is_listed(getenv("UCX_NET_DEVICES"), device->ifa_name) ? chosen
                     : device->ifa_flags & IFF_LOOPBACK                     ? NULL
                                                                            : outer;
        if (list && strlen(list) + sizeof text < ADDRESS_LIST_BYTES)
            text_append(list, ADDRESS_LIST_BYTES, ",", text);
    }
    freeifaddrs(devices);
    snprintf(addresses, ADDRESS_LIST_BYTES, "%s", *chosen ? chosen : *outer ? outer : "127.0.0.1");
}

/* A link that carries nothing must still learn that a host has vanished. Accepted sockets inherit these. */
static int new_socket(void)
{
    int made = descriptor_raise(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(made, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(made, IPPROTO_TCP, TCP_KEEPIDLE, &(int){SECONDS_TO_ANSWER}, sizeof(int));
    setsockopt(made, IPPROTO_TCP, TCP_KEEPINTVL, &(int){SECONDS_TO_ANSWER}, sizeof(int));
    return made;
}

int port_open(char name[MPI_MAX_PORT_NAME])
{
    char addresses[ADDRESS_LIST_BYTES];
    struct sockaddr_in place = {.sin_family = AF_INET};
    list_addresses(addresses);
    if (!strchr(addresses, ','))
        inet_pton(AF_INET, addresses, &place.sin_addr);

    struct port *port = allocate(sizeof *port);
    *port = (struct port){{new_socket(), 0, attend_port, withdraw_port}, "", {-1, -1}};
    snprintf(port->secret, sizeof port->secret, "%016" PRIx64 "%016" PRIx64, random_number(), random_number());
    int listener = port->post.socket, code;
    bool listens = listener >= 0 && bind(listener, (const struct sockaddr *)&place, sizeof place) == 0 &&
                   listen(listener, SOMAXCONN) == 0 &&
                   getsockname(listener, (struct sockaddr *)&place, &(socklen_t){sizeof place}) == 0 &&
                   pipe2(port->queue, O_CLOEXEC | O_NONBLOCK) == 0;
    snprintf(name, MPI_MAX_PORT_NAME, "weft://%s:%u/%s", addresses, ntohs(place.sin_port), port->secret);
    code = listens ? MPI_SUCCESS : fail(MPI_ERR_OTHER, "cannot listen on %s: %s", addresses, strerror(errno));
    porter_lock();
    if (listens)
        code = porter_add(&port->post);
    else
        porter_close(&port->post);
    porter_unlock();
    return code;
}

static int error_not_open(const struct port_name *name)
{
    return fail(MPI_ERR_PORT, "the port at %s:%u is not open in this process", name->addresses, name->number);
}

int port_close(const char *text)
{
    struct port_name name;
    TRY(parse(text, &name));
    porter_lock();
    struct port *port = port_with(name.secret);
    if (port)
        porter_close(&port->post);
    porter_unlock();
    return port ? MPI_SUCCESS : error_not_open(&name);
}

static bool converse(struct comm_core *comm, int link, const char *said, size_t length, char expected,
                     uint64_t deadline)
{
    char heard = 0;
    return link_swap(comm, link, buffer_of_bytes(said, length), buffer_of_bytes(&heard, 1), deadline) &&
           heard == expected;
}

/* A caller in the queue may have given up. */
int port_accept(struct comm_core *comm, const char *text, uint64_t deadline, int *link)
{
    struct port_name name;
    TRY(parse(text, &name));
    porter_lock();
    const struct port *port = port_with(name.secret);
    int queue = port ? fcntl(port->queue[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    porter_unlock();

    bool is_open = queue >= 0;
    for (*link = -1; *link < 0 && is_open && link_await(comm, queue, POLLIN, deadline);) {
        is_open = read(queue, link, sizeof *link) != 0;
        if (*link >= 0 && !converse(comm, *link, &your_turn, 1, still_here, NO_DEADLINE)) {
            close(*link);
            *link = -1;
        }
    }
    close(queue);
    return is_open ? MPI_SUCCESS : error_not_open(&name);
}

static int knock(struct comm_core *comm, const struct port_name *name, const char *address, uint64_t deadline)
{
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_port = htons(name->number)};
    int link = new_socket();
    if (link >= 0 && inet_pton(AF_INET, address, &place.sin_addr) == 1 &&
        (connect(link, (const struct sockaddr *)&place, sizeof place) == 0 || errno == EINPROGRESS) &&
        converse(comm, link, name->secret, SECRET_LENGTH, admitted, deadline))
        return link;
    close(link);
    return -1;
}

int port_connect(struct comm_core *comm, const char *text, size_t seconds_to_wait, int *link)
{
    struct port_name name;
    char addresses[ADDRESS_LIST_BYTES];
    TRY(parse(text, &name));
    memcpy(addresses, name.addresses, sizeof addresses);
    uint64_t count = 1;
    for (const char *at = addresses; *at; at++)
        count += *at == ',';
    *link = -1;
    for (char *rest = addresses, *address; *link < 0 && (address = strsep(&rest, ","));)
        *link = knock(comm, &name, address, clock_nanoseconds() + SECONDS_TO_ANSWER * SECONDS / count);
    if (*link < 0)
        return fail(MPI_ERR_PORT, "no port with that name is open at %s:%u, or it gave no answer in %d s",
                    name.addresses, name.number, SECONDS_TO_ANSWER);

    uint64_t deadline =
        seconds_to_wait ? clock_nanoseconds() + min_size(seconds_to_wait, INT32_MAX) * SECONDS : NO_DEADLINE;
    if (converse(comm, *link, NULL, 0, your_turn, deadline) && send(*link, &still_here, 1, MSG_NOSIGNAL) == 1)
        return MPI_SUCCESS;
    close(*link);
    *link = -1;
    if (clock_nanoseconds() < deadline)
        return fail(MPI_ERR_PORT, "the port at %s:%u was closed before it accepted", name.addresses, name.number);
    return fail(
        MPI_ERR_PORT,
        "the port at %s:%u did not accept within %zu s; the info key timeout and WEFT_CONNECT_TIMEOUT set that time",
        name.addresses, name.number, seconds_to_wait);
}
