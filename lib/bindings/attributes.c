/* C must see an attribute that Fortran has set as a pointer to its value, and Fortran any other as an address. So the
 * value goes into a cell, and a table tells cells from other addresses. The keyval's delete callback releases the cell.
 * A keyval that C has made directly has no callback of ours, so its cells stay, one for each distinct value. */
#include "bindings/attributes.h"

#include "base/table.h"
#include "bindings/closure.h"

#include <pthread.h>

enum { COPY, DISCARD }; /* a keyval's functions */

typedef int c_copy_function(intptr_t object, int keyval, void *state, void *old, void **copy, int *flag);
typedef int c_delete_function(intptr_t object, int keyval, void *attribute, void *state);
typedef void fortran_copy_function(fortran_integer *object, fortran_integer *keyval, void *state, void *old, void *copy,
                                   fortran_integer *flag, fortran_integer *ierror);
typedef void fortran_delete_function(fortran_integer *object, fortran_integer *keyval, void *attribute, void *state,
                                     fortran_integer *ierror);

struct cell {
    MPI_Aint value; /* first, for C to read; its low half serves as a plain integer */
    int keyval;
    long attributes; /* that hold it */
};

static pthread_mutex_t cells_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table cells_by_value, cells_by_address;

/* Spares a program in C the lock. Relaxed: the program orders the setting of an attribute before its other uses. */
static _Atomic bool has_had_cells;

static struct table_key key_by_value(int keyval, MPI_Aint value)
{
    return (struct table_key){(uint64_t)value, (uint64_t)keyval};
}

static struct table_key key_by_address(const void *cell)
{
    return table_key_of((uintptr_t)cell);
}

static void *cell_hold(int keyval, MPI_Aint value)
{
    pthread_mutex_lock(&cells_lock);
    struct cell *cell = table_get(&cells_by_value, key_by_value(keyval, value));
    if (!cell) {
        cell = allocate(sizeof *cell);
        *cell = (struct cell){.value = value, .keyval = keyval};
        table_set(&cells_by_value, key_by_value(keyval, value), cell);
        table_set(&cells_by_address, key_by_address(cell), cell);
        atomic_store_explicit(&has_had_cells, true, memory_order_relaxed);
    }
    cell->attributes++;
    pthread_mutex_unlock(&cells_lock);
    return cell;
}

/* Does nothing unless the attribute is one of that keyval's cells. */
static void cell_add_holders(int keyval, void *attribute, long change)
{
    if (!atomic_load_explicit(&has_had_cells, memory_order_relaxed))
        return;
    pthread_mutex_lock(&cells_lock);
    struct cell *cell = table_get(&cells_by_address, key_by_address(attribute));
    if (cell && cell->keyval == keyval) {
        cell->attributes += change;
        if (cell->attributes == 0) {
            table_remove(&cells_by_value, key_by_value(keyval, cell->value));
            table_remove(&cells_by_address, key_by_address(cell));
            free(cell);
        }
    }
    pthread_mutex_unlock(&cells_lock);
}

static ALWAYS_INLINE MPI_Aint fortran_value_of(void *attribute)
{
    pthread_mutex_lock(&cells_lock);
    const struct cell *cell = table_get(&cells_by_address, key_by_address(attribute));
    MPI_Aint value = cell ? cell->value : (MPI_Aint)attribute;
    pthread_mutex_unlock(&cells_lock);
    return value;
}

static MPI_Aint read_integer(enum language language, const void *integer)
{
    return language == IN_OLD_FORTRAN ? *(const fortran_integer *)integer : *(const MPI_Aint *)integer;
}

static void write_integer(enum language language, void *integer, MPI_Aint value)
{
    if (language == IN_OLD_FORTRAN)
        *(fortran_integer *)integer = (fortran_integer)value;
    else
        *(MPI_Aint *)integer = value;
}

static enum language of_mpi_1(enum language language)
{
    return language == IN_C ? IN_C : IN_OLD_FORTRAN;
}

