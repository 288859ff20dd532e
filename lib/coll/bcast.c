/* Broadcasts. */
#include "coll/algorithms.h"

#include <stdlib.h>

/* The team's root gives `data` to the others. */
static void spread_in_team(struct plan *plan, const struct team *team, int radix, struct region data)
{
    struct tree tree;
    tree_of(team, radix, &tree);
    if (tree.parent >= 0) {
        plan_receive(plan, data, team_rank(team, tree.parent));
        plan_wait(plan);
    }
    for (int i = tree.child_count - 1; i >= 0; i--) /* the largest subtree first */
        plan_send(plan, data, team_rank(team, tree.children[i].head));
}

void spread_down(struct plan *plan, const struct team_chain *chain, int levels, struct region data)
{
    size_t bytes = region_bytes(data);
    for (int level = levels - 1; level >= 0; level--) {
        const struct team *team = &chain->teams[level];
        if (level == 0 && is_small_and_close(team) && bytes > SHORT_BYTES && bytes <= PIECE_BYTES)
            spread_directly(plan, team, data);
        else
            spread_in_team(plan, team, radix_for(team, bytes), data);
    }
}

void spread_by_hierarchy(struct plan *plan, struct region data, int root)
{
    struct team_chain chain = chain_of(plan->comm, root);
    spread_down(plan, &chain, chain.count, data);
}

void bcast_hierarchical(struct plan *plan, const struct collective *coll)
{
    spread_by_hierarchy(plan, coll->receive.first, coll->root);
}

void bcast_binomial(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, coll->root);
    spread_in_team(plan, &everyone, 2, coll->receive.first);
}

struct region broadcast_as_bytes(struct plan *plan, const struct collective *coll)
{
    if (coll->receive.first.type->contiguous)
        return region_simplified(coll->receive.first);
    struct region bytes = plan_scratch_bytes(plan, coll->bytes);
    if (coll->rank == coll->root)
        plan_copy(plan, coll->receive.first, bytes);
    return bytes;
}

void broadcast_from_bytes(struct plan *plan, const struct collective *coll, struct region bytes)
{
    plan_wait(plan);
    if (coll->rank != coll->root && !coll->receive.first.type->contiguous)
        plan_copy(plan, bytes, coll->receive.first);
}

/* A rank's place in one tree that joins a binary tree of each team. */
struct pipeline {
    int parent; /* a rank, or MPI_PROC_NULL */
    int children[2 * MAX_LEVELS];
    int child_count;
};

/* Counted from the root, member i has the children 2i + 1 and 2i + 2. */
static void add_binary_tree(struct pipeline *pipeline, const struct team *team)
{
    int place = team_shifted(team, team->me, -team->root);
    if (place > 0)
        pipeline->parent = team_rank(team, team_shifted(team, team->root, (place - 1) / 2));
    int64_t first_child = 2 * (int64_t)place + 1;
    for (int64_t child = first_child; child < first_child + 2 && child < team->size; child++)
        pipeline->children[pipeline->child_count++] = team_rank(team, team_shifted(team, team->root, (int)child));
}

/* Each team is a binary tree, so that no link carries the data more than twice, but a small one on the lowest level
 * takes it straight from its root. A rank passes one piece on while it receives the next. */
void spread_in_pieces(struct plan *plan, const struct team_chain *chain, int levels, struct region data)
{
    enum { MOST_PIECES = 1024 };
    const struct team *lowest = &chain->teams[0];
    bool ends_directly = chain->has_levels && is_small_and_close(lowest);
    int first_tree = ends_directly ? 1 : 0;
    struct pipeline pipeline = {.parent = MPI_PROC_NULL};
    for (int level = levels - 1; level >= first_tree; level--)
        add_binary_tree(&pipeline, &chain->teams[level]);
    MPI_Count length = elements_in(data, max_size(PIECE_BYTES, region_bytes(data) / MOST_PIECES));
    for (MPI_Count first = 0; has_piece_at(data, first); first += length) {
        struct region piece = region_piece(data, first, length);
        plan_receive(plan, piece, pipeline.parent);
        plan_wait(plan);
        for (int i = 0; i < pipeline.child_count; i++)
            plan_send(plan, piece, pipeline.children[i]);
        if (ends_directly)
            spread_directly(plan, lowest, piece);
    }
}

void bcast_pipeline(struct plan *plan, const struct collective *coll)
{
    struct team_chain chain = chain_of(coll->comm, coll->root);
    struct region bytes = broadcast_as_bytes(plan, coll);
    spread_in_pieces(plan, &chain, chain.count, bytes);
    broadcast_from_bytes(plan, coll, bytes);
}

/* The root deals out a share to each rank, and the shares go round a ring: no rank sends more than twice the message.
 */
void bcast_scatter_ring(struct plan *plan, const struct collective *coll)
{
    struct team everyone = team_of_everyone(coll->comm, coll->root);
    struct region bytes = broadcast_as_bytes(plan, coll);
    struct blocks shares = blocks_split(bytes, coll->size);

    if (coll->rank == coll->root) {
        for (int distance = 1; distance < coll->size; distance++) {
            int rank = team_shifted(&everyone, everyone.me, distance);
            plan_send(plan, block_of(&shares, rank), rank);
            if (distance % WINDOW == 0)
                plan_wait(plan);
        }
    } else {
        plan_receive(plan, block_of(&shares, coll->rank), coll->root);
        plan_wait(plan);
    }
    circulate(plan, &everyone, &shares, 0, true);
    broadcast_from_bytes(plan, coll, bytes);
    free(shares.starts);
}
