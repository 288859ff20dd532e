/* A thread of the host's that acts for Weft's code when that runs on a rank's thread, which has other descriptors and
 * is part of another process. Each of these returns -1 and sets errno if the rank has no descriptor left to ask with.
 */
#pragma once

#include "loader/rank.h"

/* The new thread calls `first`, and this returns after that. */
void service_start(void (*first)(void));

/* Any function of up to six integers or pointers. */
typedef long plain_function(long, long, long, long, long, long);

enum call_length { CALL_IS_QUICK, CALL_MAY_BLOCK };

/* Makes the call on a thread of the host's, which may be this one, and passes errno back. */
long service_call(enum call_length length, plain_function *function, const long arguments[6]);

#define IN_HOST(length, function, ...)                                                                                 \
    service_call(length, (plain_function *)(void (*)(void))(function), (const long[6]){__VA_ARGS__})

/* Gives the host a copy of a rank's descriptor, and returns its number there. */
int service_share(int own);

/* The reverse. */
int service_borrow(int shared);
