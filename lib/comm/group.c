/* The algebra of groups. A roster finds a member in logarithmic time, so nothing here costs more than n log n. */
#include "comm/group.h"

#include "base/handle_numbers.h"
#include "base/memory.h"
#include "comm/library_state.h"
#include "comm/quarantine.h"

enum { GROUP_MAGIC = 0x47727570 };

static struct roster nobody = {.references = 1};
static struct group empty_group = {.roster = &nobody};

int group_resolve(MPI_Group handle, struct group **group)
{
    if (handle == MPI_GROUP_EMPTY) {
        *group = &empty_group;
        return MPI_SUCCESS;
    }
    TRY(library_require());
    if (handle == MPI_GROUP_NULL)
        return fail(MPI_ERR_GROUP, "the group is MPI_GROUP_NULL");
    if (!handle)
        return fail(MPI_ERR_GROUP, "the group is a null pointer; it was never set");
    if (handle_is_predefined(handle))
        return fail(MPI_ERR_GROUP, "the handle %p is not a group", (void *)handle);
    if (((struct group *)handle)->magic != GROUP_MAGIC)
        return fail(MPI_ERR_GROUP, "the group %p was freed, or never was one", (void *)handle);
    *group = (struct group *)handle;
    return MPI_SUCCESS;
}

MPI_Group group_new(struct roster *roster, struct endpoint *endpoint, struct session *session)
{
    if (roster->size == 0)
        return MPI_GROUP_EMPTY;
    struct group *group = allocate(sizeof *group);
    *group =
        (struct group){.roster = roster_retain(roster), .endpoint = endpoint, .session = session, .magic = GROUP_MAGIC};
    return (MPI_Group)group;
}

void group_free(struct group *group)
{
    if (group == &empty_group)
        return;
    handle_forget(&group->number);
    roster_release(group->roster);
    group->magic = 0;
    quarantine(group);
}

int group_rank_of(const struct group *group, address_t address)
{
    return group == &empty_group ? MPI_UNDEFINED : roster_rank_of(group->roster, address);
}

int group_rank(const struct group *group)
{
    return group == &empty_group ? MPI_UNDEFINED : roster_rank_of(group->roster, group->endpoint->address);
}

int roster_find_outsider(const struct roster *part, struct roster *whole)
{
    if (part == whole)
        return MPI_UNDEFINED;
    for (int rank = 0; rank < part->size; rank++)
        if (roster_rank_of(whole, part->addresses[rank]) == MPI_UNDEFINED)
            return rank;
    return MPI_UNDEFINED;
}

int roster_compare(struct roster *first, struct roster *second)
{
    if (first == second)
        return MPI_IDENT;
    bool same_members = first->size == second->size && roster_find_outsider(first, second) == MPI_UNDEFINED;
    return same_members ? MPI_SIMILAR : MPI_UNEQUAL;
}

static int check_list(int count, const void *list, const char *of_what)
{
    if (count < 0)
        return fail(MPI_ERR_ARG, "the number of %s, %d, is negative", of_what, count);
    if (count > 0 && !list)
        return fail(MPI_ERR_ARG, "the array of %d %s is NULL", count, of_what);
    return MPI_SUCCESS;
}

static int check_rank(const struct group *group, int64_t rank)
{
    int size = group->roster->size;
    if (size == 0)
        return fail(MPI_ERR_RANK, "rank %lld is not in the group, which is empty", (long long)rank);
    if (rank < 0 || rank >= size)
        return fail(MPI_ERR_RANK, "rank %lld is outside the group's 0..%d", (long long)rank, size - 1);
    return MPI_SUCCESS;
}

int group_translate(const struct group *from, int count, const int ranks[], const struct group *to, int translated[])
{
    TRY(check_list(count, ranks, "ranks"));
    TRY(check_list(count, translated, "translated ranks"));
    for (int i = 0; i < count; i++)
        if (ranks[i] != MPI_PROC_NULL)
            TRY(check_rank(from, ranks[i]));
    for (int i = 0; i < count; i++) {
        if (ranks[i] == MPI_PROC_NULL)
            translated[i] = MPI_PROC_NULL;
        else
            translated[i] = group_rank_of(to, from->roster->addresses[ranks[i]]);
    }
    return MPI_SUCCESS;
}

/* The members of a group in the making. */
struct members {
    address_t *addresses;
    int count;
};

static struct members members_with_room(size_t capacity)
{
    return (struct members){allocate(capacity * sizeof(address_t)), 0};
}

