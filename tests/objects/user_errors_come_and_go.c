/* Classes, codes and strings that the program adds and removes. */
#include "harness.h"

#include <limits.h>
#include <string.h>

static int last_used(void)
{
    int *value, flag;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &value, &flag);
    CHECK(flag);
    return *value;
}

static bool reads(int code, int expected_class, const char *expected)
{
    char text[MPI_MAX_ERROR_STRING];
    int error_class, length;
    CHECK_EQUAL(MPI_Error_class(code, &error_class), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Error_string(code, text, &length), MPI_SUCCESS);
    return error_class == expected_class && strcmp(text, expected) == 0 && length == (int)strlen(expected);
}

static void parts_are_removed_in_reverse(void)
{
    int first, second, code;
    MPI_Add_error_class(&first);
    MPI_Add_error_class(&second);
    MPI_Add_error_code(first, &code);
    CHECK(first > MPI_ERR_LASTCODE && second > first && code > second && last_used() == second);
    CHECK(reads(first, first, "") && reads(code, first, ""));
    MPI_Add_error_string(first, "solver");
    MPI_Add_error_string(code, "to be replaced");
    MPI_Add_error_string(code, "100%s diverged");
    CHECK(reads(first, first, "solver") && reads(code, first, "100%s diverged"));

    CHECK_ERROR(MPI_Add_error_code(code, &(int){0}), MPI_ERR_ARG, "is not an error class");
    CHECK_ERROR(MPI_Remove_error_class(first), MPI_ERR_ARG, "still has codes");
    CHECK_ERROR(MPI_Remove_error_class(code), MPI_ERR_ARG, "is not a class");
    CHECK_ERROR(MPI_Remove_error_code(first), MPI_ERR_ARG, "is not a code");
    CHECK_ERROR(MPI_Remove_error_code(code), MPI_ERR_ARG, "still has a string");
    CHECK_EQUAL(MPI_Remove_error_string(code), MPI_SUCCESS);
    CHECK_ERROR(MPI_Remove_error_string(code), MPI_ERR_ARG, "has no string");
    CHECK(reads(code, first, ""));
    CHECK_EQUAL(MPI_Remove_error_code(code), MPI_SUCCESS);
    CHECK_ERROR(MPI_Error_class(code, &(int){0}), MPI_ERR_ARG, "it was removed");
    CHECK_EQUAL(MPI_Remove_error_class(second), MPI_SUCCESS);
    CHECK_EQUAL(last_used(), first);
    CHECK_ERROR(MPI_Remove_error_class(first), MPI_ERR_ARG, "still has a string");
    CHECK_EQUAL(MPI_Remove_error_string(first), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Remove_error_class(first), MPI_SUCCESS);
    CHECK_EQUAL(last_used(), MPI_ERR_LASTCODE);
}

static void predefined_classes_take_many_codes(void)
{
    enum { MANY = 5000 };
    int codes[MANY];
    for (int i = 0; i < MANY; i++)
        MPI_Add_error_code(1 + i % MPI_ERR_ABI, &codes[i]);
    CHECK_EQUAL(codes[0], MPI_ERR_LASTCODE + 1);
    for (int i = 0; i < MANY; i++) {
        CHECK(reads(codes[i], 1 + i % MPI_ERR_ABI, ""));
        CHECK_EQUAL(MPI_Remove_error_code(codes[i]), MPI_SUCCESS);
    }
}

static void bad_arguments_are_named(void)
{
    char text[MPI_MAX_ERROR_STRING + 1] = "";
    memset(text, 'x', MPI_MAX_ERROR_STRING);
    int code, number;
    MPI_Add_error_code(MPI_ERR_IO, &code);
    CHECK_EQUAL(MPI_Add_error_string(code, text + 1), MPI_SUCCESS);
    CHECK_ERROR(MPI_Add_error_string(code, text), MPI_ERR_ARG, "512 characters, and the limit is 511");
    CHECK(reads(code, MPI_ERR_IO, text + 1));
    CHECK_ERROR(MPI_Add_error_string(code, NULL), MPI_ERR_ARG, "string is NULL");
    CHECK_ERROR(MPI_Add_error_string(MPI_ERR_IO, "mine"), MPI_ERR_ARG,
                "35 is not a class or code that the program added");
    CHECK_ERROR(MPI_Remove_error_class(MPI_ERR_IO), MPI_ERR_ARG, "35 is not a class from");
    CHECK_ERROR(MPI_Add_error_class(NULL), MPI_ERR_ARG, "errorclass is NULL");
    CHECK_ERROR(MPI_Add_error_code(MPI_SUCCESS, &number), MPI_ERR_ARG, "0 is not an error class");
    CHECK_ERROR(MPI_Error_class(INT_MIN, &number), MPI_ERR_ARG, "-2147483648 is not an error code");
    CHECK_ERROR(MPI_Error_string(INT_MAX, text, &number), MPI_ERR_ARG, "2147483647 is not an error code");
    CHECK_ERROR(MPI_Error_string(code, NULL, &number), MPI_ERR_ARG, "string is NULL");
    MPI_Remove_error_string(code);
    MPI_Remove_error_code(code);
}

static void old_codes_keep_their_class(void)
{
    int old = MPI_Info_create(NULL);
    CHECK(reads(old, MPI_ERR_ARG, "MPI_Info_create: the argument info is NULL"));
    for (int i = 0; i < 1000; i++)
        CHECK_ERROR(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM, "MPI_Barrier: ");
    CHECK(reads(old, MPI_ERR_ARG, "invalid argument"));

    /* No later error of its class takes over its code. */
    for (int i = 0; i < 1000; i++) {
        int later = MPI_Type_get_name(MPI_INT, NULL, NULL);
        CHECK_ERROR(later, MPI_ERR_ARG, "MPI_Type_get_name: ");
        CHECK(later != old && reads(old, MPI_ERR_ARG, "invalid argument"));
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    return_errors(MPI_COMM_WORLD);
    parts_are_removed_in_reverse();
    predefined_classes_take_many_codes();
    bad_arguments_are_named();
    old_codes_keep_their_class();
    MPI_Finalize();
    return 0;
}
