/* No file can be opened, so every error about files goes to the default file handler, that of MPI_FILE_NULL. */
#pragma once

#include "api/raise.h"

int finish_on_file(const char *call, int code);

#define ON_FILE(work) finish_on_file(CALL_NAME, work)
