/* What the kernel says that a thread is doing. */
#pragma once

#include <sys/types.h>

enum thread_state {
    THREAD_ON_ITS_WAY, /* it runs, is stopped by a debugger, or sleeps for a set time */
    THREAD_BLOCKED,    /* until someone else does something */
    THREAD_GONE,
};

enum thread_state thread_state_of(pid_t thread);
