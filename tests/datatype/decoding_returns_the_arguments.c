/* Envelopes and contents hold each constructor's arguments, in the arrays and order that the standard lists. */
#include "harness.h"

#include <stdio.h>
#include <string.h>

enum { ROOM = 16 };

struct decoded {
    int combiner;
    MPI_Count lengths[4];
    int integers[ROOM];
    MPI_Aint addresses[ROOM];
    MPI_Count counts[ROOM];
    MPI_Datatype types[ROOM];
};

/* As "integers | addresses | large counts | types". */
static void describe(const struct decoded *decoded, char *text, size_t room)
{
    FILE *stream = fmemopen(text, room, "w");
    CHECK(stream);
    for (int array = 0; array < 3; array++) {
        for (int i = 0; i < decoded->lengths[array]; i++)
            fprintf(stream, "%ld ",
                    array == 0   ? decoded->integers[i]
                    : array == 1 ? decoded->addresses[i]
                                 : decoded->counts[i]);
        fputs(array < 2 ? "| " : "|", stream);
    }
    for (int i = 0; i < decoded->lengths[3]; i++) {
        char name[MPI_MAX_OBJECT_NAME];
        MPI_Type_get_name(decoded->types[i], name, &(int){0});
        fprintf(stream, " %s", name);
    }
    fclose(stream);
}

static void check_decoded(const struct decoded *decoded, int combiner, const char *expected)
{
    char text[256];
    describe(decoded, text, sizeof text);
    if (decoded->combiner != combiner || strcmp(text, expected) != 0)
        test_failed(__FILE__, __LINE__, "got %d \"%s\", not %d \"%s\"", decoded->combiner, text, combiner, expected);
}

static void check_contents(MPI_Datatype type, int combiner, const char *expected)
{
    struct decoded large = {0}, plain = {0};
    MPI_Count *lengths = large.lengths;
    MPI_Type_get_envelope_c(type, &lengths[0], &lengths[1], &lengths[2], &lengths[3], &large.combiner);
    MPI_Type_get_contents_c(type, lengths[0], lengths[1], lengths[2], lengths[3], large.integers, large.addresses,
                            large.counts, large.types);
    check_decoded(&large, combiner, expected);

    int integers, addresses, types;
    int code = MPI_Type_get_envelope(type, &integers, &addresses, &types, &plain.combiner);
    int contents_code = MPI_Type_get_contents(type, ROOM, ROOM, ROOM, plain.integers, plain.addresses, plain.types);
    if (lengths[2] > 0) {
        CHECK_ERROR(code, MPI_ERR_TYPE, "large counts");
        CHECK_ERROR(contents_code, MPI_ERR_TYPE, "large counts");
        return;
    }
    memcpy(plain.lengths, (MPI_Count[]){integers, addresses, 0, types}, sizeof plain.lengths);
    check_decoded(&plain, combiner, expected);
}

