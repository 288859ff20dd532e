#include "comm/consensus.h"

#include "base/memory.h"
#include "endpoint/failures.h"
#include "endpoint/packet.h"

#include <stdlib.h>

enum { RADIX = 8 };

enum word_kind { WORD_VOTE, WORD_QUESTION, WORD_DECISION };

struct word {
    uint64_t context;
    uint32_t number; /* of the agreement */
    uint32_t kind;
    struct vote vote;
};

/* What has passed between this rank and another in one agreement. */
struct partner {
    struct list link;
    address_t address;
    uint32_t number;
    bool has_voted, was_asked;
    bool awaits_decision;
    struct vote vote;
};

/* The agreements of one communicator. It outlives that, since others may still ask for the latest decision. They cannot
 * lack an earlier one, for they have voted since. */
struct series {
    uint64_t context;
    uint32_t decided; /* how many */
    struct vote decision;
    bool is_concluded;     /* the latest decision has been given to its proposal */
    struct list proposals; /* the oldest first */
    struct list partners;

    /* Of the agreement under way. */
    int parent; /* the place of the latest that has our vote */
    bool has_voted;
};

struct all_series {
    struct extension extension;
    struct table by_context;
    int deaths; /* when they were last advanced */
};

/* The tree. Of two groups, the one whose first rank has the lower address takes the first places. */

static int own_side(const struct comm_core *comm)
{
    return comm->remote->addresses[0] < comm->local->addresses[0];
}

static int place_count(const struct comm_core *comm)
{
    return comm->is_inter ? comm->size + comm->remote_size : comm->size;
}

static int own_place(const struct comm_core *comm)
{
    return own_side(comm) ? comm->remote_size + comm->rank : comm->rank;
}

static address_t address_at_place(const struct comm_core *comm, int place)
{
    const struct roster *first = own_side(comm) ? comm->remote : comm->local;
    const struct roster *second = own_side(comm) ? comm->local : comm->remote;
    if (place < first->size)
        return comm_core_address(comm, first, place);
    return comm_core_address(comm, second, place - first->size);
}

static bool is_dead(const struct comm_core *comm, int place)
{
    return endpoint_knows_dead(comm->endpoint, address_at_place(comm, place));
}

/* Our own place if we are the root. */
static int find_parent(const struct comm_core *comm)
{
    for (int place = own_place(comm); place > 0;) {
        place = (place - 1) / RADIX;
        if (!is_dead(comm, place))
            return place;
    }
    int lowest = 0;
    while (is_dead(comm, lowest))
        lowest++;
    return lowest;
}

typedef void child_visitor(void *state, address_t child);

static void visit_living_below(const struct comm_core *comm, int place, child_visitor *visit, void *state)
{
    int64_t first = (int64_t)place * RADIX + 1;
    for (int64_t child = first; child < first + RADIX && child < place_count(comm); child++) {
        if (child == own_place(comm) || is_dead(comm, (int)child))
            visit_living_below(comm, (int)child, visit, state);
        else
            visit(state, address_at_place(comm, (int)child));
    }
}

static void visit_children(const struct comm_core *comm, child_visitor *visit, void *state)
{
    bool is_root = find_parent(comm) == own_place(comm);
    visit_living_below(comm, is_root ? 0 : own_place(comm), visit, state);
}

/* One agreement */

static struct proposal *oldest_proposal(const struct series *series)
{
    return list_is_empty(&series->proposals) ? NULL : CONTAINER_OF(series->proposals.next, struct proposal, link);
}

static struct partner *find_partner(const struct series *series, address_t address, uint32_t number)
{
    LIST_FOR_EACH (link, &series->partners) {
        struct partner *partner = CONTAINER_OF(link, struct partner, link);
        if (partner->address == address && partner->number == number)
            return partner;
    }
    return NULL;
}

