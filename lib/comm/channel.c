/* Channels are ordinary sends and receives, in a matching space that the user cannot reach. */
#include "comm/channel.h"

#include "base/digest.h"
#include "comm/failure_sweep.h"
#include "endpoint/failures.h"
#include "progress/wait.h"
#include "protocol/message.h"

struct channel channel_in(struct comm_core *parent, enum channel_purpose purpose, int tag)
{
    uint64_t name = digest_add(purpose, (uint64_t)tag);
    bool is_of_all = purpose == CHANNEL_FILE_DATA || purpose == CHANNEL_PROFILE;
    return (struct channel){comm_core_home(parent),
                            parent->context + SPACE_CONSTRUCTION,
                            name,
                            is_of_all ? parent->local : NULL,
                            parent,
                            tag};
}

struct channel channel_named(struct endpoint *endpoint, enum channel_purpose purpose, const char *string_tag)
{
    return (struct channel){endpoint, CONTEXT_BOOTSTRAP, digest_add_text(purpose, string_tag), NULL, NULL, MPI_ANY_TAG};
}

int check_string_tag(const char *string_tag)
{
    if (!string_tag)
        return fail(MPI_ERR_ARG, "the string tag is NULL");
    if (strnlen(string_tag, MPI_MAX_STRINGTAG_LEN + 1) > MPI_MAX_STRINGTAG_LEN)
        return fail(MPI_ERR_ARG, "the string tag has %zu characters, more than MPI_MAX_STRINGTAG_LEN, %d",
                    strlen(string_tag), MPI_MAX_STRINGTAG_LEN);
    return MPI_SUCCESS;
}

static struct envelope envelope_from(const struct channel *channel, address_t sender)
{
    uint64_t digest = digest_add(channel->name, sender);
    return (struct envelope){channel->context, (int32_t)(digest >> 33), (int32_t)(digest & INT32_MAX)};
}

void channel_start_send(const struct channel *channel, struct channel_transfer *transfer, address_t to,
                        struct buffer data)
{
    struct endpoint *endpoint = channel->endpoint;
    transfer->partner = to;
    request_init(&transfer->request, endpoint, NULL, &send_class);
    endpoint_lock(endpoint);
    send_aim(&transfer->request, peer_at(endpoint, to), envelope_from(channel, endpoint->address), &data);
    endpoint_open_request(endpoint);
    send_start(&transfer->request);
    endpoint_unlock(endpoint);
}

void channel_start_receive(const struct channel *channel, struct channel_transfer *transfer, address_t from,
                           struct buffer data)
{
    struct endpoint *endpoint = channel->endpoint;
    transfer->partner = from;
    request_init(&transfer->request, endpoint, NULL, &receive_class);
    endpoint_lock(endpoint);
    receive_aim(&transfer->request, envelope_from(channel, from), &data);
    endpoint_open_request(endpoint);
    receive_start(&transfer->request);
    endpoint_unlock(endpoint);
}

/* With the lock. */
static int failure_of(const struct channel *channel, address_t partner)
{
    const struct endpoint *endpoint = channel->endpoint;
    if (context_is_revoked(endpoint, channel->context))
        return MPIX_ERR_REVOKED;
    for (int death = 0, first; channel->members && death < endpoint->failures->settled; death++)
        if (roster_ranks_in_process(channel->members, process_of_death(death), &first) > 0)
            return MPIX_ERR_PROC_FAILED;
    return endpoint_knows_dead(endpoint, partner) ? MPIX_ERR_PROC_FAILED : MPI_SUCCESS;
}

/* `error` is one that the caller knows of already, or MPI_SUCCESS. */
static COLD void withdraw_if_in_vain(const struct channel *channel, struct channel_transfer *transfer, int error)
{
    endpoint_lock(channel->endpoint);
    error = first_error(error, failure_of(channel, transfer->partner));
    if (error != MPI_SUCCESS && !request_is_done(&transfer->request))
        transfer_withdraw(&transfer->request, transfer->request.class->is_send, error);
    endpoint_unlock(channel->endpoint);
}

static int finish(const struct channel *channel, struct channel_transfer *transfer, int known_error)
{
    struct awaited awaited = {.comm = channel->parent, .peer = MPI_ANY_SOURCE, .tag = channel->tag};
    if (channel->parent)
        awaited.peer = roster_rank_of(channel->parent->remote, transfer->partner);
    struct wait wait = wait_on(channel->endpoint, &awaited);
    while (!request_is_done(&transfer->request)) {
        if (unlikely(channel->endpoint->failures))
            withdraw_if_in_vain(channel, transfer, known_error);
        if (!request_is_done(&transfer->request))
            wait_turn(&wait);
    }
    wait_end(&wait);
    endpoint_lock(channel->endpoint);
    endpoint_close_request(channel->endpoint);
    endpoint_unlock(channel->endpoint);
    return transfer->request.outcome.error;
}

int channel_finish(const struct channel *channel, struct channel_transfer *transfer)
{
    return finish(channel, transfer, MPI_SUCCESS);
}

int channel_send(const struct channel *channel, address_t to, struct buffer data)
{
    struct channel_transfer transfer;
    channel_start_send(channel, &transfer, to, data);
    return channel_finish(channel, &transfer);
}

int channel_receive(const struct channel *channel, address_t from, struct buffer data)
{
    struct channel_transfer transfer;
    channel_start_receive(channel, &transfer, from, data);
    return channel_finish(channel, &transfer);
}

int channel_swap(const struct channel *channel, address_t partner, struct buffer sent, struct buffer received)
{
    struct channel_transfer send, receive;
    channel_start_receive(channel, &receive, partner, received);
    channel_start_send(channel, &send, partner, sent);
    int receive_code = channel_finish(channel, &receive);
    if (job.survives && receive_code == MPI_SUCCESS && receive.request.outcome.bytes < buffer_bytes(&received))
        receive_code = MPIX_ERR_PROC_FAILED;
    TRY(finish(channel, &send, error_is_failure(receive_code) ? receive_code : MPI_SUCCESS));
    return receive_code;
}

/* A binomial tree: a rank hears from the one that lacks its highest bit, and tells those that have one higher bit. */
int channel_share_context(struct channel channel, struct roster *members, uint64_t *context)
{
    for (int rank = 0; rank < members->size; rank++)
        channel.name = digest_add(channel.name, members->addresses[rank]);

    channel.members = members;
    struct buffer data = buffer_of_bytes(context, sizeof *context);
    int64_t rank = roster_rank_of(members, channel.endpoint->address), bit = 1;
    while (bit <= rank)
        bit *= 2;

    if (rank == 0)
        *context = context_mint();
    else
        TRY(channel_receive(&channel, members->addresses[rank - bit / 2], data));
    for (; rank + bit < members->size; bit *= 2)
        TRY(channel_send(&channel, members->addresses[rank + bit], data));
    return MPI_SUCCESS;
}
