#include "dynamic/connection.h"

#include "base/rank_host.h"
#include "comm/agreement.h"
#include "comm/intercomm.h"
#include "dynamic/link.h"
#include "dynamic/port.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Before all else, so that bytes from something other than Weft are never taken for sizes. */
static const char greeting[] = "Weft meets";

static int swap_on_link(const struct meeting *meeting, struct buffer sent, struct buffer received)
{
    if (!link_swap(meeting->local, *(const int *)meeting->means, sent, received, NO_DEADLINE))
        return fail(MPI_ERR_PORT, "the other side hung up before the two groups were connected");
    return MPI_SUCCESS;
}

/* Only the root has a link. The remote root's process goes to *other. */
static int meet(struct comm *local, int root, int link, int *other, MPI_Comm *result)
{
    struct meeting meeting = {.local = &local->core, .leader = root, .means = &link};
    if (link >= 0)
        meeting.swap = swap_on_link;
    struct {
        char greeting[sizeof greeting + 1];
        int process;
    } ours = {.process = job.process}, theirs;
    memcpy(ours.greeting, greeting, sizeof greeting);
    TRY(meeting_exchange(&meeting, buffer_of_bytes(&ours, sizeof ours), buffer_of_bytes(&theirs, sizeof theirs)));
    if (memcmp(theirs.greeting, greeting, sizeof greeting) != 0)
        return fail(MPI_ERR_OTHER, "the other end of the socket is not a Weft process in the same call");
    *other = theirs.process;
    struct construction construction = construction_begin(local, MPI_INFO_NULL, result);
    return intercomm_join_groups(&construction, &meeting);
}

static int check_arguments(const struct comm_core *comm, int root, MPI_Comm *newcomm)
{
    REQUIRE_POINTER(newcomm);
    *newcomm = MPI_COMM_NULL;
    if (root < 0 || root >= comm->size)
        return fail(MPI_ERR_ROOT, "the root %d is outside 0..%d", root, comm->size - 1);
    return MPI_SUCCESS;
}

int connect_groups(struct comm *local, int root, link_finder *find_link, void *state, MPI_Comm *result)
{
    struct comm_core *comm = &local->core;
    int link = -1, other = -1;
    TRY(agree_on_value(comm, check_arguments(comm, root, result), root, "the root"));
    int code = MPI_SUCCESS;
    if (comm->rank == root)
        code = find_link(comm, state, &link);
    code = agree(comm, code);
    if (code == MPI_SUCCESS)
        code = meet(local, root, link, &other, result);
    if (link >= 0 && code == MPI_SUCCESS)
        link_watch_contact(link, other);
    else if (link >= 0)
        close(link);
    return code;
}

struct port_call {
    const char *port;
    MPI_Info info;
    size_t seconds_to_wait;
};

static int accept_link(struct comm_core *comm, void *state, int *link)
{
    const struct port_call *call = state;
    struct info *hints;
    TRY(info_resolve(call->info, &hints));
    return port_accept(comm, call->port, NO_DEADLINE, link);
}

static int connect_link(struct comm_core *comm, void *state, int *link)
{
    struct port_call *call = state;
    struct info *hints;
    TRY(info_resolve(call->info, &hints));
    TRY(info_get_size(hints, "timeout", &call->seconds_to_wait));
    return port_connect(comm, call->port, call->seconds_to_wait, link);
}

int comm_accept(struct comm *local, int root, const char *port, MPI_Info info, MPI_Comm *result)
{
    return connect_groups(local, root, accept_link, &(struct port_call){port, info, 0}, result);
}

int comm_connect(struct comm *local, int root, const char *port, MPI_Info info, MPI_Comm *result)
{
    return connect_groups(local, root, connect_link, &(struct port_call){port, info, (size_t)settings.connect_timeout},
                          result);
}

int comm_join(struct comm *self, int socket, MPI_Comm *result)
{
    int type = 0, other;
    TRY(check_arguments(&self->core, 0, result));
    int link = ranks_are_hosted() ? weft_rank_host.share_descriptor(socket) : fcntl(socket, F_DUPFD_CLOEXEC, 0);
    if (link < 0 && socket >= 0 && errno != EBADF)
        return fail(MPI_ERR_OTHER, "cannot copy the descriptor %d: %s", socket, strerror(errno));
    getsockopt(link, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    int code = type == SOCK_STREAM ? meet(self, 0, link, &other, result)
                                   : fail(MPI_ERR_ARG, "the descriptor %d is not a stream socket", socket);
    if (link >= 0)
        close(link);
    return code;
}

int connect_to_parent(void)
{
    MPI_Comm parent;
    TRY(connect_groups(comm_world, 0, connect_link, &(struct port_call){job.parent_port, MPI_INFO_NULL, 0}, &parent));
    comm_parent = (struct comm *)parent;
    if (job.universe_size < job.size + comm_parent->core.remote_size)
        job.universe_size = job.size + comm_parent->core.remote_size;
    comm_core_set_name(&comm_parent->core, "MPI_COMM_PARENT");
    return MPI_SUCCESS;
}
