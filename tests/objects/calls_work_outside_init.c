/* Infos, versions, error strings and the ABI's queries work before MPI_Init and after MPI_Finalize. */
#include "info_text.h"

#include <unistd.h>

static void versions_match_the_header(void)
{
    int major, minor, length;
    MPI_Get_version(&major, &minor);
    CHECK(major == MPI_VERSION && minor == MPI_SUBVERSION);
    MPI_Abi_get_version(&major, &minor);
    CHECK(major == MPI_ABI_VERSION && minor == MPI_ABI_SUBVERSION);
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(text, &length);
    CHECK(strstr(text, "Weft " WEFT_VERSION) == text && length == (int)strlen(text));

    MPI_Info sizes;
    MPI_Abi_get_info(&sizes);
    CHECK(info_says(sizes, "mpi_aint_size", sizeof(MPI_Aint) == 8 ? "8" : "4"));
    CHECK(info_says(sizes, "mpi_count_size", "8") && info_says(sizes, "mpi_offset_size", "8"));
    MPI_Info_free(&sizes);
}

static void every_class_has_a_string(void)
{
    for (int code = MPI_SUCCESS; code <= MPI_ERR_ABI; code++) {
        char text[MPI_MAX_ERROR_STRING];
        int error_class, length;
        MPI_Error_class(code, &error_class);
        MPI_Error_string(code, text, &length);
        CHECK(error_class == code && length > 0 && length == (int)strlen(text));
    }
}

static void check_describes_program(MPI_Info info, const char *command)
{
    char directory[MPI_MAX_INFO_VAL + 1];
    CHECK(getcwd(directory, sizeof directory));
    CHECK(info_says(info, "command", command) && info_says(info, "argv", "first second word"));
    CHECK(info_says(info, "wdir", directory) && info_says(info, "mpi_initial_errhandler", "mpi_errors_are_fatal"));
}

static void environment_is_described(int argc, char **argv, const char *processes)
{
    MPI_Info given, own;
    MPI_Info_create_env(3, (char *[]){"other", "first", "second word"}, &given);
    MPI_Info_create_env(0, NULL, &own);
    CHECK_EQUAL(argc, 3);
    check_describes_program(given, "other");
    check_describes_program(own, argv[0]);
    check_describes_program(MPI_INFO_ENV, argv[0]);
    CHECK(!processes || (info_says(own, "maxprocs", processes) && info_says(MPI_INFO_ENV, "maxprocs", processes)));
    MPI_Info_free(&given);
    MPI_Info_free(&own);
}

static void fortran_info_is_set_once(void)
{
    MPI_Info info;
    MPI_Abi_get_fortran_info(&info);
    CHECK(info == MPI_INFO_NULL);
    CHECK_ERROR(MPI_Abi_set_fortran_info(info), MPI_ERR_INFO, "MPI_INFO_NULL");
    info = info_with("mpi_integer_size", "8");
    CHECK_ERROR(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI, "mpi_integer_size is 8, but only 4");
    MPI_Info_set(info, "mpi_integer_size", "4");
    MPI_Info_set(info, "mpi_real16_supported", "false");
    CHECK_EQUAL(MPI_Abi_set_fortran_info(info), MPI_SUCCESS);
    MPI_Info_set(info, "mpi_real16_supported", "true");
    CHECK_ERROR(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI, "already set");
    MPI_Info_free(&info);
    MPI_Abi_get_fortran_info(&info);
    CHECK(info_says(info, "mpi_integer_size", "4") && info_says(info, "mpi_real16_supported", "false"));
    MPI_Info_free(&info);
}

static void fortran_booleans_are_set_once(void)
{
    int32_t yes = 7, no = 7;
    int is_set;
    CHECK_ERROR(MPI_Abi_set_fortran_booleans(3, &yes, &no), MPI_ERR_ARG, "logical_size is 3");
    CHECK_ERROR(MPI_Abi_set_fortran_booleans(4, &yes, &no), MPI_ERR_ABI, ".FALSE. must be zero");
    MPI_Abi_get_fortran_booleans(4, &yes, &no, &is_set);
    CHECK(!is_set && yes == 7);
    CHECK_EQUAL(MPI_Abi_set_fortran_booleans(4, &(int32_t){-1}, &(int32_t){0}), MPI_SUCCESS);
    CHECK_ERROR(MPI_Abi_set_fortran_booleans(4, &(int32_t){1}, &(int32_t){0}), MPI_ERR_ABI, "already set");
    MPI_Abi_get_fortran_booleans(4, &yes, &no, &is_set);
    CHECK(is_set && yes == -1 && no == 0);
    MPI_Abi_get_fortran_booleans(2, &yes, &no, &is_set);
    CHECK(!is_set);
}

int main(int argc, char **argv)
{
    versions_match_the_header();
    every_class_has_a_string();
    environment_is_described(argc, argv, NULL);
    MPI_Info lasting = info_with("made", "before");

    MPI_Init(&argc, &argv);
    return_errors(MPI_COMM_WORLD);
    environment_is_described(argc, argv, "2");
    fortran_info_is_set_once();
    fortran_booleans_are_set_once();
    CHECK_ERROR(MPI_Get_version(NULL, NULL), MPI_ERR_ARG, "version is NULL");
    int code = MPI_Info_delete(lasting, "absent");
    MPI_Finalize();

    versions_match_the_header();
    environment_is_described(argc, argv, NULL);
    CHECK_ERROR(code, MPI_ERR_INFO_NOKEY, "MPI_Info_delete: the info has no key \"absent\"");
    CHECK(info_says(lasting, "made", "before"));
    MPI_Info_free(&lasting);
    return 0;
}
