/* On several hosts, mpiexec puts a proxy above each process, which needs to hear of two things. */
#pragma once

#include "base/launch_protocol.h"

/* Does nothing where there is no proxy. */
void proxy_tell(enum proxy_report report);
