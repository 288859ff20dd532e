#include "support.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_FILE = 64 * 1024 * 1024, LONGEST_MESSAGE = 2048 };

static void say_list(const char *format, va_list arguments)
{
    char message[LONGEST_MESSAGE];
    vsnprintf(message, sizeof message, format, arguments);
    for (char *at = message; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    dprintf(STDERR_FILENO, "%s: %s\n", program_invocation_short_name, message);
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
}

void refuse(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say_list(format, arguments);
    va_end(arguments);
    _exit(EXIT_USAGE);
}

static char *format_list(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        refuse("out of memory");
    return text;
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

FILE *open_text(char **text, size_t *bytes)
{
    FILE *stream = open_memstream(text, bytes);
    if (!stream)
        refuse("out of memory");
    return stream;
}

bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool is_one_of(const char *word, const char *list)
{
    while (*list) {
        size_t length = strcspn(list, " ");
        if (length == strlen(word) && strncasecmp(word, list, length) == 0)
            return true;
        list += length + strspn(list + length, " ");
    }
    return false;
}

bool parse_number(const char *text, int most, int *number)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || end[strspn(end, " \t\r\n")] || value < 0 || value > most)
        return false;
    *number = (int)value;
    return true;
}

int count_or_refuse(const char *what, const char *text, int most)
{
    int count;
    if (!parse_number(text, most, &count) || count == 0)
        refuse("%s is \"%.200s\"; it accepts a whole number from 1 to %d", what, text, most);
    return count;
}

static void add_owned(struct words *words, char *word)
{
    bool is_full = (words->count & (words->count - 1)) == 0; /* the room doubles at each power of two */
    if (is_full)
        words->items = reallocate(words->items, 2 * words->count + 2, sizeof *words->items);
    words->items[words->count++] = word;
    words->items[words->count] = NULL;
}

void words_add(struct words *words, const char *word)
{
    add_owned(words, duplicate_text(word));
}

void words_add_all(struct words *words, char *const list[])
{
    for (; list && *list; list++)
        words_add(words, *list);
}

void words_add_format(struct words *words, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_owned(words, format_list(format, arguments));
    va_end(arguments);
}

void words_clear(struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (struct words){0};
}

static void print_quoted(const char *word)
{
    bool is_plain = *word != '\0';
    for (const char *at = word; *at; at++)
        is_plain &= isalnum((unsigned char)*at) || strchr("%+,-./:=@_", *at);
    if (is_plain) {
        fputs(word, stdout);
        return;
    }
    putchar('\'');
    for (const char *at = word; *at; at++)
        if (*at == '\'')
            fputs("'\\''", stdout);
        else
            putchar(*at);
    putchar('\'');
}

void words_print(const struct words *words)
{
    for (size_t i = 0; i < words->count; i++) {
        if (i > 0)
            putchar(' ');
        print_quoted(words->items[i]);
    }
    putchar('\n');
}

struct words words_split(const char *text, const char *separators)
{
    struct words words = {0};
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);
        words_add_format(&words, "%.*s", (int)length, text);
        text += length;
    }
    return words;
}

/* The name may be followed by an equals sign and a value. */
static char **find_variable(const struct words *variables, const char *name)
{
    size_t length = strcspn(name, "=");
    for (size_t i = 0; i < variables->count; i++)
        if (strncmp(variables->items[i], name, length) == 0 && variables->items[i][length] == '=')
            return &variables->items[i];
    return NULL;
}

const char *variables_get(const struct words *variables, const char *name)
{
    char **found = find_variable(variables, name);
    return found ? strchr(*found, '=') + 1 : NULL;
}

void variables_put(struct words *variables, const char *assignment)
{
    char **found = find_variable(variables, assignment);
    if (!found) {
        words_add(variables, assignment);
        return;
    }
    free(*found);
    *found = duplicate_text(assignment);
}

void variables_set(struct words *variables, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *value = format_list(format, arguments);
    va_end(arguments);
    char *assignment = text_format("%s=%s", name, value);
    variables_put(variables, assignment);
    free(assignment);
    free(value);
}

void variables_remove(struct words *variables, const char *start)
{
    size_t kept = 0;
    for (size_t i = 0; i < variables->count; i++)
        if (starts_with(variables->items[i], start))
            free(variables->items[i]);
        else
            variables->items[kept++] = variables->items[i];
    if (variables->items)
        variables->items[kept] = NULL;
    variables->count = kept;
}

char *read_whole(int file, size_t *size, const char **problem)
{
    size_t capacity = 4096;
    char *data = allocate(capacity + 1);
    for (*size = 0; *size <= LARGEST_FILE;) {
        if (*size == capacity) {
            capacity *= 2;
            data = reallocate(data, capacity + 1, 1);
        }
        ssize_t got = read(file, data + *size, capacity - *size);
        if (got == 0) {
            data[*size] = '\0';
            return data;
        }
        if (got < 0) {
            *problem = strerror(errno);
            free(data);
            return NULL;
        }
        *size += (size_t)got;
    }
    *problem = "it is larger than 64 MiB";
    free(data);
    return NULL;
}

char *read_text_file(const char *path, const char **problem)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        *problem = strerror(errno);
        return NULL;
    }
    size_t size;
    char *text = read_whole(file, &size, problem);
    close(file);
    if (!text)
        return NULL;
    if (strlen(text) < size) {
        *problem = "it holds zero bytes; if it is in UTF-16, save it as UTF-8";
        free(text);
        return NULL;
    }
    char *to = text;
    const char *from = starts_with(text, byte_order_mark) ? text + strlen(byte_order_mark) : text;
    for (; *from; from++)
        if (*from != '\r')
            *to++ = *from;
        else if (from[1] != '\n')
            *to++ = '\n';
    *to = '\0';
    return text;
}

bool write_all(int descriptor, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t written = write(descriptor, (const char *)data + done, bytes - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

void make_pipe(int ends[2])
{
    if (pipe2(ends, O_CLOEXEC) != 0)
        refuse("cannot make a pipe: %s; check ulimit -n", strerror(errno));
}

void start_thread(void *(*work)(void *unused))
{
    pthread_t thread;
    int reason = pthread_create(&thread, NULL, work, NULL);
    if (reason != 0)
        refuse("cannot start a thread: %s; check ulimit -u and -v", strerror(reason));
    pthread_detach(thread);
}

const char *own_folder(void)
{
    static char *folder;
    if (folder)
        return folder;
    folder = realpath("/proc/self/exe", NULL);
    if (!folder)
        refuse("cannot find its own file through /proc/self/exe: %s", strerror(errno));
    *strrchr(folder, '/') = '\0';
    return folder;
}
