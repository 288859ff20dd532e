#include "io/aggregation.h"

#include "base/memory.h"
#include "coll/collective.h"
#include "comm/agreement.h"
#include "comm/channel.h"
#include "io/domain.h"
#include "runtime/job.h"

#include <stdlib.h>

#define NO_DOMAIN INT64_MAX

/* What a rank tells an aggregator that it has for it in this round. */
struct contribution {
    int64_t next_domain; /* the rank's first after this round; every rank is told */
    uint32_t run_count, bytes;
    uint32_t low, high;
    uint32_t bits; /* from run_list_add() */

    /* Only for an aggregator that uses them in place. */
    struct strided_runs *runs;
    char *data;
};

/* The rank's own record of a contribution. */
struct share {
    int aggregator; /* its rank */
    size_t first_run;
    char *data;
    struct channel_transfer run_transfer, data_transfer;
};

struct aggregation {
    struct file_transfer *transfer;
    struct comm_core *comm;
    struct channel to_aggregators, from_aggregators; /* apart, for two ranks may be both to each other */
    int64_t domain_bytes, aggregators;
    int error;
    bool has_lost_track; /* a death has ended a transfer, so the next message may not be the expected one */

    size_t round_start, position;         /* this round moves the positions between these */
    struct contribution *sent, *received; /* by rank */
    struct share *shares;
    size_t share_count;
    struct run_list runs;
    char *packed; /* this round's data, if the memory is not contiguous */

    /* Of an aggregator. */
    int64_t index; /* among them, or -1 */
    struct domain domain;
    struct strided_runs *remote_runs; /* of the rank that it is serving by messages */
    char *remote_data;
};

static int rank_of_aggregator(const struct aggregation *work, int64_t index)
{
    return (int)(index * work->comm->size / work->aggregators);
}

static int64_t own_index_among_aggregators(const struct aggregation *work)
{
    const struct comm_core *comm = work->comm;
    int64_t index = (comm->rank * work->aggregators + comm->size - 1) / comm->size;
    if (index < work->aggregators && rank_of_aggregator(work, index) == comm->rank)
        return index;
    return -1;
}

static address_t address_of_rank(const struct aggregation *work, int rank)
{
    return work->comm->local->addresses[rank];
}

/* After a death a rank may give up the call and free its memory, unknown to one that is using it. */
static bool works_in_place_with(const struct aggregation *work, int rank)
{
    return address_process(address_of_rank(work, rank)) == job.process && !job.survives;
}

static void note(struct aggregation *work, int code)
{
    work->error = first_error(work->error, code);
    work->has_lost_track |= error_is_failure(code);
}

/* A rank's side. */

static int64_t next_domain(const struct aggregation *work)
{
    const struct view_range *range = &work->transfer->range;
    if (work->position == range->end)
        return NO_DOMAIN;
    return range_offset_at(range, work->position) / work->domain_bytes;
}

/* Takes the range up to the end of the domain that it has reached. */
static void add_share(struct aggregation *work, int64_t domain)
{
    const struct file_transfer *transfer = work->transfer;
    const struct view_range *range = &transfer->range;
    MPI_Offset offset = domain * work->domain_bytes;
    size_t start = work->position, end = range->end;
    if (offset <= INT64_MAX - work->domain_bytes)
        end = range_position_at(range, start, offset + work->domain_bytes);
    work->position = end;

    struct share *share = &work->shares[work->share_count++];
    share->aggregator = rank_of_aggregator(work, domain % work->aggregators);
    share->first_run = work->runs.count;
    if (work->packed)
        share->data = work->packed + (start - work->round_start);
    else
        share->data = buffer_start(&transfer->memory) + (start - range->start);

    struct contribution *contribution = &work->sent[share->aggregator];
    contribution->bits = run_list_add(&work->runs, range, start, end, offset);
    contribution->run_count = (uint32_t)(work->runs.count - share->first_run);
    contribution->bytes = (uint32_t)(end - start);
    contribution->low = (uint32_t)(range_offset_at(range, start) - offset);
    contribution->high = (uint32_t)(range_offset_at(range, end - 1) + 1 - offset);
}

static void prepare_contributions(struct aggregation *work, int64_t round)
{
    for (size_t i = 0; i < work->share_count; i++)
        work->sent[work->shares[i].aggregator] = (struct contribution){0};
    work->share_count = 0;
    work->runs.count = 0;
    work->round_start = work->position;

    int64_t domain = next_domain(work);
    while (domain != NO_DOMAIN && domain / work->aggregators == round) {
        add_share(work, domain);
        domain = next_domain(work);
    }
    for (int rank = 0; rank < work->comm->size; rank++)
        work->sent[rank].next_domain = domain;
    for (const struct share *share = work->shares; share < work->shares + work->share_count; share++) {
        if (works_in_place_with(work, share->aggregator)) {
            work->sent[share->aggregator].runs = work->runs.items + share->first_run;
            work->sent[share->aggregator].data = share->data;
        }
    }

    const struct file_transfer *transfer = work->transfer;
    if (work->packed && transfer->direction == WRITING)
        buffer_pack(&transfer->memory, work->round_start - transfer->range.start, work->packed,
                    work->position - work->round_start);
}

