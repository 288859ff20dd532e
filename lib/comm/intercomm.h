/* Making and merging intercommunicators. Each of these checks the arguments that it is given. */
#pragma once

#include "comm/construction.h"
#include "comm/meeting.h"

/* Collective over both groups, of which the local one is the construction's parent. */
int intercomm_join_groups(struct construction *construction, const struct meeting *meeting);

int intercomm_create(struct comm *local, int local_leader, MPI_Comm peer, int remote_leader, int tag, MPI_Comm *result);

/* One group of an intercommunicator, as MPI_Intercomm_create_from_groups is given it. */
struct led_group {
    MPI_Group group;
    int leader;
};

int intercomm_create_from_groups(struct led_group local, struct led_group remote, const char *string_tag, MPI_Info info,
                                 MPI_Errhandler errhandler, MPI_Comm *result);

int intercomm_merge(struct comm *parent, bool high, MPI_Comm *result);
