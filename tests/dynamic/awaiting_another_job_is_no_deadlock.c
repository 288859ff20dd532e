/* Under WEFT_CHECK, all ranks of a job wait for longer than the checker's patience. One that is not the first waits for
 * a job that only it has met. */
#include "harness.h"

enum { LATE_BY_MILLISECONDS = 2500, NEWS = 7 };

int main(int argc, char **argv)
{
    MPI_Comm other_job;
    int news = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other_job);
    if (other_job != MPI_COMM_NULL) {
        sleep_milliseconds(LATE_BY_MILLISECONDS);
        MPI_Send(&(int){NEWS}, 1, MPI_INT, 0, 0, other_job);
        MPI_Comm_disconnect(&other_job);
        return MPI_Finalize();
    }
    if (rank_in(MPI_COMM_WORLD) == 1) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other_job, MPI_ERRCODES_IGNORE);
        MPI_Recv(&news, 1, MPI_INT, 0, 0, other_job, MPI_STATUS_IGNORE);
        MPI_Comm_disconnect(&other_job);
    }
    MPI_Bcast(&news, 1, MPI_INT, 1, MPI_COMM_WORLD);
    CHECK_EQUAL(news, NEWS);
    return MPI_Finalize();
}