static void start_share(struct aggregation *work, struct share *share)
{
    const struct contribution *contribution = &work->sent[share->aggregator];
    address_t aggregator = address_of_rank(work, share->aggregator);
    if (works_in_place_with(work, share->aggregator)) { /* an empty message says that it is done with our memory */
        channel_start_receive(&work->from_aggregators, &share->data_transfer, aggregator, buffer_of_bytes(NULL, 0));
        return;
    }
    struct buffer runs =
        buffer_of_bytes(work->runs.items + share->first_run, contribution->run_count * sizeof(struct strided_runs));
    struct buffer data = buffer_of_bytes(share->data, contribution->bytes);
    channel_start_send(&work->to_aggregators, &share->run_transfer, aggregator, runs);
    if (work->transfer->direction == WRITING)
        channel_start_send(&work->to_aggregators, &share->data_transfer, aggregator, data);
    else
        channel_start_receive(&work->from_aggregators, &share->data_transfer, aggregator, data);
}

static void finish_shares(struct aggregation *work)
{
    for (struct share *share = work->shares; share < work->shares + work->share_count; share++) {
        if (!works_in_place_with(work, share->aggregator))
            note(work, channel_finish(&work->to_aggregators, &share->run_transfer));
        note(work, channel_finish(&work->to_aggregators, &share->data_transfer));
    }
    const struct file_transfer *transfer = work->transfer;
    if (work->packed && transfer->direction == READING)
        buffer_unpack(&transfer->memory, work->round_start - transfer->range.start, work->packed,
                      work->position - work->round_start);
}

/* An aggregator's side. */

static _Noreturn void reject_contribution(const struct aggregation *work, int rank)
{
    die("rank %d sent data for \"%s\" that lies outside this aggregator's part of the file", rank,
        work->transfer->file->storage.path);
}

static void serve_rank_in_place(struct aggregation *work, int rank)
{
    const struct contribution *given = &work->received[rank];
    if (work->transfer->direction == WRITING)
        domain_unpack(&work->domain, given->runs, given->run_count, given->data);
    else
        domain_pack(&work->domain, given->runs, given->run_count, given->data);
    note(work, channel_send(&work->from_aggregators, address_of_rank(work, rank), buffer_of_bytes(NULL, 0)));
}

static void serve_remote_rank(struct aggregation *work, int rank)
{
    const struct contribution *given = &work->received[rank];
    address_t address = address_of_rank(work, rank);
    work->remote_runs = reallocate(work->remote_runs, given->run_count, sizeof(struct strided_runs));
    struct buffer runs = buffer_of_bytes(work->remote_runs, given->run_count * sizeof(struct strided_runs));
    struct buffer data = buffer_of_bytes(work->remote_data, given->bytes);
    note(work, channel_receive(&work->to_aggregators, address, runs));
    if (work->has_lost_track)
        return;
    if (!domain_admits(&work->domain, work->remote_runs, given->run_count, given->bytes))
        reject_contribution(work, rank);

    if (work->transfer->direction == WRITING) {
        note(work, channel_receive(&work->to_aggregators, address, data));
        domain_unpack(&work->domain, work->remote_runs, given->run_count, work->remote_data);
    } else {
        domain_pack(&work->domain, work->remote_runs, given->run_count, work->remote_data);
        note(work, channel_send(&work->from_aggregators, address, data));
    }
}

static bool fits_a_domain(const struct aggregation *work, const struct contribution *given)
{
    return given->low < given->high && given->high <= work->domain_bytes && given->bytes <= given->high - given->low &&
           given->run_count > 0 && given->run_count <= given->bytes && given->bits != 0;
}

/* Finds the part of this round's domain that is in use. False if there is none. */
static bool measure_domain(struct aggregation *work, int64_t round)
{
    struct domain *domain = &work->domain;
    uint32_t bits = 0;
    domain->low = UINT32_MAX;
    domain->high = 0;
    for (int rank = 0; rank < work->comm->size; rank++) {
        const struct contribution *given = &work->received[rank];
        if (given->bytes == 0)
            continue;
        if (!fits_a_domain(work, given))
            reject_contribution(work, rank);
        domain->low = (uint32_t)min_size(domain->low, given->low);
        domain->high = (uint32_t)max_size(domain->high, given->high);
        bits |= given->bits;
    }
    if (bits == 0)
        return false;
    domain->offset = (round * work->aggregators + work->index) * work->domain_bytes;
    domain->block_shift = (unsigned)__builtin_ctz(bits);
    return true;
}

