/* Communicators that copy another, or that are made of a group. Each of these checks the arguments that it is given. */
#pragma once

#include "comm/channel.h"
#include "comm/construction.h"
#include "comm/group.h"

int comm_duplicate(struct comm *parent, MPI_Info info, MPI_Comm *result);
int comm_start_duplicate(struct comm *parent, MPI_Info info, MPI_Comm *result, MPI_Request *request);

int comm_create(struct comm *parent, MPI_Group group, MPI_Comm *result);
int comm_create_group(struct comm *parent, MPI_Group group, int tag, MPI_Comm *result);
int comm_create_from_group(MPI_Group group, const char *string_tag, MPI_Info info, MPI_Errhandler errhandler,
                           MPI_Comm *result);

/* Collective over a group of which the caller is a member. Gives an intracommunicator that has no parent. */
int comm_bootstrap(const struct group *group, enum channel_purpose purpose, const char *string_tag,
                   MPI_Errhandler errhandler, struct comm **comm);
