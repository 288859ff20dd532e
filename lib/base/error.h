/* Errors are described where they are found and raised once, at the MPI call.
 *
 * An error code is its class in the low six bits and, above them, a serial number, which finds its message in a ring
 * of recent ones. A code that has dropped out of the ring still gives its class, and never another error's message. */
#pragma once

#include "base/abi.h"
#include "base/compiler.h"

/* Serial numbers run through the codes up to MPI_ERR_LASTCODE once, and go on far above those that a program adds. */
enum {
    ERROR_CLASS_BITS = 6,
    FIRST_LOW_SERIAL = 16, /* puts every code with a message above the tool interface's classes */
    LAST_LOW_SERIAL = MPI_ERR_LASTCODE >> ERROR_CLASS_BITS,
    FIRST_HIGH_SERIAL = 1 << 21,
    LAST_HIGH_SERIAL = (1 << 22) - 2, /* which leaves room for MPICH's wider class, below its MPI_ERR_LASTCODE */
};

COLD PRINTF_LIKE(2) int error_record(int error_class, const char *format, ...);

/* The errors of deaths and revocations are bare classes with no message, since programs compare codes with them. */
static inline bool error_is_failure(int code)
{
    return code >= MPIX_ERR_PROC_FAILED && code <= MPIX_ERR_REVOKED;
}

static inline int error_never_success(int code)
{
    if (code == MPI_SUCCESS)
        __builtin_unreachable();
    return code;
}

/* Makes an error code that carries a message: return fail(MPI_ERR_ROOT, "root %d is outside 0..%d", root, last); */
#define fail(...) error_never_success(error_record(__VA_ARGS__))

/* Returns from the calling function if `call` gives an error. */
#define TRY(call)                                                                                                      \
    do {                                                                                                               \
        int tried_code = (call);                                                                                       \
        if (unlikely(tried_code != MPI_SUCCESS))                                                                       \
            return tried_code;                                                                                         \
    } while (0)

#define error_null_argument(name) fail(MPI_ERR_ARG, "the argument %s is NULL", name)

static inline int require_argument(const void *pointer, const char *name)
{
    return pointer ? MPI_SUCCESS : error_null_argument(name);
}

/* Returns from the calling function if an argument is NULL. The message calls it by its name in the code. */
#define REQUIRE_POINTER(pointer) TRY(likely(pointer) ? MPI_SUCCESS : error_null_argument(#pointer))

/* Of two results, the earlier error. */
static inline int first_error(int first, int second)
{
    return first != MPI_SUCCESS ? first : second;
}

/* False for the codes that the program adds, and for numbers that are no code. */
bool error_is_librarys(int code);

/* These take the library's own codes. */
int error_class_of(int code);
void error_describe(int code, char text[MPI_MAX_ERROR_STRING]);

/* "MPI_ERR_RANK" and so on, or NULL if the class has no such name. */
const char *error_class_name(int error_class);
/* The same error with the MPI call's name in front of its message. A code without a message is returned as it is. */
int error_name_call(int code, const char *call);

/* Sets the process's rank in the lines that the next three print. */
void error_set_process(int process);

COLD PRINTF_LIKE(1) void warning(const char *format, ...);
COLD PRINTF_LIKE(1) void error_print(const char *format, ...);

/* For a failure that no call could return: prints the cause and exits, upon which the launcher ends the job. */
COLD PRINTF_LIKE(1) _Noreturn void die(const char *format, ...);
