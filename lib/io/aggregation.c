#include "io/aggregation.h"

#include "base/memory.h"
#include "coll/collective.h"
#include "comm/agreement.h"
#include "comm/channel.h"
#include "io/frame.h"

#include <stdlib.h>

enum { RUN_WORTH_A_CALL = 64 * KIB, RUNS_WORTH_A_ROUND = 2 };

#define NO_FRAME INT64_MAX

/* What a rank has for one aggregator in this round. */
struct offer {
    int64_t next_frame; /* its first after this round; every rank is told */
    uint32_t comb_count, bytes;
    uint32_t low, high, bits;
    struct comb *combs; /* an aggregator in the same process uses these two in place */
    char *data;
};

/* The same, as the rank itself keeps it. */
struct share {
    int aggregator; /* its rank */
    size_t position, first_comb;
    struct channel_transfer combs, data;
};

struct aggregation {
    struct passage *passage;
    struct comm_core *comm;
    struct channel channel, replies; /* to aggregators and from them, for two ranks may be both to each other */
    int64_t frame_bytes, aggregators;
    int error;

    size_t position;           /* what lies before it has had its round */
    struct offer *sent, *seen; /* by rank */
    struct share *shares;
    size_t share_count;
    struct combs combs;
    char *packed; /* this round's data, if the memory is not contiguous */

    /* Of an aggregator. */
    int64_t index; /* among them, or -1 */
    struct frame frame;
    char *parcel;
    struct comb *their_combs;
};

static int rank_of_aggregator(const struct aggregation *work, int64_t index)
{
    return (int)(index * work->comm->size / work->aggregators);
}

static bool is_in_our_process(const struct aggregation *work, int rank)
{
    return address_process(work->comm->local->addresses[rank]) == address_process(work->comm->endpoint->address);
}

static void note(struct aggregation *work, int code)
{
    work->error = first_error(work->error, code);
}

static int64_t frame_at(const struct aggregation *work, size_t position)
{
    const struct stretch *stretch = &work->passage->stretch;
    return position < stretch->end ? stretch_offset_at(stretch, position) / work->frame_bytes : NO_FRAME;
}

/* Takes the stream up to the end of the frame that it has reached. */
static void add_share(struct aggregation *work, int64_t frame)
{
    const struct stretch *stretch = &work->passage->stretch;
    MPI_Offset offset = frame * work->frame_bytes;
    size_t start = work->position, first_comb = work->combs.count;
    size_t end = offset > INT64_MAX - work->frame_bytes
                     ? stretch->end
                     : stretch_position_at(stretch, start, offset + work->frame_bytes);
    struct share *share = &work->shares[work->share_count++];
    share->aggregator = rank_of_aggregator(work, frame % work->aggregators);
    share->position = start;
    share->first_comb = first_comb;

    struct offer *offer = &work->sent[share->aggregator];
    offer->bits = combs_add(&work->combs, stretch, start, end, offset);
    offer->comb_count = (uint32_t)(work->combs.count - first_comb);
    offer->bytes = (uint32_t)(end - start);
    offer->low = (uint32_t)(stretch_offset_at(stretch, start) - offset);
    offer->high = (uint32_t)(stretch_offset_at(stretch, end - 1) + 1 - offset);
    work->position = end;
}

static void make_offers(struct aggregation *work, int64_t round)
{
    const struct passage *passage = work->passage;
    size_t start = work->position, done = start - passage->stretch.start;
    for (size_t i = 0; i < work->share_count; i++)
        work->sent[work->shares[i].aggregator] = (struct offer){0};
    work->share_count = work->combs.count = 0;

    int64_t frame;
    while ((frame = frame_at(work, work->position)) != NO_FRAME && frame / work->aggregators == round)
        add_share(work, frame);
    for (int rank = 0; rank < work->comm->size; rank++)
        work->sent[rank].next_frame = frame;

    if (work->packed && passage->direction == WRITING)
        buffer_pack(&passage->memory, done, work->packed, work->position - start);
    for (const struct share *share = work->shares; share < work->shares + work->share_count; share++) {
        struct offer *offer = &work->sent[share->aggregator];
        offer->combs = work->combs.items + share->first_comb;
        offer->data = (work->packed ? work->packed : buffer_start(&passage->memory) + done) + (share->position - start);
    }
}

