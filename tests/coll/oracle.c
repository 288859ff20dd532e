/* Data is words of 64 bits, whose values follow from who sends them. A rank paints two pictures of each buffer, before
 * and after, so gaps and the memory around the buffer are checked along with the data. */
#include "oracle.h"

#include "counters.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where an element's words lie, counted in words. The extent tells layouts apart. */
static const struct layout {
    int words, extent, offsets[2];
} layouts[LAYOUT_COUNT] = {{1, 1, {0}}, {2, 2, {0, 1}}, {2, 5, {1, -3}}, {1, -1, {0}}};

enum { SUM, USER_SUM, COMPOSE };
enum { MARGIN = 16, UNTOUCHED = 0xee };

static ptrdiff_t place_of(const struct layout *layout, ptrdiff_t word)
{
    return layout->words == 1 ? word * layout->extent : word / 2 * layout->extent + layout->offsets[word % 2];
}

/* A word is a map x -> ax + b. Composing them is associative, and does not commute. */
static uint64_t compose(uint64_t left, uint64_t right)
{
    uint32_t a = (uint32_t)left * (uint32_t)right,
             b = (uint32_t)left * (uint32_t)(right >> 32) + (uint32_t)(left >> 32);
    return (uint64_t)b << 32 | a;
}

static void apply(bool composes, const uint64_t *in, uint64_t *inout, int count, MPI_Datatype type)
{
    MPI_Aint lb, extent;
    MPI_Type_get_extent(type, &lb, &extent);
    const struct layout *layout = layouts;
    while (layout->extent * (MPI_Aint)sizeof *in != extent)
        layout++;
    for (int word = 0; word < count * layout->words; word++) {
        ptrdiff_t place = place_of(layout, word);
        inout[place] = composes ? compose(in[place], inout[place]) : in[place] + inout[place];
    }
}

static void user_sum(void *in, void *inout, int *count, MPI_Datatype *type)
{
    apply(false, in, inout, *count, *type);
}

static void user_compose(void *in, void *inout, int *count, MPI_Datatype *type)
{
    apply(true, in, inout, *count, *type);
}

bool spans_nodes(MPI_Comm comm)
{
    MPI_Comm node;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    bool spans = size_of(node) < size_of(comm);
    MPI_Comm_free(&node);
    return spans;
}

void oracle_open(struct oracle *oracle, MPI_Comm comm, uint64_t seed)
{
    *oracle = (struct oracle){.comm = comm, .random = seed, .types = {MPI_UINT64_T}, .ops = {MPI_SUM}};
    MPI_Datatype scattered;
    MPI_Type_contiguous(2, MPI_UINT64_T, &oracle->types[1]);
    MPI_Type_create_indexed_block(2, 1, layouts[2].offsets, MPI_UINT64_T, &scattered);
    MPI_Type_create_resized(scattered, -3 * 8, 5 * 8, &oracle->types[2]);
    MPI_Type_create_resized(MPI_UINT64_T, 0, -8, &oracle->types[3]);
    MPI_Type_free(&scattered);
    for (int i = 1; i < LAYOUT_COUNT; i++)
        MPI_Type_commit(&oracle->types[i]);
    MPI_Op_create(user_sum, true, &oracle->ops[USER_SUM]);
    MPI_Op_create(user_compose, false, &oracle->ops[COMPOSE]);
}

void oracle_close(struct oracle *oracle)
{
    for (int i = 1; i < LAYOUT_COUNT; i++)
        MPI_Type_free(&oracle->types[i]);
    MPI_Op_free(&oracle->ops[USER_SUM]);
    MPI_Op_free(&oracle->ops[COMPOSE]);
}

/* A buffer of blocks. */
struct picture {
    int block_count;
    struct {
        const struct layout *layout;
        int words;
        ptrdiff_t start; /* in words from the base */
    } blocks[MAX_BLOCKS];
    ptrdiff_t lowest, highest;
    uint64_t *actual, *expected;
};

struct trial {
    struct oracle *oracle;
    struct arguments arguments;
    int rank, size, peers;
    bool across, in_place, with_gaps;
    bool sends, receives;
    int words; /* of a typical block; even */
    int op;
    int run;
    struct picture send, receive;
};

