/* Each kernel is a plain loop that the compiler vectorises. On x86-64 those that gain from it are compiled twice, for
 * any processor and for AVX2; on AArch64 every processor has NEON.
 *
 * Signed integers add, multiply and combine as unsigned ones, which gives the same bits and cannot overflow. */
#include "datatype/kernels.h"

#include <stdint.h>
#include <string.h>

/* The result is an operand or apart from it, so no turn of a loop depends on another. */
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed"
#define INDEPENDENT_TURNS _Pragma("clang loop vectorize(assume_safety)")
#else
#pragma GCC optimize("tree-vectorize", "vect-cost-model=dynamic") /* at -O2 too, which distributions build with */
#define INDEPENDENT_TURNS _Pragma("GCC ivdep")
#endif

#define TARGET_portable
#define TARGET_avx2 __attribute__((target("avx2")))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names */

#define OPERANDS(type)                                                                                                 \
    typedef type __attribute__((aligned(1), may_alias)) element;                                                       \
    const element *lefts = left, *rights = right;                                                                      \
    element *results = result

#define KERNEL(set, name, type, expression)                                                                            \
    TARGET_##set static void set##_##name##_##type(const void *left, const void *right, void *result, size_t count)    \
    {                                                                                                                  \
        OPERANDS(type);                                                                                                \
        INDEPENDENT_TURNS                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                                           \
            type a = lefts[i], b = rights[i];                                                                          \
            results[i] = (type)(expression);                                                                           \
        }                                                                                                              \
    }

#define ORDER_KERNELS(set, type)                                                                                       \
    KERNEL(set, min, type, a < b ? a : b)                                                                              \
    KERNEL(set, max, type, a > b ? a : b)

/* Multiplying by 1U keeps narrow operands from being promoted to a signed int. */
#define INTEGER_KERNELS(set, signed_type, type)                                                                        \
    ORDER_KERNELS(set, signed_type)                                                                                    \
    KERNEL(set, sum, type, a + b)                                                                                      \
    KERNEL(set, prod, type, 1U * a * b)                                                                                \
    KERNEL(set, band, type, (a & b))                                                                                   \
    KERNEL(set, bor, type, a | b)                                                                                      \
    KERNEL(set, bxor, type, a ^ b)                                                                                     \
    KERNEL(set, land, type, (a != 0) & (b != 0))                                                                       \
    KERNEL(set, lor, type, (a | b) != 0)                                                                               \
    KERNEL(set, lxor, type, (type)(a != 0) ^ (type)(b != 0))

