/* The user's handlers are counted: one reference for each handle given out, and one for each slot. One lock covers the
 * counts and all slots, so that a handler cannot be freed between being read from a slot and being retained. */
#include "base/errhandler.h"

#include "base/error.h"
#include "base/handle_numbers.h"
#include "base/memory.h"

#include <pthread.h>
#include <string.h>

enum { ERRHANDLER_MAGIC = 0x45727268 };

struct errhandler {
    struct handle_number number;
    uint32_t magic; /* ERRHANDLER_MAGIC while it is referred to */
    enum object_kind kind;
    any_function *function;
    long references;
};

static pthread_mutex_t errhandlers_lock = PTHREAD_MUTEX_INITIALIZER;

/* NULL for a predefined handler. */
static struct errhandler *users_handler(MPI_Errhandler handle)
{
    return handle_is_predefined(handle) ? NULL : (struct errhandler *)handle;
}

/* This and release() need the lock. */
static MPI_Errhandler retain(MPI_Errhandler handle)
{
    struct errhandler *handler = users_handler(handle);
    if (handler)
        handler->references++;
    return handle;
}

static void release(MPI_Errhandler handle)
{
    struct errhandler *handler = users_handler(handle);
    if (handler && --handler->references == 0) {
        handle_forget(&handler->number);
        explicit_bzero(&handler->magic, sizeof handler->magic);
        free(handler);
    }
}

static void lock_and_release(MPI_Errhandler handle)
{
    pthread_mutex_lock(&errhandlers_lock);
    release(handle);
    pthread_mutex_unlock(&errhandlers_lock);
}

static int check_handle(MPI_Errhandler handle)
{
    if (handle == MPI_ERRORS_ARE_FATAL || handle == MPI_ERRORS_ABORT || handle == MPI_ERRORS_RETURN)
        return MPI_SUCCESS;
    if (handle == MPI_ERRHANDLER_NULL)
        return fail(MPI_ERR_ERRHANDLER, "the error handler is MPI_ERRHANDLER_NULL");
    const struct errhandler *handler = users_handler(handle);
    if (!handler || handler->magic != ERRHANDLER_MAGIC)
        return fail(MPI_ERR_ERRHANDLER, "the handle %#zx is not an error handler, or it was freed", (size_t)handle);
    return MPI_SUCCESS;
}

int errhandler_check(MPI_Errhandler handle, enum object_kind kind)
{
    TRY(check_handle(handle));
    const struct errhandler *handler = users_handler(handle);
    if (handler && handler->kind != kind)
        return fail(MPI_ERR_ERRHANDLER, "the error handler was made for a %s, not for a %s",
                    object_kind_name(handler->kind), object_kind_name(kind));
    return MPI_SUCCESS;
}

int errhandler_create(enum object_kind kind, any_function *function, MPI_Errhandler *handle)
{
    if (!function || !handle)
        return fail(MPI_ERR_ARG, "the %s is NULL", function ? "argument errhandler" : "handler's function");
    struct errhandler *handler = allocate(sizeof *handler);
    *handler = (struct errhandler){.magic = ERRHANDLER_MAGIC, .kind = kind, .function = function, .references = 1};
    *handle = (MPI_Errhandler)handler;
    return MPI_SUCCESS;
}

int errhandler_free(MPI_Errhandler *handle)
{
    TRY(require_argument(handle, "errhandler"));
    TRY(check_handle(*handle));
    lock_and_release(*handle);
    *handle = MPI_ERRHANDLER_NULL;
    return MPI_SUCCESS;
}

void errhandler_slot_init(struct errhandler_slot *slot, MPI_Errhandler handle)
{
    pthread_mutex_lock(&errhandlers_lock);
    *slot = (struct errhandler_slot){retain(handle), false};
    pthread_mutex_unlock(&errhandlers_lock);
}

void errhandler_slot_inherit(struct errhandler_slot *slot, const struct errhandler_slot *parent)
{
    pthread_mutex_lock(&errhandlers_lock);
    *slot = (struct errhandler_slot){retain(parent->handle), parent->chosen};
    pthread_mutex_unlock(&errhandlers_lock);
}

static void replace(struct errhandler_slot *slot, MPI_Errhandler handle)
{
    pthread_mutex_lock(&errhandlers_lock);
    MPI_Errhandler old = slot->handle;
    *slot = (struct errhandler_slot){retain(handle), true};
    release(old);
    pthread_mutex_unlock(&errhandlers_lock);
}

void errhandler_slot_clear(struct errhandler_slot *slot)
{
    replace(slot, MPI_ERRORS_ARE_FATAL);
}

int errhandler_slot_set(struct errhandler_slot *slot, enum object_kind kind, MPI_Errhandler handle)
{
    TRY(errhandler_check(handle, kind));
    replace(slot, handle);
    return MPI_SUCCESS;
}

MPI_Errhandler errhandler_slot_get(const struct errhandler_slot *slot)
{
    pthread_mutex_lock(&errhandlers_lock);
    MPI_Errhandler handle = retain(slot->handle);
    pthread_mutex_unlock(&errhandlers_lock);
    return handle;
}

bool errhandler_slot_is_chosen(const struct errhandler_slot *slot)
{
    pthread_mutex_lock(&errhandlers_lock);
    bool chosen = slot->chosen;
    pthread_mutex_unlock(&errhandlers_lock);
    return chosen;
}

bool errhandler_slot_is_fatal(const struct errhandler_slot *slot)
{
    pthread_mutex_lock(&errhandlers_lock);
    bool is_fatal = slot->handle == MPI_ERRORS_ARE_FATAL || slot->handle == MPI_ERRORS_ABORT;
    pthread_mutex_unlock(&errhandlers_lock);
    return is_fatal;
}

static void call(enum object_kind kind, any_function *function, void *object, int *code)
{
    if (kind == OBJECT_COMM)
        ((MPI_Comm_errhandler_function *)function)(&(MPI_Comm){object}, code);
    else if (kind == OBJECT_WIN)
        ((MPI_Win_errhandler_function *)function)(&(MPI_Win){object}, code);
    else if (kind == OBJECT_SESSION)
        ((MPI_Session_errhandler_function *)function)(&(MPI_Session){object}, code);
    else
        ((MPI_File_errhandler_function *)function)(&(MPI_File){object}, code);
}

/* Nothing is held while the user's function runs, so it may free the object, throw or jump away. */
bool errhandler_slot_run(const struct errhandler_slot *slot, void *object, int *code)
{
    pthread_mutex_lock(&errhandlers_lock);
    MPI_Errhandler handle = slot->handle;
    const struct errhandler *handler = users_handler(handle);
    struct errhandler copy = handler ? *handler : (struct errhandler){0};
    pthread_mutex_unlock(&errhandlers_lock);
    if (copy.function)
        call(copy.kind, copy.function, object, code);
    return copy.function || handle == MPI_ERRORS_RETURN;
}
