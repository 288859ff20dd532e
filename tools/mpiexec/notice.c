/* A notice is a start byte, the secret, a letter, two numbers with a space behind each, data, and a line end. */
#include "notice.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* In the data, a line end and these two bytes stand as ESCAPE and the byte with ESCAPED_BIT flipped. */
enum { START = 0x1e, ESCAPE = 0x1d, ESCAPED_BIT = 0x40 };

static const char *own_secret;
static int own_process;

void notices_open(const char *secret, int process)
{
    own_secret = secret;
    own_process = process;
    /* Each write to the pipe is then read on its own, and so travels whole. */
    struct stat status;
    if (fstat(STDERR_FILENO, &status) == 0 && S_ISFIFO(status.st_mode))
        fcntl(STDERR_FILENO, F_SETFL, O_DIRECT);
}

static size_t write_head(char line[LONGEST_NOTICE], enum notice_kind kind, int value)
{
    return (size_t)snprintf(line, LONGEST_NOTICE, "%c%s%c%d %d ", START, own_secret, kind, own_process, value);
}

void notice_send(enum notice_kind kind, int value)
{
    char line[LONGEST_NOTICE];
    size_t length = write_head(line, kind, value);
    line[length++] = '\n';
    write_all(STDERR_FILENO, line, length);
}

bool notice_send_output(int which, const char *data, size_t bytes)
{
    for (const char *end = data + bytes; data < end;) {
        char line[LONGEST_NOTICE];
        size_t length = write_head(line, NOTICE_SOME_OUTPUT, which);
        for (; data < end && length + sizeof "xx\n" < sizeof line; data++) {
            bool is_special = *data == '\n' || *data == START || *data == ESCAPE;
            if (is_special)
                line[length++] = ESCAPE;
            line[length++] = (char)(is_special ? *data ^ ESCAPED_BIT : *data);
        }
        if (data == end)
            line[1 + strlen(own_secret)] = NOTICE_OUTPUT;
        line[length++] = '\n';
        if (!write_all(STDERR_FILENO, line, length))
            return false;
    }
    return true;
}

char *notice_find(const char *secret, char *text, size_t bytes)
{
    char *start = memrchr(text, START, bytes);
    if (!start)
        return NULL;
    size_t rest = (size_t)(text + bytes - start - 1);
    return rest < LONGEST_NOTICE && memcmp(start + 1, secret, MIN(rest, strlen(secret))) == 0 ? start : NULL;
}

struct notice notice_read(const char *secret, char *text, size_t bytes)
{
    char *at = text + 1 + strlen(secret), *end = text + bytes - 1;
    *end = '\0';
    struct notice notice = {.kind = (enum notice_kind)at[0], .data = text};
    if (at == end)
        return notice;
    notice.process = (int)strtol(at + 1, &at, 10);
    notice.value = (int)strtol(at, &at, 10);
    for (at++; at < end; at++) {
        bool is_escaped = *at == ESCAPE;
        at += is_escaped;
        text[notice.bytes++] = (char)(is_escaped ? *at ^ ESCAPED_BIT : *at);
    }
    return notice;
}
