/* Raising on a file, as raise.h does on a communicator. */
#pragma once

#include "api/raise.h"
#include "io/file.h"

/* An invalid handle sends the error to the handler of MPI_FILE_NULL. */
int finish_on_file(MPI_File handle, const char *call, bool loses_data, int code);

#define ON_FILE(file, work) finish_on_file(file, CALL_NAME, false, WATCHED(work))
#define ON_WRITTEN_FILE(file, work) finish_on_file(file, CALL_NAME, true, WATCHED(work))
