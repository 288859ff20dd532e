/* Error codes as the user sees them: the library's (see error.h), and just above MPI_ERR_LASTCODE the classes and codes
 * that the program adds. They belong to the process. Safe to use from any thread, at any time. */
#pragma once

#include "base/abi.h"

/* These two take any code, and refuse a number that is none. */
int error_code_class(int code, int *error_class);
int error_code_text(int code, char text[MPI_MAX_ERROR_STRING]);

int user_error_add_class(void);
int user_error_add_code(int error_class, int *code);
int user_error_add_text(int code, const char *text);
int user_error_remove_class(int error_class);
int user_error_remove_code(int code);
int user_error_remove_text(int code);

/* The value of MPI_LASTUSEDCODE: the highest class in use. */
const int *last_used_error_class(void);