/* `call` makes `type`. */
#define CHECK_MADE(call, combiner, expected)                                                                           \
    do {                                                                                                               \
        MPI_Datatype type;                                                                                             \
        CHECK_EQUAL(call, MPI_SUCCESS);                                                                                \
        check_contents(type, MPI_COMBINER_##combiner, expected);                                                       \
        MPI_Type_free(&type);                                                                                          \
    } while (0)

static const int lengths[] = {1, 0}, places[] = {7, 3}, sizes[] = {9, 8}, psizes[] = {3, 2};
static const int distribs[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}, dargs[] = {MPI_DISTRIBUTE_DFLT_DARG, 2};
static const MPI_Count large_lengths[] = {1, 0}, large_places[] = {7, 3}, large_sizes[] = {9, 8};
static const MPI_Aint addresses[] = {40, -8};
static const MPI_Datatype types[] = {MPI_INT, MPI_2INT};

static void int_forms(void)
{
    CHECK_MADE(MPI_Type_dup(MPI_INT, &type), DUP, "| | | MPI_INT");
    CHECK_MADE(MPI_Type_contiguous(5, MPI_INT, &type), CONTIGUOUS, "5 | | | MPI_INT");
    CHECK_MADE(MPI_Type_vector(2, 3, -4, MPI_INT, &type), VECTOR, "2 3 -4 | | | MPI_INT");
    CHECK_MADE(MPI_Type_create_hvector(2, 3, 40, MPI_INT, &type), HVECTOR, "2 3 | 40 | | MPI_INT");
    CHECK_MADE(MPI_Type_indexed(2, lengths, places, MPI_INT, &type), INDEXED, "2 1 0 7 3 | | | MPI_INT");
    CHECK_MADE(MPI_Type_indexed(0, NULL, NULL, MPI_INT, &type), INDEXED, "0 | | | MPI_INT");
    CHECK_MADE(MPI_Type_create_hindexed(2, lengths, addresses, MPI_INT, &type), HINDEXED, "2 1 0 | 40 -8 | | MPI_INT");
    CHECK_MADE(MPI_Type_create_indexed_block(2, 4, places, MPI_INT, &type), INDEXED_BLOCK, "2 4 7 3 | | | MPI_INT");
    CHECK_MADE(MPI_Type_create_hindexed_block(2, 4, addresses, MPI_INT, &type), HINDEXED_BLOCK,
               "2 4 | 40 -8 | | MPI_INT");
    CHECK_MADE(MPI_Type_create_struct(2, lengths, addresses, types, &type), STRUCT,
               "2 1 0 | 40 -8 | | MPI_INT MPI_2INT");
    CHECK_MADE(MPI_Type_create_subarray(2, sizes, places, lengths, MPI_ORDER_C, MPI_INT, &type), SUBARRAY,
               "2 9 8 7 3 1 0 12 | | | MPI_INT");
    CHECK_MADE(MPI_Type_create_darray(6, 4, 2, sizes, distribs, dargs, psizes, MPI_ORDER_FORTRAN, MPI_INT, &type),
               DARRAY, "6 4 2 9 8 17 18 19 2 3 2 15 | | | MPI_INT");
    CHECK_MADE(MPI_Type_create_resized(MPI_INT, -1, 6, &type), RESIZED, "| -1 6 | | MPI_INT");
}

static void large_forms(void)
{
    CHECK_MADE(MPI_Type_contiguous_c(5000000000, MPI_INT, &type), CONTIGUOUS, "| | 5000000000 | MPI_INT");
    CHECK_MADE(MPI_Type_vector_c(2, 3, -4, MPI_INT, &type), VECTOR, "| | 2 3 -4 | MPI_INT");
    CHECK_MADE(MPI_Type_create_hvector_c(2, 3, 40, MPI_INT, &type), HVECTOR, "| | 2 3 40 | MPI_INT");
    CHECK_MADE(MPI_Type_indexed_c(2, large_lengths, large_places, MPI_INT, &type), INDEXED, "| | 2 1 0 7 3 | MPI_INT");
    CHECK_MADE(MPI_Type_create_hindexed_c(2, large_lengths, large_places, MPI_INT, &type), HINDEXED,
               "| | 2 1 0 7 3 | MPI_INT");
    CHECK_MADE(MPI_Type_create_indexed_block_c(2, 4, large_places, MPI_INT, &type), INDEXED_BLOCK,
               "| | 2 4 7 3 | MPI_INT");
    CHECK_MADE(MPI_Type_create_hindexed_block_c(2, 4, large_places, MPI_INT, &type), HINDEXED_BLOCK,
               "| | 2 4 7 3 | MPI_INT");
    CHECK_MADE(MPI_Type_create_struct_c(2, large_lengths, large_places, types, &type), STRUCT,
               "| | 2 1 0 7 3 | MPI_INT MPI_2INT");
    CHECK_MADE(MPI_Type_create_subarray_c(2, large_sizes, large_places, large_lengths, MPI_ORDER_C, MPI_INT, &type),
               SUBARRAY, "2 12 | | 9 8 7 3 1 0 | MPI_INT");
    CHECK_MADE(
        MPI_Type_create_darray_c(6, 4, 2, large_sizes, distribs, dargs, psizes, MPI_ORDER_FORTRAN, MPI_INT, &type),
        DARRAY, "6 4 2 17 18 19 2 3 2 15 | | 9 8 | MPI_INT");
    CHECK_MADE(MPI_Type_create_resized_c(MPI_INT, -1, 6, &type), RESIZED, "| | -1 6 | MPI_INT");
}

static void fortran_kinds(void)
{
    MPI_Datatype type;
    MPI_Type_create_f90_integer(7, &type);
    check_contents(type, MPI_COMBINER_F90_INTEGER, "7 | | |");
    MPI_Type_create_f90_real(10, MPI_UNDEFINED, &type);
    check_contents(type, MPI_COMBINER_F90_REAL, "10 -32766 | | |");
    MPI_Type_create_f90_complex(3, 30, &type);
    check_contents(type, MPI_COMBINER_F90_COMPLEX, "3 30 | | |");
}

static void freed_parts_come_back(void)
{
    MPI_Datatype inner, outer, returned;
    MPI_Type_vector(2, 1, 3, MPI_SHORT, &inner);
    MPI_Type_contiguous(0, inner, &outer);
    MPI_Type_free(&inner);
    MPI_Type_get_contents(outer, 1, 0, 1, &(int){0}, NULL, &returned);
    MPI_Type_free(&outer);
    check_contents(returned, MPI_COMBINER_VECTOR, "2 1 3 | | | MPI_SHORT");
    CHECK_EQUAL(MPI_Type_free(&returned), MPI_SUCCESS);
}

static void names_are_kept(void)
{
    char name[MPI_MAX_OBJECT_NAME], too_long[2 * MPI_MAX_OBJECT_NAME] = {0};
    int length;
    MPI_Datatype type, copy;
    MPI_Type_contiguous(1, MPI_INT, &type);
    MPI_Type_set_name(type, " 100%s größe  ");
    MPI_Type_get_name(type, name, &length);
    CHECK(strcmp(name, " 100%s größe") == 0 && length == (int)strlen(name));
    MPI_Type_dup(type, &copy);
    MPI_Type_get_name(copy, name, &length);
    CHECK(name[0] == '\0' && length == 0);
    MPI_Type_set_name(type, memset(too_long, 'x', sizeof too_long - 1));
    MPI_Type_get_name(type, name, &length);
    CHECK_EQUAL(length, MPI_MAX_OBJECT_NAME - 1);
    MPI_Type_get_name(MPI_DATATYPE_NULL, name, &length);
    CHECK(strcmp(name, "MPI_DATATYPE_NULL") == 0);
    MPI_Type_free(&copy);
    MPI_Type_free(&type);
}

void run_test(MPI_Comm comm)
{
    return_errors(comm);
    int_forms();
    large_forms();
    fortran_kinds();
    freed_parts_come_back();
    names_are_kept();
}