static bool is_between(enum kind kind, enum kind first, enum kind last)
{
    return first <= kind && kind <= last;
}

static bool is_reduction(enum kind kind)
{
    return is_between(kind, REDUCE, EXSCAN);
}

static bool is_gather(enum kind kind)
{
    return is_between(kind, GATHER, GATHERV);
}

static bool is_scatter(enum kind kind)
{
    return is_between(kind, SCATTER, SCATTERV);
}

static bool is_reduce_scatter(enum kind kind)
{
    return is_between(kind, REDUCE_SCATTER_BLOCK, REDUCE_SCATTER);
}

static bool has_types(enum kind kind)
{
    return kind == ALLTOALLW || kind == NEIGHBOR_ALLTOALLW;
}

static bool has_counts(enum kind kind)
{
    return kind == GATHERV || kind == SCATTERV || kind == ALLGATHERV || kind == ALLTOALLV ||
           kind == NEIGHBOR_ALLGATHERV || kind == NEIGHBOR_ALLTOALLV || has_types(kind);
}

static bool sends_a_block_each(enum kind kind)
{
    return is_scatter(kind) || is_between(kind, ALLTOALL, ALLTOALLW) || kind >= NEIGHBOR_ALLTOALL;
}

static int draw(struct oracle *oracle, int choices)
{
    return (int)(random_next(&oracle->random) % (uint64_t)choices);
}

static uint64_t value_of(const struct trial *trial, int group, struct route route, int word)
{
    int number = ((trial->run * 2 + group) * MAX_BLOCKS + route.source) * MAX_BLOCKS + route.block;
    uint64_t key = (uint64_t)number;
    return (((key << 32) + (uint64_t)word) * 0x9e3779b97f4a7c15U + key * 0x6a09e667f3bcc908U) | 1;
}

/* Symmetric, as MPI_IN_PLACE needs, and now and then 0. */
static int words_of(const struct trial *trial, struct route route)
{
    return has_counts(trial->arguments.kind) ? (route.source + route.block + 1) % 3 * trial->words : trial->words;
}

/* The words of a rank's share in a reduce-scatter. They add up to the same in both groups of an intercommunicator. */
static int share_of(const struct trial *trial, int rank)
{
    int each = trial->across ? trial->words * trial->peers : trial->words;
    if (trial->arguments.kind == REDUCE_SCATTER_BLOCK || (rank % 2 == 0 && rank == trial->size - 1))
        return each;
    return rank % 2 ? 2 * each : 0;
}

static int shares_before(const struct trial *trial, int rank)
{
    return rank == 0 ? 0 : shares_before(trial, rank - 1) + share_of(trial, rank - 1);
}

static struct route route_of(const struct trial *trial, int block, int root)
{
    enum kind kind = trial->arguments.kind;
    struct route route = {kind == BCAST || is_scatter(kind) ? root : block, trial->rank};
    if (kind >= NEIGHBOR_ALLGATHER)
        route = trial->oracle->routes[block];
    if (!sends_a_block_each(kind))
        route.block = 0;
    return route;
}

/* Places the blocks, whose words are set, and describes them in `side`. Those of a v or w form may come in reverse. */
static void lay_out(const struct trial *trial, struct picture *picture, struct side *side, int layout_index,
                    bool listed)
{
    bool typed = has_types(trial->arguments.kind), gaps = listed && trial->with_gaps;
    ptrdiff_t next = 0; /* in elements, or in words if typed */
    side->type = trial->oracle->types[layout_index];
    for (int turn = 0; turn < picture->block_count; turn++) {
        int i = gaps ? picture->block_count - 1 - turn : turn,
            index = typed ? (layout_index + i) % LAYOUT_COUNT : layout_index;
        const struct layout *layout = picture->blocks[i].layout = &layouts[index];
        int count = picture->blocks[i].words / layout->words, span = count * abs(layout->extent);
        ptrdiff_t start = !typed ? next * layout->extent : next + (layout->extent < 0 ? span : 3);
        picture->blocks[i].start = start;
        side->large_counts[i] = side->counts[i] = side->count = count;
        side->large_displs[i] = side->displs[i] = (int)next;
        side->large_byte_displs[i] = side->byte_displs[i] = (int)(start * 8);
        side->types[i] = trial->oracle->types[index];
        next += typed ? span + 4 : count + gaps;
    }
    ptrdiff_t reach = typed ? next : next * layouts[layout_index].extent;
    picture->lowest = (reach < 0 ? reach : 0) - MARGIN;
    picture->highest = (reach > 0 ? reach : 0) + MARGIN;
}

