/* The kernel charges what a thread rank does on a runner to that runner. The scheduler notes it here, and the rank adds
 * it to what the kernel reports (loader/inside_time.c). */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct runner_account {
    _Atomic uint64_t nanoseconds;
    _Atomic pid_t thread;       /* the rank's one that visits runners */
    _Atomic bool needs_to_stay; /* on its own thread, for a timer or a limit that the kernel keeps of its time */
};
