/* The program's libraries, as the kernel's dynamic linker found them, and those that the ranks get from the host. */
#pragma once

#include "loader/contract.h"

/* Ends the job, with the cause and the cure, if the program cannot be loaded many times over. */
void libraries_check(const struct origin *origin, const char *program_path);

/* Loads into the host what the user has asked to share, and what configures Weft for another ABI. */
void libraries_load_shared(const struct origin *origin);

struct preloads {
    char *list;          /* a rank's LD_PRELOAD */
    char *front;         /* its first member */
    const char *library; /* the file of the MPI library, for which that stands */
};

struct preloads libraries_prepare(const struct origin *origin, size_t overlay_bytes);

/* Gives back the memory of the libraries that were loaded before the host, and that nothing will ever run. */
void libraries_unmap_unused(const struct origin *origin);
