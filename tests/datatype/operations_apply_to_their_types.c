/* Every predefined operation on every predefined type: the right values where it is allowed, and MPI_ERR_OP elsewhere.
 */
#include "harness.h"
#include "predefined.h"

#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 bits;

enum { SUM, PROD, MIN, MAX, BAND, BOR, BXOR, LAND, LOR, LXOR, MINLOC, MAXLOC, OPS };
static const MPI_Op ops[OPS] = {MPI_SUM,  MPI_PROD, MPI_MIN, MPI_MAX,  MPI_BAND,   MPI_BOR,
                                MPI_BXOR, MPI_LAND, MPI_LOR, MPI_LXOR, MPI_MINLOC, MPI_MAXLOC};

/* Fills whole vectors of any width and leaves a tail. */
enum { COUNT = 131 };

/* Refuses the operations outside first..last. */
static bool is_allowed(int op, int first, int last, MPI_Datatype type)
{
    if (op >= first && op <= last && (type != MPI_BYTE || (ops[op] != MPI_MIN && ops[op] != MPI_MAX)))
        return true;
    char in[32] = {0}, inout[32] = {0}, name[MPI_MAX_OBJECT_NAME];
    MPI_Type_get_name(type, name, &(int){0});
    CHECK_ERROR(MPI_Reduce_local(in, inout, 1, type, ops[op]), MPI_ERR_OP, name);
    return false;
}

/* Works on copies at odd addresses, which end where the data does. */
static void reduce(const void *in, void *inout, size_t bytes, MPI_Datatype type, int op)
{
    char *left = test_allocate(bytes + 1, 1), *right = test_allocate(bytes + 1, 1);
    memcpy(left + 1, in, bytes);
    memcpy(right + 1, inout, bytes);
    CHECK_EQUAL(MPI_Reduce_local(left + 1, right + 1, COUNT, type, ops[op]), MPI_SUCCESS);
    CHECK(memcmp(left + 1, in, bytes) == 0);
    memcpy(inout, right + 1, bytes);
    free(right);
    free(left);
}

static void check_result(bool right, const char *name, int op, int index)
{
    if (!right)
        test_failed(__FILE__, __LINE__, "operation %d on %s is wrong at element %d", op, name, index);
}

static bits integer_result(int op, bits a, bits b, bool a_is_less)
{
    const bits results[] = {a + b,  a * b,  a_is_less ? a : b, a_is_less ? b : a, a & b, a | b, a ^ b,
                            a && b, a || b, !a != !b};
    return results[op];
}

/* Any bits at all, so that sums and products overflow, and often zero, for the logical operations. */
static bits random_bits(uint64_t *seed, bool truth)
{
    uint64_t high = random_next(seed), low = random_next(seed);
    return high % 4 == 0 ? 0 : truth ? 1 : (bits)high << 64 | low;
}

static void check_integers(MPI_Datatype type, const char *name, size_t size, bool is_signed, int first, int last)
{
    uint64_t seed = size;
    bits sign = (bits)is_signed << (8 * size - 1);
    for (int op = 0; op < OPS; op++) {
        if (!is_allowed(op, first, last, type))
            continue;
        char in[COUNT * sizeof(bits)], inout[sizeof in], expected[sizeof in];
        for (size_t at = 0; at < COUNT * size; at += size) {
            bits a = random_bits(&seed, first == LAND), b = random_bits(&seed, first == LAND);
            bits mask = ~(bits)0 >> (128 - 8 * size);
            a &= mask, b &= mask;
            bits result = integer_result(op, a, b, (a ^ sign) < (b ^ sign));
            memcpy(in + at, &a, size);
            memcpy(inout + at, &b, size);
            memcpy(expected + at, &result, size);
        }
        reduce(in, inout, COUNT * size, type, op);
        for (size_t i = 0; i < COUNT; i++)
            check_result(memcmp(inout + i * size, expected + i * size, size) == 0, name, op, (int)i);
    }
}

/* Small enough for every result to be exact in every precision. */
static int left_at(int i)
{
    return i * 7 % 23 - 11;
}

static int right_at(int i)
{
    return i * 5 % 19 - 9;
}

static int real_result(int op, int i)
{
    int a = left_at(i), b = right_at(i);
    return op == SUM ? a + b : op == PROD ? a * b : (a < b) == (op == MIN) ? a : b;
}

static int complex_result(int op, int i)
{
    int a = left_at(i & ~1), b = left_at(i | 1), c = right_at(i & ~1), d = right_at(i | 1);
    return op == SUM ? real_result(op, i) : i % 2 ? a * d + b * c : a * c - b * d;
}

