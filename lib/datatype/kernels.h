/* The loops that apply the predefined operations. */
#pragma once

#include "datatype/scalar.h"

#include <stddef.h>

enum operation {
    OPERATION_SUM,
    OPERATION_PROD,
    OPERATION_MIN,
    OPERATION_MAX,
    OPERATION_BAND,
    OPERATION_BOR,
    OPERATION_BXOR,
    OPERATION_LAND,
    OPERATION_LOR,
    OPERATION_LXOR,
    OPERATION_MINLOC,
    OPERATION_MAXLOC,
    OPERATION_REPLACE,
    OPERATION_NO_OP,
    OPERATION_COUNT
};

/* result = left op right for `count` elements. `result` may be the same as either operand. None need be aligned. */
typedef void op_kernel(const void *left, const void *right, void *result, size_t count);

/* The fastest that this processor runs, or NULL if there is none. All give the same bits. */
op_kernel *kernel_for(enum operation operation, enum scalar scalar);
