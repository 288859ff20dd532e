#include "bindings/closure.h"

#include "base/table.h"

#include <pthread.h>
#include <string.h>

struct closure *closure_copy(struct closure closure)
{
    struct closure *copy = allocate(sizeof *copy);
    *copy = closure;
    return copy;
}

/* Those with one first function and one state. */
struct shared_closure {
    struct closure closure;
    struct shared_closure *next;
};

static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table shared_closures;

static bool are_equal(const struct closure *one, const struct closure *other)
{
    return one->language == other->language && memcmp(one->functions, other->functions, sizeof one->functions) == 0;
}

struct closure *closure_share(struct closure closure)
{
    struct table_key key = {(uintptr_t)closure.functions[0], (uintptr_t)closure.state};
    pthread_mutex_lock(&shared_lock);
    struct shared_closure *first = table_get(&shared_closures, key), *shared = first;
    while (shared && !are_equal(&shared->closure, &closure))
        shared = shared->next;
    if (!shared) {
        shared = allocate(sizeof *shared);
        *shared = (struct shared_closure){closure, first};
        table_set(&shared_closures, key, shared);
    }
    pthread_mutex_unlock(&shared_lock);
    return &shared->closure;
}
