/* Each predefined type has its name, and the size and alignment of the C type that holds it. */
#include "harness.h"
#include "predefined.h"

#include <stdalign.h>
#include <string.h>

struct facts {
    size_t size;
    size_t true_extent;
    size_t extent;
    size_t alignment;
};

static void check_type(MPI_Datatype type, const char *expected_name, struct facts expected)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length, size, integers, addresses, types, combiner;
    MPI_Aint lb, extent;
    MPI_Type_get_name(type, name, &length);
    if (strcmp(name, expected_name) != 0 || length != (int)strlen(name))
        test_failed(__FILE__, __LINE__, "%s is named %s", expected_name, name);
    MPI_Type_size(type, &size);
    check_equal(__FILE__, __LINE__, name, size, (long long)expected.size);
    MPI_Type_get_extent(type, &lb, &extent);
    CHECK(lb == 0 && (size_t)extent == expected.extent);
    MPI_Type_get_true_extent(type, &lb, &extent);
    CHECK(lb == 0 && (size_t)extent == expected.true_extent);
    MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    CHECK(combiner == MPI_COMBINER_NAMED && integers == 0 && addresses == 0 && types == 0);

    MPI_Datatype padded;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 64}, (MPI_Datatype[]){type, MPI_CHAR}, &padded);
    MPI_Type_get_extent(padded, &lb, &extent);
    check_equal(__FILE__, __LINE__, name, extent - 64, (long long)expected.alignment);
    MPI_Type_free(&padded);
}

#define FACTS(type, parts)                                                                                             \
    ((struct facts){(parts) * sizeof(type), (parts) * sizeof(type), (parts) * sizeof(type), alignof(type)})
#define CHECK_SINGLE(handle, type) check_type(handle, #handle, FACTS(type, 1));
#define CHECK_COMPLEX(handle, type) check_type(handle, #handle, FACTS(type, 2));
#define CHECK_PAIR(handle, value_type, index_type, value_handle, index_handle)                                         \
    {                                                                                                                  \
        struct pair {                                                                                                  \
            value_type value;                                                                                          \
            index_type index;                                                                                          \
        };                                                                                                             \
        MPI_Datatype found;                                                                                            \
        check_type(handle, #handle,                                                                                    \
                   (struct facts){sizeof(value_type) + sizeof(index_type),                                             \
                                  offsetof(struct pair, index) + sizeof(index_type), sizeof(struct pair),              \
                                  alignof(struct pair)});                                                              \
        MPI_Type_get_value_index(value_handle, index_handle, &found);                                                  \
        CHECK(found == (handle));                                                                                      \
    }

static int size_of_type(MPI_Datatype type)
{
    int size;
    MPI_Type_size(type, &size);
    return size;
}

static void sizes_are_matched(void)
{
    static const int classes[] = {MPI_TYPECLASS_INTEGER, MPI_TYPECLASS_REAL, MPI_TYPECLASS_COMPLEX};
    static const MPI_Datatype of_eight_bytes[] = {MPI_INTEGER8, MPI_REAL8, MPI_COMPLEX8};
    MPI_Datatype type;
    for (int i = 0; i < 3; i++) {
        for (int size = 1 << i; size <= (i == 2 ? 32 : 16); size *= 2) {
            MPI_Type_match_size(classes[i], size, &type);
            CHECK_EQUAL(size_of_type(type), size);
            CHECK(size != 8 || type == of_eight_bytes[i]);
        }
    }
    MPI_Type_get_value_index(MPI_CHAR, MPI_DOUBLE, &type);
    CHECK(type == MPI_DATATYPE_NULL);
}

static void fortran_kinds_are_the_smallest_that_fit(void)
{
    static const int integers[][2] = {{2, 1}, {3, 2}, {4, 2}, {9, 4}, {10, 8}, {18, 8}, {19, 16}, {38, 16}};
    static const int reals[][3] = {{6, 37, 4},   {7, MPI_UNDEFINED, 8}, {MPI_UNDEFINED, 38, 8},
                                   {15, 307, 8}, {16, 0, 16},           {33, 4931, 16}};
    MPI_Datatype type, again;
    for (size_t i = 0; i < sizeof integers / sizeof integers[0]; i++) {
        MPI_Type_create_f90_integer(integers[i][0], &type);
        MPI_Type_create_f90_integer(integers[i][0], &again);
        CHECK(type == again && size_of_type(type) == integers[i][1]);
    }
    for (size_t i = 0; i < sizeof reals / sizeof reals[0]; i++) {
        MPI_Type_create_f90_real(reals[i][0], reals[i][1], &type);
        CHECK_EQUAL(size_of_type(type), reals[i][2]);
        MPI_Type_create_f90_complex(reals[i][0], reals[i][1], &type);
        CHECK_EQUAL(size_of_type(type), 2 * reals[i][2]);
    }
    double sum = 1.5;
    MPI_Type_create_f90_real(15, MPI_UNDEFINED, &type);
    MPI_Reduce_local(&(double){2}, &sum, 1, type, MPI_SUM); /* without a commit */
    CHECK(sum == 3.5);
}

void run_test(MPI_Comm comm)
{
    (void)comm;
    INTEGER_TYPES(CHECK_SINGLE)
    LOGICAL_TYPES(CHECK_SINGLE)
    REAL_TYPES(CHECK_SINGLE)
    COMPLEX_TYPES(CHECK_COMPLEX)
    PAIR_TYPES(CHECK_PAIR)
    CHECK_SINGLE(MPI_BYTE, char)
    CHECK_SINGLE(MPI_PACKED, char)
    CHECK_SINGLE(MPI_WCHAR, wchar_t)
    CHECK_SINGLE(MPI_REAL2, int16_t)
    CHECK_COMPLEX(MPI_COMPLEX4, int16_t)
    sizes_are_matched();
    fortran_kinds_are_the_smallest_that_fit();
}
