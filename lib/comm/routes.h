/* Routes give the threads of one rank FIFOs of their own. In a program that asks for MPI_THREAD_MULTIPLE, each new
 * communicator or window of processes sends between endpoints of one index, its route, in every process. Under
 * mpi_assert_no_any_tag a communicator has a branch on each of several routes, and its tags are dealt round those. */
#pragma once

#include "comm/comm.h"

void routes_enable(void);

/* What a rank adds to the exchange that makes the object. The highest of each field among all ranks counts. */
struct route_vote {
    uint16_t route;     /* only rank 0 proposes */
    uint16_t not_count; /* of the FIFOs that it has, inverted */
    uint16_t needs_any_tag;
};

struct route_vote route_vote_of(const struct comm_core *parent, bool needs_any_tag);
struct route_vote route_votes_merge(struct route_vote first, struct route_vote second);
int route_elected(struct route_vote result);

/* For a core that nobody has used yet. Route 0 leaves it alone. */
void route_take(struct comm_core *core, int route);

/* Gives a communicator its branches, if the vote allows. It must have carried no message yet. */
void comm_branch_out(struct comm *comm, struct route_vote result);

/* The same for MPI_Comm_set_info, where that takes a collective. */
int comm_branch_out_late(struct comm *comm);
