/* Sessions. They belong to the process, so the groups of their process sets speak for its endpoint 0. */
#pragma once

#include "base/errhandler.h"
#include "base/handle_numbers.h"
#include "base/info.h"
#include "endpoint/extension.h"

struct session {
    struct handle_number number;
    uint32_t magic;
    struct errhandler_slot errhandler;
    _Atomic long unwatched_sends;  /* still active, on its communicators */
    struct extension *send_buffer; /* or NULL; destroyed with the session */
};

int session_resolve(MPI_Session handle, struct session **session);

/* Starts the library if need be. `errhandler` has been checked, and `hints` may be NULL. */
int session_create(const struct info *hints, MPI_Errhandler errhandler, struct session **session);

/* Waits for buffered sends, and for freed requests that have a match. */
void session_free(struct session *session);

struct comm;
void comm_join_session(struct comm *comm, struct session *session); /* which may be NULL */

/* The hints in effect, which are the same for every session. The caller frees them. */
struct info *session_hints(void);

enum process_set { PSET_WORLD, PSET_SELF, PSET_COUNT };

extern const char *const pset_names[PSET_COUNT];

int pset_find(const char *name, enum process_set *set);
int pset_size(enum process_set set);
MPI_Group pset_group(enum process_set set, struct session *session);
