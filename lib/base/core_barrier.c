#include "base/core_barrier.h"

#include "base/direct_syscall.h"
#include "base/error.h"

#include <linux/membarrier.h>
#include <string.h>

static const struct {
    int enrol;
    int run;
} commands[] = {
    [REACH_PROCESS] = {MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, MEMBARRIER_CMD_PRIVATE_EXPEDITED},
    [REACH_NODE] = {MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED, MEMBARRIER_CMD_GLOBAL_EXPEDITED},
};

static bool works[LENGTH_OF(commands)];

/* Returns 0, or the error. */
static int membarrier(int command)
{
    return (int)-DIRECT_SYSCALL(SYS_membarrier, command);
}

void core_barriers_register(void)
{
    for (size_t reach = 0; reach < LENGTH_OF(commands); reach++)
        works[reach] = membarrier(commands[reach].enrol) == 0 && membarrier(commands[reach].run) == 0;
}

bool core_barrier_works(enum barrier_reach reach)
{
    return works[reach];
}

void core_barrier(enum barrier_reach reach)
{
    int error = membarrier(commands[reach].run);
    if (error)
        die("membarrier worked at start-up and is now refused (%s); deny it from the start or not at all",
            strerror(error));
}
