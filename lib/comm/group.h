/* Groups. A group is a roster and the endpoint that it speaks for. It never changes, so any thread may use it. */
#pragma once

#include "base/handle_numbers.h"
#include "endpoint/peer.h"
#include "endpoint/roster.h"

struct group {
    struct handle_number number;
    struct roster *roster;     /* retain it to keep the members past MPI_Group_free */
    struct endpoint *endpoint; /* whose rank MPI_Group_rank gives; NULL only in the empty group */
    struct session *session;   /* or NULL */
    uint32_t magic;
};

/* MPI_GROUP_EMPTY resolves to a group whose roster has no members. */
int group_resolve(MPI_Group handle, struct group **group);

/* Takes a reference of its own to the roster. One with no members gives MPI_GROUP_EMPTY. */
MPI_Group group_new(struct roster *roster, struct endpoint *endpoint, struct session *session);
void group_free(struct group *group);

/* Each gives MPI_UNDEFINED for one who is no member. */
int group_rank(const struct group *group);
int group_rank_of(const struct group *group, address_t address);

/* MPI_IDENT, MPI_SIMILAR or MPI_UNEQUAL. */
int roster_compare(struct roster *first, struct roster *second);

/* The first rank of `part` that is no member of `whole`, or MPI_UNDEFINED if all are. */
int roster_find_outsider(const struct roster *part, struct roster *whole);

int group_translate(const struct group *from, int count, const int ranks[], const struct group *to, int translated[]);

MPI_Group group_union(const struct group *first, const struct group *second);
MPI_Group group_intersection(const struct group *first, const struct group *second);
MPI_Group group_difference(const struct group *first, const struct group *second);

enum selection { INCLUDE, EXCLUDE };

int group_select_ranks(const struct group *group, enum selection selection, int count, const int ranks[],
                       MPI_Group *selected);
int group_select_ranges(const struct group *group, enum selection selection, int count, int ranges[][3],
                        MPI_Group *selected);