/* Frees the list, and gives a group that speaks for the same endpoint as `origin`. */
static MPI_Group members_to_group(struct members members, const struct group *origin)
{
    MPI_Group group = MPI_GROUP_EMPTY;
    if (members.count > 0) {
        struct roster *roster = roster_of(members.addresses, members.count);
        group = group_new(roster, origin->endpoint, origin->session);
        roster_release(roster);
    }
    free(members.addresses);
    return group;
}

/* Adds those of `from` who are in `filter`, or else those who are not. */
static void members_add(struct members *members, const struct group *from, enum selection selection,
                        const struct group *filter)
{
    for (int rank = 0; rank < from->roster->size; rank++) {
        address_t address = from->roster->addresses[rank];
        if ((group_rank_of(filter, address) != MPI_UNDEFINED) == (selection == INCLUDE))
            members->addresses[members->count++] = address;
    }
}

MPI_Group group_union(const struct group *first, const struct group *second)
{
    struct members members = members_with_room((size_t)first->roster->size + (size_t)second->roster->size);
    members_add(&members, first, EXCLUDE, &empty_group);
    members_add(&members, second, EXCLUDE, first);
    return members_to_group(members, first == &empty_group ? second : first);
}

static MPI_Group filtered(const struct group *group, enum selection selection, const struct group *filter)
{
    struct members members = members_with_room((size_t)group->roster->size);
    members_add(&members, group, selection, filter);
    return members_to_group(members, group);
}

MPI_Group group_intersection(const struct group *first, const struct group *second)
{
    return filtered(first, INCLUDE, second);
}

MPI_Group group_difference(const struct group *first, const struct group *second)
{
    return filtered(first, EXCLUDE, second);
}

/* Ranks picked from a group. None may be picked twice, which also bounds the work that ranges can ask for. */
struct picking {
    const struct group *group;
    bool *is_picked;
    struct members picked;
};

static struct picking picking_begin(const struct group *group)
{
    size_t size = (size_t)group->roster->size;
    return (struct picking){group, allocate_zeroed(size, sizeof(bool)), members_with_room(size)};
}

static int pick_rank(struct picking *picking, int64_t rank, int repetition_class)
{
    TRY(check_rank(picking->group, rank));
    if (picking->is_picked[rank])
        return fail(repetition_class, "rank %lld is named twice", (long long)rank);
    picking->is_picked[rank] = true;
    picking->picked.addresses[picking->picked.count++] = picking->group->roster->addresses[rank];
    return MPI_SUCCESS;
}

static int pick_range(struct picking *picking, int first, int last, int stride)
{
    if (stride == 0)
        return fail(MPI_ERR_ARG, "the range from %d to %d has a stride of 0", first, last);
    if (stride > 0 ? first > last : first < last)
        return fail(MPI_ERR_ARG, "a stride of %d does not lead from %d to %d", stride, first, last);
    for (int64_t rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride)
        TRY(pick_rank(picking, rank, MPI_ERR_ARG));
    return MPI_SUCCESS;
}

/* Makes the group unless `code` is an error, and passes the code on. */
static int picking_end(struct picking *picking, int code, enum selection selection, MPI_Group *selected)
{
    struct members members = picking->picked;
    if (selection == EXCLUDE) {
        const struct roster *roster = picking->group->roster;
        members.count = 0;
        for (int rank = 0; rank < roster->size; rank++)
            if (!picking->is_picked[rank])
                members.addresses[members.count++] = roster->addresses[rank];
    }
    free(picking->is_picked);
    if (code == MPI_SUCCESS)
        *selected = members_to_group(members, picking->group);
    else
        free(members.addresses);
    return code;
}

int group_select_ranks(const struct group *group, enum selection selection, int count, const int ranks[],
                       MPI_Group *selected)
{
    TRY(check_list(count, ranks, "ranks"));
    struct picking picking = picking_begin(group);
    int code = MPI_SUCCESS;
    for (int i = 0; i < count && code == MPI_SUCCESS; i++)
        code = pick_rank(&picking, ranks[i], MPI_ERR_RANK);
    return picking_end(&picking, code, selection, selected);
}

int group_select_ranges(const struct group *group, enum selection selection, int count, int ranges[][3],
                        MPI_Group *selected)
{
    TRY(check_list(count, ranges, "ranges"));
    struct picking picking = picking_begin(group);
    int code = MPI_SUCCESS;
    for (int i = 0; i < count && code == MPI_SUCCESS; i++)
        code = pick_range(&picking, ranges[i][0], ranges[i][1], ranges[i][2]);
    return picking_end(&picking, code, selection, selected);
}
