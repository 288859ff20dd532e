/* A proxy sends its process's output, and how things stand, to the mpiexec above prterun as notices: short lines on its
 * standard error. Launchers cut up and mix longer lines, and PMIx moves an unended one to the other stream. */
#pragma once

#include "support.h"

enum notice_kind {
    NOTICE_OUTPUT = 'o',      /* the value is the stream */
    NOTICE_SOME_OUTPUT = 's', /* the same, but the rest of this write follows */
    NOTICE_COUNT = 'c',       /* the host has so many of what slots are counted in */
    NOTICE_INPUT = 'i',       /* a piece of the input was taken */
    NOTICE_AWAITS_ALL = 'w',  /* the process waits for all the others to start MPI */
    NOTICE_ABORTS = 'a',
    NOTICE_ENDED = 'e',      /* with this status */
    NOTICE_ENDED_EARLY = 'n' /* with 0, and never waited for the others */
};

struct notice {
    enum notice_kind kind;
    int process, value;
    const char *data;
    size_t bytes;
};

enum { LONGEST_NOTICE = 4096 };

/* In a proxy. The secret tells notices from what others write. */
void notices_open(const char *secret, int process);
void notice_send(enum notice_kind kind, int value);
bool notice_send_output(int which, const char *data, size_t bytes);

/* Where a notice begins in a line, or may begin in the start of one; or NULL. */
char *notice_find(const char *secret, char *text, size_t bytes);

/* Decodes the rest of that line in place. `bytes` includes its end. */
struct notice notice_read(const char *secret, char *text, size_t bytes);
