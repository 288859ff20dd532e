/* Every form of reading and writing is one access. It is prepared when it is called, performed then or later, and
 * concluded. Only the first and the last step run the user's conversion functions. */
#pragma once

#include "io/file.h"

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
    struct file_transfer transfer;
    struct buffer user_memory;
    const struct datarep *datarep;
    void *converted; /* the transfer's memory, if the representation needs converting */
    bool is_collective;
    int error; /* a collective access that has one is still performed, so that it fails on every rank */
};

/* Checks the arguments, converts what is to be written, and moves the pointer that the form names. In rank order it is
 * collective. */
struct access access_prepare(struct file *file, struct access_arguments given, int own_error);

/* Leaves its result in `error`. */
void access_perform(struct access *access);

bool access_concludes_in_user_code(const struct access *access);

/* Converts what was read, and frees what the access holds. The outcome counts bytes of the user's memory. */
struct outcome access_conclude(struct access *access);
