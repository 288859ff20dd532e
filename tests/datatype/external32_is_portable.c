/* external32 gives the bytes that the standard prescribes, and reads them back. */
#include "harness.h"

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

enum { ROOM = 64 };

static void check_bytes(const unsigned char *packed, MPI_Count length, const char *expected)
{
    char text[2 * ROOM + 1] = "";
    for (MPI_Count i = 0; i < length; i++)
        snprintf(text + 2 * i, 3, "%02x", packed[i]);
    if (strcmp(text, expected) != 0)
        test_failed(__FILE__, __LINE__, "packed %s, not %s", text, expected);
}

/* Packs with the int forms and unpacks into `restored`, then does the same with the large ones. */
static void round_trip(const void *value, int count, MPI_Datatype type, const char *expected, void *restored)
{
    unsigned char packed[ROOM];
    MPI_Aint size, position = 0;
    MPI_Pack_external_size("external32", count, type, &size);
    MPI_Pack_external("external32", value, count, type, packed, size, &position);
    CHECK_EQUAL(position, size);
    check_bytes(packed, size, expected);
    position = 0;
    MPI_Unpack_external("external32", packed, size, &position, restored, count, type);
    CHECK_EQUAL(position, size);

    MPI_Count large_size, large_position = 1;
    MPI_Pack_external_size_c("external32", count, type, &large_size);
    CHECK_EQUAL(large_size, size);
    MPI_Pack_external_c("external32", restored, count, type, packed, ROOM, &large_position);
    check_bytes(packed + 1, large_position - 1, expected);
    large_position = 1;
    MPI_Unpack_external_c("external32", packed, ROOM, &large_position, restored, count, type);
    CHECK_EQUAL(large_position, size + 1);
}

#define CHECK_VALUE(c_type, value, type, expected)                                                                     \
    do {                                                                                                               \
        c_type original = (value), restored = 0;                                                                       \
        round_trip(&original, 1, type, expected, &restored);                                                           \
        CHECK(restored == original);                                                                                   \
    } while (0)

static void records_lose_their_padding(void)
{
    struct record {
        char tag;
        long numbers[3];
        struct {
            short value;
            int index;
        } best;
    } records[2] = {{'a', {1, 99, -1}, {2, 3}}, {'b', {4, 99, 5}, {-2, 6}}}, restored[2] = {0};
    MPI_Datatype ends, type;
    MPI_Type_vector(2, 1, 2, MPI_LONG, &ends);
    MPI_Type_create_struct(3, (int[]){1, 1, 1},
                           (MPI_Aint[]){0, offsetof(struct record, numbers), offsetof(struct record, best)},
                           (MPI_Datatype[]){MPI_CHAR, ends, MPI_SHORT_INT}, &type);
    MPI_Type_commit(&type);
    round_trip(records, 2, type, "6100000001ffffffff000200000003620000000400000005fffe00000006", restored);
    for (int i = 0; i < 2; i++) {
        CHECK(restored[i].tag == records[i].tag && restored[i].numbers[1] == 0);
        CHECK(restored[i].numbers[0] == records[i].numbers[0] && restored[i].numbers[2] == records[i].numbers[2]);
        CHECK(restored[i].best.value == records[i].best.value && restored[i].best.index == records[i].best.index);
    }
    MPI_Type_free(&type);
    MPI_Type_free(&ends);
}

static void check_refusal(const void *values, int count, MPI_Datatype type, const char *words)
{
    char packed[ROOM];
    MPI_Aint position = 4;
    CHECK_ERROR(MPI_Pack_external("external32", values, count, type, packed, ROOM, &position), MPI_ERR_CONVERSION,
                words);
    CHECK_EQUAL(position, 4);
}

static void values_that_do_not_fit_are_refused(void)
{
    CHECK_VALUE(long, INT32_MAX, MPI_LONG, "7fffffff");
    CHECK_VALUE(long, INT32_MIN, MPI_LONG, "80000000");
    check_refusal((long[]){1, INT32_MAX + 1L}, 2, MPI_LONG, "MPI_LONG 2147483648");
    check_refusal(&(long){INT32_MIN - 1L}, 1, MPI_LONG, "-2147483649");
    check_refusal(&(unsigned long){UINT32_MAX + 1UL}, 1, MPI_UNSIGNED_LONG, "0..4294967295");
    check_refusal(&(wchar_t){0x1f600}, 1, MPI_WCHAR, "0..65535");
    struct {
        long value;
        int index;
    } pair = {1L << 40, 0};
    check_refusal(&pair, 1, MPI_LONG_INT, "MPI_LONG");

    CHECK_VALUE(long double, INFINITY, MPI_LONG_DOUBLE, "7fff0000000000000000000000000000");
#if LDBL_MANT_DIG == 64
    unsigned char largest[16];
    memset(largest, 0xff, sizeof largest);
    largest[0] = 0x7f;
    largest[1] = 0xfe;
    CHECK_ERROR(MPI_Unpack_external("external32", largest, sizeof largest, &(MPI_Aint){0}, &(long double){0}, 1,
                                    MPI_LONG_DOUBLE),
                MPI_ERR_CONVERSION, "long double");
#endif
}

void run_test(MPI_Comm comm)
{
    CHECK_VALUE(bool, true, MPI_C_BOOL, "01");
    CHECK_VALUE(short, -2, MPI_SHORT, "fffe");
    CHECK_VALUE(int, 0x01020304, MPI_INT, "01020304");
    CHECK_VALUE(long, -3, MPI_LONG, "fffffffd");
    CHECK_VALUE(unsigned long, 0xfffffffd, MPI_UNSIGNED_LONG, "fffffffd");
    CHECK_VALUE(long long, 0x0102030405060708, MPI_LONG_LONG, "0102030405060708");
    CHECK_VALUE(MPI_Aint, -1, MPI_AINT, "ffffffffffffffff");
    CHECK_VALUE(wchar_t, 0xff21, MPI_WCHAR, "ff21");
    CHECK_VALUE(float, 1.0F, MPI_FLOAT, "3f800000");
    CHECK_VALUE(double, -2.5, MPI_DOUBLE, "c004000000000000");
    CHECK_VALUE(long double, -1.5L - 0x1p-63L, MPI_LONG_DOUBLE, "bfff8000000000000002000000000000");
    CHECK_VALUE(float complex, 1.0F + 2.0F * I, MPI_C_FLOAT_COMPLEX, "3f80000040000000");
    CHECK_VALUE(long double complex, 1.0L + 2.0L * I, MPI_C_LONG_DOUBLE_COMPLEX,
                "3fff000000000000000000000000000040000000000000000000000000000000");
    records_lose_their_padding();
    return_errors(comm);
    values_that_do_not_fit_are_refused();
}
