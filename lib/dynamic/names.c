/* On the node a name is a socket in no file system, at which the helper tells the port to the same user's processes. */
#include "dynamic/names.h"

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/digest.h"
#include "base/memory.h"
#include "dynamic/listener.h"
#include "progress/timed_wait.h"
#include "runtime/job.h"
#include "runtime/launcher.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { LONGEST_SERVICE = 1024, SECONDS_TO_ANSWER = 10 };

struct published {
    struct monitor listener;
    struct list link;
    struct sockaddr_un place;
    char port[MPI_MAX_PORT_NAME];
};

static struct list own_names = {&own_names, &own_names}; /* under the monitors' lock */
static pthread_mutex_t publishing = PTHREAD_MUTEX_INITIALIZER;

static struct published *published_of(struct monitor *listener)
{
    return CONTAINER_OF(listener, struct published, listener);
}

static const char *key_of(const struct sockaddr_un *place)
{
    return place->sun_path + 1;
}

static int place_of(const char *service, struct sockaddr_un *place)
{
    if (!service)
        return error_null_argument("service_name");
    if (strnlen(service, LONGEST_SERVICE + 1) > LONGEST_SERVICE)
        return fail(MPI_ERR_ARG, "the service's name has %zu characters, but the limit is %d", strlen(service),
                    LONGEST_SERVICE);
    *place = (struct sockaddr_un){.sun_family = AF_UNIX};
    snprintf(place->sun_path + 1, sizeof place->sun_path - 1, "weft-name-%016" PRIx64,
             digest_add_text(geteuid(), service));
    return MPI_SUCCESS;
}