/* An aggregator in our process needs nothing sent, but says with an empty message when it is done with our memory. */
static void start_shares(struct aggregation *work)
{
    for (struct share *share = work->shares; share < work->shares + work->share_count; share++) {
        const struct offer *offer = &work->sent[share->aggregator];
        address_t address = work->comm->local->addresses[share->aggregator];
        bool is_near = is_in_our_process(work, share->aggregator);
        struct buffer data = buffer_of_bytes(offer->data, is_near ? 0 : offer->bytes);
        if (!is_near)
            channel_start_send(&work->channel, &share->combs, address,
                               buffer_of_bytes(offer->combs, offer->comb_count * sizeof(struct comb)));
        if (is_near || work->passage->direction == READING)
            channel_start_receive(&work->replies, &share->data, address, data);
        else
            channel_start_send(&work->channel, &share->data, address, data);
    }
}

static void finish_shares(struct aggregation *work)
{
    const struct passage *passage = work->passage;
    for (struct share *share = work->shares; share < work->shares + work->share_count; share++) {
        if (!is_in_our_process(work, share->aggregator))
            note(work, channel_finish(&work->channel, &share->combs));
        note(work, channel_finish(&work->channel, &share->data));
    }
    size_t start = work->share_count ? work->shares[0].position : work->position;
    if (work->packed && passage->direction == READING)
        buffer_unpack(&passage->memory, start - passage->stretch.start, work->packed, work->position - start);
}

static void serve_rank(struct aggregation *work, int rank)
{
    struct offer offer = work->seen[rank];
    address_t address = work->comm->local->addresses[rank];
    bool is_near = is_in_our_process(work, rank), writes = work->passage->direction == WRITING;
    if (!is_near) {
        offer.combs = work->their_combs = reallocate(work->their_combs, offer.comb_count, sizeof(struct comb));
        offer.data = work->parcel;
        note(work, channel_receive(&work->channel, address,
                                   buffer_of_bytes(offer.combs, offer.comb_count * sizeof(struct comb))));
        if (writes)
            note(work, channel_receive(&work->channel, address, buffer_of_bytes(offer.data, offer.bytes)));
    }
    if (writes)
        frame_fill(&work->frame, offer.combs, offer.comb_count, offer.data);
    else
        frame_pick(&work->frame, offer.combs, offer.comb_count, offer.data);
    if (is_near || !writes)
        note(work, channel_send(&work->replies, address, buffer_of_bytes(offer.data, is_near ? 0 : offer.bytes)));
}

/* After an error it still serves, so that nobody waits, but leaves the file alone. */
static void serve_frame(struct aggregation *work, int64_t round)
{
    struct frame *frame = &work->frame;
    const struct storage *storage = &work->passage->file->storage;
    int size = work->comm->size;
    uint32_t bits = 0;
    frame->low = UINT32_MAX;
    frame->high = 0;
    for (const struct offer *offer = work->seen; offer < work->seen + size; offer++) {
        if (offer->bytes == 0)
            continue;
        frame->low = offer->low < frame->low ? offer->low : frame->low;
        frame->high = offer->high > frame->high ? offer->high : frame->high;
        bits |= offer->bits;
    }
    if (frame->high == 0)
        return;
    frame->offset = (round * work->aggregators + work->index) * work->frame_bytes;
    frame->grain_shift = (unsigned)__builtin_ctz(bits);

    if (work->passage->direction == READING)
        note(work, frame_read(frame, storage));
    else
        frame_clear(frame);
    for (int step = 1; step <= size; step++) /* each begins with another rank, and ends with itself */
        if (work->seen[(work->comm->rank + step) % size].bytes > 0)
            serve_rank(work, (work->comm->rank + step) % size);
    if (work->passage->direction == WRITING && work->error == MPI_SUCCESS)
        note(work, frame_write(frame, storage));
}

static int run_rounds(struct aggregation *work, int64_t frame)
{
    while (frame != NO_FRAME) {
        int64_t round = frame / work->aggregators;
        make_offers(work, round);
        TRY(coll_alltoall(work->comm, buffer_of_bytes(work->sent, sizeof(struct offer)),
                          buffer_of_bytes(work->seen, sizeof(struct offer))));
        start_shares(work);
        if (work->index >= 0)
            serve_frame(work, round);
        finish_shares(work);

        frame = NO_FRAME;
        for (int rank = 0; rank < work->comm->size; rank++)
            frame = work->seen[rank].next_frame < frame ? work->seen[rank].next_frame : frame;
    }
    return work->error;
}

/* An aggregator's three buffers are one allocation, which malloc() then keeps for the next call. Pages that are never
 * touched cost nothing, and that is most of the flags and often much of the parcel. */
