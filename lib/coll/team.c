/* The hierarchy of a group is worked out once for each process, and hangs on the roster. */
#include "coll/team.h"

#include "base/memory.h"
#include "runtime/job.h"

struct seat {
    int first; /* where its team begins in `members` */
    int size;
    int member;
};

/* Its storage has the members, team after team and then the size of the group, and a seat for each rank that takes
 * part. */
struct level {
    size_t start;
    bool on_one_node;
};

struct hierarchy {
    int level_count; /* 0 if everyone is in one team */
    int node_count;
    int ranks_per_node;
    bool in_rank_order;
    bool has_few_cores;
    struct level levels[MAX_LEVELS];
    int storage[];
};

/* The first ones are the levels of a location's domains. */
enum grouping { BY_PROCESS = DOMAIN_LEVELS, BY_NODE, ALL_TOGETHER };

/* A process that spans several domains is taken to fill them with its endpoints in order, as mpix_bind=core does. */
static struct table_key team_key(address_t address, enum grouping grouping)
{
    int process = address_process(address);
    if (grouping == ALL_TOGETHER)
        return table_key_of(0);
    if (grouping == BY_PROCESS)
        return table_key_of((uint64_t)process);
    struct location location = job_location_of(process);
    if (grouping == BY_NODE)
        return (struct table_key){location.node, 0};
    int32_t domain = location.domains[grouping];
    if (domain >= 0)
        return (struct table_key){location.node, (uint64_t)domain};
    int cores_per_domain = -domain;
    return (struct table_key){(uint64_t)process, ~(uint64_t)(address_index(address) / cores_per_domain)};
}

/* Ranks sorted into teams, which are numbered in the order of their first members. */
struct headcount {
    int team_count;
    int largest;
    bool is_consecutive;
    int *team_of; /* by place in the list of ranks */
    int *sizes;
};

static void take_headcount(const struct roster *roster, const int ranks[], int count, enum grouping grouping,
                           struct headcount *headcount)
{
    struct table teams = {0};
    headcount->team_count = 0;
    headcount->largest = 0;
    headcount->is_consecutive = true;
    for (int i = 0; i < count; i++) {
        struct table_key key = team_key(roster->addresses[ranks[i]], grouping);
        int *size = table_get(&teams, key);
        if (!size) {
            size = &headcount->sizes[headcount->team_count++];
            *size = 0;
            table_set(&teams, key, size);
        }
        headcount->team_of[i] = (int)(size - headcount->sizes);
        if (headcount->team_of[i] != headcount->team_count - 1)
            headcount->is_consecutive = false;
        *size += 1;
        if (*size > headcount->largest)
            headcount->largest = *size;
    }
    table_clear(&teams);
}

/* Seats the ranks, and leaves only the leaders in the list. */
static void fill_level(int members[], struct seat seats[], int ranks[], int count, const struct headcount *headcount)
{
    struct seat *next = allocate_zeroed((size_t)headcount->team_count, sizeof *next);
    int first = 0;
    for (int team = 0; team < headcount->team_count; team++) {
        next[team] = (struct seat){.first = first, .size = headcount->sizes[team]};
        first += headcount->sizes[team];
    }
    for (int i = 0; i < count; i++) {
        struct seat *seat = &next[headcount->team_of[i]];
        seats[ranks[i]] = *seat;
        members[seat->first + seat->member] = ranks[i];
        seat->member++;
    }
    for (int team = 0; team < headcount->team_count; team++)
        ranks[team] = members[next[team].first];
    free(next);
}

static size_t level_ints(const struct roster *roster)
{
    return 1 + (size_t)roster->size * (1 + sizeof(struct seat) / sizeof(int));
}

/* A level must join some ranks, and leave some to the next. Domains are not worth losing the order of ranks, and
 * processes of other jobs do not know ours. */
static bool makes_a_level(const struct roster *roster, enum grouping grouping, const struct headcount *headcount,
                          int members, int nodes, int largest_node)
{
    int teams = headcount->team_count;
    if (grouping >= BY_NODE)
        return grouping == ALL_TOGETHER ? members < roster->size : 1 < teams && teams < members;
    return largest_node > FLAT_LIMIT && nodes < teams && teams < members &&
           (grouping == BY_PROCESS || (headcount->is_consecutive && !roster->spans_jobs));
}

/* All must agree, so the first rank's view counts. Processes of other jobs do not know it. */
static bool has_few_cores(const struct roster *roster)
{
    if (roster->spans_jobs)
        return false;
    int64_t cores = job_location_of(address_process(roster->addresses[0])).hardware_threads;
    return cores < 31 && 1 << cores <= roster->size;
}

static struct hierarchy *build_hierarchy(const struct roster *roster)
{
    size_t size = (size_t)roster->size;
    int count = roster->size;
    int *ranks = allocate_zeroed(3 * size, sizeof(int));
    struct headcount headcount = {.team_of = ranks + size, .sizes = ranks + 2 * size};
    for (int rank = 0; rank < count; rank++)
        ranks[rank] = rank;
    take_headcount(roster, ranks, count, BY_NODE, &headcount);
    int nodes = headcount.team_count;
    int largest_node = headcount.largest;
    struct hierarchy *hierarchy = allocate_zeroed(1, sizeof *hierarchy);
    hierarchy->node_count = nodes;
    hierarchy->in_rank_order = true;
    hierarchy->has_few_cores = nodes == 1 && has_few_cores(roster);
    if (headcount.is_consecutive && nodes * largest_node == count)
        hierarchy->ranks_per_node = largest_node;

