/* One allgather carries the colors, the keys, the context and any error. Each rank then sorts only its own part. */
#include "comm/split.h"

#include "base/memory.h"
#include "coll/collective.h"

static int exchange_entries(struct construction *construction, const struct split_entry *mine, struct split split)
{
    struct comm_core *core = &construction->parent->core;
    struct buffer sent = buffer_of_bytes(mine, sizeof *mine);
    TRY(coll_allgather(core, LOCAL_SIDE, sent, buffer_of_bytes(split.entries, sizeof *mine)));
    if (core->is_inter)
        TRY(coll_allgather(core, BOTH_SIDES, sent, buffer_of_bytes(split.entries + core->size, sizeof *mine)));

    TRY(construction->error);
    for (int i = 0; i < split.count; i++) {
        const struct split_entry *entry = &split.entries[i];
        if (entry->error_class != MPI_SUCCESS)
            return error_of_other_rank(entry->error_class, i < core->size ? i : i - core->size, i >= core->size);
        construction->route = route_votes_merge(construction->route, entry->route);
        if (entry->context > construction->context)
            construction->context = entry->context;
    }
    return MPI_SUCCESS;
}

int split_gather(struct construction *construction, int64_t color, int key, struct split *split)
{
    const struct comm_core *core = &construction->parent->core;
    struct split_entry mine = {color, key, error_class_of(construction->error), core->rank == 0 ? context_mint() : 0,
                               construction_vote(construction)};
    split->count = core->size + (core->is_inter ? core->remote_size : 0);
    split->entries = allocate((size_t)split->count * sizeof *split->entries);
    int code = exchange_entries(construction, &mine, *split);
    if (code != MPI_SUCCESS)
        free(split->entries);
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

/* Those of `whole` that have this color, in the order of their keys, or NULL if there are none. */
static struct roster *part_of(const struct roster *whole, const struct split_entry entries[], int64_t color)
{
    struct place *places = allocate((size_t)whole->size * sizeof *places);
    int count = 0;
    for (int rank = 0; rank < whole->size; rank++)
        if (entries[rank].color == color)
            places[count++] = (struct place){entries[rank].key, rank};
    qsort(places, (size_t)count, sizeof *places, compare_places);

    address_t *addresses = allocate((size_t)count * sizeof *addresses);
    for (int rank = 0; rank < count; rank++)
        addresses[rank] = whole->addresses[places[rank].old_rank];
    struct roster *part = count > 0 ? roster_of(addresses, count) : NULL;
    free(addresses);
    free(places);
    return part;
}

void split_finish(struct construction *construction, struct split split)
{
    const struct comm_core *core = &construction->parent->core;
    int64_t color = split.entries[core->rank].color;
    if (color != NO_COLOR) {
        struct roster *local = part_of(core->local, split.entries, color);
        struct roster *remote = core->is_inter ? part_of(core->remote, split.entries + core->size, color) : NULL;
        if (remote || !core->is_inter)
            construction_finish(construction, local, remote);
        if (remote)
            roster_release(remote);
        roster_release(local);
    }
    free(split.entries);
}

int split_by_color(struct construction *construction, int64_t color, int key)
{
    struct split split;
    TRY(split_gather(construction, color, key, &split));
    split_finish(construction, split);
    return MPI_SUCCESS;
}

int comm_split(struct comm *parent, int color, int key, MPI_Comm *result)
{
    struct construction construction = construction_begin(parent, MPI_INFO_NULL, result);
    if (color < 0 && color != MPI_UNDEFINED)
        construction_note(&construction, fail(MPI_ERR_ARG, "color %d is negative, and is not MPI_UNDEFINED", color));
    return split_by_color(&construction, color == MPI_UNDEFINED ? NO_COLOR : color, key);
}