static size_t bytes_of(const struct picture *picture)
{
    return (size_t)(picture->highest - picture->lowest) * sizeof(uint64_t);
}

static uint64_t *start_of(const struct picture *picture, uint64_t *memory, int block)
{
    return memory - picture->lowest + picture->blocks[block].start;
}

static void paint(const struct trial *trial, const struct picture *picture, uint64_t *memory, int block, int group,
                  struct route route)
{
    uint64_t *start = start_of(picture, memory, block);
    for (int word = 0; route.source != MPI_PROC_NULL && word < picture->blocks[block].words; word++)
        start[place_of(picture->blocks[block].layout, word)] = value_of(trial, group, route, word);
}

static int other_group(const struct trial *trial)
{
    return trial->oracle->group ^ trial->across;
}

static void paint_result(struct trial *trial)
{
    enum kind kind = trial->arguments.kind;
    int ranks = kind == SCAN ? trial->rank + 1 : kind == EXSCAN ? trial->rank : trial->peers;
    int first = is_reduce_scatter(kind) ? shares_before(trial, trial->rank) : 0;
    int words = is_reduce_scatter(kind) ? share_of(trial, trial->rank) : trial->words, group = other_group(trial);
    uint64_t *start = start_of(&trial->receive, trial->receive.expected, 0);
    for (int word = 0; ranks > 0 && word < words; word++) {
        uint64_t result = value_of(trial, group, (struct route){0, 0}, first + word);
        for (int rank = 1; rank < ranks; rank++) {
            uint64_t value = value_of(trial, group, (struct route){rank, 0}, first + word);
            result = trial->op == COMPOSE ? compose(result, value) : result + value;
        }
        start[place_of(trial->receive.blocks[0].layout, word)] = result;
    }
}

static void paint_all(struct trial *trial, int root)
{
    enum kind kind = trial->arguments.kind;
    struct picture *send = &trial->send, *receive = &trial->receive;
    int group = trial->oracle->group, rank = trial->rank;
    memset(send->actual, UNTOUCHED, bytes_of(send));
    memset(receive->actual, UNTOUCHED, bytes_of(receive));
    for (int i = 0; trial->sends && i < send->block_count; i++) {
        bool into_receive = kind == BCAST || (trial->in_place && !is_scatter(kind));
        struct picture *picture = into_receive ? receive : send;
        int block = into_receive && is_between(kind, GATHER, ALLGATHERV) ? rank : i;
        paint(trial, picture, picture->actual, block, group, (struct route){rank, i});
    }
    memcpy(send->expected, send->actual, bytes_of(send));
    memcpy(receive->expected, receive->actual, bytes_of(receive));
    if (!trial->receives || (trial->in_place && is_scatter(kind)))
        return;
    if (is_reduction(kind))
        paint_result(trial);
    for (int i = 0; !is_reduction(kind) && i < receive->block_count; i++)
        paint(trial, receive, receive->expected, i, other_group(trial), route_of(trial, i, root));
}

/* Gives the root's rank in its own group. */
static int cast_roles(struct trial *trial)
{
    enum kind kind = trial->arguments.kind;
    bool in_roots_group = draw(trial->oracle, 2) == trial->oracle->group || !trial->across;
    int root = draw(trial->oracle, in_roots_group ? trial->size : trial->peers);
    bool is_root = in_roots_group && root == trial->rank, is_served = !in_roots_group || !trial->across;
    bool from_root = kind == BCAST || is_scatter(kind), to_root = is_gather(kind) || kind == REDUCE;
    trial->arguments.root = is_served ? root : is_root ? MPI_ROOT : MPI_PROC_NULL;
    trial->sends = from_root ? is_root : !to_root || is_served;
    trial->receives = to_root ? is_root : from_root ? is_served : kind != BARRIER;
    trial->in_place = draw(trial->oracle, 3) == 0 && !trial->across && is_between(kind, GATHER, EXSCAN) &&
                      (is_root || !(from_root || to_root));
    return root;
}

