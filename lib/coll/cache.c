/* Keeping schedules. An endpoint has one budget for those of all its communicators, and the oldest go first. */
#include "coll/cache.h"

#include "base/memory.h"

enum { ENDPOINT_BUDGET = 4 * MIB, LARGEST_KEPT = MIB };

struct budget {
    struct extension extension;
    struct list by_age;
    size_t bytes;
};

static void evict(struct budget *budget, struct cached *cached)
{
    struct cached **kept = cached->keeper->kept;
    int place = 0;
    while (kept[place] != cached)
        place++;
    for (; place + 1 < CACHED_PER_COMM; place++)
        kept[place] = kept[place + 1];
    kept[place] = NULL;

    list_remove(&cached->age_link);
    budget->bytes -= cached->schedule.footprint;
    datatype_release(cached->types[0]);
    datatype_release(cached->types[1]);
    if (cached->op)
        op_release(cached->op);
    free(cached->numbers);
    schedule_free(&cached->schedule);
}

static void destroy_budget(struct extension *extension)
{
    struct budget *budget = (struct budget *)extension;
    LIST_FOR_EACH (link, &budget->by_age)
        evict(budget, CONTAINER_OF(link, struct cached, age_link));
    free(budget);
}

static struct budget *budget_of(struct endpoint *endpoint)
{
    struct extension **extension = &endpoint->extensions[EXTENSION_COLLECTIVES];
    if (!*extension) {
        struct budget *budget = allocate_zeroed(1, sizeof *budget);
        budget->extension.destroy = destroy_budget;
        list_init(&budget->by_age);
        *extension = &budget->extension;
    }
    return (struct budget *)*extension;
}

static void destroy_history(struct extension *extension)
{
    struct history *history = (struct history *)extension;
    for (int place = CACHED_PER_COMM - 1; place >= 0; place--)
        if (history->kept[place])
            evict(budget_of(history->kept[place]->schedule.request.endpoint), history->kept[place]);
    free(history);
}

struct history *history_create(struct comm_core *comm)
{
    struct history *history = allocate_lines(sizeof *history);
    history->extension.destroy = destroy_history;
    comm->extensions[EXTENSION_COLLECTIVES] = &history->extension;
    return history;
}

static void move_to_front(struct history *history, struct cached *cached, int place)
{
    for (; place > 0; place--)
        history->kept[place] = history->kept[place - 1];
    history->kept[0] = cached;
}

/* MPI_BOTTOM and MPI_IN_PLACE are checked and planned in ways of their own, and all other addresses alike. */
static bool may_replace(const void *base, const void *planned)
{
    return base == planned || (IS_PLAIN_ADDRESS(base) && IS_PLAIN_ADDRESS(planned));
}

static struct numbers list_in(const struct call *call, int list)
{
    const struct block_lists *lists = list / 2 ? call->receive.lists : call->send.lists;
    return !lists || lists->typed ? INTS(NULL) : list % 2 ? lists->displacements : lists->counts;
}

static int length_of_list(const struct call *call, const struct collective *coll, int list)
{
    if (!list_in(call, list).values || (list / 2 ? !coll->receive.lists : coll->send.lists != call->send.lists))
        return 0;
    if (coll->neighbours)
        return list / 2 ? coll->neighbours->source_count : coll->neighbours->destination_count;
    return coll->kind == COLL_REDUCE_SCATTER ? coll->size : coll->peers;
}

static bool has_same_lists(const struct cached *cached, const struct call *call)
{
    const MPI_Count *kept = cached->numbers;
    for (int list = 0; kept && list < LISTS_PER_CALL; list++) {
        struct numbers given = list_in(call, list);
        for (int i = 0; i < cached->list_lengths[list]; i++)
            if (!given.values || number_at(given, i) != *kept++)
                return false;
    }
    return true;
}

struct cached *cache_search(struct history *history, const struct call *call)
{
    for (int place = 0; place < CACHED_PER_COMM && history->kept[place]; place++) {
        struct cached *cached = history->kept[place];
        if (cached_serves(cached, call) && may_replace(call->send.base, cached->call.send.base) &&
            may_replace(call->receive.base, cached->call.receive.base) &&
            (uintptr_t)call->send.base - (uintptr_t)call->receive.base != cached->aliasing_distance &&
            has_same_lists(cached, call)) {
            cached->schedule.areas[AREA_SEND] = (void *)call->send.base;
            cached->schedule.areas[AREA_RECEIVE] = (void *)call->receive.base;
            move_to_front(history, cached, place);
            return cached;
        }
    }
    return NULL;
}

static bool make_room(struct budget *budget, struct history *history, size_t bytes)
{
    for (int place = CACHED_PER_COMM - 1; history->kept[CACHED_PER_COMM - 1]; place--) {
        if (place < 0)
            return false;
        if (!history->kept[place]->lent)
            evict(budget, history->kept[place]);
    }
    LIST_FOR_EACH (link, &budget->by_age) {
        struct cached *oldest = CONTAINER_OF(link, struct cached, age_link);
        if (budget->bytes + bytes <= ENDPOINT_BUDGET)
            break;
        if (oldest->lent) {
            list_remove(link);
            list_append(&budget->by_age, link);
            return false;
        }
        evict(budget, oldest);
    }
    return true;
}

void cache_offer(struct history *history, struct cached *cached, const struct call *call, const struct collective *coll)
{
    struct budget *budget = budget_of(coll->comm->endpoint);
    size_t numbers = 0;
    for (int list = 0; list < LISTS_PER_CALL; list++)
        numbers += (size_t)(cached->list_lengths[list] = length_of_list(call, coll, list));
    size_t bytes = cached->schedule.footprint += numbers * sizeof(MPI_Count);
    cached->keeper = NULL;
    cached->lent = false;
    bool is_typed = call->receive.lists && call->receive.lists->typed; /* the handles of its types may be reused */
    if (is_typed || bytes > LARGEST_KEPT || !make_room(budget, history, bytes))
        return;
    MPI_Count *copy = cached->numbers = numbers ? allocate(numbers * sizeof *copy) : NULL;
    for (int list = 0; copy && list < LISTS_PER_CALL; list++)
        for (int i = 0; i < cached->list_lengths[list]; i++)
            *copy++ = number_at(list_in(call, list), i);
    cached->keeper = history;
    cached->call = *call;
    cached->aliasing_distance = coll->aliasing_distance;
    cached->types[0] = coll->send.first.type;
    cached->types[1] = coll->receive.first.type;
    cached->op = coll->op;
    datatype_retain(cached->types[0]);
    datatype_retain(cached->types[1]);
    if (cached->op)
        op_retain(cached->op);
    list_append(&budget->by_age, &cached->age_link);
    budget->bytes += bytes;
    move_to_front(history, cached, CACHED_PER_COMM - 1);
}
