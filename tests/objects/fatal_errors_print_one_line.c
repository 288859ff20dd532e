/* Makes the mistake that its argument names. The script of the same name checks what is printed. */
#include "harness.h"

#include <pthread.h>
#include <string.h>

static void *misuse_on_endpoint(void *endpoint)
{
    MPIX_Attach_endpoint(endpoint);
    MPI_Comm_set_attr(MPIX_COMM_ENDPOINTS, MPI_KEYVAL_INVALID, NULL);
    return NULL;
}

static void misuse_while_running(const char *mistake)
{
    MPI_Comm comm;
    if (strcmp(mistake, "one_of_many") == 0) {
        MPI_Barrier(MPI_COMM_WORLD); /* a peer still in MPI_Init would have an error of its own */
        if (rank_in(MPI_COMM_WORLD) == 1)
            MPI_Comm_delete_attr(MPI_COMM_WORLD, MPI_KEYVAL_INVALID);
        MPI_Barrier(MPI_COMM_WORLD);
    } else if (strcmp(mistake, "thread") == 0) {
        MPIX_Endpoint endpoints[3];
        MPIX_Create_endpoints(3, MPI_INFO_NULL, endpoints);
        pthread_t thread;
        pthread_create(&thread, NULL, misuse_on_endpoint, endpoints[2]);
        pthread_join(thread, NULL);
    } else if (strcmp(mistake, "named") == 0) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Comm_set_name(comm, "halo\n100%s");
        MPI_Comm_set_errhandler(comm, MPI_ERRORS_ABORT);
        MPI_Comm_call_errhandler(comm, MPI_ERR_IO);
    } else if (strcmp(mistake, "own_class") == 0) {
        int error_class;
        MPI_Add_error_class(&error_class);
        MPI_Add_error_string(error_class, "the solver diverged");
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        MPI_Comm_call_errhandler(comm, error_class);
    } else if (strcmp(mistake, "no_object") == 0) {
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
        MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL);
        MPI_Info_create(NULL);
    } else if (strcmp(mistake, "no_handler") == 0) {
        MPI_Info_create(NULL);
    } else if (strcmp(mistake, "file") == 0) {
        MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
        MPI_File_delete("results", MPI_INFO_NULL);
    }
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    if (strcmp(argv[1], "before_init") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(argv[1], "session") == 0) {
        MPI_Session session;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Session_get_info(session, NULL);
    }
    MPI_Init(NULL, NULL);
    misuse_while_running(argv[1]);
    return_errors(MPI_COMM_WORLD);
    MPI_Finalize();
    if (strcmp(argv[1], "after_finalize") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    return 0;
}
