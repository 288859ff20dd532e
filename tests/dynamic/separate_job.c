/* separate_job serve|call|crash SERVICE: one of the jobs of separate_jobs.sh. It prints how many ranks share its
 * memory. */
#include "exercise.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { CLIENTS = 3 };

int main(int argc, char **argv)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Init(&argc, &argv);
    bool serves = strcmp(argv[1], "serve") == 0, is_root = rank_in(MPI_COMM_WORLD) == 0;
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (serves && is_root) {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Publish_name(argv[2], MPI_INFO_NULL, port);
    }
    while (is_root && MPI_Lookup_name(argv[2], MPI_INFO_NULL, port) != MPI_SUCCESS)
        sleep_milliseconds(10);

    for (int round = 0; round < (serves ? CLIENTS : 1); round++) {
        MPI_Comm between;
        (serves ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &between);
        if (strcmp(argv[1], "crash") == 0)
            _exit(1);
        int mates = exercise(between, !serves);
        if (is_root)
            printf("%d\n", mates);
        MPI_Comm_disconnect(&between);
    }
    return MPI_Finalize();
}