static int allocate_buffers(struct aggregation *work)
{
    const struct passage *passage = work->passage;
    size_t frame_bytes = (size_t)work->frame_bytes;
    work->sent = allocate_zeroed((size_t)work->comm->size, sizeof *work->sent);
    work->seen = allocate_zeroed((size_t)work->comm->size, sizeof *work->seen);
    work->shares = allocate_zeroed((size_t)work->aggregators, sizeof *work->shares);
    if (!buffer_is_contiguous(&passage->memory))
        TRY(try_allocate(min_size(buffer_bytes(&passage->memory), frame_bytes * (size_t)work->aggregators),
                         "packing a file's data", (void **)&work->packed));
    if (work->index < 0)
        return MPI_SUCCESS;
    TRY(try_allocate(3 * frame_bytes, "cb_buffer_size", (void **)&work->frame.bytes));
    work->parcel = work->frame.bytes + frame_bytes;
    work->frame.given = work->parcel + frame_bytes;
    return MPI_SUCCESS;
}

static int aggregate(struct passage *passage, MPI_Offset low, size_t frame_bytes)
{
    struct comm_core *comm = &passage->file->core;
    struct aggregation work = {.passage = passage,
                               .comm = comm,
                               .channel = channel_in(comm, CHANNEL_FILE_DATA, 0),
                               .replies = channel_in(comm, CHANNEL_FILE_DATA, 1),
                               .frame_bytes = (int64_t)frame_bytes,
                               .aggregators = (int64_t)passage->file->hints.aggregators,
                               .position = passage->stretch.start};
    int64_t index = (comm->rank * work.aggregators + comm->size - 1) / comm->size;
    work.index = index < work.aggregators && rank_of_aggregator(&work, index) == comm->rank ? index : -1;

    int code = agree(comm, allocate_buffers(&work));
    if (code == MPI_SUCCESS)
        code = agree(comm, run_rounds(&work, low / work.frame_bytes));
    void *buffers[] = {work.sent,   work.seen,        work.shares,     work.combs.items,
                       work.packed, work.frame.bytes, work.their_combs};
    for (size_t i = 0; i < LENGTH_OF(buffers); i++)
        free(buffers[i]);
    return code;
}

static size_t alignment_of(const struct file *file, int64_t block_bytes)
{
    return file->hints.striping_unit ? file->hints.striping_unit : (size_t)block_bytes;
}

/* As large as the buffer allows, in whole blocks, but no larger than gives each aggregator one. */
static size_t frame_bytes_for(const struct file_hints *hints, size_t alignment, size_t span)
{
    size_t most = hints->block_bytes ? min_size(hints->block_bytes, hints->buffer_bytes) : hints->buffer_bytes;
    if (most < alignment)
        return most;
    return min_size(most / alignment * alignment,
                    round_up(max_size(span / hints->aggregators + 1, RUN_WORTH_A_CALL), alignment));
}

int passage_aggregate(struct passage *passage, int own_error, bool *has_moved)
{
    enum { NOT_LOW, HIGH, RUNS, BYTES, DISORDER, BLOCK_BYTES, FIGURES };
    struct file *file = passage->file;
    struct stretch *stretch = &passage->stretch;
    MPI_Offset low = INT64_MAX, high = 0;
    if (own_error == MPI_SUCCESS && stretch->start < stretch->end)
        stretch_bounds(stretch, &low, &high);
    int64_t most[FIGURES] = {~low,
                             high,
                             (int64_t)stretch->runs,
                             (int64_t)(stretch->end - stretch->start),
                             !stretch->ascends,
                             (int64_t)file->storage.block_bytes};
    *has_moved = false;
    TRY(agree_on_maxima(&file->core, own_error, most, FIGURES));

    int choice = file->hints.gathering[passage->direction];
    size_t alignment = alignment_of(file, most[BLOCK_BYTES]);
    if (most[BYTES] == 0 || most[DISORDER] || file->is_atomic || choice == GATHER_NEVER)
        return MPI_SUCCESS;
    bool pays = file->core.size > 1 && (size_t)(most[BYTES] / most[RUNS]) < max_size(alignment, RUN_WORTH_A_CALL) &&
                most[RUNS] > (int64_t)(RUNS_WORTH_A_ROUND * file->hints.aggregators) / file->core.size;
    if (!pays && choice != GATHER_ALWAYS)
        return MPI_SUCCESS;

    MPI_Offset end = INT64_MAX;
    *has_moved = true;
    if (passage->direction == READING)
        TRY(agree(&file->core, storage_end(&file->storage, &end)));
    stretch->end = stretch_position_at(stretch, stretch->start, end);
    return aggregate(passage, ~most[NOT_LOW],
                     frame_bytes_for(&file->hints, alignment, (size_t)(most[HIGH] - ~most[NOT_LOW])));
}
