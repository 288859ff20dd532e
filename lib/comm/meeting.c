#include "comm/meeting.h"

#include "base/digest.h"
#include "base/memory.h"
#include "coll/collective.h"
#include "coll/forms.h"
#include "comm/agreement.h"
#include "fifo/mailbox.h"
#include "net/liveness.h"
#include "progress/engine.h"

#include <stdlib.h>

static pthread_mutex_t acquainting = PTHREAD_MUTEX_INITIALIZER;

int meeting_exchange(const struct meeting *meeting, struct buffer ours, struct buffer theirs)
{
    int code = MPI_SUCCESS;
    if (meeting->swap)
        code = meeting->swap(meeting, ours, theirs);
    TRY(agree(meeting->local, code));
    return coll_bcast(meeting->local, LOCAL_SIDE, theirs, meeting->leader);
}

static uint64_t digest_of_version(void)
{
    uint64_t digest = digest_add_text(SEGMENT_VERSION, WEFT_VERSION);
    digest = digest_add(digest, (uint64_t)settings.transport);
    digest = digest_add(digest, job.survives);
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

int whereabouts_check_version(struct whereabouts theirs)
{
    if (theirs.version != digest_of_version())
        return fail(MPI_ERR_NOT_SAME, "jobs that meet need the same version of Weft, and the same WEFT_TRANSPORT and "
                                      "WEFT_ALGORITHMS; and -survive for both or neither");
    return MPI_SUCCESS;
}

static bool speaks_for_process(const struct comm_core *comm)
{
    for (int rank = 0; rank < comm->rank; rank++)
        if (address_process(comm->local->addresses[rank]) == job.process)
            return false;
    return true;
}

struct cards {
    char *data; /* one card behind the other */
    MPI_Count bytes;
};

/* The leader gets those of all processes of the group. */
static int gather_cards(const struct meeting *meeting, struct cards *cards)
{
    struct comm_core *comm = meeting->local;
    struct card *card = job_card();
    MPI_Count own = speaks_for_process(comm) ? (MPI_Count)card->bytes : 0;
    MPI_Count *sizes = allocate_zeroed((size_t)comm->size, sizeof *sizes);
    MPI_Count *places = allocate_zeroed((size_t)comm->size, sizeof *places);
    int code = call_run(comm,
                        CALL(COLL_GATHER, .send = UNIFORM(&own, 1, MPI_COUNT), .receive = UNIFORM(sizes, 1, MPI_COUNT),
                             .root = meeting->leader),
                        NULL);
    for (int rank = 0; rank < comm->size; rank++) {
        places[rank] = cards->bytes;
        cards->bytes += sizes[rank];
    }
    cards->data = allocate((size_t)cards->bytes);
    if (code == MPI_SUCCESS)
        code = call_run(comm,
                        CALL(COLL_GATHER | VARYING, .send = UNIFORM(card, own, MPI_BYTE),
                             .receive = DISPLACED(cards->data, sizes, places, MPI_BYTE), .root = meeting->leader),
                        NULL);
    free(card);
    free(sizes);
    free(places);
    return code;
}

static bool has_ended(int contact)
{
    return mate_of(contact) ? !mailbox_wake_helper(contact) : liveness_has_hung_up(contact);
}

static void forget_ended_contacts(void)
{
    size_t count;
    int *processes = contacts_unconnected(&count);
    for (size_t i = 0; i < count; i++)
        if (has_ended(processes[i]))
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
    if (job_node_of(process) != job_node_of(job.process) || mate_of(process))
        return MPI_SUCCESS;
    return mate_meet_contact(process);
}

static int take_cards(struct cards cards)
{
    int code = MPI_SUCCESS;
    pthread_mutex_lock(&acquainting);
    forget_ended_contacts();
    for (size_t at = 0; at < (size_t)cards.bytes && code == MPI_SUCCESS;) {
        const struct card *card = (const void *)(cards.data + at);
        code = take_card(card);
        at += card->bytes;
    }
    pthread_mutex_unlock(&acquainting);
    return code;
}

/* Also makes each group wait until the other has come this far. */
static int agree_with_them(const struct meeting *meeting, int own_error)
{
    int code = agree(meeting->local, own_error);
    int ours = error_class_of(code);
    int theirs = MPI_SUCCESS;
    TRY(first_error(
        code, meeting_exchange(meeting, buffer_of_bytes(&ours, sizeof ours), buffer_of_bytes(&theirs, sizeof theirs))));
    if (theirs != MPI_SUCCESS)
        return fail(theirs, "the remote group cannot reach this one, as its own error says");
    return MPI_SUCCESS;
}

static int exchange_cards(const struct meeting *meeting, struct cards *ours, struct cards *theirs)
{
    TRY(gather_cards(meeting, ours));
    TRY(meeting_exchange(meeting, buffer_of_bytes(&ours->bytes, sizeof ours->bytes),
                         buffer_of_bytes(&theirs->bytes, sizeof theirs->bytes)));
    theirs->data = allocate((size_t)theirs->bytes);
    TRY(meeting_exchange(meeting, buffer_of_bytes(ours->data, (size_t)ours->bytes),
                         buffer_of_bytes(theirs->data, (size_t)theirs->bytes)));
    return agree_with_them(meeting, take_cards(*theirs));
}

static bool is_within_this_job(struct whereabouts where)
{
    return !where.spans_jobs && job_includes(where.process) && job_identity_of(where.process) == where.identity;
}

int meeting_acquaint(const struct meeting *meeting, struct whereabouts ours, struct whereabouts theirs)
{
    if (!ours.spans_jobs && is_within_this_job(theirs))
        return MPI_SUCCESS;
    if (!ours.node || ours.node != theirs.node) {
        pthread_mutex_lock(&acquainting);
        int code = engine_open_network();
        pthread_mutex_unlock(&acquainting);
        TRY(agree_with_them(meeting, code));
    }
    struct cards our_cards = {0};
    struct cards their_cards = {0};
    int code = exchange_cards(meeting, &our_cards, &their_cards);
    free(our_cards.data);
    free(their_cards.data);
    return code;
}
