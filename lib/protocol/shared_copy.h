/* The ways `mapped` and `kernel` for a message, which is copied straight from buffer to buffer by both sides at once.
 *
 *     | receiver -> ............................ <- sender |
 *
 * Each takes the next piece from its end by adding to one word in the sender's segment, the claim, until they meet. The
 * receiver never waits for the sender to join in, so a sender that is computing costs only its half of the speed. But
 * it leaves all to one that has offered that. All of this needs the endpoint's lock. */
#pragma once

#include "protocol/announcement.h"

/* Whether the sender should copy all. */
bool shared_copy_is_offered(const struct request *send);

/* Gives a send one of its endpoint's claims, or NO_CLAIM if it will not help; and takes that back. */
int shared_copy_take_claim(const struct request *send);
void shared_copy_return_claim(struct request *send);

/* Copies the receiver's share, and adds it to `moved`. If that is not all, the request completes when the sender
 * reports the rest. False if the kernel refused. A sender that it refuses is left at MESSAGE_SHUT_OUT. Either way the
 * whole message must then go in pieces. */
bool shared_copy_receive(struct request *receive, const struct remote_memory *source,
                         const struct announcement *announcement);

void shared_copy_register_handlers(void);
