/* Through prterun, each process runs under a proxy: a copy of mpiexec that starts it as on one host. */
#pragma once

#define PROXY_OPTION "--proxy"
#define COUNT_OPTION "--count-for-proxy"

_Noreturn void proxy_run(void);

/* Only says how many cores, or other units, its host has. */
_Noreturn void proxy_count(void);