static int copy_in_c(void *object, int keyval, const struct closure *closure, void *old, void **copy, int *flag)
{
    c_copy_function *function = (c_copy_function *)closure->functions[COPY];
    int code = error_in(function(c_handle_out(object), keyval, closure->state, old, copy, flag));
    if (code == MPI_SUCCESS && *flag)
        cell_add_holders(keyval, *copy, 1);
    return code;
}

static int copy_in_fortran(void *object, int keyval, const struct closure *closure, void *old, void **copy, int *flag)
{
    fortran_copy_function *function = (fortran_copy_function *)closure->functions[COPY];
    fortran_integer handle = handle_out(object), given_keyval = keyval, is_copied = false, ierror = 0;
    MPI_Aint state = (MPI_Aint)closure->state, value = fortran_value_of(old), copied = 0;
    function(&handle, &given_keyval, &state, &value, &copied, &is_copied, &ierror);
    *flag = is_copied != 0;
    if (ierror == 0 && *flag)
        *copy = cell_hold(keyval, closure->language == IN_OLD_FORTRAN ? (fortran_integer)copied : copied);
    return error_in((int)ierror);
}

static int copy_attribute(void *object, int keyval, const struct closure *closure, void *old, void **copy, int *flag)
{
    *flag = false;
    if (!closure->functions[COPY])
        return MPI_SUCCESS;
    if (closure->language == IN_C)
        return copy_in_c(object, keyval, closure, old, copy, flag);
    return copy_in_fortran(object, keyval, closure, old, copy, flag);
}

static int run_delete_function(void *object, int keyval, void *attribute, const struct closure *closure)
{
    void *function = closure->functions[DISCARD];
    if (!function)
        return MPI_SUCCESS;
    if (closure->language == IN_C)
        return error_in(((c_delete_function *)function)(c_handle_out(object), keyval, attribute, closure->state));
    fortran_integer handle = handle_out(object), given_keyval = keyval, ierror = 0;
    MPI_Aint state = (MPI_Aint)closure->state, value = fortran_value_of(attribute);
    ((fortran_delete_function *)function)(&handle, &given_keyval, &value, &state, &ierror);
    return error_in((int)ierror);
}

/* If it fails, the attribute stays. */
static int delete_attribute(void *object, int keyval, void *attribute, const struct closure *closure)
{
    int code = run_delete_function(object, keyval, attribute, closure);
    if (code == MPI_SUCCESS)
        cell_add_holders(keyval, attribute, -1);
    return code;
}

static struct closure *keyval_closure(enum language language, void *copy, void *discard, void *state)
{
    return closure_share((struct closure){language, {[COPY] = copy, [DISCARD] = discard}, state});
}

int comm_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state)
{
    return MPI_Comm_create_keyval((void *)copy_attribute, (void *)delete_attribute, keyval,
                                  keyval_closure(language, copy, discard, state));
}

int type_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state)
{
    return MPI_Type_create_keyval((void *)copy_attribute, (void *)delete_attribute, keyval,
                                  keyval_closure(language, copy, discard, state));
}

int win_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state)
{
    return MPI_Win_create_keyval((void *)copy_attribute, (void *)delete_attribute, keyval,
                                 keyval_closure(language, copy, discard, state));
}

int old_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state)
{
    return comm_create_keyval(of_mpi_1(language), copy, discard, keyval, state);
}

static void *attribute_to_set(enum language language, int keyval, void *value)
{
    if (language == IN_C)
        return value;
    return cell_hold(keyval, read_integer(language, value));
}

static int after_setting(int code, enum language language, int keyval, void *attribute)
{
    if (code != MPI_SUCCESS && language != IN_C)
        cell_add_holders(keyval, attribute, -1);
    return code;
}

int comm_set_attribute(enum language language, MPI_Comm comm, int keyval, void *value)
{
    void *attribute = attribute_to_set(language, keyval, value);
    return after_setting(MPI_Comm_set_attr(comm, keyval, attribute), language, keyval, attribute);
}

