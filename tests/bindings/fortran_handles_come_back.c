/* What C libraries use to work with Fortran. */
#include "harness.h"

#include <string.h>

void run_test(MPI_Comm comm)
{
    MPI_Info info;
    MPI_Info_create(&info);
    CHECK(MPI_Comm_f2c(MPI_Comm_c2f(MPI_COMM_WORLD)) == MPI_COMM_WORLD);
    CHECK(MPI_Errhandler_f2c(MPI_Errhandler_c2f(MPI_ERRORS_RETURN)) == MPI_ERRORS_RETURN);
    CHECK(MPI_File_f2c(MPI_File_c2f(MPI_FILE_NULL)) == MPI_FILE_NULL);
    CHECK(MPI_Group_f2c(MPI_Group_c2f(MPI_GROUP_EMPTY)) == MPI_GROUP_EMPTY);
    CHECK(MPI_Info_f2c(MPI_Info_c2f(info)) == info);
    CHECK(MPI_Message_f2c(MPI_Message_c2f(MPI_MESSAGE_NULL)) == MPI_MESSAGE_NULL);
    CHECK(MPI_Op_f2c(MPI_Op_c2f(MPI_SUM)) == MPI_SUM);
    CHECK(MPI_Request_f2c(MPI_Request_c2f(MPI_REQUEST_NULL)) == MPI_REQUEST_NULL);
    CHECK(MPI_Session_f2c(MPI_Session_c2f(MPI_SESSION_NULL)) == MPI_SESSION_NULL);
    CHECK(MPI_Type_f2c(MPI_Type_c2f(MPI_INT)) == MPI_INT);
    CHECK(MPI_Win_f2c(MPI_Win_c2f(MPI_WIN_NULL)) == MPI_WIN_NULL);
    MPI_Info_free(&info);

    MPI_Status first = {1, 2, 3, {4, 5, 6, 7, 8}}, second, third;
    MPI_F08_status modern, other;
    MPI_Fint old[MPI_F_STATUS_SIZE];
    MPI_Status_c2f(&first, old);
    CHECK(old[MPI_F_SOURCE] == 1 && old[MPI_F_TAG] == 2 && old[MPI_F_ERROR] == 3);
    MPI_Status_f2f08(old, &modern);
    MPI_Status_f082c(&modern, &second);
    MPI_Status_c2f08(&second, &other);
    MPI_Status_f082f(&other, old);
    MPI_Status_f2c(old, &third);
    CHECK(memcmp(&first, &third, sizeof first) == 0);
    return_errors(comm);
    CHECK_ERROR(MPI_Status_f2c(MPI_F_STATUS_IGNORE, &third), MPI_ERR_ARG, "MPI_STATUS_IGNORE");
}
