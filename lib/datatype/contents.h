/* A constructor's arguments, kept for MPI_Type_get_contents. The standard lists them in the order of the call, each in
 * the array for its C type, so one rule serves every constructor in both its forms. */
#pragma once

#include "datatype/datatype.h"
#include "datatype/numbers.h"

/* Starts the record of a type that a call has made, and makes the caller's reference the user's handle. */
void contents_begin(struct datatype *type, int combiner, size_t type_count, const MPI_Datatype types[]);
void contents_add(struct datatype *type, struct numbers numbers, MPI_Count length);

/* Whether the standard counts a type of the user's as predefined, as it does the Fortran kinds too. */
bool datatype_is_permanent(const struct datatype *type);

/* Gives the user one more handle of a type, to be freed like any other. */
MPI_Datatype datatype_hand_out(struct datatype *type);

/* Takes one back. With the last, it deletes the attributes; operations and other types keep the rest alive. */
int datatype_take_back(struct datatype *type);
