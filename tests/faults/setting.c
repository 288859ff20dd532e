#include "setting.h"

#include <stdlib.h>
#include <string.h>

bool setting_is(const char *name)
{
    const char *setting = getenv("FAULT_SETTING");
    return strcmp(setting ? setting : "plain", name) == 0;
}

static MPI_Session session;

static MPI_Comm open_session(void)
{
    MPI_Group all;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &all);
    MPI_Comm_create_from_group(all, "faults", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&all);
    MPI_Barrier(comm);
    return comm;
}

void setting_end(MPI_Comm comm)
{
    if (setting_is("session")) {
        MPI_Comm_free(&comm);
        MPI_Session_finalize(&session);
    } else {
        MPI_Finalize();
    }
}

static void part_from(MPI_Comm *other_job)
{
    MPI_Barrier(*other_job);
    MPI_Comm_disconnect(other_job);
}

MPI_Comm setting_start(char *program)
{
    if (setting_is("session")) {
        setting_end(open_session());
        return open_session();
    }
    MPI_Comm other_job;
    MPIX_Init_endpoints(NULL, NULL);
    MPI_Comm_get_parent(&other_job);
    if (other_job != MPI_COMM_NULL) {
        part_from(&other_job);
        exit(MPI_Finalize()); // NOLINT(concurrency-mt-unsafe): there is one thread
    }
    if (setting_is("spawn")) {
        MPI_Comm_spawn(program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other_job, MPI_ERRCODES_IGNORE);
        part_from(&other_job);
    }
    return MPI_COMM_WORLD;
}
