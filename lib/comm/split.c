/* One table has the colors, the keys, the context and any error. Each process then sorts only its own ranks' parts. */
#include "comm/split.h"

#include "base/memory.h"
#include "coll/collective.h"

static int read_entries(struct construction *construction, const struct rank_table *group, int size, bool is_remote)
{
    for (int rank = 0; rank < size; rank++) {
        const struct split_entry *entry = rank_table_entry(group, rank);
        if (entry->error_class != MPI_SUCCESS)
            return error_of_other_rank(entry->error_class, rank, is_remote);
        construction->route = route_votes_merge(construction->route, entry->route);
        if (entry->context > construction->context)
            construction->context = entry->context;
    }
    return MPI_SUCCESS;
}

static int exchange_entries(struct construction *construction, const struct split_entry *mine, struct split *split)
{
    struct comm_core *core = &construction->parent->core;
    TRY(rank_table_gather(core, LOCAL_SIDE, mine, sizeof *mine, &split->local));
    if (core->is_inter)
        TRY(rank_table_gather(core, BOTH_SIDES, mine, sizeof *mine, &split->remote));
    TRY(construction->error);
    TRY(read_entries(construction, split->local, core->size, false));
    return core->is_inter ? read_entries(construction, split->remote, core->remote_size, true) : MPI_SUCCESS;
}

int split_gather(struct construction *construction, int64_t color, int key, struct split *split)
{
    struct split_entry mine = {color, key, error_class_of(construction->error),
                               construction->parent->core.rank == 0 ? context_mint() : 0,
                               construction_vote(construction)};
    *split = (struct split){0};
    int code = exchange_entries(construction, &mine, split);
    if (code != MPI_SUCCESS)
        split_finish(construction, *split, (struct part){.color = NO_COLOR});
    return code;
}

struct place {
    int key;
    int old_rank;
};

static int compare_places(const void *left, const void *right)
{
    const struct place *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->old_rank - b->old_rank;
}

static bool part_includes(const struct part *part, int64_t color)
{
    return part->includes ? part->includes(part, color) : color == part->color;
}

/* Those of `whole` that are in the part, in the order of their keys, or NULL if there are none. */
static struct roster *sort_out(const struct roster *whole, const struct split_entry entries[], struct part part)
{
    struct place *places = allocate((size_t)whole->size * sizeof *places);
    int count = 0;
    for (int rank = 0; rank < whole->size; rank++)
        if (part_includes(&part, entries[rank].color))
            places[count++] = (struct place){entries[rank].key, rank};
    qsort(places, (size_t)count, sizeof *places, compare_places);

    address_t *addresses = allocate((size_t)count * sizeof *addresses);
    for (int rank = 0; rank < count; rank++)
        addresses[rank] = whole->addresses[places[rank].old_rank];
    struct roster *members = count > 0 ? roster_of(addresses, count) : NULL;
    free(addresses);
    free(places);
    return members;
}

/* The table keeps it. */
static struct roster *members_of(const struct roster *whole, struct rank_table *group, struct part part)
{
    pthread_mutex_lock(&group->lock);
    struct roster *members = table_get(&group->rosters, table_key_of((uint64_t)part.color));
    if (!members) {
        members = sort_out(whole, rank_table_entry(group, 0), part);
        if (members)
            table_set(&group->rosters, table_key_of((uint64_t)part.color), members);
    }
    pthread_mutex_unlock(&group->lock);
    return members;
}

void split_finish(struct construction *construction, struct split split, struct part part)
{
    const struct comm_core *core = &construction->parent->core;
    if (part.color != NO_COLOR) {
        struct roster *remote = split.remote ? members_of(core->remote, split.remote, part) : NULL;
        if (remote || !core->is_inter)
            construction_finish(construction, members_of(core->local, split.local, part), remote);
    }
    rank_table_release(split.local);
    rank_table_release(split.remote);
}

int split_by_color(struct construction *construction, int64_t color, int key)
{
    struct split split;
    TRY(split_gather(construction, color, key, &split));
    split_finish(construction, split, (struct part){.color = color});
    return MPI_SUCCESS;
}

int comm_split(struct comm *parent, int color, int key, MPI_Comm *result)
{
    struct construction construction = construction_begin(parent, MPI_INFO_NULL, result);
    if (color < 0 && color != MPI_UNDEFINED)
        construction_note(&construction, fail(MPI_ERR_ARG, "color %d is negative, and is not MPI_UNDEFINED", color));
    return split_by_color(&construction, color == MPI_UNDEFINED ? NO_COLOR : color, key);
}
