#include "base/error.h"

#include "base/rank_host.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MESSAGES_KEPT = 256 };

#define CLASS(error_class, text) [error_class] = {#error_class, text}

static const struct {
    const char *name;
    const char *text;
} classes[] = {
    CLASS(MPI_SUCCESS, "no error"),
    CLASS(MPI_ERR_BUFFER, "invalid buffer"),
    CLASS(MPI_ERR_COUNT, "invalid count"),
    CLASS(MPI_ERR_TYPE, "invalid datatype"),
    CLASS(MPI_ERR_TAG, "invalid tag"),
    CLASS(MPI_ERR_COMM, "invalid communicator"),
    CLASS(MPI_ERR_RANK, "invalid rank"),
    CLASS(MPI_ERR_REQUEST, "invalid request"),
    CLASS(MPI_ERR_ROOT, "invalid root"),
    CLASS(MPI_ERR_GROUP, "invalid group"),
    CLASS(MPI_ERR_OP, "invalid operation"),
    CLASS(MPI_ERR_TOPOLOGY, "invalid topology"),
    CLASS(MPI_ERR_DIMS, "invalid dimensions"),
    CLASS(MPI_ERR_ARG, "invalid argument"),
    CLASS(MPI_ERR_UNKNOWN, "unknown error"),
    CLASS(MPI_ERR_TRUNCATE, "message truncated"),
    CLASS(MPI_ERR_OTHER, "other error"),
    CLASS(MPI_ERR_INTERN, "internal error"),
    CLASS(MPI_ERR_PENDING, "request still pending"),
    CLASS(MPI_ERR_IN_STATUS, "the errors are in the statuses"),
    CLASS(MPI_ERR_ACCESS, "permission denied"),
    CLASS(MPI_ERR_AMODE, "invalid file mode"),
    CLASS(MPI_ERR_ASSERT, "invalid assertion"),
    CLASS(MPI_ERR_BAD_FILE, "invalid file name"),
    CLASS(MPI_ERR_BASE, "invalid base address"),
    CLASS(MPI_ERR_CONVERSION, "data conversion failed"),
    CLASS(MPI_ERR_DISP, "invalid displacement"),
    CLASS(MPI_ERR_DUP_DATAREP, "data representation already defined"),
    CLASS(MPI_ERR_FILE_EXISTS, "file exists"),
    CLASS(MPI_ERR_FILE_IN_USE, "file in use"),
    CLASS(MPI_ERR_FILE, "invalid file handle"),
    CLASS(MPI_ERR_INFO_KEY, "invalid info key"),
    CLASS(MPI_ERR_INFO_NOKEY, "no such info key"),
    CLASS(MPI_ERR_INFO_VALUE, "invalid info value"),
    CLASS(MPI_ERR_INFO, "invalid info"),
    CLASS(MPI_ERR_IO, "input or output failed"),
    CLASS(MPI_ERR_KEYVAL, "invalid keyval"),
    CLASS(MPI_ERR_LOCKTYPE, "invalid lock type"),
    CLASS(MPI_ERR_NAME, "no such service name"),
    CLASS(MPI_ERR_NO_MEM, "out of memory"),
    CLASS(MPI_ERR_NOT_SAME, "ranks disagree on an argument"),
    CLASS(MPI_ERR_NO_SPACE, "no space left"),
    CLASS(MPI_ERR_NO_SUCH_FILE, "no such file"),
    CLASS(MPI_ERR_PORT, "invalid port"),
    CLASS(MPI_ERR_QUOTA, "quota exceeded"),
    CLASS(MPI_ERR_READ_ONLY, "read-only file"),
    CLASS(MPI_ERR_RMA_ATTACH, "memory cannot be attached"),
    CLASS(MPI_ERR_RMA_CONFLICT, "conflicting accesses to a window"),
    CLASS(MPI_ERR_RMA_RANGE, "access outside the window"),
    CLASS(MPI_ERR_RMA_SHARED, "memory cannot be shared"),
    CLASS(MPI_ERR_RMA_SYNC, "wrong synchronization of a window"),
    CLASS(MPI_ERR_SERVICE, "invalid service name"),
    CLASS(MPI_ERR_SIZE, "invalid size"),
    CLASS(MPI_ERR_SPAWN, "processes cannot be spawned"),
    CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation"),
    CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation"),
    CLASS(MPI_ERR_WIN, "invalid window"),
    CLASS(MPI_ERR_RMA_FLAVOR, "wrong flavor of window"),
    CLASS(MPI_ERR_PROC_ABORTED, "a process has aborted"),
    CLASS(MPI_ERR_VALUE_TOO_LARGE, "value too large for its argument"),
    CLASS(MPI_ERR_SESSION, "invalid session"),
    CLASS(MPI_ERR_ERRHANDLER, "invalid error handler"),
    CLASS(MPI_ERR_ABI, "ABI error"),
    CLASS(MPIX_ERR_PROC_FAILED, "a process that the call depends on has died"),
    CLASS(MPIX_ERR_PROC_FAILED_PENDING,
          "a process has died that may have been the sender; the receive is still pending"),
    CLASS(MPIX_ERR_REVOKED, "the communicator has been revoked"),
};

