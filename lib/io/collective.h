/* Collective access: the ranks compare their ranges, and choose between aggregators and their own system calls. */
#pragma once

#include "io/file.h"

/* Fails on all ranks if it does on one, as it does before anything moves if `own_error` is one. */
int transfer_collectively(struct file_transfer *transfer, int own_error);
