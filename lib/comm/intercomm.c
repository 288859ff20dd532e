/* Each group agrees within itself. The two leaders then introduce their groups to each other, and pass on what they
 * heard. Any rank's error travels the same way and fails both groups, unless a leader cannot tell whom to meet. */
#include "comm/intercomm.h"

#include "base/digest.h"
#include "base/memory.h"
#include "coll/collective.h"
#include "comm/create.h"
#include "comm/wireup.h"
#include "net/liveness.h"

#include <string.h>

/* How a leader reaches the other with messages. */
struct line {
    struct channel channel;
    address_t other_leader;
    bool is_open; /* the leaders have introduced their groups */
};

struct introduction {
    uint64_t context;
    int size;
    int error_class;
    struct whereabouts whereabouts;
    struct route_vote route;
};

static int swap_on_line(const struct meeting *meeting, struct buffer sent, struct buffer received)
{
    struct line *line = meeting->means;
    TRY(channel_swap(&line->channel, line->other_leader, sent, received));
    if (!line->is_open) { /* so that nothing which is left over from a failure can be taken for part of a later call */
        const struct introduction *ours = sent.base, *theirs = received.base;
        line->channel.name = digest_add(line->channel.name, ours->context + theirs->context);
        line->is_open = true;
    }
    return MPI_SUCCESS;
}

/* The other leader does not know our group, and so cannot tell that a death in it has stopped us. */
static int join_by_line(struct construction *construction, const struct meeting *meeting)
{
    const struct line *line = meeting->means;
    int code = intercomm_join_groups(construction, meeting);
    if (job.survives && error_is_failure(code) && line->is_open)
        channel_send(&line->channel, line->other_leader, buffer_of_bytes(NULL, 0));
    return code;
}

static int check_leader(int leader, int size, const char *side)
{
    if (leader < 0 || leader >= size)
        return fail(MPI_ERR_RANK, "the %s leader %d is outside 0..%d", side, leader, size - 1);
    return MPI_SUCCESS;
}

static int arrange_meeting(struct meeting *meeting, struct channel channel, struct roster *ours,
                           const struct roster *theirs, int remote_leader)
{
    TRY(check_leader(remote_leader, theirs->size, "remote"));
    int local_rank = roster_rank_of(ours, theirs->addresses[remote_leader]);
    if (local_rank != MPI_UNDEFINED)
        return fail(MPI_ERR_RANK, "the remote leader %d is rank %d of the local group, but the groups must not overlap",
                    remote_leader, local_rank);
    *(struct line *)meeting->means = (struct line){channel, theirs->addresses[remote_leader], false};
    meeting->swap = swap_on_line;
    return MPI_SUCCESS;
}

static int check_disjoint(struct roster *local, const struct roster *remote)
{
    for (int rank = 0; rank < remote->size; rank++) {
        int local_rank = roster_rank_of(local, remote->addresses[rank]);
        if (local_rank != MPI_UNDEFINED)
            return fail(MPI_ERR_GROUP,
                        "rank %d of the remote group is rank %d of the local one, but they must not overlap", rank,
                        local_rank);
    }
    return MPI_SUCCESS;
}

static int introduce(struct construction *construction, const struct meeting *meeting, struct introduction *theirs)
{
    struct comm_core *local = meeting->local;
    int code = construction_agree(construction, (uint64_t)meeting->leader, "local leader");
    struct introduction ours = {construction->context, local->size, error_class_of(code), whereabouts_of(local->local),
                                construction->route};
    struct buffer told = buffer_of_bytes(&ours, sizeof ours);
    struct buffer heard = buffer_of_bytes(theirs, sizeof *theirs);
    if (code != MPI_SUCCESS && meeting->swap)
        meeting->swap(meeting, told, heard);
    TRY(code);
    TRY(meeting_exchange(meeting, told, heard));
    TRY(whereabouts_check_version(theirs->whereabouts));
    if (theirs->error_class != MPI_SUCCESS)
        return fail(theirs->error_class, "a rank of the remote group gave a wrong argument, which its own error names; "
                                         "no communicator was made");
    return meeting_acquaint(meeting, ours.whereabouts, theirs->whereabouts);
}

int intercomm_join_groups(struct construction *construction, const struct meeting *meeting)
{
    struct comm_core *local = &construction->parent->core;
    struct introduction theirs = {0};
    TRY(introduce(construction, meeting, &theirs));
    construction->route = route_votes_merge(construction->route, theirs.route);
    if (theirs.context > construction->context)
        construction->context = theirs.context;

    size_t bytes = (size_t)theirs.size * sizeof(address_t);
    address_t *addresses = allocate(bytes);
    struct buffer ours = buffer_of_bytes(local->local->addresses, (size_t)local->size * sizeof(address_t));
    int code = meeting_exchange(meeting, ours, buffer_of_bytes(addresses, bytes));
    if (code == MPI_SUCCESS) {
        struct roster *remote = roster_of(addresses, theirs.size);
        liveness_note_meeting(addresses, theirs.size);
        code = first_error(check_disjoint(local->local, remote), wireup_processes(addresses, theirs.size));
        if (code == MPI_SUCCESS)
            construction_finish(construction, local->local, remote);
        roster_release(remote);
    }
    free(addresses);
    return code;
}

