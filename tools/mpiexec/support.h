/* Messages, lists of words, and text as people save it. */
#pragma once

#include "base/compiler.h"
#include "base/memory.h"

#include <stdio.h>

enum { EXIT_USAGE = 2, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_BY_SIGNAL = 128 };
enum { MOST_RANKS = 4 * 1024 * 1024 };

/* One line on the standard error, behind the command's name. Control characters show as question marks. */
PRINTF_LIKE(1) void say(const char *format, ...);

/* Says it, and exits with EXIT_USAGE. */
PRINTF_LIKE(1) _Noreturn void refuse(const char *format, ...);

/* The caller frees it. */
PRINTF_LIKE(1) __attribute__((returns_nonnull)) char *text_format(const char *format, ...);

/* A stream that writes to memory, as open_memstream() does. */
FILE *open_text(char **text, size_t *bytes);

bool starts_with(const char *text, const char *start);

/* Whether `word` is one of those in `list`, which has spaces between them. Letter case does not matter. */
bool is_one_of(const char *word, const char *list);

/* Whether the text is a whole number from 0 to `most`, with nothing but white space around it. */
bool parse_number(const char *text, int most, int *number);

/* The same from 1, or a refusal that names `what`. */
int count_or_refuse(const char *what, const char *text, int most);

/* Owns its words. `items` ends in NULL, or is NULL. */
struct words {
    char **items;
    size_t count;
};

void words_add(struct words *words, const char *word);
void words_add_all(struct words *words, char *const list[]);
PRINTF_LIKE(2) void words_add_format(struct words *words, const char *format, ...);
void words_clear(struct words *words);

/* Prints them as a shell would need them typed. */
void words_print(const struct words *words);

/* Cuts at any of `separators`, and leaves out empty words. */
struct words words_split(const char *text, const char *separators);

/* A list of NAME=VALUE holds each name once. */
const char *variables_get(const struct words *variables, const char *name);
void variables_put(struct words *variables, const char *assignment);
PRINTF_LIKE(3) void variables_set(struct words *variables, const char *name, const char *format, ...);
void variables_remove(struct words *variables, const char *start); /* all that begin so */

/* All that is left in a file or a pipe, with a zero byte behind it. NULL, with a `problem`, if it cannot be had. */
char *read_whole(int file, size_t *size, const char **problem);

/* A file's text, without a byte-order mark, and with plain line ends. NULL, with a `problem`, if it cannot be had. */
char *read_text_file(const char *path, const char **problem);

/* Goes on after signals, and waits where the descriptor does not block. */
bool write_all(int descriptor, const void *data, size_t bytes);

/* Both ends close on exec. */
void make_pipe(int ends[2]);

/* One that nobody joins. */
void start_thread(void *(*work)(void *unused));

/* The folder that holds this program. */
const char *own_folder(void);
