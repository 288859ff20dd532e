/* Matching, in MPI's order, at a cost that does not grow with the queues.
 *
 * Posted receives and unexpected messages each wait in a list, oldest first, so traffic that comes in order matches at
 * the head. A search that has to walk far moves what it passed into a hash index, where it is never walked again.
 * Whatever is indexed is therefore older than whatever is listed. */
#pragma once

#include "base/abi.h"
#include "base/list.h"
#include "base/table.h"
#include "endpoint/envelope.h"

/* A pattern has a wildcard for the source (1), the tag (2), both or neither. */
enum { PATTERN_KINDS = 4 };

enum { AGE_NEW, AGE_VISITED };

struct posted {
    struct list link;
    struct envelope pattern;
    uint64_t age; /* one of the two above while listed; once indexed, lower is older */
};

struct unexpected {
    struct list links[PATTERN_KINDS]; /* the first while listed; once indexed, one for each pattern that fits it */
    struct envelope envelope;
    bool indexed;
};

struct matcher {
    struct list posted;
    struct list unexpected;
    _Atomic uint64_t *posted_count; /* in the endpoint's slot */
    struct table posted_index;
    struct table unexpected_index;
    struct table unexpected_by_context; /* the widest patterns, apart so that they can be walked */
    size_t indexed_patterns[PATTERN_KINDS];
    uint64_t last_age;
};

void matcher_init(struct matcher *matcher, _Atomic uint64_t *posted_count);

static ALWAYS_INLINE bool pattern_fits(const struct envelope *pattern, const struct envelope *envelope)
{
    return pattern->context == envelope->context &&
           (pattern->source == envelope->source || pattern->source == MPI_ANY_SOURCE) &&
           (pattern->tag == envelope->tag || pattern->tag == MPI_ANY_TAG ||
            unlikely(tag_without_fingerprint(pattern) == tag_without_fingerprint(envelope)));
}

static ALWAYS_INLINE void matcher_post(struct matcher *matcher, struct posted *posted)
{
    posted->age = AGE_NEW;
    counter_add(matcher->posted_count, 1);
    list_append(&matcher->posted, &posted->link);
}

void matcher_unpost(struct matcher *matcher, struct posted *posted);
struct posted *matcher_search_posted(struct matcher *matcher, const struct envelope *envelope);

/* Removes and returns the oldest receive that a message fits, or gives NULL. */
static ALWAYS_INLINE struct posted *matcher_take_posted(struct matcher *matcher, const struct envelope *envelope)
{
    if (likely(!matcher->posted_index.count && !list_is_empty(&matcher->posted))) {
        struct posted *oldest = CONTAINER_OF(matcher->posted.next, struct posted, link);
        if (likely(pattern_fits(&oldest->pattern, envelope))) {
            list_pop(&matcher->posted);
            counter_subtract(matcher->posted_count, 1);
            return oldest;
        }
    }
    return matcher_search_posted(matcher, envelope);
}

static inline void matcher_keep(struct matcher *matcher, struct unexpected *message)
{
    message->indexed = false;
    list_append(&matcher->unexpected, &message->links[0]);
}

void matcher_remove(struct matcher *matcher, struct unexpected *message);
struct unexpected *matcher_search_unexpected(struct matcher *matcher, const struct envelope *pattern);

static ALWAYS_INLINE bool matcher_has_unexpected(const struct matcher *matcher)
{
    return !list_is_empty(&matcher->unexpected) || matcher->unexpected_index.count > 0;
}

/* The oldest message that fits, left in its place, or NULL. */
static ALWAYS_INLINE struct unexpected *matcher_find_unexpected(struct matcher *matcher, const struct envelope *pattern)
{
    if (likely(!matcher_has_unexpected(matcher)))
        return NULL;
    return matcher_search_unexpected(matcher, pattern);
}

/* Calls `visit` for unexpected messages, in no special order, until it returns false. It may free them. */
void matcher_visit_unexpected(struct matcher *matcher, bool (*visit)(struct unexpected *message, void *state),
                              void *state);

/* Calls `visit` for the posted receives: for all, or for the listed ones that no earlier call has seen. It must not
 * change the queue. */
void matcher_visit_posted(struct matcher *matcher, bool all, void (*visit)(struct posted *posted, void *state),
                          void *state);

/* Frees the indexes, but not what is in them. */
void matcher_clear(struct matcher *matcher);