/* After an error it still serves, so that nobody waits, but leaves the file alone. A death ends all waits by itself. */
static void serve_domain(struct aggregation *work)
{
    struct storage *storage = &work->transfer->file->storage;
    if (work->transfer->direction == READING)
        note(work, domain_read(&work->domain, storage));
    else
        domain_clear(&work->domain);

    for (int step = 1; step <= work->comm->size; step++) { /* each begins with another rank, and ends with itself */
        int rank = (work->comm->rank + step) % work->comm->size;
        if (work->received[rank].bytes == 0 || work->has_lost_track)
            continue;
        if (works_in_place_with(work, rank))
            serve_rank_in_place(work, rank);
        else
            serve_remote_rank(work, rank);
    }
    if (work->transfer->direction == WRITING && work->error == MPI_SUCCESS)
        note(work, domain_write(&work->domain, storage));
}

/* Both sides. */

static int64_t lowest_domain_left(const struct aggregation *work)
{
    int64_t lowest = NO_DOMAIN;
    for (int rank = 0; rank < work->comm->size; rank++)
        if (work->received[rank].next_domain < lowest)
            lowest = work->received[rank].next_domain;
    return lowest;
}

static int run_rounds(struct aggregation *work, int64_t first_domain)
{
    for (int64_t domain = first_domain; domain != NO_DOMAIN; domain = lowest_domain_left(work)) {
        int64_t round = domain / work->aggregators;
        prepare_contributions(work, round);
        TRY(coll_alltoall(work->comm, buffer_of_bytes(work->sent, sizeof(struct contribution)),
                          buffer_of_bytes(work->received, sizeof(struct contribution))));
        for (size_t i = 0; i < work->share_count; i++)
            start_share(work, &work->shares[i]);
        if (work->index >= 0 && measure_domain(work, round))
            serve_domain(work);
        finish_shares(work);
    }
    return work->error;
}

/* An aggregator's three buffers are one allocation, which malloc() then keeps for the next call. Pages that are never
 * touched cost nothing, and that is most of the flags and often much of the remote data. */
static int allocate_buffers(struct aggregation *work)
{
    const struct buffer *memory = &work->transfer->memory;
    size_t domain_bytes = (size_t)work->domain_bytes;
    work->sent = allocate_zeroed((size_t)work->comm->size, sizeof *work->sent);
    work->received = allocate_zeroed((size_t)work->comm->size, sizeof *work->received);
    work->shares = allocate_zeroed((size_t)work->aggregators, sizeof *work->shares);
    if (!buffer_is_contiguous(memory)) {
        size_t bytes_in_a_round = min_size(buffer_bytes(memory), domain_bytes * (size_t)work->aggregators);
        TRY(try_allocate(bytes_in_a_round, "packing a file's data", (void **)&work->packed));
    }
    if (work->index < 0)
        return MPI_SUCCESS;
    TRY(try_allocate(3 * domain_bytes, "cb_buffer_size", (void **)&work->domain.bytes));
    work->remote_data = work->domain.bytes + domain_bytes;
    work->domain.is_given = work->remote_data + domain_bytes;
    return MPI_SUCCESS;
}

static void free_buffers(struct aggregation *work)
{
    free(work->sent);
    free(work->received);
    free(work->shares);
    free(work->runs.items);
    free(work->packed);
    free(work->domain.bytes);
    free(work->remote_runs);
}

/* A rank must ask only for bytes that exist, since an aggregator gives it all that it asks for. */
static int stop_at_end_of_file(struct file_transfer *transfer)
{
    MPI_Offset end;
    TRY(storage_end(&transfer->file->storage, &end));
    transfer->range.end = range_position_at(&transfer->range, transfer->range.start, end);
    return MPI_SUCCESS;
}

int transfer_by_aggregators(struct file_transfer *transfer, MPI_Offset low, size_t domain_bytes)
{
    struct comm_core *comm = &transfer->file->core;
    struct aggregation work = {.transfer = transfer,
                               .comm = comm,
                               .to_aggregators = channel_in(comm, CHANNEL_FILE_DATA, 0),
                               .from_aggregators = channel_in(comm, CHANNEL_FILE_DATA, 1),
                               .domain_bytes = (int64_t)domain_bytes,
                               .aggregators = (int64_t)transfer->file->hints.aggregators,
                               .position = transfer->range.start};
    work.index = own_index_among_aggregators(&work);

    int code = allocate_buffers(&work);
    if (code == MPI_SUCCESS && transfer->direction == READING)
        code = stop_at_end_of_file(transfer);
    code = agree(comm, code);
    if (code == MPI_SUCCESS)
        code = agree(comm, run_rounds(&work, low / work.domain_bytes));
    free_buffers(&work);
    return code;
}
