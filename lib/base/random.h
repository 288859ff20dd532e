/* Numbers that nobody can guess. */
#pragma once

#include "base/error.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static inline uint64_t random_number(void)
{
    uint64_t number;
    if (getentropy(&number, sizeof number) != 0)
        die("the kernel gives no random numbers: %s", strerror(errno));
    return number;
}
