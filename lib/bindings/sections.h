/* Array sections with gaps, as mpi_f08 passes them. Where a buffer has a count and a datatype of its own, a derived
 * type describes the section in place. Any other is staged: the call works on a contiguous copy. */
#pragma once

#include "bindings/dialect.h"

enum { MOST_DIMENSIONS = 15, MOST_SECTIONS = 3 };

/* gfortran's, since its version 8. */
struct descriptor {
    char *base;
    size_t offset, element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span; /* the bytes that a stride of 1 stands for */
    struct dimension {
        ptrdiff_t stride, lower, upper;
    } dimensions[MOST_DIMENSIONS];
};

enum lifetime { UNTIL_RETURN, UNTIL_COMPLETE, UNTIL_WHO_KNOWS };

/* Those of one call. */
struct sections {
    int count;
    int error; /* already raised */
    enum lifetime lifetime;
    struct section {
        MPI_Datatype type;    /* what the call takes, or the whole section if it is staged */
        void *base, *staging; /* the second may be NULL */
        MPI_Count bytes;
        bool is_written;
    } list[MOST_SECTIONS];
};

static inline void sections_begin(struct sections *sections, enum lifetime lifetime)
{
    sections->count = sections->error = 0;
    sections->lifetime = lifetime;
}

bool dimensions_have_gaps(const struct descriptor *array);

static inline bool has_gaps(const struct descriptor *array)
{
    return array->rank > 0 && dimensions_have_gaps(array);
}

/* True if *type now describes the first `count` items, as one. Otherwise it may have changed *base. */
bool section_retype(struct sections *sections, const struct descriptor *array, bool is_written, MPI_Count count,
                    MPI_Datatype *type, void **base);
void *section_stage(struct sections *sections, const struct descriptor *array, bool is_written);

/* After the call, whose result is `code`. It may put another request in place of the call's. */
int sections_end(struct sections *sections, int code, MPI_Request *request);
