/* The caller sends the secret, and hears `admitted`. When a call accepts it, it hears `your_turn` and answers
 * `still_here`, since it may have given up meanwhile. All the state here is under the monitors' lock. */
#include "dynamic/port.h"

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/memory.h"
#include "dynamic/link.h"
#include "dynamic/listener.h"
#include "fifo/pool.h"
#include "progress/timed_wait.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { SECONDS_TO_ANSWER = 10, MOST_UNKNOWN_CALLERS = 32, ATTEMPTS_AT_A_NUMBER = 16 };

/* How long a caller may keep its place without the secret, while others wait for one. */
static const uint64_t time_in_a_crowd = 250 * MILLISECONDS;

static const char admitted = 'a', your_turn = 't', still_here = 'h';

struct port_listener {
    struct monitor monitor;
    struct port *port; /* NULL once closed */
};

struct port {
    struct list link;
    char secret[SECRET_LENGTH + 1];
    struct port_listener listeners[MOST_PORT_ADDRESSES];
    int references;      /* one for each open listener */
    struct list callers; /* admitted, oldest first */
};

struct admitted_caller {
    struct list link;
    int socket;
};

/* One that has not given a secret yet. */
struct unknown_caller {
    struct monitor monitor;
    struct list link;
    uint64_t arrival;
    char secret[SECRET_LENGTH];
    size_t heard;
};

/* A thread in port_accept(). */
struct acceptor {
    struct list link;
    struct endpoint *endpoint;
    const char *secret;
};

static struct list ports = {&ports, &ports};
static struct list acceptors = {&acceptors, &acceptors};
static struct list unknown_callers = {&unknown_callers, &unknown_callers}; /* oldest first */
static int unknown_caller_count;

static struct port *port_with(const char *secret)
{
    LIST_FOR_EACH (link, &ports) {
        struct port *port = CONTAINER_OF(link, struct port, link);
        unsigned difference = 0; /* the time taken tells nothing */
        for (size_t i = 0; i < SECRET_LENGTH; i++)
            difference |= (unsigned char)(secret[i] ^ port->secret[i]);
        if (difference == 0)
            return port;
    }
    return NULL;
}

static void wake_acceptors(void)
{
    LIST_FOR_EACH (link, &acceptors)
        timed_wait_ring(CONTAINER_OF(link, struct acceptor, link)->endpoint);
}

/* The helper's side */

static struct unknown_caller *unknown_caller_of(struct monitor *monitor)
{
    return CONTAINER_OF(monitor, struct unknown_caller, monitor);
}

static void forget_caller(struct monitor *monitor)
{
    list_remove(&unknown_caller_of(monitor)->link);
    unknown_caller_count--;
    free(unknown_caller_of(monitor));
}

static void hang_up(struct monitor *monitor)
{
    close(monitor->descriptor);
    forget_caller(monitor);
}

static void admit(struct port *port, struct monitor *monitor)
{
    struct admitted_caller *caller = allocate(sizeof *caller);
    caller->socket = monitor->descriptor;
    list_append(&port->callers, &caller->link);
    monitor->destroy = forget_caller;
    monitor_remove(monitor);
    wake_acceptors();
}

static void hear_secret(struct monitor *monitor)
{
    struct unknown_caller *caller = unknown_caller_of(monitor);
    ssize_t got =
        recv(monitor->descriptor, caller->secret + caller->heard, SECRET_LENGTH - caller->heard, MSG_DONTWAIT);
    if (got < 0 && errno == EAGAIN)
        return;
    if (got <= 0) {
        monitor_remove(monitor);
        return;
    }
    caller->heard += (size_t)got;
    if (caller->heard < SECRET_LENGTH)
        return;
    struct port *port = port_with(caller->secret);
    if (port && send(monitor->descriptor, &admitted, 1, MSG_NOSIGNAL) == 1)
        admit(port, monitor);
    else
        monitor_remove(monitor);
}

static bool make_room_for_caller(uint64_t now)
{
    if (unknown_caller_count < MOST_UNKNOWN_CALLERS)
        return true;
    struct unknown_caller *oldest = CONTAINER_OF(unknown_callers.next, struct unknown_caller, link);
    if (now - oldest->arrival < time_in_a_crowd)
        return false;
    monitor_remove(&oldest->monitor);
    return true;
}

