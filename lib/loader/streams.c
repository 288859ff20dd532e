#undef _FORTIFY_SOURCE /* its inline functions would stand in the way of ours */

#include "loader/streams.h"

#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LONGEST_WHOLE_LINE = 64 * KIB };

static FILE *open_stream(int descriptor)
{
    int own = descriptor == STDIN_FILENO ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    FILE *stream = own < 0 ? fopen("/dev/null", "r+e") : fdopen(own, "w");
    if (!stream)
        die("cannot open a rank's standard streams: %s; raise ulimit -n", strerror(errno));
    return stream;
}

void streams_open(struct rank *rank)
{
    FILE **variables[] = {&stdin, &stdout, &stderr};
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        rank->streams[descriptor] = (FILE **)rank_version_of(rank, (void *)variables[descriptor]);
        if (!rank->copies.are_originals)
            *rank->streams[descriptor] = open_stream(descriptor);
        rank->own_streams[descriptor] = *rank->streams[descriptor];
        if (descriptor != STDIN_FILENO)
            REAL(setvbuf)(*rank->streams[descriptor], allocate(LONGEST_WHOLE_LINE), _IOLBF, LONGEST_WHOLE_LINE);
    }
}

void streams_flush(struct rank *rank)
{
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (rank->own_streams[descriptor])
            REAL(fflush)(rank->own_streams[descriptor]);
}

static FILE *standard(int descriptor)
{
    return current_rank                  ? *current_rank->streams[descriptor]
           : descriptor == STDIN_FILENO  ? stdin
           : descriptor == STDOUT_FILENO ? stdout
                                         : stderr;
}

static bool keeps_lines(const FILE *stream)
{
    return current_rank && stream &&
           (stream == current_rank->own_streams[STDOUT_FILENO] || stream == current_rank->own_streams[STDERR_FILENO]);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,readability-identifier-naming,readability-redundant-declaration)

/* Whole lines have left already, and part of one must wait for its end. */
EXPORTED int fflush(FILE *stream)
{
    if (!stream && current_rank) { /* which must not reach the other ranks' lines */
        extern FILE *_IO_list_all;
        extern void _IO_list_lock(void), _IO_list_unlock(void);
        _IO_list_lock();
        for (stream = _IO_list_all; stream; stream = stream->_chain)
            if (!__flbf(stream) && __fwriting(stream))
                REAL(fflush)(stream);
        _IO_list_unlock();
        return 0;
    }
    return keeps_lines(stream) ? 0 : REAL(fflush)(stream);
}

EXPORTED int setvbuf(FILE *stream, char *buffer, int mode, size_t bytes)
{
    return keeps_lines(stream) ? 0 : REAL(setvbuf)(stream, buffer, mode, bytes);
}

EXPORTED void setbuf(FILE *stream, char *buffer)
{
    setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ);
}

static void give_up(const FILE *stream)
{
    if (keeps_lines(stream))
        current_rank->own_streams[stream == current_rank->own_streams[STDOUT_FILENO] ? STDOUT_FILENO : STDERR_FILENO] =
            NULL;
}

EXPORTED FILE *freopen(const char *path, const char *mode, FILE *stream)
{
    give_up(stream);
    return REAL(freopen)(path, mode, stream);
}

EXPORTED FILE *freopen64(const char *path, const char *mode, FILE *stream)
{
    return freopen(path, mode, stream);
}

EXPORTED int fclose(FILE *stream)
{
    give_up(stream);
    return REAL(fclose)(stream);
}

/* Fortran and C++ write to the descriptors themselves. */
static FILE *stream_behind(int descriptor)
{
    for (int place = STDOUT_FILENO; current_rank && place <= STDERR_FILENO; place++) {
        FILE *stream = current_rank->own_streams[place];
        if (stream && (descriptor == place || descriptor == fileno(stream)))
            return stream;
    }
    return NULL;
}