static int meet_in_peer(struct meeting *meeting, const struct comm *local, MPI_Comm handle, int remote_leader, int tag)
{
    struct comm *peer;
    TRY(comm_resolve(handle, &peer));
    TRY(check_construction_tag(tag));
    struct channel channel = channel_in(&peer->core, CHANNEL_LEADERS, tag);
    return arrange_meeting(meeting, channel, local->core.local, peer->core.remote, remote_leader);
}

int intercomm_create(struct comm *local, int local_leader, MPI_Comm peer, int remote_leader, int tag, MPI_Comm *result)
{
    struct construction construction = construction_begin(local, MPI_INFO_NULL, result);
    struct meeting meeting = {&local->core, local_leader, NULL, &(struct line){.other_leader = 0}};
    construction_note(&construction, check_leader(local_leader, local->core.size, "local"));
    construction_note(&construction, check_construction_tag(tag));
    if (local->core.rank == local_leader)
        construction_note(&construction, meet_in_peer(&meeting, local, peer, remote_leader, tag));
    return join_by_line(&construction, &meeting);
}

static int meet_by_name(struct meeting *meeting, const struct group *ours, struct led_group remote,
                        const char *string_tag)
{
    struct group *theirs;
    TRY(group_resolve(remote.group, &theirs));
    struct channel channel = channel_named(ours->endpoint, CHANNEL_LEADERS, string_tag);
    TRY(arrange_meeting(meeting, channel, ours->roster, theirs->roster, remote.leader));
    liveness_note_meeting(&theirs->roster->addresses[remote.leader], 1);
    return wireup_processes(&theirs->roster->addresses[remote.leader], 1);
}

int intercomm_create_from_groups(struct led_group local, struct led_group remote, const char *string_tag, MPI_Info info,
                                 MPI_Errhandler errhandler, MPI_Comm *result)
{
    struct construction construction = construction_begin(NULL, info, result);
    bool usable = construction_note(&construction, errhandler_check(errhandler, OBJECT_COMM));
    struct group *ours;
    TRY(group_resolve(local.group, &ours));
    TRY(check_string_tag(string_tag));
    if (local.group == MPI_GROUP_EMPTY || remote.group == MPI_GROUP_EMPTY)
        return construction.error;
    int rank = group_rank(ours);
    if (rank == MPI_UNDEFINED)
        return fail(MPI_ERR_GROUP, "the caller is not a member of the local group");

    /* The local group gets a communicator for the occasion, from which the new one inherits. */
    TRY(comm_bootstrap(ours, CHANNEL_LOCAL_GROUP, string_tag, usable ? errhandler : MPI_ERRORS_RETURN,
                       &construction.parent));
    construction.endpoint = ours->endpoint;
    struct meeting meeting = {&construction.parent->core, local.leader, NULL, &(struct line){.other_leader = 0}};
    construction_note(&construction, check_leader(local.leader, ours->roster->size, "local"));
    if (rank == local.leader)
        construction_note(&construction, meet_by_name(&meeting, ours, remote, string_tag));
    int code = join_by_line(&construction, &meeting);
    comm_free(construction.parent);
    return code;
}

int intercomm_merge(struct comm *parent, bool high, MPI_Comm *result)
{
    struct construction construction = construction_begin(parent, MPI_INFO_NULL, result);
    TRY(construction_agree(&construction, high, "value of high"));

    const struct roster *local = parent->core.local;
    const struct roster *remote = parent->core.remote;
    bool local_is_first = !high;
    if (high == construction.remote_value) /* the standard leaves the order to us */
        local_is_first = local->addresses[0] < remote->addresses[0];
    const struct roster *first = local_is_first ? local : remote;
    const struct roster *second = local_is_first ? remote : local;
    int size = first->size + second->size;
    address_t *addresses = allocate((size_t)size * sizeof *addresses);
    memcpy(addresses, first->addresses, (size_t)first->size * sizeof *addresses);
    memcpy(addresses + first->size, second->addresses, (size_t)second->size * sizeof *addresses);
    struct roster *merged = roster_of(addresses, size);
    free(addresses);
    construction_finish(&construction, merged, NULL);
    roster_release(merged);
    return MPI_SUCCESS;
}
