/* Checks of who is in a group or a communicator. Members are given as their ranks in the test's own communicator. */
#pragma once

#include "harness.h"

enum { MOST_RANKS = 64 };

struct members {
    int count;
    int ranks[MOST_RANKS];
};

/* The ranks from `first` on, `stride` apart, as far as 0..size-1 reaches. */
struct members members_strided(int first, int stride, int size);

/* MPI_UNDEFINED if `rank` is not among them. */
int place_among(const struct members *members, int rank);

MPI_Group group_of(MPI_Comm all, struct members members);

/* These two free what they check. */
void check_group(MPI_Comm all, MPI_Group group, struct members expected);

/* Also sends real messages. A rank that is not expected must have MPI_COMM_NULL. */
void check_comm(MPI_Comm all, MPI_Comm comm, struct members expected);

/* Exchanges a message with every remote rank, and leaves the communicator as it is. */
void check_intercomm(MPI_Comm all, MPI_Comm inter, struct members local, struct members remote);

int comparison_of(MPI_Comm first, MPI_Comm second);

MPI_Info info_with(const char *key, const char *value);

/* Whether the communicator reports this value for a hint. NULL stands for no value at all. */
bool has_hint(MPI_Comm comm, const char *key, const char *value);
