/* Sizes and bounds in the standard's corner cases, and of types too large to write out. */
#include "harness.h"

#include <limits.h>

struct shape {
    long size;
    long lb;
    long extent;
    long true_lb;
    long true_extent;
};

/* Asks in every form of every call, then frees the type. */
static void check_shape(int line, MPI_Datatype type, struct shape expected)
{
    int narrow;
    MPI_Count sizes[2], lbs[6], extents[6];
    MPI_Type_commit(&type);
    MPI_Type_size(type, &narrow);
    MPI_Type_size_c(type, &sizes[0]);
    MPI_Type_size_x(type, &sizes[1]);
    MPI_Type_get_extent(type, &lbs[0], &extents[0]);
    MPI_Type_get_extent_c(type, &lbs[1], &extents[1]);
    MPI_Type_get_extent_x(type, &lbs[2], &extents[2]);
    MPI_Type_get_true_extent(type, &lbs[3], &extents[3]);
    MPI_Type_get_true_extent_c(type, &lbs[4], &extents[4]);
    MPI_Type_get_true_extent_x(type, &lbs[5], &extents[5]);
    check_equal(__FILE__, line, "the int size", narrow, expected.size <= INT_MAX ? expected.size : MPI_UNDEFINED);
    for (int i = 0; i < 6; i++) {
        check_equal(__FILE__, line, "the size", sizes[i % 2], expected.size);
        check_equal(__FILE__, line, i < 3 ? "lb" : "true lb", lbs[i], i < 3 ? expected.lb : expected.true_lb);
        check_equal(__FILE__, line, i < 3 ? "the extent" : "the true extent", extents[i],
                    i < 3 ? expected.extent : expected.true_extent);
    }
    MPI_Type_free(&type);
}

#define CHECK_SHAPE(type, ...) check_shape(__LINE__, type, (struct shape){__VA_ARGS__})

static MPI_Datatype two(MPI_Datatype first, int first_length, MPI_Datatype second, MPI_Aint second_at)
{
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){first_length, 1}, (MPI_Aint[]){0, second_at}, (MPI_Datatype[]){first, second},
                           &type);
    return type;
}

static void extents_are_padded(void)
{
    MPI_Datatype record = two(MPI_DOUBLE, 1, MPI_CHAR, 8), type;
    MPI_Type_vector(2, 3, 4, record, &type);
    CHECK_SHAPE(type, 54, 0, 112, 0, 105);
    MPI_Type_vector(3, 1, -2, record, &type);
    CHECK_SHAPE(type, 27, -64, 80, -64, 73);
    CHECK_SHAPE(record, 9, 0, 16, 0, 9);
    CHECK_SHAPE(two(MPI_CHAR, 1, MPI_DOUBLE, 1), 9, 0, 16, 0, 9);
    CHECK_SHAPE(two(MPI_C_FLOAT_COMPLEX, 1, MPI_CHAR, 8), 9, 0, 12, 0, 9);
    MPI_Type_create_hvector(2, 1, 5, MPI_INT, &type);
    CHECK_SHAPE(type, 8, 0, 12, 0, 9);
}

static void padding_of_parts_is_no_entry(void)
{
    MPI_Datatype type;
    MPI_Type_create_hvector(2, 1, 12, MPI_DOUBLE_INT, &type);
    CHECK_SHAPE(type, 24, 0, 24, 0, 24);
    MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){12, 0}, MPI_DOUBLE_INT, &type);
    CHECK_SHAPE(type, 24, 0, 24, 0, 24);
    CHECK_SHAPE(two(MPI_INT, 1, MPI_DOUBLE_INT, 4), 16, 0, 16, 0, 16);
}

static void markers_stick(void)
{
    MPI_Datatype marked, backwards, type;
    MPI_Type_create_resized(MPI_INT, -3, 9, &marked);
    MPI_Type_contiguous(2, marked, &type);
    CHECK_SHAPE(type, 8, -3, 18, 0, 13);
    CHECK_SHAPE(two(marked, 1, MPI_DOUBLE, 100), 12, -3, 9, 0, 108);
    CHECK_SHAPE(two(marked, 0, MPI_DOUBLE, 100), 8, 100, 8, 100, 8);
    MPI_Type_create_resized(marked, 1, 2, &type);
    CHECK_SHAPE(type, 4, 1, 2, 0, 4);
    MPI_Type_dup(marked, &type);
    CHECK_SHAPE(type, 4, -3, 9, 0, 4);
    MPI_Type_free(&marked);

    MPI_Type_create_resized(MPI_INT, 6, -9, &backwards);
    MPI_Type_contiguous(3, backwards, &type);
    CHECK_SHAPE(type, 12, -12, 9, -18, 22);
    CHECK_SHAPE(backwards, 4, 6, -9, 0, 4);
}

static void empty_blocks_add_nothing(void)
{
    MPI_Datatype empty, gap, type;
    CHECK_SHAPE(two(MPI_DOUBLE, 0, MPI_CHAR, 3), 1, 3, 1, 3, 1);
    MPI_Type_indexed(3, (int[]){0, 1, 0}, (int[]){-5, 2, 9}, MPI_INT, &type);
    CHECK_SHAPE(type, 4, 8, 4, 8, 4);
    MPI_Type_vector(4, 0, 7, MPI_INT, &type);
    CHECK_SHAPE(type, 0, 0, 0, 0, 0);
    MPI_Type_create_struct(0, NULL, NULL, NULL, &type);
    CHECK_SHAPE(type, 0, 0, 0, 0, 0);
    MPI_Type_contiguous(0, MPI_DOUBLE, &empty);
    CHECK_SHAPE(two(MPI_CHAR, 1, empty, 50), 1, 0, 1, 0, 1);
    MPI_Type_create_resized(empty, 0, 10, &gap);
    CHECK_SHAPE(two(MPI_CHAR, 1, gap, 50), 1, 50, 10, 0, 1);
    CHECK_SHAPE(gap, 0, 0, 10, 0, 0);
    CHECK_SHAPE(empty, 0, 0, 0, 0, 0);
}

/* Commit would never end, or run out of memory, if it expanded these. */
static void huge_types_stay_small(void)
{
    const long many = 1L << 28;
    MPI_Datatype row, type = MPI_CHAR;
    MPI_Type_vector_c(many, 1, 2, MPI_INT, &row);
    MPI_Type_vector_c(many, 1, 3, row, &type);
    long extent = (8 * many - 4) * (3 * many - 2);
    CHECK_SHAPE(type, 4 * many * many, 0, extent, 0, extent);
    MPI_Type_free(&row);

    type = two(MPI_CHAR, 1, MPI_CHAR, 2);
    long size = 2;
    for (extent = 3; size < 1L << 55; size = 2 * size + 1, extent = 2 * extent + 3) {
        MPI_Datatype doubled;
        MPI_Type_create_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){0, extent + 1, extent + 3},
                               (MPI_Datatype[]){type, MPI_CHAR, type}, &doubled);
        MPI_Type_free(&type);
        type = doubled;
    }
    CHECK_SHAPE(type, size, 0, extent, 0, extent);

    const MPI_Count cells = 1L << 40;
    MPI_Type_create_darray_c(2, 1, 1, &cells, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){4}, (int[]){2}, MPI_ORDER_C,
                             MPI_CHAR, &type);
    CHECK_SHAPE(type, cells / 2, 0, cells, 4, cells - 4);
}

void run_test(MPI_Comm comm)
{
    (void)comm;
    extents_are_padded();
    padding_of_parts_is_no_entry();
    markers_stick();
    empty_blocks_add_nothing();
    huge_types_stay_small();
}
