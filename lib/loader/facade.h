/* Small libraries that the host writes for the ranks' dynamic linkers. Each function gives the path of one. */
#pragma once

#include "loader/contract.h"

/* A facade has the names of one of the host's libraries, as absolute symbols that lead into that library. With
 * `variables_are_own`, each rank gets zeroed variables in place of the library's. */
char *facade_of(const struct link_map *library, bool variables_are_own);

/* The front answers to the MPI library's name, and has the overlay as its thread-local block. It only needs the facade,
 * which therefore comes after every profiling library that the program links. Without a facade it has no name. */
char *facade_front(size_t overlay_bytes, const char *facade, const char *rank_library);

/* Whether the library at that base has a facade. */
bool facade_exists(uintptr_t base);

/* A path for a descriptor of the host's, which has no space to end it in LD_PRELOAD. */
char *path_of_descriptor(int descriptor);
