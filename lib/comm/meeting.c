#include "comm/meeting.h"

#include "base/digest.h"
#include "base/memory.h"
#include "coll/collective.h"
#include "coll/forms.h"
#include "comm/agreement.h"
#include "fifo/mailbox.h"
#include "progress/engine.h"

#include <stdlib.h>

static pthread_mutex_t acquainting = PTHREAD_MUTEX_INITIALIZER;

int meeting_exchange(const struct meeting *meeting, struct buffer ours, struct buffer theirs)
{
    TRY(agree(meeting->local, meeting->swap ? meeting->swap(meeting, ours, theirs) : MPI_SUCCESS));
    return coll_bcast(meeting->local, LOCAL_SIDE, theirs, meeting->leader);
}

static uint64_t digest_of_version(void)
{
    uint64_t digest = digest_add_text(SEGMENT_VERSION, WEFT_VERSION);
    digest = digest_add(digest, (uint64_t)settings.transport);
    return digest_add_text(digest, settings.algorithms);
}

struct whereabouts whereabouts_of(const struct roster *roster)
{
    struct whereabouts where = {.process = job.process,
                                .spans_jobs = roster->spans_jobs,
                                .identity = job_identity_of(job.process),
                                .node = job_node_of(job.process),
                                .version = digest_of_version()};
    for (int rank = 0; where.node && rank < roster->size; rank++)
        if (!mate_of(address_process(roster->addresses[rank])))
            where.node = 0;
    return where;
}

static bool speaks_for_process(const struct comm_core *comm)
{
    for (int rank = 0; rank < comm->rank; rank++)
        if (address_process(comm->local->addresses[rank]) == job.process)
            return false;
    return true;
}

/* The leader gets the cards of all processes of the group, one behind the other. */
static int gather_cards(const struct meeting *meeting, char **cards, MPI_Count *bytes)
{
    struct comm_core *comm = meeting->local;
    struct card *card = job_card();
    MPI_Count own = speaks_for_process(comm) ? (MPI_Count)card->bytes : 0;
    MPI_Count *sizes = allocate_zeroed((size_t)comm->size, sizeof *sizes),
              *places = allocate_zeroed((size_t)comm->size, sizeof *places);
    int code = call_run(comm,
                        CALL(COLL_GATHER, .send = UNIFORM(&own, 1, MPI_COUNT), .receive = UNIFORM(sizes, 1, MPI_COUNT),
                             .root = meeting->leader),
                        NULL);
    for (int rank = 0; rank < comm->size; *bytes += sizes[rank++])
        places[rank] = *bytes;
    *cards = allocate((size_t)*bytes);
    if (code == MPI_SUCCESS)
        code = call_run(comm,
                        CALL(COLL_GATHER | VARYING, .send = UNIFORM(card, own, MPI_BYTE),
                             .receive = DISPLACED(*cards, sizes, places, MPI_BYTE), .root = meeting->leader),
                        NULL);
    free(card);
    free(sizes);
    free(places);
    return code;
}

/* We map the memory of a contact on this node, which is not freed while we do. */
static void forget_ended_contacts(void)
{
    size_t count;
    int *processes = contacts_unconnected(&count);
    for (size_t i = 0; i < count; i++)
        if (mate_of(processes[i]) && !mailbox_wake_helper(processes[i]))
            engine_forget(processes[i]);
    free(processes);
}

static int take_card(const struct card *card)
{
    int process = card->process;
    uint64_t known = job_includes(process) ? job_identity_of(process) : contact_identity(process);
    if (known && known != card->identity) {
        if (job_includes(process) || contact_is_connected(process))
            return fail(MPI_ERR_OTHER, "two jobs have drawn the same process number, %d of %d; start one of them again",
                        process, MAX_PROCESSES);
        engine_forget(process);
    }
    if (job_includes(process))
        return MPI_SUCCESS;
    contact_note(card);
    return job_node_of(process) == job_node_of(job.process) && !mate_of(process) ? mate_meet_contact(process)
                                                                                 : MPI_SUCCESS;
}

static int take_cards(const char *cards, size_t bytes)
{
    int code = MPI_SUCCESS;
    pthread_mutex_lock(&acquainting);
    forget_ended_contacts();
    for (const struct card *card; bytes > 0 && code == MPI_SUCCESS; cards += card->bytes, bytes -= card->bytes)
        code = take_card(card = (const void *)cards);
    pthread_mutex_unlock(&acquainting);
    return code;
}

/* Also makes each group wait until the other has come this far. */
static int agree_with_them(const struct meeting *meeting, int own_error)
{
    int code = agree(meeting->local, own_error), ours = error_class_of(code), theirs = MPI_SUCCESS;
    TRY(first_error(
        code, meeting_exchange(meeting, buffer_of_bytes(&ours, sizeof ours), buffer_of_bytes(&theirs, sizeof theirs))));
    return theirs == MPI_SUCCESS ? MPI_SUCCESS
                                 : fail(theirs, "the remote group cannot reach this one, as its own error says");
}

static int swap_cards(const struct meeting *meeting)
{
    char *ours, *theirs = NULL;
    MPI_Count our_bytes = 0, their_bytes = 0;
    int code = gather_cards(meeting, &ours, &our_bytes);
    if (code == MPI_SUCCESS)
        code = meeting_exchange(meeting, buffer_of_bytes(&our_bytes, sizeof our_bytes),
                                buffer_of_bytes(&their_bytes, sizeof their_bytes));
    if (code == MPI_SUCCESS)
        code = meeting_exchange(meeting, buffer_of_bytes(ours, (size_t)our_bytes),
                                buffer_of_bytes(theirs = allocate((size_t)their_bytes), (size_t)their_bytes));
    if (code == MPI_SUCCESS)
        code = agree_with_them(meeting, take_cards(theirs, (size_t)their_bytes));
    free(ours);
    free(theirs);
    return code;
}

static bool is_within_this_job(struct whereabouts where)
{
    return !where.spans_jobs && job_includes(where.process) && job_identity_of(where.process) == where.identity;
}

int meeting_acquaint(const struct meeting *meeting, struct whereabouts ours, struct whereabouts theirs)
{
    if (!ours.spans_jobs && is_within_this_job(theirs))
        return MPI_SUCCESS;
    if (ours.version != theirs.version)
        return fail(MPI_ERR_NOT_SAME,
                    "jobs that meet need the same version of Weft, and the same WEFT_TRANSPORT and WEFT_ALGORITHMS");
    if (!ours.node || ours.node != theirs.node) {
        pthread_mutex_lock(&acquainting);
        int code = engine_open_network();
        pthread_mutex_unlock(&acquainting);
        TRY(agree_with_them(meeting, code));
    }
    return swap_cards(meeting);
}