int type_set_attribute(enum language language, MPI_Datatype type, int keyval, void *value)
{
    void *attribute = attribute_to_set(language, keyval, value);
    return after_setting(MPI_Type_set_attr(type, keyval, attribute), language, keyval, attribute);
}

int win_set_attribute(enum language language, MPI_Win win, int keyval, void *value)
{
    void *attribute = attribute_to_set(language, keyval, value);
    return after_setting(MPI_Win_set_attr(win, keyval, attribute), language, keyval, attribute);
}

int old_set_attribute(enum language language, MPI_Comm comm, int keyval, void *value)
{
    void *attribute = attribute_to_set(of_mpi_1(language), keyval, value);
    return after_setting(MPI_Attr_put(comm, keyval, attribute), language, keyval, attribute);
}

/* C gets the address of each of these numbers, and Fortran the number. */
static bool is_predefined_number(int keyval)
{
    return (keyval >= MPI_TAG_UB && keyval <= MPI_UNIVERSE_SIZE) || (keyval > MPI_WIN_BASE && keyval <= MPI_WIN_MODEL);
}

static MPI_Aint own_number(int keyval, const void *attribute)
{
    return keyval == MPI_WIN_SIZE ? *(const MPI_Aint *)attribute : *(const int *)attribute;
}

static MPI_Aint foreign_number(int keyval, const void *attribute)
{
    MPI_Aint own = own_number(keyval, attribute);
    switch (keyval) {
    case MPI_IO:
    case MPI_HOST:
        return rank_out((int)own);
    case MPI_LASTUSEDCODE:
        return error_out((int)own);
    case MPI_WIN_CREATE_FLAVOR:
        return flavor_out((int)own);
    case MPI_WIN_MODEL:
        return model_out((int)own);
    default:
        return own;
    }
}

/* C gets the library's own number, unless the dialect has another for it. */
static int convert_for_c(int code, int keyval, void **attribute, const int *flag)
{
    if (code != MPI_SUCCESS || !*flag)
        return code;
    MPI_Aint foreign = foreign_number(keyval, *attribute);
    if (foreign != own_number(keyval, *attribute))
        *attribute = cell_hold(keyval, foreign);
    return MPI_SUCCESS;
}

/* The library's call, for any kind of object. */
typedef int get_function(void *object, int keyval, void *attribute, int *flag);

static ALWAYS_INLINE int get_for_fortran(get_function *get, enum language language, void *object, int keyval,
                                         void *value, int *flag)
{
    void *attribute;
    int code = get(object, keyval, &attribute, flag);
    if (code != MPI_SUCCESS || !*flag)
        return code;
    if (unlikely(is_predefined_number(keyval)))
        write_integer(language, value, foreign_number(keyval, attribute));
    else
        write_integer(language, value, fortran_value_of(attribute));
    return MPI_SUCCESS;
}

static ALWAYS_INLINE int get_attribute(get_function *get, enum language language, void *object, int keyval, void *value,
                                       int *flag)
{
    if (language != IN_C)
        return get_for_fortran(get, language, object, keyval, value, flag);
    if (keyval == MPI_TAG_UB || !is_predefined_number(keyval))
        return get(object, keyval, value, flag);
    return convert_for_c(get(object, keyval, value, flag), keyval, value, flag);
}

int comm_get_attribute(enum language language, MPI_Comm comm, int keyval, void *value, int *flag)
{
    return get_attribute((void *)MPI_Comm_get_attr, language, comm, keyval, value, flag);
}

int type_get_attribute(enum language language, MPI_Datatype type, int keyval, void *value, int *flag)
{
    return get_attribute((void *)MPI_Type_get_attr, language, type, keyval, value, flag);
}

int win_get_attribute(enum language language, MPI_Win win, int keyval, void *value, int *flag)
{
    return get_attribute((void *)MPI_Win_get_attr, language, win, keyval, value, flag);
}

int old_get_attribute(enum language language, MPI_Comm comm, int keyval, void *value, int *flag)
{
    return get_attribute((void *)MPI_Attr_get, of_mpi_1(language), comm, keyval, value, flag);
}
