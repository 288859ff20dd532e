/* Spawning, ports and the name service are missing. Their symbols exist so that any program built for the ABI loads. */
#include "api/raise.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

/* `intercomm` may be NULL. */
static int no_other_jobs(MPI_Comm *intercomm)
{
    if (intercomm)
        *intercomm = MPI_COMM_NULL;
    return fail(MPI_ERR_UNSUPPORTED_OPERATION,
                "Weft does not support spawning or connecting jobs; start all processes with one launch");
}

#pragma weak MPI_Comm_spawn = PMPI_Comm_spawn
int PMPI_Comm_spawn(const char *command, char *argv[], int maxprocs, MPI_Info info, int root, MPI_Comm comm,
                    MPI_Comm *intercomm, int array_of_errcodes[])
{
    return ON_COMM(comm, no_other_jobs(intercomm));
}

#pragma weak MPI_Comm_spawn_multiple = PMPI_Comm_spawn_multiple
int PMPI_Comm_spawn_multiple(int count, char *array_of_commands[], char **array_of_argv[],
                             const int array_of_maxprocs[], const MPI_Info array_of_info[], int root, MPI_Comm comm,
                             MPI_Comm *intercomm, int array_of_errcodes[])
{
    return ON_COMM(comm, no_other_jobs(intercomm));
}

#pragma weak MPI_Comm_accept = PMPI_Comm_accept
int PMPI_Comm_accept(const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm)
{
    return ON_COMM(comm, no_other_jobs(newcomm));
}

#pragma weak MPI_Comm_connect = PMPI_Comm_connect
int PMPI_Comm_connect(const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm)
{
    return ON_COMM(comm, no_other_jobs(newcomm));
}

#pragma weak MPI_Comm_join = PMPI_Comm_join
int PMPI_Comm_join(int fd, MPI_Comm *intercomm)
{
    return ON_SELF(no_other_jobs(intercomm));
}

#pragma weak MPI_Open_port = PMPI_Open_port
int PMPI_Open_port(MPI_Info info, char *port_name)
{
    return ON_SELF(no_other_jobs(NULL));
}

#pragma weak MPI_Close_port = PMPI_Close_port
int PMPI_Close_port(const char *port_name)
{
    return ON_SELF(no_other_jobs(NULL));
}

#pragma weak MPI_Publish_name = PMPI_Publish_name
int PMPI_Publish_name(const char *service_name, MPI_Info info, const char *port_name)
{
    return ON_SELF(no_other_jobs(NULL));
}

#pragma weak MPI_Unpublish_name = PMPI_Unpublish_name
int PMPI_Unpublish_name(const char *service_name, MPI_Info info, const char *port_name)
{
    return ON_SELF(no_other_jobs(NULL));
}

#pragma weak MPI_Lookup_name = PMPI_Lookup_name
int PMPI_Lookup_name(const char *service_name, MPI_Info info, char *port_name)
{
    return ON_SELF(no_other_jobs(NULL));
}

/* NOLINTEND(misc-unused-parameters) */
