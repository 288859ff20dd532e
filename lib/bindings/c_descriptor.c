#include "bindings/c_descriptor.h"

#include <stdlib.h>

/* The two descriptors number the other classes of type alike. */
enum { C_CHARACTER = 5, C_DERIVED = 6, OWN_DERIVED = 5, OWN_CHARACTER = 6, C_CLASS_MASK = 0xff };

static signed char own_type(short c_type)
{
    int type_class = c_type & C_CLASS_MASK;
    if (type_class == C_CHARACTER)
        return OWN_CHARACTER;
    if (type_class == C_DERIVED)
        return OWN_DERIVED;
    return (signed char)type_class;
}

static ptrdiff_t greatest_common_divisor(ptrdiff_t a, ptrdiff_t b)
{
    while (b != 0) {
        ptrdiff_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A unit of which all strides are multiples: an element if that will do, or else what it is a component of. */
static ptrdiff_t span_of(const struct c_descriptor *given)
{
    ptrdiff_t element_bytes = (ptrdiff_t)max_size(given->element_bytes, 1), common = 0;
    for (int i = 0; i < given->rank; i++)
        common = greatest_common_divisor(labs(given->dimensions[i].stride_bytes), common);
    return common % element_bytes == 0 ? element_bytes : common;
}

void descriptor_fill(struct descriptor *array, const struct c_descriptor *given)
{
    array->base = given->base;
    array->offset = 0;
    array->element_bytes = given->element_bytes;
    array->version = 0;
    array->rank = given->rank;
    array->type = own_type(given->type);
    array->attribute = 0;
    array->span = span_of(given);
    for (int i = 0; i < given->rank; i++) {
        ptrdiff_t stride = given->dimensions[i].stride_bytes / array->span;
        array->dimensions[i] = (struct dimension){.stride = stride, .lower = 1, .upper = given->dimensions[i].extent};
        array->offset -= (size_t)stride;
    }
}
