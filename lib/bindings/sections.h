/* Array sections with gaps, as mpi_f08 passes them. Where a buffer has a count and a datatype of its own, a derived
 * type describes the section in place. With any other, the call works on a copy.
 *
 * A wrapper calls sections_begin(), a section_ function for each buffer, sections_check(), MPI, and sections_end().
 * For a contiguous array each of these is a comparison or two. */
#pragma once

#include "bindings/descriptor.h"
#include "bindings/fortran.h"
#include "bindings/refusal.h"

enum { MOST_SECTIONS = 3 };

enum buffer_use { IS_READ, IS_WRITTEN };

/* How long a call may use its buffers. */
enum lifetime {
    UNTIL_RETURN,
    UNTIL_COMPLETE, /* its request */
    UNTIL_LATER,    /* something that the bindings do not see */
};

enum refusal { NOT_REFUSED, REACHES_PAST_THE_END, CANNOT_BE_COPIED, MUST_BE_CONTIGUOUS };

/* Those of one call that have gaps. */
struct sections {
    int count;
    enum lifetime lifetime;
    struct section {
        MPI_Datatype type;         /* MPI_DATATYPE_NULL unless it is described */
        struct section_copy *copy; /* NULL unless it is copied */
        enum refusal refusal;
        double wanted_bytes, bytes; /* of one that is refused for its size */
    } list[MOST_SECTIONS];
};

/* What the call gets. */
struct data {
    void *base;
    MPI_Count count;
    MPI_Datatype type;
};

struct data gapped_data(struct sections *sections, const struct descriptor *array, enum buffer_use use, MPI_Count count,
                        MPI_Datatype type);
void *gapped_blocks(struct sections *sections, const struct descriptor *array, enum buffer_use use, MPI_Datatype type);
void gapped_memory(struct sections *sections);
int gapped_check(struct sections *sections, const char *call, struct owner owner);
int gapped_end(struct sections *sections, int code, MPI_Request *request, struct owner owner);

static ALWAYS_INLINE void sections_begin(struct sections *sections, enum lifetime lifetime)
{
    sections->count = 0;
    sections->lifetime = lifetime;
}

/* For a buffer of which only the address counts. */
static ALWAYS_INLINE void *section_address(const struct descriptor *array)
{
    return fortran_buffer_in(array->base);
}

/* For one that is `count` items of `type`. */
static ALWAYS_INLINE struct data section_data(struct sections *sections, const struct descriptor *array,
                                              enum buffer_use use, MPI_Count count, MPI_Datatype type)
{
    if (unlikely(has_gaps(array)))
        return gapped_data(sections, array, use, count, type);
    return (struct data){section_address(array), count, type};
}

/* For any other data. `type` is that of all its items, or MPI_DATATYPE_NULL if there is no one such. */
static ALWAYS_INLINE void *section_blocks(struct sections *sections, const struct descriptor *array,
                                          enum buffer_use use, MPI_Datatype type)
{
    if (unlikely(has_gaps(array)))
        return gapped_blocks(sections, array, use, type);
    return section_address(array);
}

/* For memory that the program hands over, as to a window. */
static inline void *section_memory(struct sections *sections, const struct descriptor *array)
{
    if (has_gaps(array))
        gapped_memory(sections);
    return fortran_memory_in(array->base);
}

/* If a section is refused, it raises the error and releases them all. */
static ALWAYS_INLINE int sections_check(struct sections *sections, const char *call, struct owner owner)
{
    return unlikely(sections->count > 0) ? gapped_check(sections, call, owner) : MPI_SUCCESS;
}

/* After the call, whose result is `code`. It may put another request in place of the call's. */
static ALWAYS_INLINE int sections_end(struct sections *sections, int code, MPI_Request *request, struct owner owner)
{
    return unlikely(sections->count > 0) ? gapped_end(sections, code, request, owner) : code;
}
