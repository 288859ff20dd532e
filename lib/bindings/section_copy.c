#include "bindings/section_copy.h"

#include "base/memory.h"

#include <string.h>

struct section_copy {
    struct descriptor array;
    enum copy_use use;
    size_t bytes;
    alignas(max_align_t) char data[]; /* unless it is only read, followed by the same as it was at first */
};

/* The elements along the first dimension. */
struct row {
    char *section, *data;
    ptrdiff_t count, stride;
};

typedef void row_function(const struct section_copy *copy, struct row row);

/* Calls it for each row of a slice with that many dimensions. Returns the end of the slice's data. */
static char *for_each_row(const struct section_copy *copy, int dimensions, char *slice, char *data,
                          row_function *function)
{
    ptrdiff_t count = extent_of(&copy->array, dimensions - 1), stride = stride_of(&copy->array, dimensions - 1);
    if (dimensions == 1) {
        function(copy, (struct row){slice, data, count, stride});
        return data + (size_t)count * copy->array.element_bytes;
    }
    for (ptrdiff_t i = 0; i < count; i++)
        data = for_each_row(copy, dimensions - 1, slice + i * stride, data, function);
    return data;
}

/* These two are inlined for the usual sizes, at which an element is one load. */
static ALWAYS_INLINE void gather_elements(struct row row, size_t size)
{
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < row.count; i++)
        memcpy(row.data + (size_t)i * size, row.section + i * row.stride, size);
}

static ALWAYS_INLINE void scatter_changed_elements(struct row row, const char *at_first, size_t size)
{
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < row.count; i++) {
        size_t offset = (size_t)i * size;
        if (memcmp(row.data + offset, at_first + offset, size) != 0)
            memcpy(row.section + i * row.stride, row.data + offset, size);
    }
}

static void gather_row(const struct section_copy *copy, struct row row)
{
    size_t size = copy->array.element_bytes;
    if (row.stride == (ptrdiff_t)size)
        memcpy(row.data, row.section, (size_t)row.count * size);
    else if (size == 4)
        gather_elements(row, 4);
    else if (size == 8)
        gather_elements(row, 8);
    else if (size == 16)
        gather_elements(row, 16);
    else
        gather_elements(row, size);
}

static void scatter_elements_of_row(const struct section_copy *copy, struct row row)
{
    size_t size = copy->array.element_bytes;
    const char *at_first = row.data + copy->bytes;
    if (size == 4)
        scatter_changed_elements(row, at_first, 4);
    else if (size == 8)
        scatter_changed_elements(row, at_first, 8);
    else if (size == 16)
        scatter_changed_elements(row, at_first, 16);
    else
        scatter_changed_elements(row, at_first, size);
}

static void scatter_bytes_of_row(const struct section_copy *copy, struct row row)
{
    size_t size = copy->array.element_bytes;
    for (ptrdiff_t i = 0; i < row.count; i++) {
        struct row bytes = {row.section + i * row.stride, row.data + (size_t)i * size, (ptrdiff_t)size, 1};
        scatter_changed_elements(bytes, bytes.data + copy->bytes, 1);
    }
}

struct section_copy *section_copy_open(const struct descriptor *array, enum copy_use use)
{
    size_t bytes = count_bytes(array);
    struct section_copy *copy = allocate(sizeof *copy + (use == COPY_IS_READ ? bytes : 2 * bytes));
    memcpy(&copy->array, array,
           offsetof(struct descriptor, dimensions) + (size_t)array->rank * sizeof(struct dimension));
    copy->use = use;
    copy->bytes = bytes;
    for_each_row(copy, array->rank, array->base, copy->data, gather_row);
    if (use != COPY_IS_READ)
        memcpy(copy->data + bytes, copy->data, bytes);
    return copy;
}

void *section_copy_data(struct section_copy *copy)
{
    return copy->data;
}

void section_copy_close(struct section_copy *copy)
{
    if (copy->use == COPY_GETS_ELEMENTS)
        for_each_row(copy, copy->array.rank, copy->array.base, copy->data, scatter_elements_of_row);
    else if (copy->use == COPY_GETS_BYTES)
        for_each_row(copy, copy->array.rank, copy->array.base, copy->data, scatter_bytes_of_row);
    free(copy);
}
