/* The stress program is a sequence of acts, which all ranks of a communicator play together. Every rank draws the same
 * numbers from `script`, so all know who sends what to whom, and draws its delays from a sequence of its own. */
#pragma once

#include "harness.h"

struct actor {
    MPI_Comm comm;
    MPIX_Endpoint endpoint; /* or MPIX_ENDPOINT_NULL, when the processes are the ranks */
    int rank, size;
    uint64_t script, whim;
    int tag; /* the last one used; no two messages share a tag, so that a wildcard source has one match */
};

struct actor actor_on(MPI_Comm comm, MPIX_Endpoint endpoint, uint64_t script);

/* A number below `limit`: the same on all ranks, or this rank's own. */
int agreed(struct actor *actor, int limit);
int chosen(struct actor *actor, int limit);

/* Often nothing, and at times long enough for peers to fall asleep and for the helper to adopt this endpoint. */
void dawdle(struct actor *actor);

/* Completes the requests through one of the Wait and Test calls. */
void complete(struct actor *actor, int count, MPI_Request requests[]);

/* An agreed number of bytes, from any protocol's range. */
int agreed_bytes(struct actor *actor);

void play_any_act(struct actor *actor);

void exchange_messages(struct actor *actor);
void flood_one_rank(struct actor *actor);
void rely_on_the_helper(struct actor *actor);
void run_collectives(struct actor *actor);
void use_a_file(struct actor *actor);
void use_a_window(struct actor *actor);

void spawn_and_play(struct actor *actor);
int play_as_child(const char *script_text);
