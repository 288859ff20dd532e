/* Who talks to whom. A team is the ranks among which one part of an algorithm runs: all of a group, or one level of
 * its hierarchy, whose levels are a last cache, a memory node, a process, a node, and last one leader for each node. */
#pragma once

#include "endpoint/comm_core.h"

enum {
    MAX_LEVELS = 5,
    FLAT_LIMIT = 16, /* so many ranks of a node are served best by one leader, with no level between */
};

struct team {
    int size;
    int me; /* these two count within the team */
    int root;
    int root_rank;      /* the collective's root takes the seat of the leader who stands for it */
    const int *members; /* their ranks, ascending; NULL in the team of everyone */
    bool on_one_node;
    bool has_few_cores; /* no more than the logarithm of the group's size, so that work counts and depth does not */
};

static inline int team_rank(const struct team *team, int member)
{
    if (member == team->root)
        return team->root_rank;
    return team->members ? team->members[member] : member;
}

/* In a hierarchy that is in rank order, a member stands for the ranks from its own start up to the next one's. */
static inline int team_start(const struct team *team, int member)
{
    return team->members ? team->members[member] : member;
}

/* The member `distance` places on, round and round. No caller goes far, so it need not divide. */
static inline int team_shifted(const struct team *team, int member, int distance)
{
    int shifted = member + distance;
    while (shifted < 0)
        shifted += team->size;
    while (shifted >= team->size)
        shifted -= team->size;
    return shifted;
}

struct team team_of_everyone(const struct comm_core *comm, int root);

/* The teams of one rank, from its lowest level up to the first in which another is the root. */
struct team_chain {
    struct team teams[MAX_LEVELS];
    int count;
    bool has_levels;  /* or else it is the team of everyone */
    bool reaches_top; /* the last is the team of the highest level */
};

static inline const struct team *chain_last(const struct team_chain *chain)
{
    return &chain->teams[chain->count - 1];
}

/* How many of its teams lie below the highest level. */
static inline int chain_levels_below_top(const struct team_chain *chain)
{
    return chain->reaches_top ? chain->count - 1 : chain->count;
}

struct team_chain chain_of(const struct comm_core *comm, int root);
struct team_chain chain_of_one_team(const struct comm_core *comm, int root);

/* The hierarchy's if that is in rank order, and else that of one team. */
struct team_chain chain_in_rank_order(const struct comm_core *comm, int root);

/* Whether each team stands for consecutive ranks. */
bool hierarchy_is_in_rank_order(const struct comm_core *comm);

/* A tree over a team in which every subtree is consecutive members, wherever the root is. Seven members, radix 2:
 *
 *     0 1 2 3 4 5 6      Members pair up, then pairs do, and so on. The head of each range is
 *     0-' 2-' '-5 6      the root if it lies there, and else the first member.
 *     0---'     5-'
 *     '---------5 root
 */
struct subtree {
    int head;
    int first, end;
};

enum { MAX_CHILDREN = (FLAT_LIMIT - 1) * 8 };

struct tree {
    int parent; /* a member, or -1 */
    struct subtree own;
    int child_count;
    struct subtree children[MAX_CHILDREN]; /* each adjoins what this member and the earlier ones cover */
};

/* The radix is 2 to FLAT_LIMIT. */
void tree_of(const struct team *team, int radix, struct tree *tree);

/* 0 if everyone is in one team. */
int hierarchy_level_count(const struct comm_core *comm);

/* The lowest rank that a rank's team stands for on each level, from the lowest level up. */
void hierarchy_leaders_of(const struct comm_core *comm, int rank, int leaders[MAX_LEVELS]);

int hierarchy_node_count(const struct comm_core *comm);

/* How many consecutive ranks each node has, or 0 if they are not dealt so evenly. */
int hierarchy_ranks_per_node(const struct comm_core *comm);
