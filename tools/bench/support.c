#include "support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PAGE = 4096 };

void bench_fail(const char *format, ...)
{
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, message); /* in one piece, as all ranks may fail */
    _Exit(EXIT_FAILURE);
}

long parse_number(const char *what, const char *text, char **rest, long least, long most)
{
    char *end;
    long number = strtol(text, &end, 10);
    bool has_digits = end != text;
    long unit = *end == 'K' || *end == 'k' ? 1 << 10 : *end == 'M' || *end == 'm' ? 1 << 20 : 1;
    end += unit > 1;
    if (!has_digits || (!rest && *end) || number < least || number > most / unit)
        bench_fail("%s is \"%s\", and must be a number from %ld to %ld", what, text, least, most);
    if (rest)
        *rest = end;
    return number * unit;
}

void *new_buffer(size_t bytes)
{
    size_t pages = bytes / PAGE + 1;
    void *buffer = aligned_alloc(PAGE, pages * PAGE);
    if (!buffer)
        bench_fail("no memory for a buffer of %zu bytes", bytes);
    return memset(buffer, 0, pages * PAGE);
}

double nanoseconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

void sleep_nanoseconds(double nanoseconds)
{
    long long whole = (long long)nanoseconds;
    struct timespec left = {whole / 1000000000, whole % 1000000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double quantile(double values[], int count, double fraction)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    return values[(int)(fraction * (count - 1) + 0.5)];
}
