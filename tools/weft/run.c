/* `weft run` is the mpiexec beside this program, which knows the options and the ABIs. */
#include "command.h"

#include "base/error.h"
#include "base/launch_protocol.h"
#include "base/memory.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

void command_run(char *arguments[], int count)
{
    char *self = realpath("/proc/self/exe", NULL), *mpiexec;
    if (!self || asprintf(&mpiexec, "%s/mpiexec", dirname(self)) < 0)
        die("cannot find its own file through /proc/self/exe: %s", strerror(errno));
    char **words = (char **)allocate_zeroed((size_t)count + 3, sizeof *words);
    words[0] = mpiexec;
    words[1] = IN_PLACE_OPTION;
    for (int i = 0; i < count; i++)
        words[2 + i] = arguments[i];
    execv(mpiexec, words);
    die("cannot run %s: %s", mpiexec, strerror(errno));
}
