/* The keys of MPI_INFO_ENV that describe the program and its machine. */
#include "base/info.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

static void describe_argument(struct info *info, int index, const char *argument, char others[MPI_MAX_INFO_VAL + 1])
{
    if (index == 0)
        info_set(info, "command", argument);
    else
        text_append(others, MPI_MAX_INFO_VAL + 1, " ", argument);
}

static void describe_own_arguments(struct info *info, char others[MPI_MAX_INFO_VAL + 1])
{
    FILE *command_line = fopen("/proc/self/cmdline", "re");
    if (!command_line)
        return;
    char *argument = NULL;
    size_t capacity = 0;
    for (int index = 0; getdelim(&argument, &capacity, '\0', command_line) > 0; index++)
        describe_argument(info, index, argument, others);
    free(argument);
    fclose(command_line);
}

void info_describe_program(struct info *info, int argc, char *const argv[])
{
    char text[MPI_MAX_INFO_VAL + 1] = "";
    if (argc == 0 || !argv)
        describe_own_arguments(info, text);
    for (int index = 0; argv && index < argc && argv[index]; index++)
        describe_argument(info, index, argv[index], text);
    if (*text)
        info_set(info, "argv", text);

    struct utsname system;
    if (uname(&system) == 0) {
        info_set(info, "host", system.nodename);
        info_set(info, "arch", system.machine);
    }
    if (getcwd(text, sizeof text))
        info_set(info, "wdir", text);
    info_set(info, "mpi_initial_errhandler", "mpi_errors_are_fatal");
    info_set_memory_kinds(info);
}