static void take_caller(struct monitor *listener)
{
    uint64_t now = clock_nanoseconds();
    if (!make_room_for_caller(now)) {
        listener_pause(listener);
        return;
    }
    int socket = listener_accept(listener);
    if (socket < 0)
        return;
    struct unknown_caller *caller = allocate(sizeof *caller);
    *caller = (struct unknown_caller){.monitor = {.descriptor = socket,
                                                  .events = EPOLLIN,
                                                  .deadline = now + SECONDS_TO_ANSWER * SECONDS,
                                                  .on_ready = hear_secret,
                                                  .on_deadline = monitor_remove,
                                                  .destroy = hang_up},
                                      .arrival = now};
    list_append(&unknown_callers, &caller->link);
    unknown_caller_count++;
    monitor_add(&caller->monitor);
}

/* Opening and closing */

/* -1 if none waits. */
static int take_admitted(struct port *port)
{
    struct list *link = list_pop(&port->callers);
    if (!link)
        return -1;
    struct admitted_caller *caller = CONTAINER_OF(link, struct admitted_caller, link);
    int socket = caller->socket;
    free(caller);
    return socket;
}

static void release_port(struct port *port)
{
    port->references--;
    if (port->references > 0)
        return;
    while (!list_is_empty(&port->callers))
        close(take_admitted(port));
    list_remove(&port->link);
    free(port);
    wake_acceptors();
}

static void close_listener(struct monitor *monitor)
{
    struct port_listener *listener = CONTAINER_OF(monitor, struct port_listener, monitor);
    struct port *port = listener->port;
    shutdown(monitor->descriptor, SHUT_RDWR); /* a forked child may have it too */
    close(monitor->descriptor);
    listener->port = NULL;
    release_port(port);
}

static void close_listeners(struct port *port)
{
    for (int i = 0; i < MOST_PORT_ADDRESSES; i++)
        if (port->listeners[i].port)
            monitor_remove(&port->listeners[i].monitor);
}

