/* How a program and the script that drives it signal each other: by files in the current folder. */
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Makes the file NAME.NUMBER. */
static inline void give_cue(const char *name, int number)
{
    char path[64];
    snprintf(path, sizeof path, "%s.%d", name, number);
    int file = open(path, O_WRONLY | O_CREAT, 0644);
    if (file < 0)
        abort();
    close(file);
}

/* Waits outside MPI. If the script is gone for two minutes, so is the program. */
static inline void await_cue(const char *path)
{
    for (int naps = 0; access(path, F_OK) != 0; naps++) {
        if (naps == 12000)
            _exit(EXIT_FAILURE);
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
}

static inline void await_the_end(void)
{
    await_cue("never");
}
