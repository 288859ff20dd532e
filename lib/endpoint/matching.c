/* An index maps a pattern to the oldest of a headless ring of links, so that an entry costs no allocation. */
#include "endpoint/matching.h"

enum { ANY_SOURCE_KIND = 1, ANY_TAG_KIND = 2, WIDEST_KIND = 3, LONGEST_WALK = 8 };

void matcher_init(struct matcher *matcher, _Atomic uint64_t *posted_count)
{
    *matcher = (struct matcher){.last_age = AGE_VISITED};
    matcher->posted_count = posted_count;
    list_init(&matcher->posted);
    list_init(&matcher->unexpected);
}

static int kind_of(const struct envelope *pattern)
{
    int kind = 0;
    if (pattern->source == MPI_ANY_SOURCE)
        kind |= ANY_SOURCE_KIND;
    if (pattern->tag == MPI_ANY_TAG)
        kind |= ANY_TAG_KIND;
    return kind;
}

/* The key of the pattern of that kind which fits the envelope. */
static struct table_key key_of(const struct envelope *envelope, int kind)
{
    uint32_t source = (uint32_t)(kind & ANY_SOURCE_KIND ? MPI_ANY_SOURCE : envelope->source);
    uint32_t tag = (uint32_t)(kind & ANY_TAG_KIND ? MPI_ANY_TAG : tag_without_fingerprint(envelope));
    return (struct table_key){envelope->context, (uint64_t)source << 32 | tag};
}

static void index_add(struct table *index, struct table_key key, struct list *link)
{
    struct list *oldest = table_get(index, key);
    if (oldest) {
        list_append(oldest, link);
    } else {
        list_init(link);
        table_set(index, key, link);
    }
}

static void index_remove(struct table *index, struct table_key key, struct list *link)
{
    if (list_is_empty(link)) {
        table_remove(index, key);
        return;
    }
    if (table_get(index, key) == link)
        table_set(index, key, link->next);
    list_remove(link);
}

static struct posted *posted_of(struct list *link)
{
    return CONTAINER_OF(link, struct posted, link);
}

static struct unexpected *unexpected_of(struct list *link, int kind)
{
    return CONTAINER_OF(link - kind, struct unexpected, links);
}

static void index_oldest_posted(struct matcher *matcher)
{
    struct posted *posted = posted_of(list_pop(&matcher->posted));
    int kind = kind_of(&posted->pattern);
    posted->age = ++matcher->last_age;
    matcher->indexed_patterns[kind]++;
    index_add(&matcher->posted_index, key_of(&posted->pattern, kind), &posted->link);
}

void matcher_unpost(struct matcher *matcher, struct posted *posted)
{
    counter_subtract(matcher->posted_count, 1);
    if (posted->age <= AGE_VISITED) {
        list_remove(&posted->link);
        return;
    }
    int kind = kind_of(&posted->pattern);
    matcher->indexed_patterns[kind]--;
    index_remove(&matcher->posted_index, key_of(&posted->pattern, kind), &posted->link);
}

static struct posted *oldest_indexed_posted(const struct matcher *matcher, const struct envelope *envelope)
{
    struct posted *oldest = NULL;
    for (int kind = 0; kind < PATTERN_KINDS; kind++) {
        if (matcher->indexed_patterns[kind] == 0)
            continue;
        struct list *link = table_get(&matcher->posted_index, key_of(envelope, kind));
        if (link && (!oldest || posted_of(link)->age < oldest->age))
            oldest = posted_of(link);
    }
    return oldest;
}

struct posted *matcher_search_posted(struct matcher *matcher, const struct envelope *envelope)
{
    struct posted *found = matcher->posted_index.count ? oldest_indexed_posted(matcher, envelope) : NULL;
    int passed = 0;
    for (struct list *link = matcher->posted.next; !found && link != &matcher->posted; link = link->next) {
        if (pattern_fits(&posted_of(link)->pattern, envelope))
            found = posted_of(link);
        else if (++passed > LONGEST_WALK)
            index_oldest_posted(matcher);
    }
    if (found)
        matcher_unpost(matcher, found);
    return found;
}

static struct table *unexpected_index(struct matcher *matcher, int kind)
{
    return kind == WIDEST_KIND ? &matcher->unexpected_by_context : &matcher->unexpected_index;
}

static void index_oldest_unexpected(struct matcher *matcher)
{
    struct unexpected *message = unexpected_of(list_pop(&matcher->unexpected), 0);
    message->indexed = true;
    for (int kind = 0; kind < PATTERN_KINDS; kind++)
        index_add(unexpected_index(matcher, kind), key_of(&message->envelope, kind), &message->links[kind]);
}

void matcher_remove(struct matcher *matcher, struct unexpected *message)
{
    if (!message->indexed) {
        list_remove(&message->links[0]);
        return;
    }
    for (int kind = 0; kind < PATTERN_KINDS; kind++)
        index_remove(unexpected_index(matcher, kind), key_of(&message->envelope, kind), &message->links[kind]);
}

struct unexpected *matcher_search_unexpected(struct matcher *matcher, const struct envelope *pattern)
{
    if (matcher->unexpected_index.count) {
        int kind = kind_of(pattern);
        struct list *oldest = table_get(unexpected_index(matcher, kind), key_of(pattern, kind));
        if (oldest)
            return unexpected_of(oldest, kind);
    }
    int passed = 0;
    for (struct list *link = matcher->unexpected.next; link != &matcher->unexpected; link = link->next) {
        if (pattern_fits(pattern, &unexpected_of(link, 0)->envelope))
            return unexpected_of(link, 0);
        if (++passed > LONGEST_WALK)
            index_oldest_unexpected(matcher);
    }
    return NULL;
}

/* Every indexed message is in exactly one ring of the widest kind. */
void matcher_visit_unexpected(struct matcher *matcher, bool (*visit)(struct unexpected *message, void *state),
                              void *state)
{
    LIST_FOR_EACH (link, &matcher->unexpected)
        if (!visit(unexpected_of(link, 0), state))
            return;
    size_t cursor = 0;
    for (struct list *oldest; (oldest = table_next(&matcher->unexpected_by_context, &cursor));) {
        const struct list *newest = oldest->prev;
        for (struct list *link = oldest, *next; link; link = next) {
            next = link == newest ? NULL : link->next;
            if (!visit(unexpected_of(link, WIDEST_KIND), state))
                return;
        }
    }
}

void matcher_visit_posted(struct matcher *matcher, bool all, void (*visit)(struct posted *posted, void *state),
                          void *state)
{
    size_t cursor = 0;
    for (struct list *oldest; all && (oldest = table_next(&matcher->posted_index, &cursor));) {
        visit(posted_of(oldest), state);
        LIST_FOR_EACH (link, oldest)
            visit(posted_of(link), state);
    }
    struct list *seen = all ? &matcher->posted : matcher->posted.prev;
    while (seen != &matcher->posted && posted_of(seen)->age == AGE_NEW)
        seen = seen->prev;
    for (struct list *link = seen->next; link != &matcher->posted; link = link->next) {
        posted_of(link)->age = AGE_VISITED;
        visit(posted_of(link), state);
    }
}

void matcher_clear(struct matcher *matcher)
{
    table_clear(&matcher->posted_index);
    table_clear(&matcher->unexpected_index);
    table_clear(&matcher->unexpected_by_context);
}