static void size_blocks(struct trial *trial, int root)
{
    enum kind kind = trial->arguments.kind;
    struct picture *send = &trial->send, *receive = &trial->receive;
    bool among_neighbours = kind >= NEIGHBOR_ALLGATHER;
    send->block_count = !sends_a_block_each(kind) ? 1
                        : among_neighbours        ? trial->oracle->destination_count
                                                  : trial->peers;
    receive->block_count = kind == BCAST || is_scatter(kind) || is_reduction(kind) ? 1
                           : among_neighbours                                      ? trial->oracle->source_count
                                                                                   : trial->peers;
    for (int i = 0; i < send->block_count; i++)
        send->blocks[i].words = words_of(trial, (struct route){trial->rank, i});
    for (int i = 0; i < receive->block_count; i++) {
        struct route route = route_of(trial, i, root);
        receive->blocks[i].words = route.source == MPI_PROC_NULL ? trial->words : words_of(trial, route);
    }
    if (is_reduce_scatter(kind)) {
        send->blocks[0].words = shares_before(trial, trial->size);
        receive->blocks[0].words = trial->in_place ? send->blocks[0].words : share_of(trial, trial->rank);
    }
}

/* Only a reduction needs the same type everywhere. */
static void describe_buffers(struct trial *trial)
{
    struct arguments *arguments = &trial->arguments;
    enum kind kind = arguments->kind;
    int layout = draw(trial->oracle, 2) ? 0 : draw(trial->oracle, LAYOUT_COUNT);
    int step = draw(trial->oracle, 2) && !is_reduction(kind);
    int sent = (layout + step * trial->rank) % LAYOUT_COUNT, received = (sent + step) % LAYOUT_COUNT;
    lay_out(trial, &trial->send, &arguments->send, sent, has_counts(kind) && sends_a_block_each(kind));
    lay_out(trial, &trial->receive, &arguments->receive, received, has_counts(kind) && !is_scatter(kind));
    for (int rank = 0; is_reduce_scatter(kind) && rank < trial->size; rank++)
        arguments->receive.large_counts[rank] = arguments->receive.counts[rank] = arguments->receive.count =
            share_of(trial, rank) / layouts[layout].words;
}

static void *provide_memory(struct picture *picture)
{
    picture->actual = test_allocate(bytes_of(picture), 1);
    picture->expected = test_allocate(bytes_of(picture), 1);
    return picture->actual - picture->lowest;
}

/* What means nothing on this rank is made unusable. */
static void provide_buffers(struct trial *trial)
{
    struct arguments *arguments = &trial->arguments;
    enum kind kind = arguments->kind;
    arguments->send.base = provide_memory(&trial->send);
    arguments->receive.base = provide_memory(&trial->receive);
    struct side nothing = {.count = -1, .type = MPI_DATATYPE_NULL};
    if (!trial->sends)
        arguments->send = nothing;
    if (!trial->receives && kind == REDUCE)
        arguments->receive.base = NULL;
    else if (!trial->receives && kind != BCAST)
        arguments->receive = nothing;
    nothing.base = MPI_IN_PLACE;
    if (trial->in_place)
        *(is_scatter(kind) ? &arguments->receive : &arguments->send) = nothing;
}

static void compare(const struct trial *trial, const struct picture *picture, const char *name)
{
    const struct arguments *a = &trial->arguments;
    if (memcmp(picture->actual, picture->expected, bytes_of(picture)) == 0)
        return;
    ptrdiff_t word = 0;
    while (picture->actual[word] == picture->expected[word])
        word++;
    test_failed(__FILE__, __LINE__,
                "word %td of the %s buffer is wrong on rank %d of %d: kind %d, form %d, %d words, root %d, op %d, "
                "in place %d, extent %d, run %d",
                word + picture->lowest, name, trial->rank, trial->size, a->kind, a->form, trial->words, a->root,
                trial->op, trial->in_place, picture->blocks[0].layout->extent, trial->run);
}

static void free_pictures(struct picture *send, struct picture *receive)
{
    free(send->actual);
    free(send->expected);
    free(receive->actual);
    free(receive->expected);
}

