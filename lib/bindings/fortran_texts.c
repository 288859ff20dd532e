#include "bindings/fortran_texts.h"

#include <string.h>

static const char UNWRITTEN = '\1';

static size_t length_without_padding(const char *text, size_t length)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return length;
}

/* These two return the end of the copy. */
static char *copy_text(char *to, const char *text, size_t length)
{
    to = mempcpy(to, text, length_without_padding(text, length));
    *to = '\0';
    return to + 1;
}

static char *copy_word(char *to, const char *text, size_t length)
{
    size_t spaces = 0;
    while (spaces < length && text[spaces] == ' ')
        spaces++;
    return copy_text(to, text + spaces, length - spaces);
}

char *text_in(const char *text, size_t length)
{
    char *own = allocate(length + 1);
    copy_text(own, text, length);
    return own;
}

char *word_in(const char *text, size_t length)
{
    char *own = allocate(length + 1);
    copy_word(own, text, length);
    return own;
}

void text_unset(char own[LONGEST_TEXT])
{
    own[0] = UNWRITTEN;
}

void text_store(char *text, size_t length, const char own[LONGEST_TEXT])
{
    if (own[0] == UNWRITTEN)
        return;
    memset(text, ' ', length);
    memcpy(text, own, strnlen(own, length));
}

/* A list ends at its first blank word. */
static size_t count_words(const char *words, size_t length, size_t stride)
{
    size_t count = 0;
    while (length_without_padding(words + count * stride, length) > 0)
        count++;
    return count;
}

/* Fills a list that ends in NULL, puts the text behind it, and returns the aligned end of both. */
static char **copy_words(char **list, const char *words, size_t length, size_t stride, size_t count)
{
    char *text = (char *)(list + count + 1);
    for (size_t i = 0; i < count; i++) {
        list[i] = text;
        text = copy_word(text, words + i * stride, length);
    }
    list[count] = NULL;
    return (char **)round_up((uintptr_t)text, sizeof(char *));
}

static size_t list_bytes(size_t count, size_t length)
{
    return (count + 2) * sizeof(char *) + count * (length + 1);
}

void *commands_in(const char *commands, size_t length, int programs)
{
    if (programs <= 0)
        return NULL;
    char **list = allocate(list_bytes((size_t)programs, length));
    copy_words(list, commands, length, length, (size_t)programs);
    return list;
}

void *words_in(const char *words, size_t length, int programs)
{
    if (programs <= 0 || IS_SENTINEL(words, argv_null))
        return MPI_ARGV_NULL;
    return commands_in(words, length, (int)count_words(words, length, length));
}

/* Word j of row i is element (i, j). */
void *word_rows_in(const char *rows, size_t length, int programs)
{
    if (programs <= 0 || IS_SENTINEL(rows, argvs_null))
        return MPI_ARGVS_NULL;
    size_t count = (size_t)programs, stride = count * length, bytes = count * sizeof(char **);
    for (size_t i = 0; i < count; i++)
        bytes += list_bytes(count_words(rows + i * length, length, stride), length);

    char ***lists = allocate(bytes);
    char **end = (char **)(lists + count);
    for (size_t i = 0; i < count; i++) {
        const char *row = rows + i * length;
        lists[i] = end;
        end = copy_words(end, row, length, stride, count_words(row, length, stride));
    }
    return lists;
}
