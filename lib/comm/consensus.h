/* Agreement among the living ranks of a communicator, whoever dies meanwhile. It works on a revoked one too.
 *
 * Votes go up a tree, and the root's decision comes down: 2 log8(n) rounds, and at most as many again for each death.
 * A rank's parent is its nearest living ancestor, or else the lowest living rank, which is the root. When its parent
 * changes, it votes again. A rank returns as soon as it has the decision, so a new parent asks the children that it has
 * adopted, who may have one already. Nothing counts that comes from a rank which is known to be dead.
 *
 * tests/models/consensus.pml checks this. */
#pragma once

#include "endpoint/request.h"

enum { SIDES = 2 };

struct vote {
    uint32_t flags[SIDES]; /* of each group of an intercommunicator, combined by AND */
    int32_t deaths;        /* the most that any rank has heeded; it covers all that have not voted */
    int32_t acknowledged;  /* the fewest dead ranks that any has acknowledged */
    uint64_t context;      /* a new one, in a decision */
};

/* One rank's part in one agreement. Its owner sets `request` up and makes it active. */
struct proposal {
    struct request request;
    uint32_t flag;
    int acknowledged;

    /* With the lock, once this endpoint has heeded the decision's deaths. It must complete the request. `flag` has
     * become that of the group, or of an intercommunicator's other group. */
    void (*conclude)(struct proposal *proposal, const struct vote *decision);

    struct list link;
};

/* These need the lock. The agreements of a communicator take place one after the other. */
void consensus_propose(struct proposal *proposal);
void consensus_visit_awaited(const struct request *request, awaited_visitor *visit, void *state);

void consensus_register_handler(void);
