/* The predefined types, complete before any code runs. Fortran's have gfortran's sizes. */
#include "datatype/datatype.h"

#include <limits.h>
#include <wchar.h>

static_assert(sizeof(long) == 8 && sizeof(MPI_Aint) == 8 && sizeof(wchar_t) == 4, "the table is written for LP64");

/* A handle is a pointer and so cannot index an initializer: each row repeats the low byte of its handle. */
#define COMMON(slot, text, bytes)                                                                                      \
    .size = (bytes), .committed = true, .predefined = true, .basic = &predefined_types[slot], .name = {text},          \
    .changes = PTHREAD_MUTEX_INITIALIZER

#define SINGLE(slot, mpi_name, bytes, aligned, external, its_scalar, its_family)                                       \
    [slot] = {COMMON(slot, #mpi_name, bytes),                                                                          \
              .handle = (mpi_name),                                                                                    \
              .extent = (bytes),                                                                                       \
              .true_extent = (bytes),                                                                                  \
              .contiguous = true,                                                                                      \
              .layout = {run_of_##bytes, 1},                                                                           \
              .scalar = SCALAR_##its_scalar,                                                                           \
              .family = FAMILY_##its_family,                                                                           \
              .elements = 1,                                                                                           \
              .external_size = (external),                                                                             \
              .alignment = (aligned)}

#define MEMBER_SIZE(pair, member) sizeof(((pair *)0)->member)

#define PAIR(slot, mpi_name, pair, value_slot, index_slot, external, its_scalar, loops)                                \
    [slot] = {COMMON(slot, #mpi_name, MEMBER_SIZE(pair, value) + MEMBER_SIZE(pair, index)),                            \
              .handle = (mpi_name),                                                                                    \
              .extent = sizeof(pair),                                                                                  \
              .true_extent = offsetof(pair, index) + MEMBER_SIZE(pair, index),                                         \
              .contiguous = sizeof(pair) == MEMBER_SIZE(pair, value) + MEMBER_SIZE(pair, index),                       \
              .layout = {loops, LENGTH_OF(loops)},                                                                     \
              .scalar = SCALAR_##its_scalar,                                                                           \
              .family = FAMILY_PAIR,                                                                                   \
              .elements = 2,                                                                                           \
              .external_size = (external),                                                                             \
              .alignment = alignof(pair),                                                                              \
              .definition = {.repeats = 1,                                                                             \
                             .block_count = 2,                                                                         \
                             .blocks = (struct block[]){{0, 1, &predefined_types[value_slot]},                         \
                                                        {offsetof(pair, index), 1, &predefined_types[index_slot]}}}}

static const struct loop run_of_1[] = {{.count = 1, .bytes = 1}};
static const struct loop run_of_2[] = {{.count = 1, .bytes = 2}};
static const struct loop run_of_4[] = {{.count = 1, .bytes = 4}};
static const struct loop run_of_8[] = {{.count = 1, .bytes = 8}};
static const struct loop run_of_12[] = {{.count = 1, .bytes = 12}};
static const struct loop run_of_16[] = {{.count = 1, .bytes = 16}};
static const struct loop run_of_20[] = {{.count = 1, .bytes = 20}};
static const struct loop run_of_32[] = {{.count = 1, .bytes = 32}};
static const struct loop short_gap_int[] = {
    {.count = 1, .bytes = sizeof(short)},
    {.offset = offsetof(short_int, index), .count = 1, .bytes = sizeof(int), .before = sizeof(short)},
    {.count = 1, .bytes = sizeof(short) + sizeof(int), .inner_count = 2},
};

static_assert(sizeof(long double) == 16 && alignof(long double) == 16, "as on x86-64 and AArch64");

struct datatype predefined_types[PREDEFINED_TYPE_SLOTS] = {
    /* slot, name, size, alignment, size in external32, scalar, family */
    SINGLE(0x01, MPI_AINT, 8, 8, 8, INT64, INTEGER),
    SINGLE(0x02, MPI_COUNT, 8, 8, 8, INT64, INTEGER),
    SINGLE(0x03, MPI_OFFSET, 8, 8, 8, INT64, INTEGER),
    SINGLE(0x07, MPI_PACKED, 1, 1, 1, UINT8, NONE),
    SINGLE(0x08, MPI_SHORT, 2, 2, 2, INT16, INTEGER),
    SINGLE(0x09, MPI_INT, 4, 4, 4, INT32, INTEGER),
    SINGLE(0x0a, MPI_LONG, 8, 8, 4, INT64, INTEGER),
    SINGLE(0x0b, MPI_LONG_LONG_INT, 8, 8, 8, INT64, INTEGER),
    SINGLE(0x0c, MPI_UNSIGNED_SHORT, 2, 2, 2, UINT16, INTEGER),
    SINGLE(0x0d, MPI_UNSIGNED, 4, 4, 4, UINT32, INTEGER),
    SINGLE(0x0e, MPI_UNSIGNED_LONG, 8, 8, 4, UINT64, INTEGER),
    SINGLE(0x0f, MPI_UNSIGNED_LONG_LONG, 8, 8, 8, UINT64, INTEGER),
    SINGLE(0x10, MPI_FLOAT, 4, 4, 4, FLOAT, REAL),
    SINGLE(0x12, MPI_C_COMPLEX, 8, 4, 8, FLOAT_COMPLEX, COMPLEX),
    SINGLE(0x13, MPI_CXX_FLOAT_COMPLEX, 8, 4, 8, FLOAT_COMPLEX, COMPLEX),
    SINGLE(0x14, MPI_DOUBLE, 8, 8, 8, DOUBLE, REAL),
    SINGLE(0x16, MPI_C_DOUBLE_COMPLEX, 16, 8, 16, DOUBLE_COMPLEX, COMPLEX),
    SINGLE(0x17, MPI_CXX_DOUBLE_COMPLEX, 16, 8, 16, DOUBLE_COMPLEX, COMPLEX),
    SINGLE(0x18, MPI_LOGICAL, 4, 4, 4, INT32, LOGICAL),
    SINGLE(0x19, MPI_INTEGER, 4, 4, 4, INT32, INTEGER),
    SINGLE(0x1a, MPI_REAL, 4, 4, 4, FLOAT, REAL),
    SINGLE(0x1b, MPI_COMPLEX, 8, 4, 8, FLOAT_COMPLEX, COMPLEX),
    SINGLE(0x1c, MPI_DOUBLE_PRECISION, 8, 8, 8, DOUBLE, REAL),
    SINGLE(0x1d, MPI_DOUBLE_COMPLEX, 16, 8, 16, DOUBLE_COMPLEX, COMPLEX),
    SINGLE(0x1e, MPI_CHARACTER, 1, 1, 1, INT8, INTEGER),
    SINGLE(0x20, MPI_LONG_DOUBLE, 16, 16, 16, LONG_DOUBLE, REAL),
    SINGLE(0x24, MPI_C_LONG_DOUBLE_COMPLEX, 32, 16, 32, LONG_DOUBLE_COMPLEX, COMPLEX),
    SINGLE(0x25, MPI_CXX_LONG_DOUBLE_COMPLEX, 32, 16, 32, LONG_DOUBLE_COMPLEX, COMPLEX),
    SINGLE(0x38, MPI_C_BOOL, 1, 1, 1, UINT8, LOGICAL),
    SINGLE(0x39, MPI_CXX_BOOL, 1, 1, 1, UINT8, LOGICAL),
    SINGLE(0x3c, MPI_WCHAR, 4, 4, 2, UINT32, NONE),
    SINGLE(0x40, MPI_INT8_T, 1, 1, 1, INT8, INTEGER),
    SINGLE(0x41, MPI_UINT8_T, 1, 1, 1, UINT8, INTEGER),
#if CHAR_MIN < 0
    SINGLE(0x43, MPI_CHAR, 1, 1, 1, INT8, INTEGER),
#else
    SINGLE(0x43, MPI_CHAR, 1, 1, 1, UINT8, INTEGER),
#endif
    SINGLE(0x44, MPI_SIGNED_CHAR, 1, 1, 1, INT8, INTEGER),
    SINGLE(0x45, MPI_UNSIGNED_CHAR, 1, 1, 1, UINT8, INTEGER),
    SINGLE(0x47, MPI_BYTE, 1, 1, 1, UINT8, BYTE),
    SINGLE(0x48, MPI_INT16_T, 2, 2, 2, INT16, INTEGER),
    SINGLE(0x49, MPI_UINT16_T, 2, 2, 2, UINT16, INTEGER),
    SINGLE(0x50, MPI_INT32_T, 4, 4, 4, INT32, INTEGER),
    SINGLE(0x51, MPI_UINT32_T, 4, 4, 4, UINT32, INTEGER),
    SINGLE(0x58, MPI_INT64_T, 8, 8, 8, INT64, INTEGER),
    SINGLE(0x59, MPI_UINT64_T, 8, 8, 8, UINT64, INTEGER),
    SINGLE(0xc0, MPI_LOGICAL1, 1, 1, 1, INT8, LOGICAL),
    SINGLE(0xc1, MPI_INTEGER1, 1, 1, 1, INT8, INTEGER),
    SINGLE(0xc8, MPI_LOGICAL2, 2, 2, 2, INT16, LOGICAL),
    SINGLE(0xc9, MPI_INTEGER2, 2, 2, 2, INT16, INTEGER),
    SINGLE(0xca, MPI_REAL2, 2, 2, 2, HALF, REAL),
    SINGLE(0xd0, MPI_LOGICAL4, 4, 4, 4, INT32, LOGICAL),
    SINGLE(0xd1, MPI_INTEGER4, 4, 4, 4, INT32, INTEGER),
    SINGLE(0xd2, MPI_REAL4, 4, 4, 4, FLOAT, REAL),
    SINGLE(0xd3, MPI_COMPLEX4, 4, 2, 4, HALF_COMPLEX, COMPLEX),
    SINGLE(0xd8, MPI_LOGICAL8, 8, 8, 8, INT64, LOGICAL),
    SINGLE(0xd9, MPI_INTEGER8, 8, 8, 8, INT64, INTEGER),
    SINGLE(0xda, MPI_REAL8, 8, 8, 8, DOUBLE, REAL),
    SINGLE(0xdb, MPI_COMPLEX8, 8, 4, 8, FLOAT_COMPLEX, COMPLEX),
    SINGLE(0xe0, MPI_LOGICAL16, 16, 16, 16, INT128, LOGICAL),
    SINGLE(0xe1, MPI_INTEGER16, 16, 16, 16, INT128, INTEGER),
    SINGLE(0xe2, MPI_REAL16, 16, 16, 16, QUAD, REAL),
    SINGLE(0xe3, MPI_COMPLEX16, 16, 8, 16, DOUBLE_COMPLEX, COMPLEX),
    SINGLE(0xeb, MPI_COMPLEX32, 32, 16, 32, QUAD_COMPLEX, COMPLEX),
    SINGLE(0xf8, MPIX_C_FLOAT16, 2, 2, 2, HALF, REAL),
    SINGLE(0xf9, MPIX_BFLOAT16, 2, 2, 2, UINT16, NONE),

    /* slot, name, C type, slots of the value and the index, size in external32, scalar, layout */
    PAIR(0x28, MPI_FLOAT_INT, float_int, 0x10, 0x09, 8, FLOAT_INT, run_of_8),
    PAIR(0x29, MPI_DOUBLE_INT, double_int, 0x14, 0x09, 12, DOUBLE_INT, run_of_12),
    PAIR(0x2a, MPI_LONG_INT, long_int, 0x0a, 0x09, 8, LONG_INT, run_of_12),
    PAIR(0x2b, MPI_2INT, int_int, 0x09, 0x09, 8, INT_INT, run_of_8),
    PAIR(0x2c, MPI_SHORT_INT, short_int, 0x08, 0x09, 6, SHORT_INT, short_gap_int),
    PAIR(0x2d, MPI_LONG_DOUBLE_INT, long_double_int, 0x20, 0x09, 20, LONG_DOUBLE_INT, run_of_20),
    PAIR(0x30, MPI_2REAL, float_float, 0x1a, 0x1a, 8, FLOAT_FLOAT, run_of_8),
    PAIR(0x31, MPI_2DOUBLE_PRECISION, double_double, 0x1c, 0x1c, 16, DOUBLE_DOUBLE, run_of_16),
    PAIR(0x32, MPI_2INTEGER, int_int, 0x19, 0x19, 8, INT_INT, run_of_8),
    PAIR(0xfa, PAIR_OF_INTEGER8, long_long, 0xd9, 0xd9, 16, LONG_LONG, run_of_16),
};
