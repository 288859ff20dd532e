/* The MPI program of the scripts here. Its first argument says what it does. */
#include <mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size;

static int attribute(int key)
{
    int *value, is_set;
    MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &is_set);
    return is_set ? *value : -1;
}

static void introduce(void)
{
    int sum = 0, sharers;
    MPI_Comm node;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &sharers);
    MPI_Comm_free(&node);
    printf("%d of %d sum %d part %d node %d\n", rank, size, sum, attribute(MPI_APPNUM), sharers);
}

/* Prints the class of the result. The children get the words behind the command. */
static void spawn(char *command[], const char *host)
{
    MPI_Comm children;
    MPI_Info info;
    MPI_Info_create(&info);
    if (host)
        MPI_Info_set(info, "host", host);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int code = MPI_Comm_spawn(command[0], command + 1, 2, info, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    MPI_Error_class(code, &code);
    if (rank == 0)
        printf("spawn: %s\n", code == MPI_ERR_SPAWN ? "refused" : "started");
    if (code == MPI_SUCCESS)
        MPI_Comm_disconnect(&children);
}

static void publish(void)
{
    char port[MPI_MAX_PORT_NAME];
    MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Publish_name("member", MPI_INFO_NULL, port);
    MPI_Unpublish_name("member", MPI_INFO_NULL, port);
    MPI_Close_port(port);
    puts("published");
}

static void act(const char *what, char *words[])
{
    if (strcmp(what, "introduce") == 0) {
        introduce();
    } else if (strcmp(what, "universe") == 0) {
        printf("%d\n", attribute(MPI_UNIVERSE_SIZE));
    } else if (strcmp(what, "run") == 0) {
        if (rank == 0)
            printf("the command gave %d\n", system(words[0]));
        introduce();
    } else if (strcmp(what, "spawn") == 0) {
        spawn(words, getenv("SPAWN_HOST"));
    } else if (strcmp(what, "publish") == 0) {
        if (rank == 0)
            publish();
    } else if (strcmp(what, "echo") == 0) {
        for (; *words && rank == 0; words++)
            printf("[%s]", *words);
    } else if (strcmp(what, "all-abort") == 0) { /* once the command has run */
        if (rank == 0 && system(words[0]) != 0)
            puts("the command failed");
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Abort(MPI_COMM_WORLD, 7);
    } else if (strcmp(what, "abort") == 0 || strcmp(what, "quit") == 0 || strcmp(what, "exit") == 0) {
        int code = (int)strtol(words[0], NULL, 10);
        if (rank == size - 1 && strcmp(what, "abort") == 0)
            MPI_Abort(MPI_COMM_WORLD, code);
        if (rank == size - 1 && strcmp(what, "exit") == 0)
            exit(code);
        if (rank == size - 1)
            _exit(code);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Twice, since a launcher must let MPI start again. */
static void use_sessions(void)
{
    for (int round = 0; round < 2; round++) {
        MPI_Session session;
        MPI_Group group;
        MPI_Comm all;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
        MPI_Comm_create_from_group(group, "member", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
        MPI_Allreduce(&(int){1}, &size, 1, MPI_INT, MPI_SUM, all);
        MPI_Comm_free(&all);
        MPI_Group_free(&group);
        MPI_Session_finalize(&session);
    }
    printf("%d in a session\n", size);
}

int main(int argc, char *argv[])
{
    if (argc > 1 && strcmp(argv[1], "sessions") == 0) {
        use_sessions();
        return 0;
    }
    MPI_Comm parent;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        MPI_Comm_disconnect(&parent);
    if (argc > 1)
        act(argv[1], argv + 2);
    MPI_Finalize();
    if (argc > 1 && strcmp(argv[1], "finish") == 0) { /* the last rank fails at once, and the others work on */
        if (rank == size - 1)
            return 5;
        sleep(2);
        puts("finished");
    }
    return 0;
}
