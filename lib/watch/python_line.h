/* The line of a Python script that the calling thread is in, as its interpreter tells. Weft is not linked to Python,
 * and each thread rank has its own, so the interpreter is found from a stack. It takes Python 3.10. */
#pragma once

#include "watch/source_line.h"

struct python;

/* NULL if none of the return addresses is an interpreter's. It is never freed. */
const struct python *python_among(const uint64_t addresses[], int count);

/* "solver.py:12", or empty. For the end of the MPI call with that return address, when no lock of Weft's is held. */
void python_line(const struct python *python, uint64_t return_address, char text[SOURCE_LINE_BYTES]);
