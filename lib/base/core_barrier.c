#include "base/core_barrier.h"

#include "base/error.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    int enrol;
    int run;
} commands[] = {
    [REACH_PROCESS] = {MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, MEMBARRIER_CMD_PRIVATE_EXPEDITED},
    [REACH_NODE] = {MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, MEMBARRIER_CMD_GLOBAL_EXPEDITED},
};

static bool works[LENGTH_OF(commands)];

static bool membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

void core_barriers_register(void)
{
    for (size_t reach = 0; reach < LENGTH_OF(commands); reach++)
        works[reach] = membarrier(commands[reach].enrol) && membarrier(commands[reach].run);
}

bool core_barrier_works(enum barrier_reach reach)
{
    return works[reach];
}

void core_barrier(enum barrier_reach reach)
{
    if (!membarrier(commands[reach].run))
        die("membarrier worked at start-up and is now refused (%s); deny it from the start or not at all",
            strerror(errno));
}
