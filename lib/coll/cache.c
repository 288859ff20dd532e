/* Keeping schedules. An endpoint has one budget for those of all its communicators, and the oldest go first. */
#include "coll/cache.h"

#include "base/memory.h"

enum { ENDPOINT_BUDGET = 4 * MIB, LARGEST_KEPT = MIB, LARGEST_SPARE = 16 * KIB };

/* While calls seldom recur, all are kept again for a trial now and then. Plain forms are still looked for meanwhile, so
 * a sample of them is kept, at a prime period that few loops share. */
enum { PLANS_PER_TRIAL = 512, PLANS_PER_SAMPLE = 13 };

struct budget {
    struct extension extension;
    struct list by_age;
    size_t bytes;
};

static MPI_Count *copy_numbers(struct numbers given, int length)
{
    if (!given.values || length == 0)
        return NULL;
    MPI_Count *copy = allocate((size_t)length * sizeof *copy);
    for (int i = 0; i < length; i++)
        copy[i] = number_at(given, i);
    return copy;
}

static struct kept_lists keep_lists(const struct block_lists *given, int length)
{
    if (length == 0)
        return (struct kept_lists){0};
    return (struct kept_lists){length, copy_numbers(given->counts, length), copy_numbers(given->displacements, length)};
}

static void forget_lists(struct kept_lists *kept)
{
    free(kept->counts);
    free(kept->displacements);
}

static bool numbers_are_same(const MPI_Count kept[], struct numbers given, int length)
{
    if (!kept)
        return true;
    if (!given.values)
        return false;
    for (int i = 0; i < length; i++)
        if (number_at(given, i) != kept[i])
            return false;
    return true;
}

static bool lists_are_same(const struct kept_lists *kept, const struct block_lists *given)
{
    if (kept->length == 0)
        return true;
    return given && !given->typed && numbers_are_same(kept->counts, given->counts, kept->length) &&
           numbers_are_same(kept->displacements, given->displacements, kept->length);
}

/* How many entries of its send lists the plan depends on: none if it has replaced them, as for MPI_IN_PLACE. */
static int send_list_length(const struct call *call, const struct collective *coll)
{
    if (!call->send.lists || coll->send.lists != call->send.lists)
        return 0;
    return coll->neighbours ? coll->neighbours->destination_count : coll->peers;
}

static int receive_list_length(const struct call *call, const struct collective *coll)
{
    if (!call->receive.lists || !coll->receive.lists)
        return 0;
    if (coll->neighbours)
        return coll->neighbours->source_count;
    return coll->kind == COLL_REDUCE_SCATTER ? coll->size : coll->peers;
}

static void evict(struct budget *budget, struct cached *cached)
{
    struct cached **kept = cached->kept_in->kept;
    int place = 0;
    while (kept[place] != cached)
        place++;
    for (; place + 1 < CACHED_PER_COMM; place++)
        kept[place] = kept[place + 1];
    kept[place] = NULL;

    list_remove(&cached->age_link);
    budget->bytes -= cached->schedule.footprint;
    datatype_release(cached->send_type);
    datatype_release(cached->receive_type);
    if (cached->op)
        op_release(cached->op);
    forget_lists(&cached->send_lists);
    forget_lists(&cached->receive_lists);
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
    free(history->spare.start);
    free(history->spare.instructions);
    free(history);
}

struct history *history_create(struct comm_core *comm)
{
    struct history *history = allocate_lines(sizeof *history);
    history->extension.destroy = destroy_history;
    list_init(&history->unkept);
    comm->extensions[EXTENSION_COLLECTIVES] = &history->extension;
    return history;
}

static bool is_active_nonblocking(const struct cached *cached)
{
    return cached->lent && request_state(&cached->schedule.request) == REQUEST_ACTIVE &&
           cached->schedule.envelope.context % SPACE_COUNT == SPACE_NONBLOCKING_COLLECTIVES;
}

/* How many more may start before one takes its tag. */
static uint32_t numbers_until(const struct history *history, const struct cached *cached)
{
    uint32_t number = (uint32_t)tag_without_fingerprint(&cached->schedule.envelope);
    return (number - history->started[SPACE_NONBLOCKING_COLLECTIVES]) % COLLECTIVE_NUMBERS;
}

int history_find_free_numbers(struct history *history)
{
    size_t free_numbers = COLLECTIVE_NUMBERS;
    for (int place = 0; place < CACHED_PER_COMM && history->kept[place]; place++)
        if (is_active_nonblocking(history->kept[place]))
            free_numbers = min_size(free_numbers, numbers_until(history, history->kept[place]));
    LIST_FOR_EACH (link, &history->unkept) {
        const struct cached *cached = CONTAINER_OF(link, struct cached, age_link);
        if (is_active_nonblocking(cached)) {
            free_numbers = min_size(free_numbers, numbers_until(history, cached));
            break;
        }
    }
    if (free_numbers == 0)
        return fail(MPI_ERR_OTHER,
                    "a nonblocking collective is still active that started %d earlier on this communicator, which is "
                    "the limit; complete it first",
                    COLLECTIVE_NUMBERS);
    history->numbers_free_until = history->started[SPACE_NONBLOCKING_COLLECTIVES] + (uint32_t)free_numbers;
    return MPI_SUCCESS;
}

