/* Warnings of one file's lost data, for a program that may not look at error codes. The first loss of each class is
 * told in full, and the rest are counted, so that a loop of writes neither floods the terminal nor fails unseen.
 * A zeroed log is empty, and any thread may use one. */
#pragma once

#include <stdint.h>

struct loss_log {
    _Atomic uint64_t classes_told; /* a bit for each */
    _Atomic long repeats;
};

void loss_log_add(struct loss_log *log, const char *call, int code);

/* Tells the count, and empties the log. */
void loss_log_flush(struct loss_log *log, const char *file_name);
