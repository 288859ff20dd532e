/* Access by a rank's own system calls. */
#pragma once

#include "io/file.h"

/* No byte outside the range is ever written. In atomic mode, and on a pipe, it takes a lock from the coordinator. */
int transfer_independently(struct file_transfer *transfer);

/* About the time that this would take, as the bytes of one large system call that takes as long. */
size_t independent_cost(const struct file_transfer *transfer);
