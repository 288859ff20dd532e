#include "runtime/thread_state.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { LINE_BYTES = 128 };

/* Leaves the line empty if it cannot be read. False if there is no such thread. */
static bool read_line(pid_t thread, const char *file, char line[LINE_BYTES])
{
    snprintf(line, LINE_BYTES, "/proc/%d/%s", (int)thread, file);
    FILE *stream = fopen(line, "re");
    *line = '\0';
    if (!stream)
        return errno != ENOENT && errno != ESRCH;
    line[fread(line, 1, LINE_BYTES - 1, stream)] = '\0';
    fclose(stream);
    return true;
}

enum thread_state thread_state_of(pid_t thread)
{
    char line[LINE_BYTES], letter = 'R';
    if (!read_line(thread, "stat", line))
        return THREAD_GONE;
    const char *end_of_name = strrchr(line, ')');
    if (end_of_name)
        sscanf(end_of_name, ") %c", &letter);
    if (letter == 'Z' || letter == 'X')
        return THREAD_GONE;
    if (letter != 'S')
        return THREAD_ON_ITS_WAY;
    read_line(thread, "wchan", line); /* the kernel's function that it sleeps in */
    return strstr(line, "nanosleep") ? THREAD_ON_ITS_WAY : THREAD_BLOCKED;
}
