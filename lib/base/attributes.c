/* An object's attributes are a list, newest first, and each holds a reference to its keyval.
 *
 * A callback may make any MPI call, on the same list too, so it runs with no lock held. Its attribute stays in the list
 * meanwhile, marked as `leaving`: it can still be read, nobody else deletes it, and it is still there if the callback
 * fails. Libraries look up an attribute in every call of theirs, so lists do not share one lock, and a lookup that
 * finds its attribute never touches the table of keyvals. */
#include "base/attributes.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/table.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>

enum { FIRST_KEYVAL = 1024, LIST_LOCKS = 61 /* a prime, so that aligned addresses spread */ };

struct keyval {
    int number;
    enum object_kind kind;
    struct keyval_callbacks callbacks;

    /* Under keyvals_lock. */
    bool freed;
    long references; /* the user's until it is freed, and one for each attribute and each running call */
};

struct attribute {
    struct keyval *keyval;
    void *value;
    bool leaving;
    struct attribute *older;
};

/* Taken after a list's lock, where both are held. */
static pthread_mutex_t keyvals_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table keyvals;
static int latest_keyval = FIRST_KEYVAL - 1;

static struct {
    alignas(CACHE_LINE) pthread_mutex_t mutex;
} list_locks[LIST_LOCKS];

const char *object_kind_name(enum object_kind kind)
{
    static const char *const names[] = {[OBJECT_COMM] = "communicator",
                                        [OBJECT_DATATYPE] = "datatype",
                                        [OBJECT_WIN] = "window",
                                        [OBJECT_SESSION] = "session",
                                        [OBJECT_FILE] = "file"};
    return names[kind];
}

/* Needs keyvals_lock. A number comes round again as late as possible, so that a stale one is noticed. */
static void advance_to_free_keyval(void)
{
    do {
        latest_keyval = latest_keyval == INT_MAX ? FIRST_KEYVAL : latest_keyval + 1;
    } while (table_get(&keyvals, table_key_of((uint64_t)latest_keyval)));
}

int keyval_create(enum object_kind kind, struct keyval_callbacks callbacks, int *keyval)
{
    REQUIRE_POINTER(keyval);
    struct keyval *made = allocate(sizeof *made);
    pthread_mutex_lock(&keyvals_lock);
    advance_to_free_keyval();
    *made = (struct keyval){.number = latest_keyval, .kind = kind, .callbacks = callbacks, .references = 1};
    table_set(&keyvals, table_key_of((uint64_t)made->number), made);
    *keyval = made->number;
    pthread_mutex_unlock(&keyvals_lock);
    return MPI_SUCCESS;
}

static int error_no_such_keyval(enum object_kind kind, int number)
{
    bool of_comms = number >= MPI_TAG_UB && number <= MPIX_FT;
    bool of_windows = number >= MPI_WIN_BASE && number <= MPI_WIN_MODEL;
    if (of_comms || of_windows)
        return fail(MPI_ERR_KEYVAL, "keyval %d is predefined: it can only be read, and only on a %s", number,
                    object_kind_name(of_comms ? OBJECT_COMM : OBJECT_WIN));
    if (number == MPI_KEYVAL_INVALID)
        return fail(MPI_ERR_KEYVAL, "the keyval is MPI_KEYVAL_INVALID");
    return fail(MPI_ERR_KEYVAL, "%d is not a keyval for a %s, or it was freed", number, object_kind_name(kind));
}

/* Gives a reference. */
static int keyval_find(enum object_kind kind, int number, struct keyval **keyval)
{
    pthread_mutex_lock(&keyvals_lock);
    *keyval = table_get(&keyvals, table_key_of((uint64_t)number));
    enum object_kind made_for = *keyval ? (*keyval)->kind : kind;
    if (*keyval && made_for == kind)
        (*keyval)->references++;
    pthread_mutex_unlock(&keyvals_lock);
    if (made_for != kind)
        return fail(MPI_ERR_KEYVAL, "keyval %d was made for a %s, not for a %s", number, object_kind_name(made_for),
                    object_kind_name(kind));
    return *keyval ? MPI_SUCCESS : error_never_success(error_no_such_keyval(kind, number));
}

static struct keyval *keyval_retain(struct keyval *keyval)
{
    pthread_mutex_lock(&keyvals_lock);
    keyval->references++;
    pthread_mutex_unlock(&keyvals_lock);
    return keyval;
}

