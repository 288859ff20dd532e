/* What a predefined type holds. Types with different names often share a representation. */
#pragma once

#include <float.h>

enum scalar {
    SCALAR_INT8,
    SCALAR_INT16,
    SCALAR_INT32,
    SCALAR_INT64,
    SCALAR_INT128,
    SCALAR_UINT8,
    SCALAR_UINT16,
    SCALAR_UINT32,
    SCALAR_UINT64,
    SCALAR_HALF,
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
    SCALAR_LONG_DOUBLE,
    SCALAR_QUAD,
    SCALAR_HALF_COMPLEX,
    SCALAR_FLOAT_COMPLEX,
    SCALAR_DOUBLE_COMPLEX,
    SCALAR_LONG_DOUBLE_COMPLEX,
    SCALAR_QUAD_COMPLEX,
    SCALAR_SHORT_INT,
    SCALAR_INT_INT,
    SCALAR_LONG_INT,
    SCALAR_LONG_LONG,
    SCALAR_FLOAT_INT,
    SCALAR_DOUBLE_INT,
    SCALAR_LONG_DOUBLE_INT,
    SCALAR_FLOAT_FLOAT,
    SCALAR_DOUBLE_DOUBLE,
    SCALAR_COUNT
};

/* The groups by which the standard says which operations a type allows. */
enum family { FAMILY_NONE, FAMILY_INTEGER, FAMILY_REAL, FAMILY_COMPLEX, FAMILY_LOGICAL, FAMILY_BYTE, FAMILY_PAIR };

/* IEEE 754 binary128: Fortran's REAL*16, and long double in external32. */
#if LDBL_MANT_DIG == 113
typedef long double quad;
#else
typedef __float128 quad;
#endif

#define PAIR_OF(value_type, index_type)                                                                                \
    struct {                                                                                                           \
        value_type value;                                                                                              \
        index_type index;                                                                                              \
    }

typedef PAIR_OF(short, int) short_int;
typedef PAIR_OF(int, int) int_int;
typedef PAIR_OF(long, int) long_int;
typedef PAIR_OF(long, long) long_long;
typedef PAIR_OF(float, int) float_int;
typedef PAIR_OF(double, int) double_int;
typedef PAIR_OF(long double, int) long_double_int;
typedef PAIR_OF(float, float) float_float;
typedef PAIR_OF(double, double) double_double;
