/* On the node a name is a socket in no file system, at which the porter tells the port to the same user's processes. */
#include "dynamic/names.h"

#include "base/descriptors.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/memory.h"
#include "dynamic/porter.h"
#include "runtime/launcher.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { LONGEST_SERVICE = 1024, SECONDS_TO_ANSWER = 10 };

struct published {
    struct post post;
    struct sockaddr_un place;
    char port[MPI_MAX_PORT_NAME];
};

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

static bool leads_to_same_user(int link)
{
    struct ucred other;
    return getsockopt(link, SOL_SOCKET, SO_PEERCRED, &other, &(socklen_t){sizeof other}) == 0 && other.uid == geteuid();
}

static void attend_name(struct post *post)
{
    int link = accept4(post->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (leads_to_same_user(link))
        send(link, ((struct published *)post)->port, MPI_MAX_PORT_NAME, MSG_NOSIGNAL);
    close(link);
}

static void withdraw_name(struct post *post)
{
    shutdown(post->socket, SHUT_RDWR);
    launcher_unpublish(key_of(&((struct published *)post)->place));
}

/* Needs the porter's lock. */
static struct published *find_own(const struct sockaddr_un *place)
{
    size_t cursor = 0;
    for (struct post *post; (post = porter_next(attend_name, &cursor));)
        if (strcmp(key_of(&((struct published *)post)->place), key_of(place)) == 0)
            return (struct published *)post;
    return NULL;
}

static int publish(const char *service, struct published *entry)
{
    char other[MPI_MAX_PORT_NAME];
    int listener = descriptor_raise(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (listener >= 0 && !find_own(&entry->place) && !launcher_lookup(key_of(&entry->place), other)) {
        /* Another launcher's job may have the name on this node. Then a socket that nobody can find holds the entry. */
        bool is_on_node = bind(listener, (const struct sockaddr *)&entry->place, sizeof entry->place) == 0;
        if (!is_on_node)
            (void)bind(listener, (const struct sockaddr *)&entry->place, sizeof(sa_family_t));
        if (listen(listener, SOMAXCONN) == 0 && (launcher_publish(key_of(&entry->place), entry->port) || is_on_node)) {
            entry->post = (struct post){listener, 0, attend_name, withdraw_name};
            return porter_add(&entry->post);
        }
    }
    close(listener);
    free(entry);
    return fail(MPI_ERR_SERVICE, "cannot publish \"%.200s\": %s", service,
                listener < 0 ? "too many open files" : "it is published already");
}

int name_publish(const char *service, const char *port)
{
    struct sockaddr_un place;
    TRY(place_of(service, &place));
    if (!port || strnlen(port, MPI_MAX_PORT_NAME) == MPI_MAX_PORT_NAME)
        return fail(MPI_ERR_PORT, "the port's name is NULL, or longer than %d characters", MPI_MAX_PORT_NAME - 1);
    struct published *entry = allocate_zeroed(1, sizeof *entry);
    entry->place = place;
    memcpy(entry->port, port, strlen(port));
    porter_lock();
    int code = publish(service, entry);
    porter_unlock();
    return code;
}

int name_unpublish(const char *service, const char *port)
{
    struct sockaddr_un place;
    TRY(place_of(service, &place));
    TRY(require_argument(port, "port_name"));
    porter_lock();
    struct published *entry = find_own(&place);
    bool fits = entry && strcmp(entry->port, port) == 0;
    if (fits)
        porter_close(&entry->post);
    porter_unlock();
    return fits ? MPI_SUCCESS
                : fail(MPI_ERR_SERVICE, "this process has not published \"%.200s\" for that port", service);
}

int name_lookup(const char *service, char port[MPI_MAX_PORT_NAME])
{
    struct sockaddr_un place;
    char heard[MPI_MAX_PORT_NAME];
    TRY(place_of(service, &place));
    TRY(require_argument(port, "port_name"));
    if (launcher_lookup(key_of(&place), port))
        return MPI_SUCCESS;

    int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    setsockopt(link, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = SECONDS_TO_ANSWER}, sizeof(struct timeval));
    bool is_found = connect(link, (const struct sockaddr *)&place, sizeof place) == 0 && leads_to_same_user(link) &&
                    TEMP_FAILURE_RETRY(recv(link, heard, sizeof heard, 0)) == sizeof heard;
    close(link);
    if (!is_found)
        return fail(MPI_ERR_NAME, "nobody has published \"%.200s\" under this launcher or on this node", service);
    snprintf(port, MPI_MAX_PORT_NAME, "%.*s", MPI_MAX_PORT_NAME - 1, heard);
    return MPI_SUCCESS;
}
