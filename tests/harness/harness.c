#include "harness.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

void test_failed(const char *file, int line, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: FAILED: %s\n", file, line, message);
    _exit(EXIT_FAILURE);
}

void check_equal(const char *file, int line, const char *what, long long actual, long long expected)
{
    if (actual != expected)
        test_failed(file, line, "%s is %lld, not %lld", what, actual, expected);
}

void check_error(const char *file, int line, int code, int error_class, const char *words)
{
    char message[MPI_MAX_ERROR_STRING];
    int length, actual_class;
    MPI_Error_class(code, &actual_class);
    MPI_Error_string(code, message, &length);
    if (actual_class != error_class || !strstr(message, words))
        test_failed(file, line, "expected class %d and \"%s\", but got class %d and \"%s\"", error_class, words,
                    actual_class, message);
}

void return_errors(MPI_Comm comm)
{
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}

bool runs_on_a_route(MPI_Comm comm)
{
    return comm != MPI_COMM_WORLD && comm != MPIX_COMM_ENDPOINTS;
}

bool runs_under_the_loader(void)
{
    return getenv("TEST_UNDER_THE_LOADER") != NULL;
}

int rank_in(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

int size_of(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

void *test_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    CHECK(memory);
    return memory;
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
size_t __sanitizer_get_current_allocated_bytes(void); /* gcc ships no header for it */

static size_t allocated_bytes(void)
{
    return __sanitizer_get_current_allocated_bytes();
}
#else
static size_t allocated_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
#else
    struct mallinfo heap = mallinfo();
#endif
    return heap.uordblks + heap.hblkhd;
}
#endif

long long heap_in_use(MPI_Comm comm)
{
    MPI_Barrier(comm);
    size_t bytes = allocated_bytes();
    MPI_Barrier(comm);
    return (long long)bytes;
}

uint64_t random_next(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ mixed >> 31) * 0xd6e8feb86659fd93U;
    mixed = (mixed ^ mixed >> 29) * 0xd6e8feb86659fd93U;
    return mixed ^ mixed >> 32;
}

void pattern_fill(void *data, size_t bytes, uint64_t seed)
{
    size_t done = 0;
    for (; done + sizeof seed <= bytes; done += sizeof seed) {
        uint64_t word = random_next(&seed);
        memcpy((char *)data + done, &word, sizeof word);
    }
    uint64_t last = random_next(&seed);
    if (done < bytes)
        memcpy((char *)data + done, &last, bytes - done);
}

bool pattern_holds(const void *data, size_t bytes, uint64_t seed)
{
    size_t done = 0;
    for (; done + sizeof seed <= bytes; done += sizeof seed) {
        uint64_t word;
        memcpy(&word, (const char *)data + done, sizeof word);
        if (word != random_next(&seed))
            return false;
    }
    uint64_t last = random_next(&seed);
    return done == bytes || memcmp((const char *)data + done, &last, bytes - done) == 0;
}

void sleep_milliseconds(int milliseconds)
{
    struct timespec span = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&span, &span) != 0) {
    }
}
