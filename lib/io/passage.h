/* Data on its way between memory and a file, in the file's representation. */
#pragma once

#include "io/file.h"

struct passage {
    struct file *file;
    enum direction direction;
    struct buffer memory;
    struct stretch stretch; /* a read that meets the end of the file cuts it short */
};

/* Moves it with this rank's own system calls. No byte outside the stretch is ever written, so no lock is needed. */
int passage_move(struct passage *passage);
