/* Every predefined type, with the C type that holds it and the operations that it allows. */
#pragma once

#include <mpi.h>

#include <float.h>
#include <stdbool.h>
#include <wchar.h>

#if LDBL_MANT_DIG == 113
typedef long double real16;
#else
typedef __float128 real16;
#endif

/* Each list applies X(handle, C type) to its members. */
#define INTEGER_TYPES(X)                                                                                               \
    X(MPI_AINT, MPI_Aint)                                                                                              \
    X(MPI_COUNT, MPI_Count)                                                                                            \
    X(MPI_OFFSET, MPI_Offset)                                                                                          \
    X(MPI_SHORT, short)                                                                                                \
    X(MPI_INT, int)                                                                                                    \
    X(MPI_LONG, long)                                                                                                  \
    X(MPI_LONG_LONG_INT, long long)                                                                                    \
    X(MPI_UNSIGNED_SHORT, unsigned short)                                                                              \
    X(MPI_UNSIGNED, unsigned)                                                                                          \
    X(MPI_UNSIGNED_LONG, unsigned long)                                                                                \
    X(MPI_UNSIGNED_LONG_LONG, unsigned long long)                                                                      \
    X(MPI_CHAR, char)                                                                                                  \
    X(MPI_SIGNED_CHAR, signed char)                                                                                    \
    X(MPI_UNSIGNED_CHAR, unsigned char)                                                                                \
    X(MPI_INT8_T, int8_t)                                                                                              \
    X(MPI_UINT8_T, uint8_t)                                                                                            \
    X(MPI_INT16_T, int16_t)                                                                                            \
    X(MPI_UINT16_T, uint16_t)                                                                                          \
    X(MPI_INT32_T, int32_t)                                                                                            \
    X(MPI_UINT32_T, uint32_t)                                                                                          \
    X(MPI_INT64_T, int64_t)                                                                                            \
    X(MPI_UINT64_T, uint64_t)                                                                                          \
    X(MPI_CHARACTER, int8_t)                                                                                           \
    X(MPI_INTEGER, int32_t)                                                                                            \
    X(MPI_INTEGER1, int8_t)                                                                                            \
    X(MPI_INTEGER2, int16_t)                                                                                           \
    X(MPI_INTEGER4, int32_t)                                                                                           \
    X(MPI_INTEGER8, int64_t)                                                                                           \
    X(MPI_INTEGER16, __int128)

#define LOGICAL_TYPES(X)                                                                                               \
    X(MPI_C_BOOL, bool)                                                                                                \
    X(MPI_CXX_BOOL, bool)                                                                                              \
    X(MPI_LOGICAL, int32_t)                                                                                            \
    X(MPI_LOGICAL1, int8_t)                                                                                            \
    X(MPI_LOGICAL2, int16_t)                                                                                           \
    X(MPI_LOGICAL4, int32_t)                                                                                           \
    X(MPI_LOGICAL8, int64_t)                                                                                           \
    X(MPI_LOGICAL16, __int128)

#define REAL_TYPES(X)                                                                                                  \
    X(MPI_FLOAT, float)                                                                                                \
    X(MPI_DOUBLE, double)                                                                                              \
    X(MPI_LONG_DOUBLE, long double)                                                                                    \
    X(MPI_REAL, float)                                                                                                 \
    X(MPI_DOUBLE_PRECISION, double)                                                                                    \
    X(MPI_REAL4, float)                                                                                                \
    X(MPI_REAL8, double)                                                                                               \
    X(MPI_REAL16, real16)

/* The C type is that of one of the two parts. */
#define COMPLEX_TYPES(X)                                                                                               \
    X(MPI_C_COMPLEX, float)                                                                                            \
    X(MPI_CXX_FLOAT_COMPLEX, float)                                                                                    \
    X(MPI_C_DOUBLE_COMPLEX, double)                                                                                    \
    X(MPI_CXX_DOUBLE_COMPLEX, double)                                                                                  \
    X(MPI_C_LONG_DOUBLE_COMPLEX, long double)                                                                          \
    X(MPI_CXX_LONG_DOUBLE_COMPLEX, long double)                                                                        \
    X(MPI_COMPLEX, float)                                                                                              \
    X(MPI_DOUBLE_COMPLEX, double)                                                                                      \
    X(MPI_COMPLEX8, float)                                                                                             \
    X(MPI_COMPLEX16, double)                                                                                           \
    X(MPI_COMPLEX32, real16)

/* X(handle, value's C type, index's C type, value's handle, index's handle) */
#define PAIR_TYPES(X)                                                                                                  \
    X(MPI_FLOAT_INT, float, int, MPI_FLOAT, MPI_INT)                                                                   \
    X(MPI_DOUBLE_INT, double, int, MPI_DOUBLE, MPI_INT)                                                                \
    X(MPI_LONG_INT, long, int, MPI_LONG, MPI_INT)                                                                      \
    X(MPI_2INT, int, int, MPI_INT, MPI_INT)                                                                            \
    X(MPI_SHORT_INT, short, int, MPI_SHORT, MPI_INT)                                                                   \
    X(MPI_LONG_DOUBLE_INT, long double, int, MPI_LONG_DOUBLE, MPI_INT)                                                 \
    X(MPI_2REAL, float, float, MPI_REAL, MPI_REAL)                                                                     \
    X(MPI_2DOUBLE_PRECISION, double, double, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION)                               \
    X(MPI_2INTEGER, int, int, MPI_INTEGER, MPI_INTEGER)
