/* The program's classes and codes share one array, and each takes the first free place in it. So processes that make
 * the same calls get the same numbers. A class is an entry that is its own class. */
#include "base/error_codes.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/own_state.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { FIRST_USER_CODE = MPI_ERR_LASTCODE + 1 };

struct user_error {
    int error_class; /* MPI_SUCCESS in a free place */
    int code_count;  /* of a class */
    char *text;      /* or NULL */
};

struct user_errors {
    struct user_error *places;
    int place_count;
    int full_below; /* no place before this one is free */
    int last_class;
};

static pthread_mutex_t user_errors_lock = PTHREAD_MUTEX_INITIALIZER;

static struct user_errors *own(void)
{
    static const struct user_errors none = {.last_class = MPI_ERR_LASTCODE};
    static struct user_errors of_process = {.last_class = MPI_ERR_LASTCODE};
    return own_state(&of_process, &none, sizeof none);
}

const int *last_used_error_class(void)
{
    return &own()->last_class;
}

/* From here to with_lock(), the lock is needed. */
static struct user_error *entry_of(int code)
{
    struct user_errors *errors = own();
    if (code < FIRST_USER_CODE || code - FIRST_USER_CODE >= errors->place_count)
        return NULL;
    struct user_error *entry = &errors->places[code - FIRST_USER_CODE];
    return entry->error_class != MPI_SUCCESS ? entry : NULL;
}

static bool is_user_class(int code)
{
    const struct user_error *entry = entry_of(code);
    return entry && entry->error_class == code;
}

/* Fills the first free place, and gives its code. MPI_SUCCESS as the class makes a new class. */
static int occupy(int error_class)
{
    struct user_errors *errors = own();
    while (errors->full_below < errors->place_count && errors->places[errors->full_below].error_class != MPI_SUCCESS)
        errors->full_below++;
    if (errors->full_below == errors->place_count) {
        errors->place_count++;
        errors->places = reallocate(errors->places, (size_t)errors->place_count, sizeof *errors->places);
    }
    int code = FIRST_USER_CODE + errors->full_below;
    errors->places[errors->full_below] =
        (struct user_error){.error_class = error_class != MPI_SUCCESS ? error_class : code};
    return code;
}

static void vacate(int code)
{
    struct user_errors *errors = own();
    int place = code - FIRST_USER_CODE;
    free(errors->places[place].text);
    errors->places[place] = (struct user_error){0};
    if (place < errors->full_below)
        errors->full_below = place;
}

static int remove_class(int error_class)
{
    if (!is_user_class(error_class))
        return fail(MPI_ERR_ARG, "%d is not a class from MPI_Add_error_class", error_class);
    int code_count = entry_of(error_class)->code_count;
    if (code_count > 0)
        return fail(MPI_ERR_ARG, "class %d still has codes (%d); remove them first", error_class, code_count);
    if (entry_of(error_class)->text)
        return fail(MPI_ERR_ARG, "class %d still has a string; remove that first", error_class);
    vacate(error_class);
    while (own()->last_class > MPI_ERR_LASTCODE && !is_user_class(own()->last_class))
        own()->last_class--;
    return MPI_SUCCESS;
}

static int remove_code(int code)
{
    const struct user_error *entry = entry_of(code);
    if (!entry || entry->error_class == code)
        return fail(MPI_ERR_ARG, "%d is not a code from MPI_Add_error_code", code);
    if (entry->text)
        return fail(MPI_ERR_ARG, "code %d still has a string; remove that first", code);
    struct user_error *its_class = entry_of(entry->error_class);
    if (its_class)
        its_class->code_count--;
    vacate(code);
    return MPI_SUCCESS;
}

static int remove_text(int code)
{
    struct user_error *entry = entry_of(code);
    if (!entry || !entry->text)
        return fail(MPI_ERR_ARG, "code %d has no string from MPI_Add_error_string", code);
    free(entry->text);
    entry->text = NULL;
    return MPI_SUCCESS;
}

static int with_lock(int (*change)(int code), int code)
{
    pthread_mutex_lock(&user_errors_lock);
    int result = change(code);
    pthread_mutex_unlock(&user_errors_lock);
    return result;
}

int user_error_remove_class(int error_class)
{
    return with_lock(remove_class, error_class);
}

int user_error_remove_code(int code)
{
    return with_lock(remove_code, code);
}

int user_error_remove_text(int code)
{
    return with_lock(remove_text, code);
}

int user_error_add_class(void)
{
    pthread_mutex_lock(&user_errors_lock);
    int error_class = occupy(MPI_SUCCESS);
    if (error_class > own()->last_class)
        own()->last_class = error_class;
    pthread_mutex_unlock(&user_errors_lock);
    return error_class;
}

int user_error_add_code(int error_class, int *code)
{
    pthread_mutex_lock(&user_errors_lock);
    bool added_by_user = is_user_class(error_class);
    bool valid = added_by_user || (error_class > MPI_SUCCESS && error_class <= MPI_ERR_ABI);
    if (valid)
        *code = occupy(error_class);
    if (added_by_user)
        entry_of(error_class)->code_count++;
    pthread_mutex_unlock(&user_errors_lock);
    return valid ? MPI_SUCCESS : fail(MPI_ERR_ARG, "%d is not an error class", error_class);
}

int user_error_add_text(int code, const char *text)
{
    if (strlen(text) >= MPI_MAX_ERROR_STRING)
        return fail(MPI_ERR_ARG, "the string has %zu characters, and the limit is %d", strlen(text),
                    MPI_MAX_ERROR_STRING - 1);
    pthread_mutex_lock(&user_errors_lock);
    struct user_error *entry = entry_of(code);
    if (entry) {
        free(entry->text);
        entry->text = duplicate_text(text);
    }
    pthread_mutex_unlock(&user_errors_lock);
    return entry ? MPI_SUCCESS : fail(MPI_ERR_ARG, "%d is not a class or code that the program added", code);
}

/* Either result may be NULL. */
static int read_user_error(int code, int *error_class, char *text)
{
    pthread_mutex_lock(&user_errors_lock);
    const struct user_error *entry = entry_of(code);
    if (entry && error_class)
        *error_class = entry->error_class;
    if (entry && text)
        snprintf(text, MPI_MAX_ERROR_STRING, "%s", entry->text ? entry->text : "");
    pthread_mutex_unlock(&user_errors_lock);
    return entry ? MPI_SUCCESS : fail(MPI_ERR_ARG, "%d is not an error code, or it was removed", code);
}

int error_code_class(int code, int *error_class)
{
    if (!error_is_librarys(code))
        return read_user_error(code, error_class, NULL);
    *error_class = error_class_of(code);
    return MPI_SUCCESS;
}

int error_code_text(int code, char text[MPI_MAX_ERROR_STRING])
{
    if (!error_is_librarys(code))
        return read_user_error(code, NULL, text);
    error_describe(code, text);
    return MPI_SUCCESS;
}
