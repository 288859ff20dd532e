/* Digests of the sequence of basic types in a message, with which WEFT_CHECK compares a sender's and a receiver's. */
#pragma once

#include "datatype/datatype.h"

/* Of the first `bytes` of any number of elements. Gives 0, which matches anything, for MPI_BYTE and MPI_PACKED. */
uint32_t type_signature(const struct datatype *type, size_t bytes);

static inline const char *type_signature_name(const struct datatype *type)
{
    return type->basic ? type->basic->name : "a mixture of types";
}
