/* Files for tests. All of these are collective. */
#pragma once

#include "harness.h"

enum { NAME_BYTES = 128 };

/* A name in the working folder that no other test has. It holds a space and a colon. */
void scratch_name(MPI_Comm comm, char name[NAME_BYTES]);

/* An empty file that is deleted on close. The hints are keys and values in turn, and end in NULL. */
MPI_File scratch_open(MPI_Comm comm, const char *const hints[]);

/* Makes all that was written visible to all, and gives the file's bytes, as the system has them, for free(). */
void *scratch_contents(MPI_File file, MPI_Comm comm, size_t *bytes);

#define NO_HINTS ((const char *const[]){NULL})
#define HINTS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define CHECK_SUCCESS(call) CHECK_EQUAL(call, MPI_SUCCESS)

/* Local. */
int count_in(const MPI_Status *status, MPI_Datatype type);
