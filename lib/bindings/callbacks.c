#include "bindings/callbacks.h"

#include "base/error.h"

#include <pthread.h>

enum { MOST_CALLBACKS = 01000 };

static pthread_mutex_t callbacks_lock = PTHREAD_MUTEX_INITIALIZER;
static struct callback {
    enum callback_kind kind;
    void *function, *state;
} callbacks[MOST_CALLBACKS];

/* Each kind has at most four arguments, which travel in registers. A file's handle is as wide as a pointer in C. */
static OUT_OF_LINE void relay(void *first, void *second, void *third, void *fourth, const struct callback *callback)
{
    if (callback->kind == CALLS_REDUCTION) {
        ((void (*)(void *, void *, void *, int *))callback->function)(first, second, third,
                                                                      &(int){handle_out(*(void **)fourth)});
    } else if (callback->kind == CALLS_REDUCTION_WITH_STATE) {
        ((void (*)(void *, void *, MPI_Count, int, void *))callback->function)(
            first, second, *(MPI_Count *)third, handle_out(*(void **)fourth), callback->state);
    } else if (callback->kind == CALLS_EVENT_HANDLER) {
        ((void (*)(void *, void *, int, void *))callback->function)(first, second, safety_out((int)(intptr_t)third),
                                                                    fourth);
    } else {
        intptr_t handle = handle_out(*(void **)first);
        int given = error_out(*(int *)second), code = given;
        if (callback->kind == CALLS_ERROR_HANDLER)
            ((void (*)(intptr_t *, int *, ...))callback->function)(&handle, &code);
        else
            ((void (*)(intptr_t, int, void *))callback->function)(handle, code, callback->state);
        if (code != given)
            *(int *)second = error_in(code);
    }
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

void *callback_for(enum callback_kind kind, void *function, void *state)
{
    if (!function)
        return NULL;
    struct callback *place = callbacks;
    pthread_mutex_lock(&callbacks_lock);
    while (place->function && (place->kind != kind || place->function != function || place->state != state))
        if (++place == callbacks + MOST_CALLBACKS)
            die("the program has more than %d different functions as operations and error handlers, which is the limit",
                MOST_CALLBACKS);
    if (!place->function)
        *place = (struct callback){kind, function, state};
    pthread_mutex_unlock(&callbacks_lock);
    return relays[place - callbacks];
}