#define SIGNED_AND_UNSIGNED_KERNELS(set, bits)                                                                         \
    INTEGER_KERNELS(set, int##bits##_t, uint##bits##_t)                                                                \
    ORDER_KERNELS(set, uint##bits##_t)

#define FLOATING_KERNELS(set, type)                                                                                    \
    ORDER_KERNELS(set, type)                                                                                           \
    KERNEL(set, sum, type, a + b)                                                                                      \
    KERNEL(set, prod, type, (a * b))                                                                                   \
    static void set##_complex_sum_##type(const void *left, const void *right, void *result, size_t count)              \
    {                                                                                                                  \
        set##_sum_##type(left, right, result, 2 * count);                                                              \
    }                                                                                                                  \
    TARGET_##set static void set##_complex_prod_##type(const void *left, const void *right, void *result,              \
                                                       size_t count)                                                   \
    {                                                                                                                  \
        OPERANDS(type);                                                                                                \
        INDEPENDENT_TURNS                                                                                              \
        for (size_t i = 0; i < count; i++) {                                                                           \
            type a = lefts[2 * i], b = lefts[2 * i + 1], c = rights[2 * i], d = rights[2 * i + 1];                     \
            type ac = a * c, bd = b * d, ad = a * d, bc = b * c; /* apart, so that none is fused with the sum */       \
            results[2 * i] = ac - bd;                                                                                  \
            results[2 * i + 1] = ad + bc;                                                                              \
        }                                                                                                              \
    }

/* Touches only the two members: the padding of the last pair may lie outside the buffer. */
#define LOCATION_KERNEL(name, pair, beats)                                                                             \
    static void name##_##pair(const void *left, const void *right, void *result, size_t count)                         \
    {                                                                                                                  \
        for (size_t at = 0; at < count * sizeof(pair); at += sizeof(pair)) {                                           \
            pair a, b;                                                                                                 \
            memcpy(&a, (const char *)left + at, offsetof(pair, index) + sizeof a.index);                               \
            memcpy(&b, (const char *)right + at, offsetof(pair, index) + sizeof b.index);                              \
            if (a.value beats b.value || (a.value == b.value && a.index < b.index))                                    \
                b = a;                                                                                                 \
            memcpy((char *)result + at, &b.value, sizeof b.value);                                                     \
            memcpy((char *)result + at + offsetof(pair, index), &b.index, sizeof b.index);                             \
        }                                                                                                              \
    }

#define LOCATION_KERNELS(pair)                                                                                         \
    LOCATION_KERNEL(minloc, pair, <)                                                                                   \
    LOCATION_KERNEL(maxloc, pair, >)

#define VECTOR_KERNELS(set)                                                                                            \
    SIGNED_AND_UNSIGNED_KERNELS(set, 8)                                                                                \
    SIGNED_AND_UNSIGNED_KERNELS(set, 16)                                                                               \
    SIGNED_AND_UNSIGNED_KERNELS(set, 32)                                                                               \
    SIGNED_AND_UNSIGNED_KERNELS(set, 64)                                                                               \
    FLOATING_KERNELS(set, float)                                                                                       \
    FLOATING_KERNELS(set, double)

#define ARITHMETIC_ENTRIES(set, ordered_type, type)                                                                    \
    [OPERATION_SUM] = set##_sum_##type, [OPERATION_PROD] = set##_prod_##type,                                          \
    [OPERATION_MIN] = set##_min_##ordered_type, [OPERATION_MAX] = set##_max_##ordered_type

#define INTEGER_ROW(set, scalar, ordered_type, type)                                                                   \
    [SCALAR_##scalar] = {ARITHMETIC_ENTRIES(set, ordered_type, type), [OPERATION_BAND] = set##_band_##type,            \
                         [OPERATION_BOR] = set##_bor_##type,          [OPERATION_BXOR] = set##_bxor_##type,            \
                         [OPERATION_LAND] = set##_land_##type,        [OPERATION_LOR] = set##_lor_##type,              \
                         [OPERATION_LXOR] = set##_lxor_##type}

#define INTEGER_ROWS(set, bits)                                                                                        \
    INTEGER_ROW(set, INT##bits, int##bits##_t, uint##bits##_t),                                                        \
        INTEGER_ROW(set, UINT##bits, uint##bits##_t, uint##bits##_t)

#define FLOATING_ROWS(set, scalar, type)                                                                               \
    [SCALAR_##scalar] = {ARITHMETIC_ENTRIES(set, type, type)},                                                         \
    [SCALAR_##scalar##                                                                                                 \
        _COMPLEX] = {[OPERATION_SUM] = set##_complex_sum_##type, [OPERATION_PROD] = set##_complex_prod_##type}

#define PAIR_ROW(scalar, pair)                                                                                         \
    [SCALAR_##scalar] = {[OPERATION_MINLOC] = minloc_##pair, [OPERATION_MAXLOC] = maxloc_##pair}

#define VECTOR_ROWS(set)                                                                                               \
    INTEGER_ROWS(set, 8), INTEGER_ROWS(set, 16), INTEGER_ROWS(set, 32), INTEGER_ROWS(set, 64),                         \
        FLOATING_ROWS(set, FLOAT, float), FLOATING_ROWS(set, DOUBLE, double)

/* NOLINTEND(bugprone-macro-parentheses) */

typedef __int128 int128;
typedef unsigned __int128 uint128;
typedef long double long_double;

VECTOR_KERNELS(portable)
INTEGER_KERNELS(portable, int128, uint128)
FLOATING_KERNELS(portable, long_double)
FLOATING_KERNELS(portable, quad)
#ifdef __FLT16_MAX__
typedef _Float16 half;
FLOATING_KERNELS(portable, half)
#endif
LOCATION_KERNELS(short_int)
LOCATION_KERNELS(int_int)
LOCATION_KERNELS(long_int)
LOCATION_KERNELS(long_long)
LOCATION_KERNELS(float_int)
LOCATION_KERNELS(double_int)
LOCATION_KERNELS(long_double_int)
LOCATION_KERNELS(float_float)
LOCATION_KERNELS(double_double)

static op_kernel *const portable_kernels[SCALAR_COUNT][OPERATION_COUNT] = {
    VECTOR_ROWS(portable),
    INTEGER_ROW(portable, INT128, int128, uint128),
    FLOATING_ROWS(portable, LONG_DOUBLE, long_double),
    FLOATING_ROWS(portable, QUAD, quad),
#ifdef __FLT16_MAX__
    FLOATING_ROWS(portable, HALF, half),
#endif
    PAIR_ROW(SHORT_INT, short_int),
    PAIR_ROW(INT_INT, int_int),
    PAIR_ROW(LONG_INT, long_int),
    PAIR_ROW(LONG_LONG, long_long),
    PAIR_ROW(FLOAT_INT, float_int),
    PAIR_ROW(DOUBLE_INT, double_int),
    PAIR_ROW(LONG_DOUBLE_INT, long_double_int),
    PAIR_ROW(FLOAT_FLOAT, float_float),
    PAIR_ROW(DOUBLE_DOUBLE, double_double),
};

#if defined(__x86_64__)
VECTOR_KERNELS(avx2)
static op_kernel *const avx2_kernels[SCALAR_COUNT][OPERATION_COUNT] = {VECTOR_ROWS(avx2)};
#endif

op_kernel *kernel_for(enum operation operation, enum scalar scalar)
{
#if defined(__x86_64__)
    if (avx2_kernels[scalar][operation] && __builtin_cpu_supports("avx2"))
        return avx2_kernels[scalar][operation];
#endif
    return portable_kernels[scalar][operation];
}
