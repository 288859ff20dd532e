/* Which file a process has mapped at an address. libdw's own reading of the maps would take two ranks' copies of one
 * file for a single module. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

struct file_mapping {
    uint64_t start, end;
    uint64_t base; /* where the file's first page lies */
    uint64_t inode;
    char *path;
};

/* NULL if there is none. It holds until the next call, and calls must not overlap. */
const struct file_mapping *file_mapping_at(pid_t process, uint64_t address);