/* A link that carries nothing must still learn that a host has vanished. Accepted sockets inherit these. */
static int new_socket(void)
{
    int made = descriptor_raise(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (made < 0)
        return -1;
    setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(made, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(made, IPPROTO_TCP, TCP_KEEPIDLE, &(int){SECONDS_TO_ANSWER}, sizeof(int));
    setsockopt(made, IPPROTO_TCP, TCP_KEEPINTVL, &(int){SECONDS_TO_ANSWER}, sizeof(int));
    return made;
}

/* Returns errno, or 0. If the name has no number yet, the kernel chooses one. */
static int listen_at(struct port *port, struct port_name *name, int which)
{
    struct sockaddr_in place = {
        .sin_family = AF_INET, .sin_port = htons(name->number), .sin_addr = name->addresses[which]};
    int socket = new_socket();
    if (socket < 0)
        return errno;
    if (bind(socket, (const struct sockaddr *)&place, sizeof place) != 0 || listen(socket, SOMAXCONN) != 0 ||
        getsockname(socket, (struct sockaddr *)&place, &(socklen_t){sizeof place}) != 0) {
        int cause = errno;
        close(socket);
        return cause;
    }
    name->number = ntohs(place.sin_port);
    struct port_listener *listener = &port->listeners[which];
    *listener = (struct port_listener){{.on_ready = take_caller, .destroy = close_listener}, port};
    port->references++;
    return listener_add(&listener->monitor, socket) == MPI_SUCCESS ? 0 : ENOMEM;
}

/* Returns errno, or 0. The number that the first address gets may be taken on another. */
static int listen_at_all(struct port *port, struct port_name *name)
{
    int cause = EADDRINUSE;
    for (int attempt = 0; attempt < ATTEMPTS_AT_A_NUMBER && cause == EADDRINUSE; attempt++) {
        name->number = 0;
        cause = 0;
        for (int which = 0; which < name->address_count && cause == 0; which++)
            cause = listen_at(port, name, which);
        if (cause != 0)
            close_listeners(port);
    }
    return cause;
}

int port_open(enum port_reach reach, char text[MPI_MAX_PORT_NAME])
{
    struct port_name name = port_name_create(reach);
    struct port *port = allocate_zeroed(1, sizeof *port);
    memcpy(port->secret, name.secret, sizeof port->secret);
    list_init(&port->callers);
    port->references = 1; /* so that it outlasts a failed attempt */
    monitors_lock();
    list_append(&ports, &port->link);
    int cause = listen_at_all(port, &name);
    release_port(port);
    monitors_unlock();

    char place[PORT_PLACE_BYTES];
    if (cause != 0)
        return fail(MPI_ERR_OTHER, "cannot listen at %s: %s", port_name_place(&name, place), strerror(cause));
    port_name_format(&name, text);
    return MPI_SUCCESS;
}

static int error_not_open(const struct port_name *name)
{
    char place[PORT_PLACE_BYTES];
    return fail(MPI_ERR_PORT, "the port at %s is not open in this process", port_name_place(name, place));
}

int port_close(const char *text)
{
    struct port_name name;
    TRY(port_name_parse(text, &name));
    monitors_lock();
    struct port *port = port_with(name.secret);
    bool was_open = port != NULL;
    if (was_open) {
        port->references++;
        close_listeners(port);
        release_port(port);
    }
    monitors_unlock();
    return was_open ? MPI_SUCCESS : error_not_open(&name);
}

/* Accepting and connecting */

static bool converse(struct comm_core *comm, int link, struct buffer said, char expected, uint64_t deadline)
{
    char heard = 0;
    return link_swap(comm, link, said, buffer_of_bytes(&heard, 1), deadline) && heard == expected;
}

static bool has_caller_or_is_closed(void *acceptor)
{
    monitors_lock();
    const struct port *port = port_with(((const struct acceptor *)acceptor)->secret);
    bool holds = !port || !list_is_empty(&port->callers);
    monitors_unlock();
    return holds;
}

/* Gives -1 if the time runs out, or another thread was quicker. */
static int await_caller(struct endpoint *endpoint, const struct port_name *name, uint64_t deadline, int *link)
{
    atomic_store(&pool.header->has_awaited_another_job, true);
    struct acceptor acceptor = {.endpoint = endpoint, .secret = name->secret};
    monitors_lock();
    list_append(&acceptors, &acceptor.link);
    monitors_unlock();
    wait_for_condition(endpoint, has_caller_or_is_closed, &acceptor, deadline);
    monitors_lock();
    list_remove(&acceptor.link);
    struct port *port = port_with(name->secret);
    *link = port ? take_admitted(port) : -1;
    monitors_unlock();
    return port ? MPI_SUCCESS : error_not_open(name);
}

int port_accept(struct comm_core *comm, const char *text, uint64_t deadline, int *link)
{
    struct port_name name;
    TRY(port_name_parse(text, &name));
    do {
        TRY(await_caller(comm->endpoint, &name, deadline, link));
        if (*link < 0)
            continue;
        if (converse(comm, *link, buffer_of_bytes(&your_turn, 1), still_here, NO_DEADLINE))
            return MPI_SUCCESS;
        close(*link);
        *link = -1;
    } while (clock_nanoseconds() < deadline);
    return MPI_SUCCESS;
}

/* Gives -1 if the port is not at that address. */
static int call_at(struct comm_core *comm, const struct port_name *name, int which, int *link)
{
    struct sockaddr_in place = {
        .sin_family = AF_INET, .sin_port = htons(name->number), .sin_addr = name->addresses[which]};
    uint64_t deadline = clock_nanoseconds() + SECONDS_TO_ANSWER * SECONDS / (uint64_t)name->address_count;
    *link = new_socket();
    if (*link < 0)
        return fail(MPI_ERR_OTHER, "cannot make a socket: %s; raise the limit on open files (ulimit -n)",
                    strerror(errno));
    bool is_calling = connect(*link, (const struct sockaddr *)&place, sizeof place) == 0 || errno == EINPROGRESS;
    if (!is_calling || !converse(comm, *link, buffer_of_bytes(name->secret, SECRET_LENGTH), admitted, deadline)) {
        close(*link);
        *link = -1;
    }
    return MPI_SUCCESS;
}

int port_connect(struct comm_core *comm, const char *text, size_t seconds_to_wait, int *link)
{
    struct port_name name;
    char place[PORT_PLACE_BYTES];
    TRY(port_name_parse(text, &name));
    port_name_place(&name, place);
    *link = -1;
    for (int which = 0; which < name.address_count && *link < 0; which++)
        TRY(call_at(comm, &name, which, link));
    if (*link < 0)
        return fail(MPI_ERR_PORT, "no port with that name is open at %s, or it gave no answer in %d s", place,
                    SECONDS_TO_ANSWER);

    uint64_t deadline = NO_DEADLINE;
    if (seconds_to_wait > 0)
        deadline = clock_nanoseconds() + min_size(seconds_to_wait, INT32_MAX) * SECONDS;
    if (converse(comm, *link, buffer_of_bytes(NULL, 0), your_turn, deadline) &&
        send(*link, &still_here, 1, MSG_NOSIGNAL) == 1)
        return MPI_SUCCESS;
    close(*link);
    *link = -1;
    if (clock_nanoseconds() < deadline)
        return fail(MPI_ERR_PORT, "the port at %s was closed before it accepted", place);
    return fail(
        MPI_ERR_PORT,
        "the port at %s did not accept within %zu s; the info key timeout and WEFT_CONNECT_TIMEOUT set that time",
        place, seconds_to_wait);
}
