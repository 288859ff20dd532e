/* A dialect is what callers mean by their integers and addresses: the standard ABI's values, or another library's. Each
 * library of this folder is compiled for one, whose header WEFT_DIALECT names. That header gives:
 *
 *     fortran_integer          the type of Fortran's default INTEGER and LOGICAL
 *     KIND_in(), KIND_out()    from the caller's value to Weft's and back, for each handle and enumeration of
 *                              tools/bindings/kinds.py
 *     handle_out()             Fortran's number for a handle of any kind
 *     c_handle_out()           the same in C, in an integer that is wide enough for all kinds
 *     foreign_status           with status_in() and status_out(), and the functions of an argument (arguments.h)
 *     IS_SENTINEL()            whether Fortran means MPI_BOTTOM or its like by an address
 *     F08_SENTINEL(name)       that address in mpi_f08
 *     split_by_type()          MPI_Comm_split_type, with the dialect's own types
 *     SHARES_REQUEST_STATE     whether Fortran's callbacks get the very variable that MPI_Grequest_start got
 *
 * One that serves C also gives c_buffer_in(), c_buffer_out(), c_weights_in() and what stand_in.h asks for.
 * tools/bindings/dialects.py says what is generated. */
#pragma once

#include "base/abi.h"
#include "bindings/export.h"
#include "bindings/scratch.h"

#include <limits.h>

/* What a result holds until the call has set it. */
#define UNSET ((intptr_t)INT_MIN)

/* MPI_LB and MPI_UB, which older programs give in a struct's types. */
#define MARKER_LB ((MPI_Datatype)0x2fe)
#define MARKER_UB ((MPI_Datatype)0x2ff)

enum language {
    IN_C,
    IN_FORTRAN,
    IN_OLD_FORTRAN, /* the calls of MPI 1, whose attributes are plain integers */
};

/* For a dialect whose handles of all kinds share one range of numbers, which its handle_in() knows. */
#define DEFINE_NUMBERED_HANDLE(kind)                                                                                   \
    static inline MPI_##kind kind##_in(int number)                                                                     \
    {                                                                                                                  \
        return handle_in(number);                                                                                      \
    }                                                                                                                  \
    static inline int kind##_out(MPI_##kind handle)                                                                    \
    {                                                                                                                  \
        return handle_out(handle);                                                                                     \
    }

/* The enumerations whose values are a plain list. */
/* clang-format off */
#define FOR_EACH_ENUMERATION(X) \
    X(bind) X(combiner) X(comparison) X(darg) X(distribution) X(flavor) X(lock) X(model) X(order) X(ordering) \
    X(safety) X(scope) X(split) X(threads) X(topology) X(typeclass) X(variable_class) X(verbosity) X(whence)
/* clang-format on */

#include WEFT_DIALECT
