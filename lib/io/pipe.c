#include "io/pipe.h"

#include "base/memory.h"
#include "comm/agreement.h"
#include "comm/channel.h"
#include "io/coordinator.h"

/* One rank's data, as rank 0 passes it on. */
struct relay {
    struct file_transfer *transfer; /* rank 0's own */
    struct channel channel;
    char *data;
    int error; /* after one it still serves, so that nobody waits, but leaves the file alone */
};

static void note(struct relay *relay, int code)
{
    relay->error = first_error(relay->error, code);
}

static void write_data(struct relay *relay, size_t bytes)
{
    if (relay->error == MPI_SUCCESS)
        relay->error = storage_write(&relay->transfer->file->storage, relay->data, bytes, 0);
}

static size_t read_data(struct relay *relay, size_t bytes)
{
    size_t got = 0;
    if (relay->error == MPI_SUCCESS)
        relay->error = storage_read(&relay->transfer->file->storage, relay->data, bytes, 0, &got);
    return got;
}

static void serve_self(struct relay *relay)
{
    struct file_transfer *transfer = relay->transfer;
    size_t bytes = range_bytes(&transfer->range);
    if (transfer->direction == WRITING) {
        buffer_pack(&transfer->memory, 0, relay->data, bytes);
        write_data(relay, bytes);
    } else {
        size_t got = read_data(relay, bytes);
        buffer_unpack(&transfer->memory, 0, relay->data, got);
        transfer->range.end = transfer->range.start + got;
    }
}

static void serve_rank(struct relay *relay, address_t rank, size_t most_bytes)
{
    size_t bytes = 0;
    note(relay, channel_receive(&relay->channel, rank, buffer_of_bytes(&bytes, sizeof bytes)));
    bytes = min_size(bytes, most_bytes);
    if (relay->transfer->direction == WRITING) {
        note(relay, channel_receive(&relay->channel, rank, buffer_of_bytes(relay->data, bytes)));
        write_data(relay, bytes);
    } else {
        size_t got = read_data(relay, bytes);
        note(relay, channel_send(&relay->channel, rank, buffer_of_bytes(relay->data, got)));
    }
}

static int serve_all(struct relay *relay, size_t most_bytes)
{
    struct file *file = relay->transfer->file;
    token_t lock;
    TRY(range_lock(file, LOCK_EXCLUSIVE, WHOLE_FILE, &lock));
    serve_self(relay);
    for (int rank = 1; rank < file->core.size; rank++)
        serve_rank(relay, file->core.local->addresses[rank], most_bytes);
    return first_error(relay->error, range_unlock(file, lock));
}

static int ask_rank_0(struct file_transfer *transfer, const struct channel *channel)
{
    address_t rank_0 = transfer->file->core.local->addresses[0];
    size_t bytes = range_bytes(&transfer->range);
    TRY(channel_send(channel, rank_0, buffer_of_bytes(&bytes, sizeof bytes)));
    if (transfer->direction == WRITING)
        return channel_send(channel, rank_0, transfer->memory);
    struct channel_transfer receive;
    channel_start_receive(channel, &receive, rank_0, transfer->memory);
    TRY(channel_finish(channel, &receive));
    transfer->range.end = transfer->range.start + receive.request.outcome.bytes;
    return MPI_SUCCESS;
}

int transfer_in_rank_order(struct file_transfer *transfer, int own_error)
{
    struct comm_core *comm = &transfer->file->core;
    struct relay relay = {.transfer = transfer, .channel = channel_in(comm, CHANNEL_FILE_DATA, 0)};
    int64_t most_bytes = (int64_t)range_bytes(&transfer->range);
    TRY(agree_on_maxima(comm, own_error, &most_bytes, 1));
    if (most_bytes == 0)
        return MPI_SUCCESS;
    if (comm->rank != 0) {
        TRY(agree(comm, MPI_SUCCESS));
        return agree(comm, ask_rank_0(transfer, &relay.channel));
    }
    int code = agree(comm, try_allocate((size_t)most_bytes, "one rank's data for a pipe", (void **)&relay.data));
    if (code == MPI_SUCCESS)
        code = agree(comm, serve_all(&relay, (size_t)most_bytes));
    free(relay.data);
    return code;
}