#define CHECK_FLOATING(handle, name, type, parts, last, result)                                                        \
    for (int op = 0; op < OPS; op++) {                                                                                 \
        type in[(parts)*COUNT] = {0}, inout[(parts)*COUNT] = {0};                                                      \
        if (!is_allowed(op, SUM, last, handle))                                                                        \
            continue;                                                                                                  \
        for (int i = 0; i < (parts)*COUNT; i++)                                                                        \
            in[i] = (type)left_at(i), inout[i] = (type)right_at(i);                                                    \
        reduce(in, inout, sizeof in, handle, op);                                                                      \
        for (int i = 0; i < (parts)*COUNT; i++)                                                                        \
            check_result(inout[i] == (type)result(op, i), name, op, i);                                                \
    }

/* Values tie often, and then the lower index wins. */
static bool left_wins(int op, int i)
{
    int a = left_at(i) / 4, b = right_at(i) / 4;
    return a == b ? left_at(i + 1) < right_at(i + 1) : (a < b) == (op == MINLOC);
}

#define CHECK_PAIR(handle, value_type, index_type, value_handle, index_handle)                                         \
    for (int op = 0; op < OPS; op++) {                                                                                 \
        struct pair {                                                                                                  \
            value_type value;                                                                                          \
            index_type index;                                                                                          \
        } in[COUNT] = {0}, inout[COUNT] = {0};                                                                         \
        if (!is_allowed(op, MINLOC, MAXLOC, handle))                                                                   \
            continue;                                                                                                  \
        for (int i = 0; i < COUNT; i++) {                                                                              \
            int a = left_at(i) / 4, b = right_at(i) / 4;                                                               \
            in[i].value = (value_type)a, in[i].index = (index_type)left_at(i + 1);                                     \
            inout[i].value = (value_type)b, inout[i].index = (index_type)right_at(i + 1);                              \
        }                                                                                                              \
        reduce(in, inout, (size_t)((char *)(&in[COUNT - 1].index + 1) - (char *)in), handle, op);                      \
        for (int i = 0; i < COUNT; i++) {                                                                              \
            int (*winner)(int) = left_wins(op, i) ? left_at : right_at;                                                \
            check_result((int)inout[i].value == winner(i) / 4 && (int)inout[i].index == winner(i + 1), #handle, op,    \
                         i);                                                                                           \
        }                                                                                                              \
    }

#define CHECK_INTEGER(handle, type) check_integers(handle, #handle, sizeof(type), (type)-1 < 1, SUM, LXOR);
#define CHECK_LOGICAL(handle, type) check_integers(handle, #handle, sizeof(type), false, LAND, LXOR);
#define CHECK_REAL(handle, type) CHECK_FLOATING(handle, #handle, type, 1, MAX, real_result)
#define CHECK_COMPLEX(handle, type) CHECK_FLOATING(handle, #handle, type, 2, PROD, complex_result)

/* More pairs than are staged at once, in a derived type whose runs cut across them. */
static void check_scattered_pairs(void)
{
    enum { PAIRS = 3000 };
    struct pair {
        short value;
        int index;
    } *in = test_allocate(PAIRS, sizeof *in), *inout = test_allocate(PAIRS, sizeof *inout);
    for (int i = 0; i < PAIRS; i++)
        in[i] = (struct pair){(short)left_at(i), 1}, inout[i] = (struct pair){(short)right_at(i), 2};
    MPI_Datatype type;
    MPI_Type_vector(PAIRS / 3, 2, 3, MPI_SHORT_INT, &type);
    MPI_Type_commit(&type);
    CHECK_EQUAL(MPI_Reduce_local_c(in, inout, 1, type, MPI_MAXLOC), MPI_SUCCESS);
    for (int i = 0; i < PAIRS; i++) {
        bool replaced = i % 3 < 2 && left_at(i) >= right_at(i);
        CHECK(inout[i].value == (replaced ? left_at(i) : right_at(i)) && inout[i].index == (replaced ? 1 : 2));
    }
    MPI_Type_free(&type);
    free(inout);
    free(in);
}

static void check_all(void)
{
    INTEGER_TYPES(CHECK_INTEGER)
    LOGICAL_TYPES(CHECK_LOGICAL)
    REAL_TYPES(CHECK_REAL)
    COMPLEX_TYPES(CHECK_COMPLEX)
    PAIR_TYPES(CHECK_PAIR)
#ifdef __FLT16_MAX__
    CHECK_REAL(MPI_REAL2, _Float16)
    CHECK_COMPLEX(MPI_COMPLEX4, _Float16)
#endif
    check_integers(MPI_BYTE, "MPI_BYTE", 1, false, SUM, LXOR);
    for (int op = 0; op < OPS; op++)
        CHECK(!is_allowed(op, OPS, OPS, MPI_PACKED) && !is_allowed(op, OPS, OPS, MPI_WCHAR));
    check_scattered_pairs();
}

/* The ranks take turns, since a process keeps only its latest error messages and each rank causes hundreds. */
void run_test(MPI_Comm comm)
{
    return_errors(comm);
    for (int turn = 0; turn < size_of(comm); turn++) {
        if (turn == rank_in(comm))
            check_all();
        MPI_Barrier(comm);
    }
}
