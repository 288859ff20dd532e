#include "bindings/relays.h"

#include "base/error.h"

#include <pthread.h>

enum { MOST_CALLBACKS = 01000 }; /* FOR_EACH_PLACE counts in octal */

/* In Fortran the low half of a handle serves. */
typedef void reduction(void *in, void *inout, void *count, intptr_t *type);
typedef void reduction_with_state(void *in, void *inout, MPI_Count count, intptr_t type, void *state);
typedef void error_handler(intptr_t *object, fortran_integer *code, ...);
typedef void error_handler_with_state(intptr_t object, int code, void *state);
typedef void event_handler(void *instance, void *registration, int safety, void *state);

static pthread_mutex_t callbacks_lock = PTHREAD_MUTEX_INITIALIZER;
static struct callback {
    enum relay_kind kind;
    enum language language;
    void *function, *state;
} callbacks[MOST_CALLBACKS];

static intptr_t foreign_handle(const struct callback *callback, void *const *handle)
{
    return callback->language == IN_C ? c_handle_out(*handle) : handle_out(*handle);
}

static void relay_reduction(const struct callback *callback, void *in, void *inout, void *count, void *const *type)
{
    intptr_t handle = foreign_handle(callback, type);
    if (callback->kind == RELAYS_REDUCTION)
        ((reduction *)callback->function)(in, inout, count, &handle);
    else
        ((reduction_with_state *)callback->function)(in, inout, *(MPI_Count *)count, handle, callback->state);
}

static void relay_error(const struct callback *callback, void *const *object, int *own_code)
{
    intptr_t handle = foreign_handle(callback, object);
    fortran_integer given = error_out(*own_code), code = given;
    if (callback->kind == RELAYS_ERROR_HANDLER)
        ((error_handler *)callback->function)(&handle, &code);
    else
        ((error_handler_with_state *)callback->function)(handle, (int)code, callback->state);
    if (code != given)
        *own_code = error_in((int)code);
}

/* Each kind has at most four arguments, which travel in registers. */
static OUT_OF_LINE void relay(void *first, void *second, void *third, void *fourth, const struct callback *callback)
{
    if (callback->kind == RELAYS_REDUCTION || callback->kind == RELAYS_REDUCTION_WITH_STATE)
        relay_reduction(callback, first, second, third, fourth);
    else if (callback->kind == RELAYS_EVENT_HANDLER)
        ((event_handler *)callback->function)(first, second, safety_out((int)(intptr_t)third), fourth);
    else
        relay_error(callback, first, second);
}

/* clang-format off */
#define EIGHT(X, digits) X(digits##0) X(digits##1) X(digits##2) X(digits##3) X(digits##4) X(digits##5) X(digits##6) X(digits##7)
#define SIXTY_FOUR(X, digits) EIGHT(X, digits##0) EIGHT(X, digits##1) EIGHT(X, digits##2) EIGHT(X, digits##3) \
                              EIGHT(X, digits##4) EIGHT(X, digits##5) EIGHT(X, digits##6) EIGHT(X, digits##7)
#define FOR_EACH_PLACE(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) SIXTY_FOUR(X, 02) SIXTY_FOUR(X, 03) \
                          SIXTY_FOUR(X, 04) SIXTY_FOUR(X, 05) SIXTY_FOUR(X, 06) SIXTY_FOUR(X, 07)
#define DEFINE_RELAY(place) static void relay_##place(void *a, void *b, void *c, void *d) { relay(a, b, c, d, &callbacks[place]); }
#define NAME_RELAY(place) relay_##place,
FOR_EACH_PLACE(DEFINE_RELAY)
static void *const relays[MOST_CALLBACKS] = {FOR_EACH_PLACE(NAME_RELAY)};
/* clang-format on */

static bool are_equal(const struct callback *one, const struct callback *other)
{
    return one->function == other->function && one->state == other->state && one->kind == other->kind &&
           one->language == other->language;
}

void *relay_for(enum relay_kind kind, enum language language, void *function, void *state)
{
    if (!function)
        return NULL;
    struct callback wanted = {kind, language, function, state};
    pthread_mutex_lock(&callbacks_lock);
    size_t place = 0;
    while (place < MOST_CALLBACKS && callbacks[place].function && !are_equal(&callbacks[place], &wanted))
        place++;
    if (place == MOST_CALLBACKS)
        die("the program has more than %d different functions as operations and error handlers, which is the limit",
            MOST_CALLBACKS);
    if (!callbacks[place].function)
        callbacks[place] = wanted;
    pthread_mutex_unlock(&callbacks_lock);
    return relays[place];
}

int create_operation(enum language language, void *function, int commutes, MPI_Op *op)
{
    return MPI_Op_create(relay_for(RELAYS_REDUCTION, language, function, NULL), commutes, op);
}

int create_operation_c(enum language language, void *function, int commutes, MPI_Op *op)
{
    return MPI_Op_create_c(relay_for(RELAYS_REDUCTION, language, function, NULL), commutes, op);
}

int comm_create_errhandler(enum language language, void *function, MPI_Errhandler *handler)
{
    return MPI_Comm_create_errhandler(relay_for(RELAYS_ERROR_HANDLER, language, function, NULL), handler);
}

int file_create_errhandler(enum language language, void *function, MPI_Errhandler *handler)
{
    return MPI_File_create_errhandler(relay_for(RELAYS_ERROR_HANDLER, language, function, NULL), handler);
}

int session_create_errhandler(enum language language, void *function, MPI_Errhandler *handler)
{
    return MPI_Session_create_errhandler(relay_for(RELAYS_ERROR_HANDLER, language, function, NULL), handler);
}

int win_create_errhandler(enum language language, void *function, MPI_Errhandler *handler)
{
    return MPI_Win_create_errhandler(relay_for(RELAYS_ERROR_HANDLER, language, function, NULL), handler);
}

int register_event_callback(MPI_T_event_registration registration, MPI_T_cb_safety safety, MPI_Info info, void *state,
                            void *function)
{
    return MPI_T_event_register_callback(registration, safety, info, state,
                                         relay_for(RELAYS_EVENT_HANDLER, IN_C, function, NULL));
}