EXPORTED ssize_t write(int descriptor, const void *data, size_t bytes)
{
    FILE *stream = stream_behind(descriptor);
    if (!stream)
        return REAL(write)(descriptor, data, bytes);
    return fwrite(data, 1, bytes, stream) == bytes ? (ssize_t)bytes : -1;
}

EXPORTED ssize_t writev(int descriptor, const struct iovec *parts, int count)
{
    if (!stream_behind(descriptor))
        return REAL(writev)(descriptor, parts, count);
    ssize_t total = 0, written = 0;
    for (int i = 0; i < count && (written = write(descriptor, parts[i].iov_base, parts[i].iov_len)) >= 0; i++)
        total += written;
    return written < 0 ? -1 : total;
}

EXPORTED ssize_t read(int descriptor, void *data, size_t bytes)
{
    bool has_no_input = descriptor == STDIN_FILENO && current_rank && !current_rank->copies.are_originals;
    return has_no_input ? 0 : REAL(read)(descriptor, data, bytes);
}

/* A rank that redirects a standard descriptor means its own. */
EXPORTED int dup2(int from, int to)
{
    FILE *stream = to == STDOUT_FILENO || to == STDERR_FILENO ? stream_behind(to) : NULL;
    if (!stream || gettid() == getpid()) /* the first rank, or a child of a fork */
        return REAL(dup2)(from, to);
    return REAL(fflush)(stream) == 0 && REAL(dup2)(from, fileno(stream)) >= 0 ? to : -1;
}

/* The functions that name no stream. Headers give some of them other names, which is why the symbols are spelled out.
 */

int __vfprintf_chk(FILE *stream, int flag, const char *format, va_list arguments);

#define SYMBOL(name) __asm__(#name)

#define FORMATTED(symbol, list_symbol, call)                                                                           \
    EXPORTED int own_##symbol(FIRST_PARAMETERS, ...) SYMBOL(symbol);                                                   \
    EXPORTED int own_##list_symbol(FIRST_PARAMETERS, va_list arguments) SYMBOL(list_symbol);                           \
    int own_##list_symbol(FIRST_PARAMETERS, va_list arguments)                                                         \
    {                                                                                                                  \
        return call;                                                                                                   \
    }                                                                                                                  \
    int own_##symbol(FIRST_PARAMETERS, ...)                                                                            \
    {                                                                                                                  \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        int result = call;                                                                                             \
        va_end(arguments);                                                                                             \
        return result;                                                                                                 \
    }

// NOLINTBEGIN(clang-analyzer-valist.Uninitialized): it is wrong about va_start in all files but its first
#define FIRST_PARAMETERS const char *format
FORMATTED(printf, vprintf, vfprintf(standard(STDOUT_FILENO), format, arguments))
FORMATTED(scanf, vscanf, vfscanf(standard(STDIN_FILENO), format, arguments))
FORMATTED(__isoc99_scanf, __isoc99_vscanf, vfscanf(standard(STDIN_FILENO), format, arguments))
FORMATTED(__isoc23_scanf, __isoc23_vscanf, vfscanf(standard(STDIN_FILENO), format, arguments))
#undef FIRST_PARAMETERS
#define FIRST_PARAMETERS int flag, const char *format
FORMATTED(__printf_chk, __vprintf_chk, __vfprintf_chk(standard(STDOUT_FILENO), flag, format, arguments))
// NOLINTEND(clang-analyzer-valist.Uninitialized)

EXPORTED int own_putchar(int character) SYMBOL(putchar);
int own_putchar(int character)
{
    return fputc(character, standard(STDOUT_FILENO));
}

EXPORTED int own_getchar(void) SYMBOL(getchar);
int own_getchar(void)
{
    return fgetc(standard(STDIN_FILENO));
}

EXPORTED int puts(const char *line)
{
    return fprintf(standard(STDOUT_FILENO), "%s\n", line);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier,readability-identifier-naming,readability-redundant-declaration)
