/* Messages among ranks that are making a communicator and have no collective in common.
 *
 * A channel is named by a digest of whatever tells concurrent calls apart: their purpose, their tag or string tag, and
 * their members. The envelope's source and tag hold 62 bits of that name and of the sender's address, so a string of
 * any length fits, and no call ever sees, or has to put back, a message that is meant for another. */
#pragma once

#include "endpoint/request.h"

enum channel_purpose {
    CHANNEL_WIREUP,
    CHANNEL_GROUP,
    CHANNEL_LOCAL_GROUP,
    CHANNEL_LEADERS,
    CHANNEL_EDGES,
    CHANNEL_FILE_DATA,
    CHANNEL_PROFILE
};

struct channel {
    struct endpoint *endpoint;
    uint64_t context;
    uint64_t name;

    struct roster *members; /* of which any may keep a partner from coming by its death, or NULL */

    /* For `weft why`. */
    struct comm_core *parent; /* or NULL */
    int tag;
};

struct channel channel_in(struct comm_core *parent, enum channel_purpose purpose, int tag);

/* For where there is no parent. The string must have passed the check. */
struct channel channel_named(struct endpoint *endpoint, enum channel_purpose purpose, const char *string_tag);
int check_string_tag(const char *string_tag);

struct channel_transfer {
    struct request request;
    address_t partner;
};

/* None of these is called with the lock held. A transfer that was started must be finished. */
void channel_start_send(const struct channel *channel, struct channel_transfer *transfer, address_t to,
                        struct buffer data);
void channel_start_receive(const struct channel *channel, struct channel_transfer *transfer, address_t from,
                           struct buffer data);
int channel_finish(const struct channel *channel, struct channel_transfer *transfer);

int channel_send(const struct channel *channel, address_t to, struct buffer data);
int channel_receive(const struct channel *channel, address_t from, struct buffer data);

/* In a job that survives, a partner that has given up sends an empty message in place of its next. */
int channel_swap(const struct channel *channel, address_t partner, struct buffer sent, struct buffer received);

/* Gives all of `members`, of whom the caller is one, the context that the first of them mints. */
int channel_share_context(struct channel channel, struct roster *members, uint64_t *context);