    for (enum grouping grouping = 0; grouping <= ALL_TOGETHER; grouping++) {
        take_headcount(roster, ranks, count, grouping, &headcount);
        if (!makes_a_level(roster, grouping, &headcount, count, nodes, largest_node))
            continue;
        size_t used = (size_t)hierarchy->level_count * level_ints(roster);
        hierarchy = reallocate(hierarchy, 1, sizeof *hierarchy + (used + level_ints(roster)) * sizeof(int));
        hierarchy->levels[hierarchy->level_count++] = (struct level){used, grouping != ALL_TOGETHER || nodes == 1};
        int *members = hierarchy->storage + used;
        fill_level(members, (struct seat *)(members + size + 1), ranks, count, &headcount);
        members[count] = roster->size;
        for (int place = 1; place < count; place++)
            if (members[place - 1] > members[place])
                hierarchy->in_rank_order = false;
        count = headcount.team_count;
    }
    free(ranks);
    return hierarchy;
}

static const struct hierarchy *hierarchy_of(const struct comm_core *comm)
{
    /* Whoever builds it first releases it to the sibling endpoints, which acquire it here. */
    void *known = atomic_load_explicit(&comm->local->hierarchy, memory_order_acquire);
    if (known)
        return known;
    struct hierarchy *built = build_hierarchy(comm->local);
    if (atomic_compare_exchange_strong_explicit(&comm->local->hierarchy, &known, built, memory_order_acq_rel,
                                                memory_order_acquire))
        return built;
    free(built);
    return known;
}

bool hierarchy_is_in_rank_order(const struct comm_core *comm)
{
    return hierarchy_of(comm)->in_rank_order;
}

int hierarchy_level_count(const struct comm_core *comm)
{
    return hierarchy_of(comm)->level_count;
}

void hierarchy_leaders_of(const struct comm_core *comm, int rank, int leaders[MAX_LEVELS])
{
    const struct hierarchy *hierarchy = hierarchy_of(comm);
    int leader = rank;
    for (int level = 0; level < hierarchy->level_count; level++) {
        const int *members = hierarchy->storage + hierarchy->levels[level].start;
        const struct seat *seats = (const struct seat *)(members + comm->size + 1);
        leader = members[seats[leader].first];
        leaders[level] = leader;
    }
}

int hierarchy_node_count(const struct comm_core *comm)
{
    return hierarchy_of(comm)->node_count;
}

int hierarchy_ranks_per_node(const struct comm_core *comm)
{
    return hierarchy_of(comm)->ranks_per_node;
}

struct team team_of_everyone(const struct comm_core *comm, int root)
{
    return (struct team){
        .size = comm->size,
        .me = comm->rank,
        .root = root,
        .root_rank = root,
        .on_one_node = hierarchy_node_count(comm) == 1,
        .has_few_cores = hierarchy_of(comm)->has_few_cores,
    };
}

struct team_chain chain_of_one_team(const struct comm_core *comm, int root)
{
    return (struct team_chain){.teams = {team_of_everyone(comm, root)}, .count = 1, .reaches_top = true};
}

struct team_chain chain_of(const struct comm_core *comm, int root)
{
    const struct hierarchy *hierarchy = hierarchy_of(comm);
    if (hierarchy->level_count == 0)
        return chain_of_one_team(comm, root);
    struct team_chain chain = {.has_levels = true};
    int our_leader = comm->rank; /* whose seat this rank takes on the next level */
    int roots_leader = root;
    while (chain.count < hierarchy->level_count) {
        const struct level *level = &hierarchy->levels[chain.count];
        const int *members = hierarchy->storage + level->start;
        const struct seat *seats = (const struct seat *)(members + comm->size + 1);
        struct seat seat = seats[our_leader];
        struct seat root_seat = seats[roots_leader];
        our_leader = members[seat.first];
        roots_leader = members[root_seat.first];
        struct team team = {
            .size = seat.size,
            .me = seat.member,
            .root = 0,
            .root_rank = our_leader,
            .members = members + seat.first,
            .on_one_node = level->on_one_node,
            .has_few_cores = hierarchy->has_few_cores,
        };
        if (our_leader == roots_leader) {
            team.root = root_seat.member;
            team.root_rank = root;
        }
        chain.teams[chain.count++] = team;
        if (team.me != team.root)
            break;
    }
    chain.reaches_top = chain.count == hierarchy->level_count;
    return chain;
}

struct team_chain chain_in_rank_order(const struct comm_core *comm, int root)
{
    return hierarchy_is_in_rank_order(comm) ? chain_of(comm, root) : chain_of_one_team(comm, root);
}

static struct subtree subtree_around(const struct team *team, int64_t member, int64_t width)
{
    int64_t first = member - member % width;
    int64_t end = first + width < team->size ? first + width : team->size;
    bool has_root = first <= team->root && team->root < end;
    return (struct subtree){.head = has_root ? team->root : (int)first, .first = (int)first, .end = (int)end};
}

void tree_of(const struct team *team, int radix, struct tree *tree)
{
    tree->parent = -1;
    tree->own = subtree_around(team, team->me, 1);
    tree->child_count = 0;
    for (int64_t width = 1; width < team->size; width *= radix) {
        struct subtree wider = subtree_around(team, team->me, width * radix);
        if (wider.head != team->me) {
            tree->parent = wider.head;
            return;
        }
        for (int64_t first = tree->own.first - width; first >= wider.first; first -= width)
            tree->children[tree->child_count++] = subtree_around(team, first, width);
        for (int64_t first = tree->own.end; first < wider.end; first += width)
            tree->children[tree->child_count++] = subtree_around(team, first, width);
        tree->own = wider;
    }
}
