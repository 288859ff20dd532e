/* What spawned_jobs_work_with_their_parents starts. Its first argument says what to do. */
#include "exercise.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void check_surroundings(int argc, char **argv)
{
    static const char *const expected[] = {AWKWARD_ARGUMENTS};
    char folder[8];
    CHECK_EQUAL(argc - 2, sizeof expected / sizeof *expected);
    for (int i = 2; i < argc; i++)
        CHECK(strcmp(argv[i], expected[i - 2]) == 0);
    CHECK(getcwd(folder, sizeof folder) && strcmp(folder, "/") == 0);
    const char *greeting = getenv("GREETING");
    CHECK(greeting && strcmp(greeting, "good day") == 0);
}

static size_t read_about(long pid, const char *what, char *text, size_t room)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", pid, what);
    FILE *file = fopen(path, "r");
    CHECK(file);
    size_t length = fread(text, 1, room - 1, file);
    text[length] = '\0';
    fclose(file);
    return length;
}

/* Every user can read a command line. */
static void check_secret_is_on_no_command_line(void)
{
    const char *about_parent = getenv("WEFT_PARENT");
    CHECK(about_parent && strrchr(about_parent, '/'));
    const char *secret = strrchr(about_parent, '/') + 1;
    static char text[1 << 16];
    for (long pid = getpid(); pid > 1; pid = strtol(strrchr(text, ')') + strlen(") S"), NULL, 10)) {
        CHECK(!memmem(text, read_about(pid, "cmdline", text, sizeof text), secret, strlen(secret)));
        read_about(pid, "stat", text, sizeof text);
    }
}

static void check_parent_listens_on_loopback_only(void)
{
    const char *about_parent = getenv("WEFT_PARENT");
    CHECK(about_parent && strstr(about_parent, "weft://127.0.0.1:"));
}

/* The two jobs of children have never met. */
static void meet_cousins(MPI_Comm parent, bool is_first)
{
    MPI_Comm family, cousins;
    MPI_Intercomm_merge(parent, true, &family);
    if (is_first) {
        MPI_Intercomm_create(family, 0, MPI_COMM_NULL, 0, 0, &cousins);
    } else {
        MPI_Intercomm_create(MPI_COMM_WORLD, 0, family, 0, 0, &cousins);
    }
    exercise(cousins, !is_first);
    MPI_Comm_disconnect(&cousins);
    MPI_Comm_disconnect(&family);
}

int main(int argc, char **argv)
{
    MPI_Comm parent;
    int *application, found;
    check_secret_is_on_no_command_line();
    if (getenv("SPAWN_IS_LOCAL"))
        check_parent_listens_on_loopback_only();
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&parent);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &application, &found);
    if (strcmp(argv[1], "check") == 0)
        check_surroundings(argc, argv);
    if (strcmp(argv[1], "second") == 0)
        CHECK(*application == 1 && rank_in(MPI_COMM_WORLD) > 0);
    if (strstr(argv[1], "cousin"))
        meet_cousins(parent, *argv[1] == '1');
    else
        exercise(parent, true);
    MPI_Comm_disconnect(&parent);
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
    return MPI_Finalize();
}
