#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t length = strlen(text); length > 0 && isspace((unsigned char)text[length - 1]); length--)
        text[length - 1] = '\0';
    return text;
}

void text_append(char *list, size_t capacity, const char *separator, const char *word)
{
    size_t length = strlen(list);
    snprintf(list + length, capacity - length, "%s%s", length ? separator : "", word);
}

void text_set_name(char name[MPI_MAX_OBJECT_NAME], const char *given)
{
    size_t length = strnlen(given, MPI_MAX_OBJECT_NAME - 1);
    while (length > 0 && given[length - 1] == ' ')
        length--;
    memcpy(name, given, length);
    name[length] = '\0';
}
