/* The conversions that Fortran needs in either dialect. */
#pragma once

#include "bindings/dialect.h"

enum { LONGEST_TEXT = MPI_MAX_LIBRARY_VERSION_STRING, UNWRITTEN = '\1' };

CONVERSION(fortran_buffer, void *, void *,
           value == SENTINEL(bottom)             ? MPI_BOTTOM
           : value == SENTINEL(in_place)         ? MPI_IN_PLACE
           : value == SENTINEL(buffer_automatic) ? MPI_BUFFER_AUTOMATIC
                                                 : value,
           value == MPI_BUFFER_AUTOMATIC ? SENTINEL(buffer_automatic) : value)
CONVERSION(index, int, int, value - 1, value == MPI_UNDEFINED ? value : value + 1)
CONVERSION(length, int, int, value > 0 ? (value < LONGEST_TEXT ? value + 1 : LONGEST_TEXT) : value, value - 1)
CONVERSION(old_aint, MPI_Aint, int, value, (int)value)
CONVERSION(state, void *, MPI_Aint, (void *)value, (MPI_Aint)value)
CONVERSION(old_state, void *, int, (void *)(intptr_t)value, (int)(intptr_t)value)

/* C must see an attribute that Fortran has set as a pointer to its value, and Fortran any other as an address. So each
 * value gets a cell, for good. */
void *cell_holding(MPI_Aint value);
MPI_Aint value_of_attribute(void *attribute);
CONVERSION(attribute, void *, MPI_Aint, cell_holding(value), value_of_attribute(value))
CONVERSION(old_attribute, void *, int, cell_holding(value), (int)value_of_attribute(value))

/* Weft's own handles have no numbers in C. */
int number_of_pointer(void *pointer);
void *pointer_of_number(int number);
CONVERSION(Endpoint, MPIX_Endpoint, int, pointer_of_number(value), number_of_pointer(value))
CONVERSION(Schedule, MPIX_Schedule, int, pointer_of_number(value), number_of_pointer(value))

/* MPICH's C constants point to Fortran's, so these two serve both. */
static inline int *weights_in(void *weights)
{
    return weights == SENTINEL(unweighted)      ? MPI_UNWEIGHTED
           : weights == SENTINEL(weights_empty) ? MPI_WEIGHTS_EMPTY
                                                : weights;
}

static inline int *errcodes_in(void *codes)
{
    return codes == SENTINEL(errcodes_ignore) ? MPI_ERRCODES_IGNORE : codes;
}

static inline void free_pointed_to(void *pointer)
{
    free(*(void **)pointer);
}

#define FREED __attribute__((cleanup(free_pointed_to)))

/* Each gives one allocation. A list is read only if it is `wanted`, or has a `count`, since only the root's is valid.
 */
char *text_in(const char *text, size_t length);
char *word_in(const char *text, size_t length);
void *words_in(const char *words, size_t length, bool wanted);
void *commands_in(const char *commands, size_t length, int count);
void *word_rows_in(const char *rows, size_t length, int count);

/* Pads with spaces, unless the call has left `own` UNWRITTEN. */
void text_out(char *text, size_t length, const char *own);

EXPORTED void mpi_conversion_fn_null_(void);
EXPORTED void mpi_conversion_fn_null_c_(void);