static int new_socket(int *made)
{
    *made = descriptor_raise(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (*made < 0)
        return fail(MPI_ERR_OTHER, "cannot make a socket: %s; raise the limit on open files (ulimit -n)",
                    strerror(errno));
    return MPI_SUCCESS;
}

static bool leads_to_same_user(int link)
{
    struct ucred other;
    return getsockopt(link, SOL_SOCKET, SO_PEERCRED, &other, &(socklen_t){sizeof other}) == 0 && other.uid == geteuid();
}

static void tell_port(struct monitor *listener)
{
    int link = listener_accept(listener);
    if (link < 0)
        return;
    if (leads_to_same_user(link))
        send(link, published_of(listener)->port, MPI_MAX_PORT_NAME, MSG_NOSIGNAL);
    close(link);
}

/* The helper never runs this, so it may wait for the launcher. */
static void withdraw(struct monitor *listener)
{
    struct published *entry = published_of(listener);
    shutdown(listener->descriptor, SHUT_RDWR); /* a forked child may have it too */
    close(listener->descriptor);
    launcher_unpublish(key_of(&entry->place));
    list_remove(&entry->link);
    free(entry);
}

/* Needs the monitors' lock. */
static struct published *find_own(const struct sockaddr_un *place)
{
    LIST_FOR_EACH (link, &own_names) {
        struct published *entry = CONTAINER_OF(link, struct published, link);
        if (strcmp(key_of(&entry->place), key_of(place)) == 0)
            return entry;
    }
    return NULL;
}

static int error_taken(const char *service)
{
    return fail(MPI_ERR_SERVICE, "cannot publish \"%.200s\": it is published already", service);
}

/* Either place will do, unless the job's own processes would then miss the name. */
static int announce(const char *service, const struct sockaddr_un *place, const char *port, int socket)
{
    char other[MPI_MAX_PORT_NAME];
    monitors_lock();
    bool is_ours = find_own(place) != NULL;
    monitors_unlock();
    if (is_ours || launcher_lookup(key_of(place), other))
        return error_taken(service);

    /* Another launcher's job may have the name on this node. Then a socket that nobody can find holds the entry. */
    bool is_on_node = bind(socket, (const struct sockaddr *)place, sizeof *place) == 0;
    if (!is_on_node)
        (void)bind(socket, (const struct sockaddr *)place, sizeof(sa_family_t));
    if (listen(socket, SOMAXCONN) != 0)
        return fail(MPI_ERR_OTHER, "cannot publish \"%.200s\": %s", service, strerror(errno));

    const char *refusal = launcher_publish(key_of(place), port);
    if (!refusal)
        return MPI_SUCCESS;
    if (job.host_size == job.size)
        return is_on_node ? MPI_SUCCESS : error_taken(service);
    if (launcher_lookup(key_of(place), other))
        return error_taken(service);
    return fail(MPI_ERR_UNSUPPORTED_OPERATION,
                "cannot publish \"%.200s\" to the job's other nodes, since the launcher keeps no names (PMIx says %s); "
                "start the job with mpiexec, or pass the port's name in a message or a file",
                service, refusal);
}

static int publish(const char *service, const struct sockaddr_un *place, const char *port)
{
    int socket;
    TRY(new_socket(&socket));
    int code = announce(service, place, port, socket);
    if (code != MPI_SUCCESS) {
        close(socket);
        return code;
    }
    struct published *entry = allocate(sizeof *entry);
    *entry = (struct published){.listener = {.on_ready = tell_port, .destroy = withdraw}, .place = *place};
    memcpy(entry->port, port, strlen(port));
    monitors_lock();
    list_append(&own_names, &entry->link);
    code = listener_add(&entry->listener, socket);
    monitors_unlock();
    return code;
}

int name_publish(const char *service, const char *port)
{
    struct sockaddr_un place;
    TRY(place_of(service, &place));
    if (!port || strnlen(port, MPI_MAX_PORT_NAME) == MPI_MAX_PORT_NAME)
        return fail(MPI_ERR_PORT, "the port's name is NULL, or longer than %d characters", MPI_MAX_PORT_NAME - 1);
    pthread_mutex_lock(&publishing);
    int code = publish(service, &place, port);
    pthread_mutex_unlock(&publishing);
    return code;
}

int name_unpublish(const char *service, const char *port)
{
    struct sockaddr_un place;
    TRY(place_of(service, &place));
    TRY(require_argument(port, "port_name"));
    monitors_lock();
    struct published *entry = find_own(&place);
    bool fits = entry && strcmp(entry->port, port) == 0;
    if (fits)
        monitor_remove(&entry->listener);
    monitors_unlock();
    if (!fits)
        return fail(MPI_ERR_SERVICE, "this process has not published \"%.200s\" for that port", service);
    return MPI_SUCCESS;
}

static bool ask_on_node(struct endpoint *endpoint, int link, const struct sockaddr_un *place,
                        char port[MPI_MAX_PORT_NAME])
{
    char heard[MPI_MAX_PORT_NAME];
    uint64_t deadline = clock_nanoseconds() + SECONDS_TO_ANSWER * SECONDS;
    while (connect(link, (const struct sockaddr *)place, sizeof *place) != 0) {
        if (errno != EAGAIN || clock_nanoseconds() > deadline)
            return false;
        wait_for_time(endpoint, clock_nanoseconds() + MILLISECONDS); /* the publisher's queue is full */
    }
    if (!leads_to_same_user(link) || !wait_for_descriptor(endpoint, link, POLLIN, deadline) ||
        recv(link, heard, sizeof heard, 0) != sizeof heard)
        return false;
    snprintf(port, MPI_MAX_PORT_NAME, "%.*s", MPI_MAX_PORT_NAME - 1, heard);
    return true;
}

int name_lookup(struct endpoint *endpoint, const char *service, char port[MPI_MAX_PORT_NAME])
{
    struct sockaddr_un place;
    TRY(place_of(service, &place));
    TRY(require_argument(port, "port_name"));
    if (launcher_lookup(key_of(&place), port))
        return MPI_SUCCESS;
    int link;
    TRY(new_socket(&link));
    bool is_found = ask_on_node(endpoint, link, &place, port);
    close(link);
    if (!is_found)
        return fail(MPI_ERR_NAME, "nobody has published \"%.200s\" under this launcher or on this node", service);
    return MPI_SUCCESS;
}