static void keyval_release(struct keyval *keyval)
{
    pthread_mutex_lock(&keyvals_lock);
    if (--keyval->references == 0) {
        table_remove(&keyvals, table_key_of((uint64_t)keyval->number));
        free(keyval);
    }
    pthread_mutex_unlock(&keyvals_lock);
}

/* Freeing again is harmless while attributes remain, for a delete callback may free its keyval each time it runs. */
int keyval_free(enum object_kind kind, int *keyval)
{
    REQUIRE_POINTER(keyval);
    struct keyval *found;
    TRY(keyval_find(kind, *keyval, &found));
    pthread_mutex_lock(&keyvals_lock);
    found->references -= !found->freed;
    found->freed = true;
    pthread_mutex_unlock(&keyvals_lock);
    keyval_release(found);
    *keyval = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

/* A code with a message, the library's or the user's, is passed on as it is. A bare class gets one. */
static int callback_result(int code, const char *which, const struct keyval *keyval)
{
    if (code == MPI_SUCCESS || code > MPI_ERR_ABI)
        return code;
    return fail(code > 0 ? code : MPI_ERR_OTHER, "the %s callback of keyval %d returned %d", which, keyval->number,
                code);
}

static int run_copy_callback(struct attribute_holder from, const struct keyval *keyval, void **value, int *keep)
{
    any_function *copy = keyval->callbacks.copy;
    *keep = copy == (any_function *)MPI_COMM_DUP_FN;
    if (!copy || *keep)
        return MPI_SUCCESS;
    void *state = keyval->callbacks.extra_state;
    int code;
    if (from.kind == OBJECT_COMM)
        code = ((MPI_Comm_copy_attr_function *)copy)(from.handle, keyval->number, state, *value, value, keep);
    else
        code = ((MPI_Type_copy_attr_function *)copy)(from.handle, keyval->number, state, *value, value, keep);
    return callback_result(code, "copy", keyval);
}

static int run_delete_callback(struct attribute_holder holder, const struct keyval *keyval, void *value)
{
    any_function *discard = keyval->callbacks.discard;
    if (!discard)
        return MPI_SUCCESS;
    void *state = keyval->callbacks.extra_state;
    int code;
    if (holder.kind == OBJECT_COMM)
        code = ((MPI_Comm_delete_attr_function *)discard)(holder.handle, keyval->number, value, state);
    else if (holder.kind == OBJECT_DATATYPE)
        code = ((MPI_Type_delete_attr_function *)discard)(holder.handle, keyval->number, value, state);
    else
        code = ((MPI_Win_delete_attr_function *)discard)(holder.handle, keyval->number, value, state);
    return callback_result(code, "delete", keyval);
}

static void init_list_locks(void)
{
    for (int i = 0; i < LIST_LOCKS; i++)
        pthread_mutex_init(&list_locks[i].mutex, NULL);
}

static pthread_mutex_t *lock_of(struct attribute_holder holder)
{
    static pthread_once_t locks_made = PTHREAD_ONCE_INIT;
    pthread_once(&locks_made, init_list_locks);
    return &list_locks[(uintptr_t)holder.attributes % LIST_LOCKS].mutex;
}

/* The newest attribute that is not leaving: of `keyval`, or of any if that is NULL. Needs the list's lock. */
static struct attribute *find_staying(struct attribute_holder holder, const struct keyval *keyval)
{
    struct attribute *attribute = holder.attributes->newest;
    while (attribute && (attribute->leaving || (keyval && attribute->keyval != keyval)))
        attribute = attribute->older;
    return attribute;
}

/* Needs the list's lock, and takes over the caller's reference to the keyval. */
static void push(struct attribute_holder holder, struct keyval *keyval, void *value)
{
    struct attribute *attribute = allocate(sizeof *attribute);
    *attribute = (struct attribute){.keyval = keyval, .value = value, .older = holder.attributes->newest};
    holder.attributes->newest = attribute;
}

/* Needs the list's lock. */
static void forget(struct attribute_holder holder, struct attribute *attribute)
{
    struct attribute **link = &holder.attributes->newest;
    while (*link != attribute)
        link = &(*link)->older;
    *link = attribute->older;
    keyval_release(attribute->keyval);
    free(attribute);
}

/* Deletes what find_staying() finds, until nothing is left: a callback or another thread may set more meanwhile.
 * Needs the list's lock, and drops it around each callback. */
static int delete_matching(struct attribute_holder holder, const struct keyval *keyval)
{
    for (struct attribute *attribute = find_staying(holder, keyval); attribute;
         attribute = find_staying(holder, keyval)) {
        attribute->leaving = true;
        pthread_mutex_unlock(lock_of(holder));
        int code = run_delete_callback(holder, attribute->keyval, attribute->value);
        pthread_mutex_lock(lock_of(holder));
        attribute->leaving = false;
        TRY(code);
        forget(holder, attribute);
    }
    return MPI_SUCCESS;
}

int attribute_set(struct attribute_holder holder, int keyval, void *value)
{
    struct keyval *found;
    TRY(keyval_find(holder.kind, keyval, &found));
    pthread_mutex_lock(lock_of(holder));
    int code = delete_matching(holder, found);
    if (code == MPI_SUCCESS)
        push(holder, found, value);
    else
        keyval_release(found);
    pthread_mutex_unlock(lock_of(holder));
    return code;
}

/* Needs the list's lock. */
static const struct attribute *find_by_number(struct attribute_holder holder, int keyval)
{
    const struct attribute *attribute = holder.attributes->newest;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot see that an attribute keeps its keyval alive */
    while (attribute && attribute->keyval->number != keyval)
        attribute = attribute->older;
    return attribute;
}

int attribute_get(struct attribute_holder holder, int keyval, void *attribute_val, int *flag)
{
    REQUIRE_POINTER(flag);
    REQUIRE_POINTER(attribute_val);
    pthread_mutex_t *lock = lock_of(holder);
    pthread_mutex_lock(lock);
    const struct attribute *attribute = find_by_number(holder, keyval);
    if (attribute)
        memcpy(attribute_val, &attribute->value, sizeof attribute->value);
    pthread_mutex_unlock(lock);
    *flag = attribute != NULL;
    if (!*flag) {
        struct keyval *valid;
        TRY(keyval_find(holder.kind, keyval, &valid));
        keyval_release(valid);
    }
    return MPI_SUCCESS;
}

int attribute_delete(struct attribute_holder holder, int keyval)
{
    struct keyval *found;
    TRY(keyval_find(holder.kind, keyval, &found));
    pthread_mutex_lock(lock_of(holder));
    int code = delete_matching(holder, found);
    pthread_mutex_unlock(lock_of(holder));
    keyval_release(found);
    return code;
}

int attributes_delete_all(struct attribute_holder holder)
{
    if (!holder.attributes->newest) /* no other thread may use it now, and other objects share its lock */
        return MPI_SUCCESS;
    pthread_mutex_lock(lock_of(holder));
    int code = delete_matching(holder, NULL);
    pthread_mutex_unlock(lock_of(holder));
    return code;
}

/* For an object that nobody will see, so a callback's error cannot keep it. */
static void delete_regardless(struct attribute_holder holder)
{
    pthread_mutex_lock(lock_of(holder));
    while (delete_matching(holder, NULL) != MPI_SUCCESS)
        forget(holder, find_staying(holder, NULL));
    pthread_mutex_unlock(lock_of(holder));
}

/* The attribute is looked up only now, for an earlier callback may have replaced or deleted it. */
static int copy_one(struct attribute_holder from, struct attribute_holder to, int number)
{
    pthread_mutex_lock(lock_of(from));
    const struct attribute *original = find_by_number(from, number);
    struct keyval *keyval = original ? keyval_retain(original->keyval) : NULL;
    void *value = original ? original->value : NULL;
    pthread_mutex_unlock(lock_of(from));
    if (!keyval)
        return MPI_SUCCESS;

    int keep;
    int code = run_copy_callback(from, keyval, &value, &keep);
    if (code != MPI_SUCCESS || !keep) {
        keyval_release(keyval);
        return code;
    }
    pthread_mutex_lock(lock_of(to));
    push(to, keyval, value);
    pthread_mutex_unlock(lock_of(to));
    return MPI_SUCCESS;
}

int attributes_copy(struct attribute_holder from, struct attribute_holder to)
{
    int *newest_first = NULL;
    size_t count = 0;
    pthread_mutex_lock(lock_of(from));
    for (const struct attribute *attribute = from.attributes->newest; attribute; attribute = attribute->older) {
        if (attribute->leaving)
            continue;
        newest_first = reallocate(newest_first, count + 1, sizeof *newest_first);
        newest_first[count++] = attribute->keyval->number;
    }
    pthread_mutex_unlock(lock_of(from));

    int code = MPI_SUCCESS;
    while (code == MPI_SUCCESS && count > 0)
        code = copy_one(from, to, newest_first[--count]);
    free(newest_first);
    if (code != MPI_SUCCESS)
        delete_regardless(to);
    return code;
}
