/* The steps that all constructors of communicators share:
 *
 *     struct construction construction = construction_begin(parent, info, newcomm);
 *     construction_note(&construction, check_the_other_arguments());
 *     TRY(construction_agree(&construction, ...));
 *     construction_finish(&construction, local, remote);
 *
 * A rank with a wrong argument still takes part, so that the call fails on the others too instead of hanging there. */
#pragma once

#include "comm/comm.h"
#include "comm/routes.h"

struct construction {
    struct comm *parent; /* or NULL */
    struct endpoint *endpoint;
    struct info *info;
    MPI_Comm *result; /* holds MPI_COMM_NULL until the finish */
    int error;        /* the first thing wrong with this rank's arguments */
    uint64_t context;
    struct route_vote route; /* the result, or zero where the ranks take no vote */
    uint64_t remote_value;   /* what the other group of an intercommunicator agreed on */
};

struct construction construction_begin(struct comm *parent, MPI_Info info, MPI_Comm *result);

/* Returns whether all is still well. */
static inline bool construction_note(struct construction *construction, int code)
{
    if (construction->error == MPI_SUCCESS)
        construction->error = code;
    return construction->error == MPI_SUCCESS;
}

/* Collective over the parent: fails everywhere if any rank has noted an error, and else gives all a new context.
 * The ranks of a group must give the same `value`, which stands for the arguments that `meaning` names. */
int construction_exchange(struct construction *construction, uint64_t value, const char *meaning);

static inline int construction_agree(struct construction *construction, uint64_t value, const char *meaning)
{
    int code = construction_exchange(construction, value, meaning);
    return construction->error != MPI_SUCCESS ? construction->error : code;
}

struct route_vote construction_vote(const struct construction *construction);

/* The error of a rank that did nothing wrong. */
int error_of_other_rank(int error_class, int rank, bool in_remote_group);

/* Makes the communicator, and stores its handle in the result. `remote` is NULL for an intracommunicator. */
struct comm *construction_finish(struct construction *construction, struct roster *local, struct roster *remote);

/* The same for an intracommunicator of the parent's first `size` ranks, in the order of `ranks` unless that is NULL.
 * On the others it returns NULL. */
struct comm *construction_finish_with_first(struct construction *construction, int size, const int ranks[]);

int check_construction_tag(int tag);
