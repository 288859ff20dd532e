/* What weft-bench and weft-load have in common. */
#pragma once

#include <stddef.h>

/* Prints the message behind the program's name, and ends the process. */
__attribute__((format(printf, 1, 2))) _Noreturn void bench_fail(const char *format, ...);

/* The number may end in K or M. With `rest`, other text may follow it. */
long parse_number(const char *what, const char *text, char **rest, long least, long most);

/* Zeroed, resident and on a page of its own. */
void *new_buffer(size_t bytes);

/* The same clock in every process of a host. */
double nanoseconds_now(void);
void sleep_nanoseconds(double nanoseconds);

/* Sorts the values. */
double quantile(double values[], int count, double fraction);
