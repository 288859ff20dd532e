/* A TCP connection on loopback between two ranks, used as cheaply as the kernel allows. */
#pragma once

#include "bench.h"

/* Collective. The caller closes it. */
int bare_socket_open(MPI_Comm comm);

/* Spins until both directions are done. */
void bare_socket_swap(int connection, const char *out, size_t out_bytes, char *in, size_t in_bytes);
