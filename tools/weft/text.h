/* Values as people read them, and untrusted bytes made fit for a terminal or for JSON.
 *
 * Text is returned by value, so it needs no freeing: printf("%s", text_bytes(count).chars). What does not fit is cut
 * off. */
#pragma once

#include "base/compiler.h"

#include <jansson.h>
#include <stdio.h>

enum { TEXT_CAPACITY = 2 * KIB };

#define CLEAR_SCREEN "\033[H\033[J"

struct text {
    char chars[TEXT_CAPACITY];
};

PRINTF_LIKE(1) struct text text_of(const char *format, ...);
PRINTF_LIKE(2) void text_add(struct text *text, const char *format, ...);
void text_list(struct text *list, const char *separator, const char *item); /* no separator before the first */

/* Whatever the locale cannot show, or a terminal would obey, becomes \xNN. */
struct text text_printable(const char *untrusted);

struct text text_counted(long count, const char *one, const char *several); /* 1 process, 2 processes */
struct text text_bytes(double bytes);                                       /* 1.5 MiB */
struct text text_duration(uint64_t nanoseconds);                            /* 2 min 05 s */
struct text text_numbers(const int ascending[], int count);                 /* 0-3,8 or 0,4,...,60 */

/* Bytes that are not UTF-8 become U+FFFD. */
json_t *json_untrusted(const char *untrusted);

/* Empty if the object has no such text. */
const char *text_in(const json_t *object, const char *key);

/* Null for a negative rank or tag. */
json_t *json_if_known(int number);

/* Prints the value in ASCII, and releases it. */
void output_json(json_t *value, bool on_one_line);

/* Ends the program if the output could not be written. */
void output_flush(void);
