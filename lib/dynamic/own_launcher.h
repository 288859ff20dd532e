/* A process with no launcher that can spawn runs Weft's mpiexec as its child, and waits for that when it exits. */
#pragma once

#include "runtime/launcher.h"

#include <sys/types.h>

int own_launcher_start(const struct program programs[], int count, pid_t *launcher);
bool own_launcher_has_ended(pid_t launcher);
