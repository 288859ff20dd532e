/* Every form of reading and writing is one access: it is placed when it is called, and performed then or later. */
#pragma once

#include "io/passage.h"

/* A form is a direction plus any of these. With none of the last three, an access is at the rank's own pointer. */
enum {
    COLLECTIVELY = 2,
    AT_OFFSET = 4,
    AT_SHARED_POINTER = 8,
    IN_RANK_ORDER = 16 | COLLECTIVELY,
};

struct access_arguments {
    int form;
    MPI_Offset offset;
    const void *buf;
    MPI_Count count;
    MPI_Datatype datatype;
};

struct access {
    struct passage passage; /* with the user's memory */
    bool is_collective;
    int error; /* a collective one with wrong arguments is still performed, so that it fails on every rank */
};

/* Checks the arguments, and moves the pointer that the form names. In rank order it is collective. */
struct access access_place(struct file *file, struct access_arguments given, int own_error);

/* The outcome counts the bytes of memory that were read or written. */
struct outcome access_perform(const struct access *access);
