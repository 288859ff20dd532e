/* Closing a communicator: the program starts nothing more on it. Requests that it has freed may still be active, and
 * these calls complete all that have a match, since their buffers are the program's again afterwards.
 *
 * A receive cannot tell a late message from one that never comes. So it asks its senders whether they have closed the
 * communicator too, and the answer travels behind all their messages. A freed one that is still unmatched then is
 * cancelled. */
#pragma once

#include "comm/comm.h"

void closing_register_handlers(void);

int comm_disconnect(struct comm *comm);

void comms_close_session(const struct session *session);

/* Closes those of no session: of one rank, or of all in the process if `home` is NULL. Its sends within the job are
 * safe only after a barrier that follows. */
void comms_close_world(const struct endpoint *home);