/* Those before `place` each move one back. Passing them along keeps the compiler from calling memmove. */
static void move_to_front(struct history *history, struct cached *cached, int place)
{
    struct cached *moving = cached;
    for (int i = 0; i <= place; i++) {
        struct cached *displaced = history->kept[i];
        history->kept[i] = moving;
        moving = displaced;
    }
}

/* MPI_BOTTOM and MPI_IN_PLACE are checked and planned in ways of their own, and all other addresses alike. */
static bool may_replace(const void *base, const void *planned)
{
    return base == planned || (IS_PLAIN_ADDRESS(base) && IS_PLAIN_ADDRESS(planned));
}

/* Whether a schedule that serves the call's other arguments also suits its buffers. */
static ALWAYS_INLINE bool suits_buffers(const struct cached *cached, const struct call *call)
{
    bool is_aliased = (uintptr_t)call->send.base - (uintptr_t)call->receive.base == cached->aliasing_distance;
    return !is_aliased && may_replace(call->send.base, cached->call.send.base) &&
           may_replace(call->receive.base, cached->call.receive.base);
}

static OUT_OF_LINE bool has_same_lists(const struct cached *cached, const struct call *call)
{
    return lists_are_same(&cached->send_lists, call->send.lists) &&
           lists_are_same(&cached->receive_lists, call->receive.lists);
}

static unsigned *new_calls_like(struct history *history, const struct call *call)
{
    return &history->new_calls[(call->kind & VARYING) != 0];
}

/* Counts that change from call to call would only push the useful schedules out, and looking for lists takes time. */
static bool seldom_recur(unsigned new_calls)
{
    return new_calls > 2 * CACHED_PER_COMM;
}

struct cached *cache_search(struct history *history, const struct call *call)
{
    unsigned *new_calls = new_calls_like(history, call);
    if ((call->kind & VARYING) && seldom_recur(*new_calls))
        return NULL;
    for (int place = 0; place < CACHED_PER_COMM && history->kept[place]; place++) {
        struct cached *cached = history->kept[place];
        if (cached_serves(cached, call) && suits_buffers(cached, call) &&
            (!(call->kind & VARYING) || has_same_lists(cached, call))) {
            cached->schedule.areas[AREA_SEND] = (void *)call->send.base;
            cached->schedule.areas[AREA_RECEIVE] = (void *)call->receive.base;
            move_to_front(history, cached, place);
            if (*new_calls > 0)
                --*new_calls;
            return cached;
        }
    }
    return NULL;
}

/* Frees the last place of a history that is full, unless all its schedules are in use. */
static bool make_place(struct budget *budget, struct history *history)
{
    if (!history->kept[CACHED_PER_COMM - 1])
        return true;
    for (int place = CACHED_PER_COMM - 1; place >= 0; place--) {
        if (!history->kept[place]->lent) {
            evict(budget, history->kept[place]);
            return true;
        }
    }
    return false;
}

static bool make_room(struct budget *budget, size_t bytes)
{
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

static bool is_likely_to_recur(struct history *history, const struct call *call)
{
    if (call->receive.lists && call->receive.lists->typed) /* the handles of its types may be reused */
        return false;
    unsigned *new_calls = new_calls_like(history, call);
    *new_calls = (*new_calls + 1) % PLANS_PER_TRIAL;
    bool is_sample = !(call->kind & VARYING) && *new_calls % PLANS_PER_SAMPLE == 0;
    return is_sample || !seldom_recur(*new_calls);
}

void cache_admit(struct history *history, struct cached *cached, const struct call *call, const struct collective *coll)
{
    struct budget *budget = budget_of(coll->comm->endpoint);
    int send_length = send_list_length(call, coll);
    int receive_length = receive_list_length(call, coll);
    size_t bytes = cached->schedule.footprint + 2 * ((size_t)send_length + (size_t)receive_length) * sizeof(MPI_Count);
    cached->kept_in = NULL;
    cached->lent = false;
    if (!is_likely_to_recur(history, call) || bytes > LARGEST_KEPT || !make_place(budget, history) ||
        !make_room(budget, bytes)) {
        list_append(&history->unkept, &cached->age_link);
        return;
    }
    cached->send_lists = keep_lists(call->send.lists, send_length);
    cached->receive_lists = keep_lists(call->receive.lists, receive_length);
    cached->schedule.footprint = bytes;
    cached->kept_in = history;
    cached->call = *call;
    cached->aliasing_distance = coll->aliasing_distance;
    cached->send_type = coll->send.first.type;
    cached->receive_type = coll->receive.first.type;
    cached->op = coll->op;
    datatype_retain(cached->send_type);
    datatype_retain(cached->receive_type);
    if (cached->op)
        op_retain(cached->op);
    list_append(&budget->by_age, &cached->age_link);
    budget->bytes += bytes;
    move_to_front(history, cached, CACHED_PER_COMM - 1);
}

void cache_discard(struct cached *cached)
{
    struct schedule *schedule = &cached->schedule;
    struct spare_memory *spare = &history_of(schedule->request.comm)->spare;
    list_remove(&cached->age_link);
    if (schedule->footprint > LARGEST_SPARE) {
        schedule_free(schedule);
        return;
    }
    schedule_release(schedule);
    free(spare->start);
    spare->start = schedule;
    spare->bytes = schedule->footprint;
}