/* A second run starts a persistent request again, and gives the other forms new buffers for the same arguments. */
static void run_trial(struct oracle *oracle, enum kind kind, enum form form, bool large, int words, int op, int runs)
{
    struct trial *trial = test_allocate(1, sizeof *trial);
    int across;
    MPI_Comm_test_inter(oracle->comm, &across);
    trial->oracle = oracle;
    trial->rank = rank_in(oracle->comm);
    trial->size = trial->peers = size_of(oracle->comm);
    if (across)
        MPI_Comm_remote_size(oracle->comm, &trial->peers);
    trial->across = across;
    trial->words = words;
    trial->with_gaps = draw(oracle, 2);
    trial->op = op;
    trial->arguments = (struct arguments){
        .kind = kind, .form = form, .large = large, .op = oracle->ops[trial->op], .comm = oracle->comm};
    int root = cast_roles(trial);
    size_blocks(trial, root);
    describe_buffers(trial);
    provide_buffers(trial);

    MPI_Request request = MPI_REQUEST_NULL;
    if (form == PERSISTENT)
        CHECK_EQUAL(invoke(&trial->arguments, &request), MPI_SUCCESS);
    for (; trial->run < runs; trial->run++) {
        if (trial->run > 0 && form != PERSISTENT) {
            struct picture send = trial->send, receive = trial->receive;
            provide_buffers(trial);
            free_pictures(&send, &receive);
        }
        paint_all(trial, root);
        CHECK_EQUAL(form == PERSISTENT ? MPI_Start(&request) : invoke(&trial->arguments, &request), MPI_SUCCESS);
        CHECK_EQUAL(request == MPI_REQUEST_NULL, form == BLOCKING);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        compare(trial, &trial->send, "send");
        compare(trial, &trial->receive, "receive");
    }
    if (form == PERSISTENT)
        MPI_Request_free(&request);
    free_pictures(&trial->send, &trial->receive);
    free(trial);
}

static void try_kind(struct oracle *oracle, enum kind kind, int long_words, int ranks)
{
    static const int short_words[2 * FORM_COUNT] = {0, 2, 4, 38, 300, 1100};
    bool is_one_block = kind == BCAST || (is_reduction(kind) && !is_reduce_scatter(kind));
    int shift = draw(oracle, 2 * FORM_COUNT);
    for (int i = 0; i < 2 * FORM_COUNT; i++)
        run_trial(oracle, kind, i / 2, i % 2, short_words[(i + shift) % (2 * FORM_COUNT)], draw(oracle, 3), 2);
    if (long_words > 0 && kind != BARRIER) {
        int words = is_one_block ? long_words : long_words / ranks / 3;
        oracle_try_once(oracle, kind, words / 2 * 2, draw(oracle, 3) != COMPOSE);
    }
}

void oracle_try_once(struct oracle *oracle, enum kind kind, int words, bool commutes)
{
    int op = commutes ? draw(oracle, COMPOSE) : COMPOSE;
    run_trial(oracle, kind, draw(oracle, FORM_COUNT), false, words, op, 1);
}

/* On a communicator of its own, since a schedule that is reused is not planned. */
void oracle_try_algorithm(struct oracle *oracle, enum kind kind, int words, bool commutes, const char *algorithm)
{
    MPI_Comm usual = oracle->comm;
    MPI_Comm_dup(usual, &oracle->comm);
    char name[80];
    snprintf(name, sizeof name, "algorithm_%s", algorithm);
    struct counter plans = counter_start(name);
    oracle_try_once(oracle, kind, words, commutes);
    if (counter_stop(plans) == 0)
        test_failed(__FILE__, __LINE__, "%s was not taken for %d words on %d ranks", algorithm, words, size_of(usual));
    MPI_Comm_free(&oracle->comm);
    oracle->comm = usual;
}

void oracle_try(struct oracle *oracle, enum kind first, enum kind last, int long_words)
{
    int across, remote = 0;
    MPI_Comm_test_inter(oracle->comm, &across);
    if (across)
        MPI_Comm_remote_size(oracle->comm, &remote);
    for (enum kind kind = first; kind <= last; kind++)
        try_kind(oracle, kind, long_words, size_of(oracle->comm) + remote);
}
