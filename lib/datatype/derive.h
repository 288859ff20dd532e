/* The step that all constructors share: from a definition to a type with its size and bounds. */
#pragma once

#include "datatype/datatype.h"

/* Lower and upper bound markers, which replace any that the parts have. */
struct bounds {
    MPI_Count lb;
    MPI_Count extent;
};

/* Copies the blocks, which may be empty but have no negative length. `bounds` may be NULL. The caller releases the
 * result. Refuses a type that overflows or nests too deep. */
int datatype_derive(struct definition definition, const struct bounds *bounds, struct datatype **made);

/* The same, for one block that is not repeated. */
int datatype_derive_block(struct block block, const struct bounds *bounds, struct datatype **made);

/* Turns `elements` of `type` into bytes. `role` names the argument if they overflow. */
int datatype_scale(const struct datatype *type, MPI_Count elements, const char *role, MPI_Count *bytes);
