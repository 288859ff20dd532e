#include "bindings/fortran.h"

#include "base/table.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t cells_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table cells;

enum { BY_VALUE, BY_ADDRESS, NUMBER_BY_POINTER, POINTER_BY_NUMBER };

static void *look_up(int index, uintptr_t key)
{
    pthread_mutex_lock(&cells_lock);
    void *found = table_get(&cells, (struct table_key){key, (uint64_t)index});
    pthread_mutex_unlock(&cells_lock);
    return found;
}

void *cell_holding(MPI_Aint value)
{
    pthread_mutex_lock(&cells_lock);
    MPI_Aint *cell = table_get(&cells, (struct table_key){(uint64_t)value, BY_VALUE});
    if (!cell) {
        *(cell = allocate(sizeof *cell)) = value;
        table_set(&cells, (struct table_key){(uint64_t)value, BY_VALUE}, cell);
        table_set(&cells, (struct table_key){(uintptr_t)cell, BY_ADDRESS}, cell);
    }
    pthread_mutex_unlock(&cells_lock);
    return cell;
}

MPI_Aint value_of_attribute(void *attribute)
{
    return look_up(BY_ADDRESS, (uintptr_t)attribute) ? *(MPI_Aint *)attribute : (MPI_Aint)attribute;
}

int number_of_pointer(void *pointer)
{
    static uintptr_t latest;
    pthread_mutex_lock(&cells_lock);
    uintptr_t number = (uintptr_t)table_get(&cells, (struct table_key){(uintptr_t)pointer, NUMBER_BY_POINTER});
    if (pointer && !number) {
        table_set(&cells, (struct table_key){(uintptr_t)pointer, NUMBER_BY_POINTER}, (void *)(number = ++latest));
        table_set(&cells, (struct table_key){number, POINTER_BY_NUMBER}, pointer);
    }
    pthread_mutex_unlock(&cells_lock);
    return (int)number;
}

void *pointer_of_number(int number)
{
    return look_up(POINTER_BY_NUMBER, (uintptr_t)number);
}

/* Returns the end of the copy. */
static char *copy_trimmed(char *to, const char *text, size_t length, bool trims_start)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    for (; trims_start && length > 0 && *text == ' '; length--)
        text++;
    to = mempcpy(to, text, length);
    *to = '\0';
    return to + 1;
}

char *text_in(const char *text, size_t length)
{
    char *own = allocate(length + 1);
    copy_trimmed(own, text, length, false);
    return own;
}

char *word_in(const char *text, size_t length)
{
    char *own = allocate(length + 1);
    copy_trimmed(own, text, length, true);
    return own;
}

void text_out(char *text, size_t length, const char *own)
{
    if (*own != UNWRITTEN) {
        memset(text, ' ', length);
        memcpy(text, own, strnlen(own, length));
    }
}

/* A list ends at its first blank word. */
static size_t count_words(const char *words, size_t length, size_t stride)
{
    size_t count = 0;
    for (size_t at = 0; at < length; at++)
        if (words[count * stride + at] != ' ')
            count++, at = SIZE_MAX;
    return count;
}

/* Fills a list that ends in NULL, puts the text behind it, and returns the aligned end of both. */
static char **copy_words(char **list, const char *words, size_t length, size_t stride, size_t count)
{
    char *text = (char *)(list + count + 1);
    for (size_t i = 0; i < count; i++)
        text = copy_trimmed(list[i] = text, words + i * stride, length, true);
    list[count] = NULL;
    return (char **)round_up((uintptr_t)text, sizeof(char *));
}

static size_t list_bytes(size_t count, size_t length)
{
    return (count + 2) * sizeof(char *) + count * (length + 1);
}

void *commands_in(const char *commands, size_t length, int count)
{
    char **list = count > 0 ? allocate(list_bytes((size_t)count, length)) : NULL;
    if (list)
        copy_words(list, commands, length, length, (size_t)count);
    return list;
}

void *words_in(const char *words, size_t length, bool wanted)
{
    return wanted && words != SENTINEL(argv_null) ? commands_in(words, length, (int)count_words(words, length, length))
                                                  : NULL;
}

/* Word j of row i is element (i, j). */
void *word_rows_in(const char *rows, size_t length, int count)
{
    size_t stride = (size_t)count * length, bytes = (size_t)count * sizeof(char **);
    if (count <= 0 || rows == SENTINEL(argvs_null))
        return NULL;
    for (const char *row = rows; row < rows + stride; row += length)
        bytes += list_bytes(count_words(row, length, stride), length);
    char ***lists = allocate(bytes), **end = (char **)(lists + count);
    for (size_t i = 0; i < (size_t)count; i++)
        end = copy_words(lists[i] = end, rows + i * length, length, stride,
                         count_words(rows + i * length, length, stride));
    return lists;
}

/* The predefined callbacks. */
static void copy_none(const int *handle, const int *keyval, const void *state, const void *old, const void *copy,
                      int *flag, int *ierror)
{
    (void)handle, (void)keyval, (void)state, (void)old, (void)copy;
    *flag = *ierror = 0;
}

static void copy_old(const int *handle, const int *keyval, const void *state, const int *old, int *copy, int *flag,
                     int *ierror)
{
    copy_none(handle, keyval, state, old, copy, flag, ierror);
    *copy = *old;
    *flag = true;
}

static void copy_value(const int *handle, const int *keyval, const void *state, const MPI_Aint *old, MPI_Aint *copy,
                       int *flag, int *ierror)
{
    copy_none(handle, keyval, state, old, copy, flag, ierror);
    *copy = *old;
    *flag = true;
}

static void delete_none(const int *handle, const int *keyval, const void *value, const void *state, int *ierror)
{
    (void)handle, (void)keyval, (void)value, (void)state;
    *ierror = 0;
}

static void do_nothing(void)
{
}

#define EXPORT_CALLBACKS(prefix, copy)                                                                                 \
    EXPORT(copy_none, prefix##_null_copy_fn_);                                                                         \
    EXPORT(copy, prefix##_dup_fn_);                                                                                    \
    EXPORT(delete_none, prefix##_null_delete_fn_)
EXPORT_CALLBACKS(mpi, copy_old);
EXPORT_CALLBACKS(mpi_comm, copy_value);
EXPORT_CALLBACKS(mpi_type, copy_value);
EXPORT_CALLBACKS(mpi_win, copy_value);
EXPORT(do_nothing, mpi_f_sync_reg_);

/* Only their addresses count, as the program sees them. */
void mpi_conversion_fn_null_(void)
{
}

void mpi_conversion_fn_null_c_(void)
{
}

static void copy_status(const foreign_status *from, foreign_status *to, int *ierror)
{
    *to = *from;
    if (ierror)
        *ierror = 0;
}

EXPORT(copy_status, mpi_status_f2f08_);
EXPORT(copy_status, mpi_status_f082f_);
