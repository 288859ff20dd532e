/* A nonblocking receive from any source, when a rank has died that might have been its sender. Its Wait must return,
 * though the receive stays posted, in its place, and may yet be matched. So it passes for done until that Wait, or an
 * acknowledgement of the death, makes it active again. */
#pragma once

#include "endpoint/request.h"

/* These need the lock. */
void receive_interrupt(struct request *receive);
bool receive_is_interrupted(const struct request *receive);
void receive_resume(struct request *receive); /* whether or not it is interrupted */

/* For a Wait or Test on a request that seems done, without the lock. True if it was only interrupted. */
bool request_resume_if_interrupted(struct request *request);
