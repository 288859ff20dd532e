/* `weft run` is the mpiexec beside this program, which knows the options and the ABIs. */
#include "command.h"

#include "base/error.h"
#include "base/launch_protocol.h"
#include "base/memory.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

char *program_beside_this(const char *name)
{
    char *self = realpath("/proc/self/exe", NULL), *path;
    if (!self || asprintf(&path, "%s/%s", dirname(self), name) < 0)
        die("cannot find its own file through /proc/self/exe: %s", strerror(errno));
    free(self);
    return path;
}

void command_run(char *arguments[], int count)
{
    char *mpiexec = program_beside_this("mpiexec");
    char **words = (char **)allocate_zeroed((size_t)count + 3, sizeof *words);
    words[0] = mpiexec;
    words[1] = IN_PLACE_OPTION;
    for (int i = 0; i < count; i++)
        words[2 + i] = arguments[i];
    execv(mpiexec, words);
    die("cannot run %s: %s", mpiexec, strerror(errno));
}
