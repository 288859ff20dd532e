/* Errors that the bindings find themselves, before the library is called. */
#pragma once

#include "bindings/dialect.h"

/* The object on which a call raises its errors. */
struct owner {
    enum { OWNED_BY_COMM, OWNED_BY_FILE, OWNED_BY_WIN, OWNED_BY_SESSION } kind;
    void *handle;
};

static inline struct owner Comm_owner(MPI_Comm comm)
{
    return (struct owner){OWNED_BY_COMM, comm};
}

static inline struct owner File_owner(MPI_File file)
{
    return (struct owner){OWNED_BY_FILE, file};
}

static inline struct owner Win_owner(MPI_Win win)
{
    return (struct owner){OWNED_BY_WIN, win};
}

static inline struct owner Session_owner(MPI_Session session)
{
    return (struct owner){OWNED_BY_SESSION, session};
}

static inline struct owner no_owner(void)
{
    return Comm_owner(MPI_COMM_SELF);
}

/* Each cause keeps one code in `kept`, whose message is that of the latest. */
int code_with_message(int *kept, int error_class, const char *message);

void raise_on(struct owner owner, int code);
