/* Two groups that have no communicator in common speak through their leaders. */
#pragma once

#include "endpoint/request.h"

struct meeting {
    struct comm_core *local;
    int leader;

    /* Only the leader has this, and not if it could not tell whom to meet. */
    int (*swap)(const struct meeting *meeting, struct buffer sent, struct buffer received);
    void *means;
};

/* Collective over both groups: all ranks get what the other leader gave as `ours`. */
int meeting_exchange(const struct meeting *meeting, struct buffer ours, struct buffer theirs);

/* Where a group's processes are, as one of them tells it. */
struct whereabouts {
    int32_t process;
    int32_t spans_jobs;
    uint64_t identity; /* of that process */
    uint64_t node;     /* zero for several */
    uint64_t version;  /* of Weft, and of the settings that must agree between jobs */
};

struct whereabouts whereabouts_of(const struct roster *roster);

/* Nothing else that another group says means anything before this has passed. */
int whereabouts_check_version(struct whereabouts theirs);

/* Collective over both groups. Afterwards every process of either can reach every process of the other. */
int meeting_acquaint(const struct meeting *meeting, struct whereabouts ours, struct whereabouts theirs);
