/* Fortran's texts, which are padded with spaces, and whose lengths come apart from them. */
#pragma once

#include "bindings/dialect.h"

enum { LONGEST_TEXT = MPI_MAX_LIBRARY_VERSION_STRING };

/* Each gives one allocation, or NULL. A word also loses the spaces before it. `programs` is 0 where the list is not
 * valid, which is everywhere but at the root. */
char *text_in(const char *text, size_t length);
char *word_in(const char *text, size_t length);
void *words_in(const char *words, size_t length, int programs);
void *commands_in(const char *commands, size_t length, int programs);
void *word_rows_in(const char *rows, size_t length, int programs);

/* text_store() leaves the caller's text alone if the call has left `own` as text_unset() made it. */
void text_unset(char own[LONGEST_TEXT]);
void text_store(char *text, size_t length, const char own[LONGEST_TEXT]);

/* The room for a text, which in C includes its terminator. */
static inline int length_in(int length)
{
    if (length <= 0)
        return length;
    return length < LONGEST_TEXT ? length + 1 : LONGEST_TEXT;
}

static inline int length_out(int length)
{
    return length - 1;
}