static struct partner *partner_at(struct series *series, address_t address, uint32_t number)
{
    struct partner *partner = find_partner(series, address, number);
    if (!partner) {
        partner = allocate(sizeof *partner);
        *partner = (struct partner){.address = address, .number = number};
        list_append(&series->partners, &partner->link);
    }
    return partner;
}

static void say(struct endpoint *endpoint, address_t to, struct word word)
{
    if (endpoint_knows_dead(endpoint, to))
        return;
    struct peer *peer = peer_at(endpoint, to);
    packet_send(peer, PACKET_CONSENSUS, &word, sizeof word, NULL, 0);
    peer_flush(peer);
}

static void tell_decision(struct endpoint *endpoint, const struct series *series, address_t to)
{
    say(endpoint, to, (struct word){series->context, series->decided - 1, WORD_DECISION, series->decision});
}

static void decide(struct endpoint *endpoint, struct series *series, struct vote decision)
{
    uint32_t number = series->decided++;
    series->decision = decision;
    series->is_concluded = false;
    series->has_voted = false;
    LIST_FOR_EACH (link, &series->partners) {
        struct partner *partner = CONTAINER_OF(link, struct partner, link);
        if (partner->number != number)
            continue;
        if (partner->awaits_decision)
            tell_decision(endpoint, series, partner->address);
        list_remove(link);
        free(partner);
    }
}

struct tally {
    struct series *series;
    const struct comm_core *comm;
    bool may_have_adopted;
    bool is_complete;
    struct vote sum;
};

static void count_child(void *state, address_t child)
{
    struct tally *tally = state;
    struct series *series = tally->series;
    struct partner *partner = partner_at(series, child, series->decided);
    if (partner->has_voted) {
        for (int side = 0; side < SIDES; side++)
            tally->sum.flags[side] &= partner->vote.flags[side];
        if (partner->vote.deaths > tally->sum.deaths)
            tally->sum.deaths = partner->vote.deaths;
        if (partner->vote.acknowledged < tally->sum.acknowledged)
            tally->sum.acknowledged = partner->vote.acknowledged;
        return;
    }
    tally->is_complete = false;
    if (tally->may_have_adopted && !partner->was_asked) {
        partner->was_asked = true;
        say(tally->comm->endpoint, child,
            (struct word){series->context, series->decided, WORD_QUESTION, {{0}, 0, 0, 0}});
    }
}

/* Nothing can have been decided before we first voted, so until then no child needs asking. */
static void take_part(struct series *series, const struct proposal *proposal)
{
    const struct comm_core *comm = proposal->request.comm;
    struct tally tally = {
        .series = series,
        .comm = comm,
        .may_have_adopted = series->has_voted,
        .is_complete = true,
        .sum = {{UINT32_MAX, UINT32_MAX}, endpoint_deaths(comm->endpoint), proposal->acknowledged, 0}};
    tally.sum.flags[own_side(comm)] = proposal->flag;
    visit_children(comm, count_child, &tally);
    if (!tally.is_complete)
        return;
    int parent = find_parent(comm);
    if (parent == own_place(comm)) {
        tally.sum.context = context_mint();
        decide(comm->endpoint, series, tally.sum);
    } else if (!series->has_voted || parent != series->parent) {
        series->has_voted = true;
        series->parent = parent;
        say(comm->endpoint, address_at_place(comm, parent),
            (struct word){series->context, series->decided, WORD_VOTE, tally.sum});
    }
}

static void advance(struct endpoint *endpoint, struct series *series)
{
    for (struct proposal *proposal; (proposal = oldest_proposal(series));) {
        if (series->is_concluded)
            take_part(series, proposal);
        if (series->is_concluded || series->decision.deaths > endpoint_deaths(endpoint))
            return;
        const struct comm_core *comm = proposal->request.comm;
        series->is_concluded = true;
        list_remove(&proposal->link);
        proposal->flag = series->decision.flags[comm->is_inter ? !own_side(comm) : 0];
        proposal->conclude(proposal, &series->decision);
    }
}

/* An endpoint's agreements */