struct message {
    int code;
    bool names_call;
    char text[MPI_MAX_ERROR_STRING];
};

static pthread_mutex_t messages_lock = PTHREAD_MUTEX_INITIALIZER;
static struct message messages[MESSAGES_KEPT];
static int next_serial = FIRST_LOW_SERIAL;
static _Thread_local struct message latest; /* which other threads' errors cannot push out */
static int own_process = -1;

/* From here on, what touches the ring needs messages_lock. */
static struct message *place_of(int code)
{
    return &messages[(code >> ERROR_CLASS_BITS) % MESSAGES_KEPT];
}

/* NULL if the code has no message, or has lost it. */
static struct message *message_of(int code)
{
    if (code >> ERROR_CLASS_BITS < FIRST_LOW_SERIAL)
        return NULL;
    if (latest.code == code)
        return &latest;
    return place_of(code)->code == code ? place_of(code) : NULL;
}

static int take_serial(void)
{
    int serial = next_serial++;
    if (serial == LAST_LOW_SERIAL || serial == LAST_HIGH_SERIAL)
        next_serial = FIRST_HIGH_SERIAL;
    return serial;
}

int error_record(int error_class, const char *format, ...)
{
    if (error_is_failure(error_class))
        return error_class;
    struct message message = {.names_call = false};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&messages_lock);
    message.code = take_serial() << ERROR_CLASS_BITS | error_class;
    *place_of(message.code) = message;
    pthread_mutex_unlock(&messages_lock);
    latest = message;
    return message.code;
}

bool error_is_librarys(int code)
{
    int serial = code >> ERROR_CLASS_BITS;
    return (code >= MPI_SUCCESS && code <= MPI_ERR_LASTCODE) ||
           (serial >= FIRST_HIGH_SERIAL && serial <= LAST_HIGH_SERIAL);
}

int error_class_of(int code)
{
    if (error_is_failure(code) || (code >= MPI_T_ERR_CANNOT_INIT && code <= MPI_T_ERR_PVAR_NO_ATOMIC))
        return code;
    int error_class = code & ((1 << ERROR_CLASS_BITS) - 1);
    bool is_ours = code == error_class || (code >> ERROR_CLASS_BITS >= FIRST_LOW_SERIAL && error_class != MPI_SUCCESS);
    return is_ours && error_class <= MPI_ERR_ABI ? error_class : MPI_ERR_UNKNOWN;
}

const char *error_class_name(int error_class)
{
    return error_class >= 0 && error_class < (int)LENGTH_OF(classes) ? classes[error_class].name : NULL;
}

void error_describe(int code, char text[MPI_MAX_ERROR_STRING])
{
    int error_class = error_class_of(code);
    const char *general = error_class_name(error_class) ? classes[error_class].text : "error in the tool interface";
    pthread_mutex_lock(&messages_lock);
    const struct message *message = message_of(code);
    snprintf(text, MPI_MAX_ERROR_STRING, "%s", message ? message->text : general);
    pthread_mutex_unlock(&messages_lock);
}

static void name_call(struct message *message, const char *call)
{
    char named[2 * MPI_MAX_ERROR_STRING];
    snprintf(named, sizeof named, "%s: %s", call, message->text);
    memcpy(message->text, named, sizeof message->text - 1);
    message->names_call = true;
}

int error_name_call(int code, const char *call)
{
    pthread_mutex_lock(&messages_lock);
    struct message *message = message_of(code);
    if (message && !message->names_call) {
        name_call(message, call);
        if (message == &latest && place_of(code)->code == code)
            *place_of(code) = latest;
    }
    pthread_mutex_unlock(&messages_lock);
    return code;
}

void error_set_process(int process)
{
    own_process = process;
}

/* One write, so that the lines of several ranks do not mix. Control characters in users' text are not passed on. */
static void print_line(const char *kind, const char *format, va_list arguments)
{
    char text[2 * MPI_MAX_ERROR_STRING];
    vsnprintf(text, sizeof text, format, arguments);
    for (char *letter = text; *letter; letter++)
        if ((unsigned char)*letter < ' ' || *letter == '\x7f')
            *letter = '?';
    if (hosted_rank())
        fprintf(stderr, "weft: rank %d: %s%s\n", weft_rank_host.rank_of_caller(), kind, text);
    else if (own_process >= 0)
        fprintf(stderr, "weft: process %d: %s%s\n", own_process, kind, text);
    else
        fprintf(stderr, "weft: %s%s\n", kind, text);
}

void warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("warning: ", format, arguments);
    va_end(arguments);
}

void error_print(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
}

void die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line("", format, arguments);
    va_end(arguments);
    fflush(stdout);
    _exit(EXIT_FAILURE);
}
