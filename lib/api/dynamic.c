/* Spawning, ports and the name service. */
#include "api/raise.h"
#include "comm/library_state.h"
#include "dynamic/connection.h"
#include "dynamic/names.h"
#include "dynamic/port.h"
#include "dynamic/spawn.h"

static int spawn(struct spawn_arguments given, int root, MPI_Comm handle, MPI_Comm *intercomm, int codes[])
{
    struct comm *comm;
    TRY(comm_resolve_intra(handle, &comm));
    return comm_spawn(comm, root, given, intercomm, codes);
}

int PMPI_Comm_spawn(const char *command, char *argv[], int maxprocs, MPI_Info info, int root, MPI_Comm comm,
                    MPI_Comm *intercomm, int array_of_errcodes[])
{
    struct spawn_arguments given = {1, &command, &argv, &maxprocs, &info};
    return ON_COMM(comm, BLOCKING(spawn(given, root, comm, intercomm, array_of_errcodes)));
}

int PMPI_Comm_spawn_multiple(int count, char *array_of_commands[], char **array_of_argv[],
                             const int array_of_maxprocs[], const MPI_Info array_of_info[], int root, MPI_Comm comm,
                             MPI_Comm *intercomm, int array_of_errcodes[])
{
    struct spawn_arguments given = {count, (const char *const *)array_of_commands, array_of_argv, array_of_maxprocs,
                                    array_of_info};
    return ON_COMM(comm, BLOCKING(spawn(given, root, comm, intercomm, array_of_errcodes)));
}

static int meet_at_port(int (*meet)(struct comm *, int, const char *, MPI_Info, MPI_Comm *), const char *port_name,
                        MPI_Info info, int root, MPI_Comm handle, MPI_Comm *newcomm)
{
    struct comm *comm;
    TRY(comm_resolve_intra(handle, &comm));
    return meet(comm, root, port_name, info, newcomm);
}

int PMPI_Comm_accept(const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm)
{
    return ON_COMM(comm, BLOCKING(meet_at_port(comm_accept, port_name, info, root, comm, newcomm)));
}

int PMPI_Comm_connect(const char *port_name, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *newcomm)
{
    return ON_COMM(comm, BLOCKING(meet_at_port(comm_connect, port_name, info, root, comm, newcomm)));
}

static int join(int fd, MPI_Comm *intercomm)
{
    struct comm *self;
    TRY(comm_resolve(MPI_COMM_SELF, &self));
    return comm_join(self, fd, intercomm);
}

int PMPI_Comm_join(int fd, MPI_Comm *intercomm)
{
    return ON_SELF(BLOCKING(join(fd, intercomm)));
}

/* No key has a meaning in the calls below. */
static int check_call(MPI_Info info)
{
    struct info *hints;
    TRY(library_require());
    return info_resolve(info, &hints);
}

static int open_port(MPI_Info info, char *port_name)
{
    TRY(check_call(info));
    REQUIRE_POINTER(port_name);
    return port_open(PORT_FOR_ANY_HOST, port_name);
}

int PMPI_Open_port(MPI_Info info, char *port_name)
{
    return ON_SELF(open_port(info, port_name));
}

static int close_port(const char *port_name)
{
    TRY(library_require());
    return port_close(port_name);
}

int PMPI_Close_port(const char *port_name)
{
    return ON_SELF(close_port(port_name));
}

static int publish(const char *service_name, MPI_Info info, const char *port_name)
{
    TRY(check_call(info));
    return name_publish(service_name, port_name);
}

int PMPI_Publish_name(const char *service_name, MPI_Info info, const char *port_name)
{
    return ON_SELF(publish(service_name, info, port_name));
}

static int unpublish(const char *service_name, MPI_Info info, const char *port_name)
{
    TRY(check_call(info));
    return name_unpublish(service_name, port_name);
}

int PMPI_Unpublish_name(const char *service_name, MPI_Info info, const char *port_name)
{
    return ON_SELF(unpublish(service_name, info, port_name));
}

static int look_up(const char *service_name, MPI_Info info, char *port_name)
{
    TRY(check_call(info));
    return name_lookup(endpoint_of_caller(), service_name, port_name);
}

int PMPI_Lookup_name(const char *service_name, MPI_Info info, char *port_name)
{
    return ON_SELF(BLOCKING(look_up(service_name, info, port_name)));
}