static void destroy_all(struct extension *extension)
{
    struct all_series *all = CONTAINER_OF(extension, struct all_series, extension);
    size_t cursor = 0;
    for (struct series *series; (series = table_next(&all->by_context, &cursor));) {
        LIST_FOR_EACH (link, &series->partners)
            free(CONTAINER_OF(link, struct partner, link));
        free(series);
    }
    table_clear(&all->by_context);
    free(all);
}

static bool advance_after_deaths(struct extension *extension, struct endpoint *endpoint)
{
    struct all_series *all = CONTAINER_OF(extension, struct all_series, extension);
    if (all->deaths == endpoint_deaths(endpoint))
        return false;
    all->deaths = endpoint_deaths(endpoint);
    size_t cursor = 0;
    for (struct series *series; (series = table_next(&all->by_context, &cursor));)
        advance(endpoint, series);
    return true;
}

static struct series *series_of(struct endpoint *endpoint, uint64_t context)
{
    struct extension **extension = &endpoint->extensions[EXTENSION_CONSENSUS];
    if (!*extension) {
        struct all_series *made = allocate_zeroed(1, sizeof *made);
        made->extension = (struct extension){.destroy = destroy_all, .heed_failures = advance_after_deaths};
        *extension = &made->extension;
    }
    struct table *by_context = &CONTAINER_OF(*extension, struct all_series, extension)->by_context;
    struct series *series = table_get(by_context, table_key_of(context));
    if (!series) {
        series = allocate(sizeof *series);
        *series = (struct series){.context = context, .is_concluded = true};
        list_init(&series->proposals);
        list_init(&series->partners);
        table_set(by_context, table_key_of(context), series);
    }
    return series;
}

void consensus_propose(struct proposal *proposal)
{
    struct comm_core *comm = proposal->request.comm;
    struct series *series = series_of(comm->endpoint, comm->context);
    list_append(&series->proposals, &proposal->link);
    advance(comm->endpoint, series);
}

static void word_arrived(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct word *word = body;
    struct endpoint *endpoint = from->endpoint;
    struct series *series = series_of(endpoint, word->context);
    if ((int32_t)(word->number - series->decided) < 0) {
        if (word->kind != WORD_DECISION && word->number + 1 == series->decided)
            tell_decision(endpoint, series, from->address);
        return;
    }
    if (word->kind == WORD_DECISION) {
        if (!series->has_voted || word->number != series->decided)
            packet_reject(from, "decides an agreement in which this rank has not voted");
        decide(endpoint, series, word->vote);
    } else {
        struct partner *partner = partner_at(series, from->address, word->number);
        partner->awaits_decision = true;
        if (word->kind == WORD_VOTE) {
            partner->has_voted = true;
            partner->vote = word->vote;
        }
    }
    advance(endpoint, series);
}

void consensus_register_handler(void)
{
    packet_register(PACKET_CONSENSUS, word_arrived, sizeof(struct word));
}

/* For `weft why` */

struct inquiry {
    const struct series *series;
    struct endpoint *endpoint;
    awaited_visitor *visit;
    void *state;
};

static void visit_unless_voted(void *state, address_t address)
{
    const struct inquiry *inquiry = state;
    const struct partner *partner = find_partner(inquiry->series, address, inquiry->series->decided);
    struct envelope envelope = {inquiry->series->context + SPACE_CONSTRUCTION, MPI_ANY_SOURCE, MPI_ANY_TAG};
    if (!partner || !partner->has_voted)
        inquiry->visit(inquiry->state, peer_at(inquiry->endpoint, address), &envelope, false);
}

void consensus_visit_awaited(const struct request *request, awaited_visitor *visit, void *state)
{
    const struct comm_core *comm = request->comm;
    struct inquiry inquiry = {series_of(comm->endpoint, comm->context), comm->endpoint, visit, state};
    visit_children(comm, visit_unless_voted, &inquiry);
    if (inquiry.series->has_voted)
        visit_unless_voted(&inquiry, address_at_place(comm, inquiry.series->parent));
}
