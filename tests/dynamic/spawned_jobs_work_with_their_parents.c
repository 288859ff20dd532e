/* Children get their arguments as typed, and all of MPI works between them, their parents and their cousins. */
#include "exercise.h"

#include <stdlib.h>

static MPI_Comm spawn_one(MPI_Comm comm, char *task)
{
    MPI_Comm children;
    MPI_Comm_spawn(getenv("CHILD"), (char *[]){task, NULL}, 1, MPI_INFO_NULL, 0, comm, &children, MPI_ERRCODES_IGNORE);
    return children;
}

static void spawn_two_programs(MPI_Comm comm)
{
    MPI_Info infos[2];
    MPI_Comm children;
    int codes[5], size;
    MPI_Info_create(&infos[0]);
    MPI_Info_create(&infos[1]);
    MPI_Info_set(infos[0], "wdir", "/");
    MPI_Info_set(infos[0], "env", "GREETING=good day");
    MPI_Info_set(infos[1], "soft", "1:2, 7");
    char **arguments[] = {(char *[]){"check", AWKWARD_ARGUMENTS, NULL}, (char *[]){"second", NULL}};
    MPI_Comm_spawn_multiple(2, (char *[]){getenv("CHILD"), getenv("CHILD")}, arguments, (int[]){1, 4}, infos,
                            size_of(comm) - 1, comm, &children, codes);
    MPI_Comm_remote_size(children, &size);
    CHECK(size == 3 && codes[0] == MPI_SUCCESS && codes[2] == MPI_SUCCESS && codes[3] == MPI_ERR_SPAWN);

    int mates = exercise(children, false), *has_one_host, found;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_WTIME_IS_GLOBAL, &has_one_host, &found);
    if (*has_one_host && !getenv("WEFT_TRANSPORT"))
        CHECK_EQUAL(mates, size_of(comm) + size);
    MPI_Comm_disconnect(&children);
    MPI_Info_free(&infos[0]);
    MPI_Info_free(&infos[1]);
}

static void introduce_cousins(MPI_Comm comm)
{
    MPI_Comm first = spawn_one(comm, "1st cousin"), second = spawn_one(comm, "2nd cousin"), with_first, with_second,
             cousins;
    MPI_Intercomm_merge(first, false, &with_first);
    MPI_Intercomm_merge(second, false, &with_second);
    MPI_Intercomm_create(with_first, 0, with_second, size_of(comm), 0, &cousins);
    exercise(cousins, false);
    MPI_Comm_disconnect(&cousins);
    MPI_Comm_disconnect(&with_first);
    MPI_Comm_disconnect(&with_second);
    MPI_Comm_disconnect(&first);
    MPI_Comm_disconnect(&second);
}

static void failures_return(MPI_Comm comm)
{
    MPI_Comm children;
    int code = MPI_SUCCESS;
    return_errors(comm);
    CHECK_ERROR(MPI_Comm_spawn("no such program", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, comm, &children, &code),
                MPI_ERR_SPAWN, "no such program");
    CHECK(code == MPI_ERR_SPAWN && children == MPI_COMM_NULL);
    CHECK_ERROR(MPI_Comm_spawn("true", MPI_ARGV_NULL, 0, MPI_INFO_NULL, 0, comm, &children, &code), MPI_ERR_ARG,
                "maxprocs is 0");
    CHECK_ERROR(MPI_Comm_spawn("true", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, comm, &children, &code), MPI_ERR_SPAWN,
                "without calling MPI_Init");
}

void run_test(MPI_Comm comm)
{
    spawn_two_programs(comm);
    introduce_cousins(comm);
    failures_return(comm);
}
