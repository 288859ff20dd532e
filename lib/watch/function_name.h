/* A function's symbol as its programmer knows it. */
#pragma once

#include <stddef.h>

/* "Foam::Pstream::gather<...>" for C++, without its parameters; "solver::relax" for a Fortran module's procedure. */
void function_name_of(const char *symbol, char *name, size_t capacity);
