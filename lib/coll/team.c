/* The hierarchy of a group is worked out once for each process, and hangs on the roster. */
#include "coll/team.h"

#include "base/memory.h"
#include "runtime/job.h"

struct seat {
    int first; /* where its team begins in `members` */
    int size;
    int member;
};

struct level {
    int *members;       /* team after team, and then the size of the group; NULL if everyone is in one team */
    struct seat *seats; /* by rank, for those who take part */
};

struct hierarchy {
    int level_count;
    bool on_one_node;
    bool in_rank_order;
    struct level levels[MAX_LEVELS];
    int storage[];
};

enum grouping { BY_PROCESS, BY_NODE, ALL_TOGETHER };

/* Ranks sorted into teams, which are numbered in the order of their first members. */
struct headcount {
    int team_count;
    int largest;
    int *team_of; /* by place in the list of ranks */
    int *sizes;
};

static void take_headcount(const struct roster *roster, const int ranks[], int count, enum grouping grouping,
                           struct headcount *headcount)
{
    struct table teams = {0};
    headcount->team_count = headcount->largest = 0;
    for (int i = 0; i < count; i++) {
        int process = address_process(roster->addresses[ranks[i]]);
        struct table_key key = table_key_of(grouping == BY_PROCESS ? (uint64_t)process
                                            : grouping == BY_NODE  ? job_node_of(process)
                                                                   : 0);
        int *size = table_get(&teams, key);
        if (!size) {
            size = &headcount->sizes[headcount->team_count++];
            *size = 0;
            table_set(&teams, key, size);
        }
        headcount->team_of[i] = (int)(size - headcount->sizes);
        if (++*size > headcount->largest)
            headcount->largest = *size;
    }
    table_clear(&teams);
}

/* Seats the ranks, and leaves only the leaders in the list. */
static void fill_level(struct level *level, int ranks[], int count, const struct headcount *headcount)
{
    struct seat *next = allocate_zeroed((size_t)headcount->team_count, sizeof *next);
    for (int team = 0, first = 0; team < headcount->team_count; first += headcount->sizes[team++])
        next[team] = (struct seat){first, headcount->sizes[team], 0};
    for (int i = 0; i < count; i++) {
        struct seat *seat = &next[headcount->team_of[i]];
        level->seats[ranks[i]] = *seat;
        level->members[seat->first + seat->member++] = ranks[i];
    }
    for (int team = 0; team < headcount->team_count; team++)
        ranks[team] = level->members[next[team].first];
    free(next);
}

static struct hierarchy *build_hierarchy(const struct roster *roster)
{
    size_t size = (size_t)roster->size;
    int count = roster->size, *ranks = allocate_zeroed(3 * size, sizeof(int));
    struct headcount headcount = {.team_of = ranks + size, .sizes = ranks + 2 * size};
    for (int rank = 0; rank < count; rank++)
        ranks[rank] = rank;
    take_headcount(roster, ranks, count, BY_PROCESS, &headcount);
    int processes = headcount.team_count;
    take_headcount(roster, ranks, count, BY_NODE, &headcount);
    int nodes = headcount.team_count;

    enum grouping groupings[MAX_LEVELS];
    int level_count = 0;
    if (headcount.largest > FLAT_LIMIT && nodes < processes && processes < count)
        groupings[level_count++] = BY_PROCESS;
    if (1 < nodes && nodes < count)
        groupings[level_count++] = BY_NODE;
    groupings[level_count++] = ALL_TOGETHER;

    size_t tables = level_count > 1 ? (size_t)level_count : 0;
    size_t table_ints = size + 1 + size * (sizeof(struct seat) / sizeof(int));
    struct hierarchy *hierarchy = allocate_zeroed(1, sizeof *hierarchy + tables * table_ints * sizeof(int));
    hierarchy->level_count = level_count;
    hierarchy->on_one_node = nodes == 1;
    hierarchy->in_rank_order = true;
    for (size_t i = 0; i < tables; i++) {
        struct level *level = &hierarchy->levels[i];
        level->members = hierarchy->storage + i * table_ints;
        level->seats = (struct seat *)(level->members + size + 1);
        take_headcount(roster, ranks, count, groupings[i], &headcount);
        fill_level(level, ranks, count, &headcount);
        level->members[count] = roster->size;
        for (int place = 1; place < count; place++)
            hierarchy->in_rank_order &= level->members[place - 1] < level->members[place];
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

struct team team_of_everyone(const struct comm_core *comm, int root)
{
    return (struct team){comm->size, comm->rank, root, root, NULL, hierarchy_of(comm)->on_one_node};
}

struct team_chain chain_of_one_team(const struct comm_core *comm, int root)
{
    return (struct team_chain){{team_of_everyone(comm, root)}, 1, true};
}

struct team_chain chain_of(const struct comm_core *comm, int root)
{
    const struct hierarchy *hierarchy = hierarchy_of(comm);
    if (hierarchy->level_count == 1)
        return chain_of_one_team(comm, root);
    struct team_chain chain = {0};
    int ours = comm->rank, roots = root; /* the leaders whose seats this rank and the root take */
    for (bool leads = true; leads && !chain.reaches_top;) {
        const struct level *level = &hierarchy->levels[chain.count];
        struct seat seat = level->seats[ours], root_seat = level->seats[roots];
        struct team *team = &chain.teams[chain.count++];
        ours = level->members[seat.first];
        roots = level->members[root_seat.first];
        chain.reaches_top = chain.count == hierarchy->level_count;
        *team = (struct team){
            .size = seat.size,
            .me = seat.member,
            .root = ours == roots ? root_seat.member : 0,
            .root_rank = ours == roots ? root : ours,
            .members = level->members + seat.first,
            .on_one_node = !chain.reaches_top || hierarchy->on_one_node,
        };
        leads = team->me == team->root;
    }
    return chain;
}

static struct branch branch_around(const struct team *team, int64_t member, int64_t width)
{
    int64_t first = member - member % width, end = first + width < team->size ? first + width : team->size;
    return (struct branch){first <= team->root && team->root < end ? team->root : (int)first, (int)first, (int)end};
}

void tree_of(const struct team *team, int radix, struct tree *tree)
{
    tree->parent = -1;
    tree->own = branch_around(team, team->me, 1);
    tree->child_count = 0;
    for (int64_t width = 1; width < team->size; width *= radix) {
        struct branch wider = branch_around(team, team->me, width * radix);
        if (wider.head != team->me) {
            tree->parent = wider.head;
            return;
        }
        for (int64_t first = tree->own.first - width; first >= wider.first; first -= width)
            tree->children[tree->child_count++] = branch_around(team, first, width);
        for (int64_t first = tree->own.end; first < wider.end; first += width)
            tree->children[tree->child_count++] = branch_around(team, first, width);
        tree->own = wider;
    }
}
