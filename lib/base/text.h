/* Small jobs on text that the user gave or will read. */
#pragma once

#include "base/abi.h"

#include <stddef.h>

/* Cuts off the white space at the end, and points past that at the start. */
char *text_trim(char *text);
/* Adds a word to a list, behind `separator` unless it is the first. Cuts off what does not fit. */
void text_append(char *list, size_t capacity, const char *separator, const char *word);
/* Stores an object's name as the standard asks: cut to fit, and without trailing spaces. */
void text_set_name(char name[MPI_MAX_OBJECT_NAME], const char *given);
